//! The records of one log that checks need, kept compactly and parsed on demand.

use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use logging_parsers::mllog::{Corrupt, Event, Record, Shape};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::events::scan_events;
use super::lookalikes::{Mentions, SUBSTRING_KEYS, mentioned_keys};
use super::output::{OutputScanner, ScannedText};
use super::progress::Progress;
use super::stored::{Logged, RecordText, StoredRecord, plain_text};

const MAX_KEPT_RECORDS: usize = 5_000_000;
/// Beyond this many distinct keys, those that nothing reads are not even noted.
const MAX_IDLE_KEYS: usize = 10_000;
const MAX_IDLE_KEY_BYTES: usize = 1000;
const MAX_LISTED_CORRUPT: usize = 10;
const MAX_KNOWN_SHAPES: usize = 1000;
/// Room that spares most logs any growing.
const USUAL_KEYS: usize = 100;
const USUAL_REPEATS: usize = 15;

/// Keys that describe a run, whatever the rules read.
const RUN_KEYS: [&str; 4] = ["init_start", "run_start", "run_stop", "seed"];

struct KeyRecords {
    /// Otherwise only the first record is kept.
    keeps_all: bool,
    /// Most keys are logged once.
    records: SmallVec<[StoredRecord; 1]>,
    last_shape: Option<Shape>,
}

/// Where a record belongs, which depends on its key and its strings alone.
#[derive(Clone, Copy)]
struct Destination {
    /// Its place in [`Log::series`].
    series: usize,
    /// Its places in [`Log::lookalikes`].
    looks_like: Mentions,
}

/// What is looked at when a log is read.
#[derive(Clone, Copy)]
pub enum Scope {
    Records,
    /// The framework's output as well, whose lines are counted no further than this.
    WholeText {
        enough_lines: u64,
    },
}

#[derive(Default)]
pub struct Log {
    pub path: PathBuf,
    text: RecordText,
    series: Vec<KeyRecords>,
    series_by_key: FxHashMap<Box<str>, usize>,
    lookalikes: [Vec<StoredRecord>; SUBSTRING_KEYS.len()],
    kept: usize,
    destinations: FxHashMap<Shape, Destination>,
    /// The shape of the latest record that was of no use, as all others of that shape are.
    idle_shape: Option<Shape>,
    pub record_count: u64,
    /// A hash of all records' times and sizes, which copies of a log share however they were saved.
    pub fingerprint: u64,
    /// The first few.
    pub corrupt: Vec<Corrupt>,
    pub corrupt_count: u64,
    /// The first line with more than a prefix and one record.
    pub oddly_framed_line: Option<u64>,
    /// "gzip" or "UTF-16".
    pub encoding: Option<&'static str>,
    /// The line from which records were past a limit and dropped.
    pub overflow_line: Option<u64>,
    /// Why reading ended early.
    pub read_error: Option<io::Error>,
    /// Empty unless the whole text was looked at.
    pub output: ScannedText,
}

impl Log {
    pub fn new(path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            series: Vec::with_capacity(USUAL_KEYS),
            series_by_key: FxHashMap::with_capacity_and_hasher(USUAL_KEYS, Default::default()),
            ..Self::default()
        }
    }

    /// Reads a file; see [`Log::push`]. What goes wrong is noted in the log, and what was read is
    /// kept.
    pub fn read(
        path: &Path,
        wanted: &dyn Fn(&str) -> bool,
        scope: Scope,
        progress: &Progress,
    ) -> Self {
        let (mut log, mut encoding) = (Self::new(path), None);
        let mut scanner = match scope {
            Scope::Records => None,
            Scope::WholeText { enough_lines } => Some(OutputScanner::new(enough_lines)),
        };
        let outcome = scan_events(path, progress, &mut encoding, scanner.as_mut(), |event| {
            log.push(event, wanted);
            if log.overflow_line.is_some() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        Self {
            encoding,
            read_error: outcome.err(),
            output: scanner.map(OutputScanner::finish).unwrap_or_default(),
            ..log
        }
    }

    /// Keeps the first record of every key, and all records of those that are `wanted`.
    #[inline]
    pub fn push(&mut self, event: &Event<'_>, wanted: &dyn Fn(&str) -> bool) {
        match event {
            Event::Record(record) => {
                self.count(record);
                if record.shape().is_none() || record.shape() != self.idle_shape {
                    self.keep(record, wanted);
                }
            }
            Event::Corrupt(corrupt) => {
                self.corrupt_count += 1;
                if self.corrupt.len() < MAX_LISTED_CORRUPT {
                    self.corrupt.push(corrupt.clone());
                }
            }
            _ => {}
        }
    }

    fn count(&mut self, record: &Record<'_>) {
        self.record_count += 1;
        let sizes = record.key().len()
            + (record.value().as_bytes().len() << 8)
            + (record.metadata().as_bytes().len() << 16);
        let outline = record.time_ms().to_bits() ^ sizes as u64;
        self.fingerprint =
            (self.fingerprint.rotate_left(23) ^ outline).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        if !record.is_plainly_framed() {
            self.oddly_framed_line.get_or_insert(record.line());
        }
    }

    fn keep(&mut self, record: &Record<'_>, wanted: &dyn Fn(&str) -> bool) {
        if self.kept >= MAX_KEPT_RECORDS || self.text.is_full() {
            self.overflow_line.get_or_insert(record.line());
            return;
        }
        let Some(Destination { series, looks_like }) = self.destination(record, wanted) else {
            return;
        };
        let series = &mut self.series[series];
        let keep = series.keeps_all || series.records.is_empty();
        let is_lookalike = looks_like != Mentions::default();
        if !keep && !is_lookalike {
            self.idle_shape = record.shape();
            return;
        }
        let stored = StoredRecord {
            time_ms: record.time_ms(),
            line: record.line(),
            order: self.kept as u32,
            span: self.text.add(record, series.records.last()),
            repeats_shape: record.shape().is_some() && record.shape() == series.last_shape,
        };
        self.kept += 1;
        if keep {
            if series.records.len() == 1 {
                series.records.reserve(USUAL_REPEATS);
            }
            series.records.push(stored);
            series.last_shape = record.shape();
        }
        if is_lookalike {
            self.keep_lookalike(stored, looks_like);
        }
    }

    /// Each copy counts towards the limit, as it takes room.
    fn keep_lookalike(&mut self, stored: StoredRecord, looks_like: Mentions) {
        for (lookalikes, is_mentioned) in self.lookalikes.iter_mut().zip(looks_like) {
            if is_mentioned {
                lookalikes.push(stored);
                self.kept += 1;
            }
        }
    }

    /// `None` for a record that is not even noted.
    fn destination(
        &mut self,
        record: &Record<'_>,
        wanted: &dyn Fn(&str) -> bool,
    ) -> Option<Destination> {
        if let Some(shape) = record.shape()
            && let Some(known) = self.destinations.get(&shape)
        {
            return Some(*known);
        }
        let destination = Destination {
            series: self.series_of(record.key(), wanted)?,
            looks_like: mentioned_keys(record.json().as_bytes(), record.key()),
        };
        if let Some(shape) = record.shape() {
            if self.destinations.len() == MAX_KNOWN_SHAPES {
                self.destinations.clear();
            }
            self.destinations.insert(shape, destination);
        }
        Some(destination)
    }

    fn series_of(&mut self, key: &str, wanted: &dyn Fn(&str) -> bool) -> Option<usize> {
        if let Some(index) = self.series_by_key.get(key) {
            return Some(*index);
        }
        let index = self.series.len();
        let keeps_all = SUBSTRING_KEYS.contains(&key) || RUN_KEYS.contains(&key) || wanted(key);
        let has_room = index < MAX_IDLE_KEYS && key.len() < MAX_IDLE_KEY_BYTES;
        if !keeps_all && !has_room {
            return None;
        }
        self.series_by_key.insert(key.into(), index);
        self.series.push(KeyRecords {
            keeps_all,
            records: SmallVec::new(),
            last_shape: None,
        });
        Some(index)
    }

    fn stored(&self, key: &str) -> &[StoredRecord] {
        match self.series_by_key.get(key) {
            Some(index) => &self.series[*index].records,
            None => &[],
        }
    }

    fn view<'a>(
        &'a self,
        stored: &'a [StoredRecord],
    ) -> impl DoubleEndedIterator<Item = Logged<'a>> + ExactSizeIterator + Clone + use<'a> {
        stored.iter().map(|stored| self.text.view(stored))
    }

    /// The records of a key, in the log's order.
    pub fn records<'a>(
        &'a self,
        key: &str,
    ) -> impl DoubleEndedIterator<Item = Logged<'a>> + ExactSizeIterator + Clone + use<'a> {
        self.view(self.stored(key))
    }

    /// As [`Log::records`], without most of those that differ from the one before only in their
    /// numbers. That is enough to test which fields the records have, but never their numbers.
    pub fn varied_records<'a>(&'a self, key: &str) -> impl Iterator<Item = Logged<'a>> + use<'a> {
        self.stored(key)
            .iter()
            .filter(|stored| !stored.repeats_shape)
            .map(|stored| self.text.view(stored))
    }

    pub fn first(&self, key: &str) -> Option<Logged<'_>> {
        self.records(key).next()
    }

    /// The first value of a key, as text.
    pub fn text_of(&self, key: &str) -> Option<String> {
        Some(plain_text(&self.first(key)?.value()))
    }

    /// Each key with its first record, in no order.
    pub fn first_records(&self) -> impl Iterator<Item = (&str, Logged<'_>)> {
        self.series_by_key.iter().filter_map(|(key, index)| {
            let first = self.series[*index].records.first()?;
            Some((&**key, self.text.view(first)))
        })
    }

    /// The last record of a key before the one at `order`.
    pub fn last_before(&self, key: &str, order: u32) -> Option<Logged<'_>> {
        let records = self.stored(key);
        self.view(&records[..records.partition_point(|record| record.order < order)])
            .next_back()
    }

    /// The record of a key that is in force at `order`: the last before it, or else the first.
    pub fn in_force(&self, key: &str, order: u32) -> Option<Logged<'_>> {
        self.last_before(key, order).or_else(|| self.first(key))
    }

    /// Where the first run ends: the `order` of its `run_stop`, or past every record.
    pub fn end_of_run(&self) -> u32 {
        self.first("run_stop").map_or(u32::MAX, |stop| stop.order)
    }

    /// The keys that were logged, in no order.
    pub fn keys(&self) -> impl ExactSizeIterator<Item = &str> {
        self.series_by_key.keys().map(|key| &**key)
    }

    /// Records of other keys whose text holds `key`, one of those that the official tools
    /// match by substring.
    pub fn lookalikes<'a>(
        &'a self,
        key: &str,
    ) -> impl DoubleEndedIterator<Item = Logged<'a>> + use<'a> {
        let index = SUBSTRING_KEYS.iter().position(|known| *known == key);
        self.view(index.map_or(&[], |index| &self.lookalikes[index]))
    }
}

#[cfg(test)]
mod tests {
    use logging_parsers::mllog::Reader;

    use super::*;
    use crate::log::MARKER;

    #[test]
    fn a_watched_word_is_found_in_records_that_repeat() {
        let head = r#""namespace": "", "time_ms": 1700000000000, "event_type": "", "key": "stats""#;
        let mut source = String::new();
        for name in ["loss", "eval_accuracy", "loss"] {
            for step in 0..5 {
                let rest = format!(r#""value": {{"{name}": {step}}}, "metadata": null"#);
                source += &format!("{MARKER}{{{head}, {rest}}}\n");
            }
        }
        let mut log = Log::default();
        let mut reader = Reader::new(source.as_bytes());
        while let Some(event) = reader.next_event().unwrap() {
            log.push(&event, &|_| false);
        }
        let lines = log.lookalikes("eval_accuracy").map(|record| record.line);
        assert_eq!(Vec::from_iter(lines), [6, 7, 8, 9, 10]);
        assert_eq!((log.record_count, log.records("stats").len()), (15, 1));
    }
}
