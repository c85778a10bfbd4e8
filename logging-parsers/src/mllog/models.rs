//! The records that a log keeps repeating, such as those of a step and of an evaluation.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::model::RecordModel;
use super::parse::Fields;
use super::usual;

/// A record that repeats none is compared with them all.
const MAX_MODELS: usize = 16;
const MAX_MODEL_BYTES: usize = 2048;
const KEY_SLOTS: usize = 1024;

#[derive(Debug, Default)]
pub(super) struct Models {
    models: Vec<RecordModel>,
    /// For each model, the index of the one that followed it last time, which is tried first.
    followers: [usize; MAX_MODELS],
    /// That of the latest record that repeated one.
    latest_index: usize,
    learnt: usize,
    /// By their hashes, the keys of records that repeated no model. A collision costs only time.
    has_seen_key: Vec<bool>,
}

impl Models {
    /// The fields of the record at the start of `text`, if it repeats a model. That model is then
    /// the [`Self::latest`].
    #[inline(always)]
    pub fn fields(&mut self, text: &[u8]) -> Option<Fields> {
        let time = usual::time(text)?;
        let mut index = self.followers[self.latest_index];
        for _ in 0..self.models.len() {
            if let Some(fields) = self.models[index].fields(text, time) {
                self.followers[self.latest_index] = index;
                self.latest_index = index;
                return Some(fields);
            }
            index += 1;
            if index == self.models.len() {
                index = 0;
            }
        }
        None
    }

    pub fn latest(&self) -> &RecordModel {
        &self.models[self.latest_index]
    }

    /// Takes a record in the usual form that repeats no model. Most keys are logged once, so only
    /// every second such record of a key becomes one, in place of the oldest.
    pub fn learn(&mut self, record: &[u8], fields: &Fields) {
        self.has_seen_key.resize(KEY_SLOTS, false);
        let slot = FxBuildHasher.hash_one(&record[fields.key.clone()]) as usize % KEY_SLOTS;
        let was_seen = self.has_seen_key[slot];
        self.has_seen_key[slot] = !was_seen;
        if !was_seen || record.len() > MAX_MODEL_BYTES {
            return;
        }
        let Some(model) = RecordModel::of(record, fields) else {
            return;
        };
        self.models.reserve_exact(MAX_MODELS - self.models.len());
        match self.models.get_mut(self.learnt % MAX_MODELS) {
            Some(oldest) => *oldest = model,
            None => self.models.push(model),
        }
        self.learnt += 1;
    }
}
