//! Finds a setting among its names, and reads its text as a type.
//!
//! A method that takes a key reads a setting *for* that key: if the setting is there but has no
//! usable value, the key is left unresolved. The `peek` methods have no such consequence.

use super::{Found, Reader};
use crate::config::key::Key;
use crate::config::ledger::Notation;
use crate::config::setting_type::{DECIMAL, SWITCH, SettingType, WHOLE, WORD};
use crate::text;

impl<'a> Reader<'a> {
    /// Whether the name is there at all, if only as null.
    pub fn has(&self, name: &str) -> bool {
        self.full_names(&[name])
            .iter()
            .any(|name| self.settings.has(name))
    }

    pub fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    /// The items of a list, as they are written.
    pub fn list(&mut self, name: &str) -> Vec<&'a str> {
        let names = self.full_names(&[name]);
        let mut lists = names.iter().map(|name| self.settings.list(name));
        let items = lists.find(|items| !items.is_empty()).unwrap_or_default();
        self.used.extend(names);
        items
    }

    /// Counts a setting as accounted for, and as not set from here on.
    pub fn pass_over(&mut self, name: &str) {
        let names = self.full_names(&[name]);
        self.used.extend(names.iter().cloned());
        self.passed_over.extend(names);
    }

    /// Whether the setting is -1, which leaves its value to the framework.
    pub fn is_automatic(&mut self, name: &str) -> bool {
        self.peek_word(&[name])
            .is_some_and(|found| found.value == "-1")
    }

    /// The items of a list, in lower case, also of one that is written as one text.
    pub fn items(&mut self, key: impl Into<Key>, name: &str) -> Option<Found<Vec<String>>> {
        let listed = self.list(name).join(" ").to_lowercase();
        let mut found = self.word(key, &[name, &format!("{name}.0")])?;
        if !listed.is_empty() {
            found.value = listed;
            found.name = found.name.trim_end_matches(".0").to_owned();
        }
        let words = found
            .value
            .split(|c: char| c.is_whitespace() || "[](),'\"".contains(c));
        let items = words.filter(|word| !word.is_empty()).map(str::to_owned);
        Some(found.meaning(items.collect()))
    }

    fn full_names(&self, names: &[&str]) -> Vec<String> {
        let mut full = Vec::new();
        for name in names {
            match name.strip_prefix('/') {
                Some(absolute) => full.push(absolute.to_owned()),
                None => full.extend(
                    self.sections
                        .iter()
                        .map(|section| format!("{section}{name}")),
                ),
            }
        }
        if self.notation == Notation::Variables {
            full.iter_mut().for_each(|name| name.make_ascii_uppercase());
        }
        full.retain(|name| !self.passed_over.contains(name));
        full
    }

    /// The first of `names` that is set. It stands for the others, which then count as used too.
    fn first<T>(
        &mut self,
        key: Option<Key>,
        names: &[&str],
        kind: &SettingType<T>,
    ) -> Option<Found<T>> {
        let names = self.full_names(names);
        let settings = self.settings;
        let (name, setting) = names
            .iter()
            .find_map(|name| Some((name, settings.get(name)?)))?;
        let name = self.notation.shown(name);
        let found = match kind.read(setting) {
            Ok(value) => Some(Found {
                value,
                name,
                place: setting.place.clone(),
            }),
            Err(why) => {
                self.unresolved(key?, Some(&setting.place), format!("{name}: {why}"));
                None
            }
        };
        self.used.extend(names);
        found
    }

    pub fn whole(&mut self, key: impl Into<Key>, names: &[&str]) -> Option<Found<u64>> {
        self.first(Some(key.into()), names, &WHOLE)
    }

    /// A number that sizes something. 0 means "not set", unless no framework starts with it.
    pub fn size(&mut self, key: impl Into<Key>, names: &[&str]) -> Option<Found<u64>> {
        let key = key.into();
        let found = self.whole(key, names)?;
        if found.value > 0 {
            return Some(found);
        }
        // A job that printed its settings has started, and scripts turn variables off with 0.
        let is_chosen = !self.is_dump && self.notation != Notation::Variables;
        if is_chosen && key.is_never_zero() {
            let why = format!("{}: the size must be above 0", found.name);
            self.unresolved(key, Some(&found.place), why);
        }
        None
    }

    pub fn decimal(&mut self, key: impl Into<Key>, names: &[&str]) -> Option<Found<f64>> {
        self.first(Some(key.into()), names, &DECIMAL)
    }

    pub fn switch(&mut self, key: impl Into<Key>, names: &[&str]) -> Option<Found<bool>> {
        self.first(Some(key.into()), names, &SWITCH)
    }

    /// The switch, if it is on.
    pub fn on(&mut self, key: impl Into<Key>, names: &[&str]) -> Option<Found<bool>> {
        self.switch(key, names).filter(|found| found.value)
    }

    /// In lower case.
    pub fn word(&mut self, key: impl Into<Key>, names: &[&str]) -> Option<Found<String>> {
        self.first(Some(key.into()), names, &WORD)
    }

    /// One of a few words. A log may print it as an enum's member, such as `AttnBackend.flash`
    /// or `<AttnBackend.flash: 1>`. Any other word leaves `key` unresolved.
    pub fn choice(
        &mut self,
        key: impl Into<Key> + Copy,
        names: &[&str],
        choices: &[&'static str],
    ) -> Option<Found<&'static str>> {
        let found = self.word(key, names)?;
        let qualified = found.value.split(':').next().unwrap_or_default();
        let member = qualified.rsplit('.').next().unwrap_or_default();
        if let Some(choice) = choices.iter().find(|choice| **choice == member) {
            return Some(found.meaning(*choice));
        }
        let why = format!(
            "{}: `{}` is not {}",
            found.name,
            text::clipped(&found.value),
            text::list(choices, "or")
        );
        self.unresolved(key, Some(&found.place), why);
        None
    }

    pub fn peek_whole(&mut self, names: &[&str]) -> Option<Found<u64>> {
        self.first(None, names, &WHOLE)
    }

    pub fn peek_size(&mut self, names: &[&str]) -> Option<Found<u64>> {
        self.peek_whole(names).filter(|found| found.value > 0)
    }

    pub fn peek_switch(&mut self, names: &[&str]) -> Option<Found<bool>> {
        self.first(None, names, &SWITCH)
    }

    pub fn peek_on(&mut self, names: &[&str]) -> Option<Found<bool>> {
        self.peek_switch(names).filter(|found| found.value)
    }

    pub fn peek_word(&mut self, names: &[&str]) -> Option<Found<String>> {
        self.first(None, names, &WORD)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::config::syntax::{Settings, yaml};
    use crate::job::Input;

    fn settings(source: &str) -> Settings {
        yaml::parse(source, &"f".into()).unwrap()
    }

    #[test]
    fn an_unreadable_setting_leaves_its_key_unresolved_for_good() {
        let settings = settings("tp: two");
        let mut reader = Reader::new(&settings, "f", Notation::Keys);
        reader.copy_size(Input::Tp, &["tp"]);
        reader.default(Input::Tp, 1, "not split");
        let given = reader.given(Input::Tp).unwrap();
        assert!(given.is_unresolved());
        assert_eq!(given.reason.to_string(), "tp: `two` is not a whole number");
    }

    #[test]
    fn a_choice_is_one_of_its_words_or_unresolved() {
        let settings = settings("a: Mode.FULL\nb: ful");
        let mut reader = Reader::new(&settings, "f", Notation::Keys);
        let choices = ["full", "none"];
        let found = reader.choice(Input::Recompute, &["a"], &choices);
        assert_eq!(found.unwrap().value, "full");
        assert!(reader.choice(Input::Recompute, &["b"], &choices).is_none());
        let reason = &reader.given(Input::Recompute).unwrap().reason;
        assert_eq!(reason.to_string(), "b: `ful` is not full or none");
    }

    #[test]
    fn a_peek_uses_only_what_it_can_read() {
        let settings = settings("a: 2\nb: two");
        let mut reader = Reader::new(&settings, "f", Notation::Keys);
        assert_eq!(reader.peek_size(&["a"]).unwrap().value, 2);
        assert!(reader.peek_size(&["b"]).is_none());
        assert_eq!(reader.used, BTreeSet::from(["a".to_owned()]));
        assert!(reader.values.is_empty());
    }
}
