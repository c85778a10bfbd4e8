//! Turns a config's settings into values, and remembers where each came from.

mod copy;
mod lookup;

use std::collections::BTreeSet;

use super::advice::NOT_MODELLED;
use super::key::Key;
use super::ledger::{Ledger, Notation};
use super::syntax::{Place, Settings};
use super::value::{Basis, Given, Reason, Value, Values};
use crate::finding::{Code, Finding};
use crate::job::Input;
use crate::text;

pub struct Reader<'a> {
    pub settings: &'a Settings,
    pub file: &'a str,
    pub notation: Notation,
    /// A name that does not start with `/` is looked for behind each of these, in order.
    pub sections: &'static [&'static str],
    pub values: Values,
    pub findings: Vec<Finding>,
    /// The full names of the settings that have been accounted for.
    used: BTreeSet<String>,
    passed_over: BTreeSet<String>,
    /// Whether a program wrote out all its settings, so that most are nobody's choice.
    pub is_dump: bool,
}

/// A setting that has been read.
#[derive(Clone, Debug)]
pub struct Found<T> {
    pub value: T,
    /// As the user wrote it.
    pub name: String,
    pub place: Place,
}

impl<T> Found<T> {
    pub fn finding(&self, code: &'static Code, message: impl Into<String>) -> Finding {
        self.place.locate(code.finding(message))
    }

    /// The same setting, standing for another value.
    pub fn meaning<U>(&self, value: U) -> Found<U> {
        Found {
            value,
            name: self.name.clone(),
            place: self.place.clone(),
        }
    }
}

impl<'a> Reader<'a> {
    pub fn new(settings: &'a Settings, file: &'a str, notation: Notation) -> Self {
        Self {
            settings,
            file,
            notation,
            sections: &[""],
            values: Values::new(),
            findings: Vec::new(),
            used: BTreeSet::new(),
            passed_over: BTreeSet::new(),
            is_dump: notation == Notation::Printed,
        }
    }

    pub fn has_flags(&self) -> bool {
        self.notation == Notation::Flags
    }

    /// What has been read so far, for the account of the other settings.
    pub fn ledger(&self, lists: &'static [&'static str]) -> Ledger {
        Ledger {
            settings: self.settings.clone(),
            used: self.used.clone(),
            notation: self.notation,
            sections: self.sections,
            is_dump: self.is_dump,
            lists,
        }
    }

    /// What rests on something unresolved is unresolved, and a default never replaces anything.
    fn put(&mut self, key: Key, given: Given) {
        let keeps_old = match self.values.get(&key) {
            Some(old) => old.is_unresolved() || given.basis == Basis::Default,
            None => false,
        };
        if !keeps_old {
            self.values.insert(key, given);
        }
    }

    /// Sets `key` to what a setting means.
    pub fn set<T>(&mut self, key: impl Into<Key>, value: impl Into<Value>, source: &Found<T>) {
        let reason = Reason::Setting(source.name.clone());
        self.put(
            key.into(),
            Given::stated(value.into(), &source.place, reason),
        );
    }

    /// Sets `key` to a value that is worked out from settings, as `how` explains.
    pub fn derive(
        &mut self,
        key: impl Into<Key>,
        value: impl Into<Value>,
        place: &Place,
        how: String,
    ) {
        self.put(
            key.into(),
            Given::stated(value.into(), place, Reason::Explained(how)),
        );
    }

    /// `why` completes "default: ".
    pub fn default(&mut self, key: impl Into<Key>, value: impl Into<Value>, why: &str) {
        self.put(key.into(), Given::by_default(value, self.file, why));
    }

    pub fn unresolved(&mut self, key: impl Into<Key>, place: Option<&Place>, why: String) {
        let given = match place {
            Some(place) => Given::unresolved(&place.file, Some(place.line), why),
            None => Given::unresolved(self.file, None, why),
        };
        self.put(key.into(), given);
    }

    /// The framework is that of the file's format, unless the file says otherwise.
    pub fn default_framework(&mut self, name: &str) {
        self.default(Input::Framework, name.to_owned(), "the file's format");
    }

    /// Sets the count from the nodes and the accelerators of each.
    pub fn count(&mut self, nodes: &Found<u64>, each: &Found<u64>) {
        let how = format!(
            "{} x {} = {} x {}",
            nodes.name, each.name, nodes.value, each.value
        );
        self.derive(
            Input::Count,
            nodes.value.saturating_mul(each.value),
            &nodes.place,
            how,
        );
    }

    pub fn given(&self, key: impl Into<Key>) -> Option<&Given> {
        self.values.get(&key.into())
    }

    /// Whether anything has been said of `key`, if only that it is unresolved.
    pub fn tells(&self, key: impl Into<Key>) -> bool {
        self.given(key).is_some()
    }

    pub fn is_open(&self, key: impl Into<Key>) -> bool {
        self.given(key).is_some_and(Given::is_unresolved)
    }

    pub fn is(&self, key: impl Into<Key>, value: impl Into<Value>) -> bool {
        self.given(key).is_some_and(|given| given.is(value))
    }

    /// A number that has been set.
    pub fn known(&self, key: impl Into<Key>) -> Option<u64> {
        self.given(key)?.value.as_ref()?.whole()
    }

    pub fn forget(&mut self, key: impl Into<Key>) {
        self.values.remove(&key.into());
    }

    /// Reports a setting that is known, but has a value that is not.
    pub fn tell_unknown_value(&mut self, found: &Found<String>) {
        let message = format!(
            "{}: `{}` is not understood",
            found.name,
            text::clipped(&found.value)
        );
        let help = "if it changes time or memory, give its effect by flag";
        self.advise(found.finding(NOT_MODELLED, message), help);
    }

    /// Adds a finding with its next step.
    pub fn advise(&mut self, finding: Finding, help: impl Into<String>) {
        self.findings.push(finding.with_help(help));
    }
}
