//! Any config, reduced to a flat list of named texts that know their line.

use std::collections::BTreeMap;

use super::place::Place;

/// A text, or why the file does not tell it.
pub type Resolved = Result<String, String>;

/// One value of a config.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pub value: Resolved,
    pub place: Place,
}

impl Setting {
    pub fn new(value: impl Into<String>, place: Place) -> Self {
        Self {
            value: Ok(value.into()),
            place,
        }
    }

    /// The trimmed text, if the file tells it.
    pub fn text(&self) -> Option<&str> {
        self.value.as_deref().ok().map(str::trim)
    }

    /// Whether it says "nothing" in YAML's, Python's or the shell's way.
    pub fn is_null(&self) -> bool {
        matches!(
            self.text(),
            Some("" | "~" | "null" | "Null" | "NULL" | "None")
        )
    }
}

/// Nested names are joined by dots, and list items are numbered from 0.
#[derive(Clone, Debug, Default)]
pub struct Settings(BTreeMap<String, Setting>);

impl Settings {
    pub fn insert(&mut self, name: impl Into<String>, setting: Setting) {
        self.0.insert(name.into(), setting);
    }

    /// Adds the settings of `other`, which replace those of the same name. Maps are joined, and
    /// a value or a list replaces all that was there.
    pub fn overlay(&mut self, other: Self) {
        for name in other.0.keys() {
            self.remove_whole(name.strip_suffix(".0").unwrap_or(name));
        }
        self.0.extend(other.0);
    }

    fn remove_whole(&mut self, name: &str) {
        let inner: Vec<String> = self
            .below(name)
            .map(|(child, _)| join(name, child))
            .collect();
        for name in inner {
            self.0.remove(&name);
        }
        self.0.remove(name);
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Setting)> {
        self.0
            .iter()
            .map(|(name, setting)| (name.as_str(), setting))
    }

    /// The setting, even if it is null.
    pub fn written(&self, name: &str) -> Option<&Setting> {
        self.0.get(name)
    }

    /// The setting, unless it is missing or null.
    pub fn get(&self, name: &str) -> Option<&Setting> {
        self.written(name).filter(|setting| !setting.is_null())
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.text()
    }

    /// Whether the name is there at all: as a value, as null, or as a map or list.
    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name) || self.below(name).next().is_some()
    }

    pub fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    /// The settings inside a map or list, with their names from there on.
    pub fn below(&self, parent: &str) -> impl Iterator<Item = (&str, &Setting)> + use<'_> {
        let prefix = format!("{parent}.");
        self.0
            .range(prefix.clone()..)
            .map_while(move |(name, setting)| Some((name.strip_prefix(&prefix)?, setting)))
    }

    /// The items of a list, in order.
    pub fn list(&self, name: &str) -> Vec<&str> {
        (0..)
            .map_while(|index| self.text(&format!("{name}.{index}")))
            .collect()
    }

    /// The map called `parent`, as a config of its own.
    pub fn within(&self, parent: &str) -> Self {
        self.below(parent)
            .map(|(name, setting)| (name.to_owned(), setting.clone()))
            .collect()
    }
}

impl FromIterator<(String, Setting)> for Settings {
    fn from_iter<T: IntoIterator<Item = (String, Setting)>>(settings: T) -> Self {
        Self(settings.into_iter().collect())
    }
}

/// The name of `child` inside the map or list called `parent`.
pub fn join(parent: &str, child: &str) -> String {
    if parent.is_empty() {
        child.to_owned()
    } else {
        format!("{parent}.{child}")
    }
}

/// A count as configs write it: `4096`, `4096.0`, `5e8` or `1_000`.
pub fn whole_number(text: &str) -> Option<u64> {
    // Above this, a float no longer holds every whole number.
    const LARGEST: f64 = 9e15;
    let number: f64 = text.trim().replace('_', "").parse().ok()?;
    if number.fract() == 0.0 && (0.0..LARGEST).contains(&number) {
        Some(number as u64)
    } else {
        None
    }
}

pub fn boolean(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_read_as_configs_write_them() {
        for text in ["4096", "4096.0", "4.096e3", "4_096"] {
            assert_eq!(whole_number(text), Some(4096), "{text}");
        }
        for text in ["-1", "1.5", "1e16", "auto", ""] {
            assert_eq!(whole_number(text), None, "{text}");
        }
    }

    #[test]
    fn a_null_is_there_but_has_no_value() {
        let mut settings = Settings::default();
        settings.insert(
            "model.fp8",
            Setting::new("null", Place::new(&"f".into(), 1)),
        );
        assert!(settings.has("model") && settings.has("model.fp8"));
        assert!(!settings.has("mod"));
        assert_eq!(settings.get("model.fp8"), None);
    }
}
