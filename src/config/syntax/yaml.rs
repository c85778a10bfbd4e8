//! YAML as settings, with aliases and merge keys expanded.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use granit_parser::{Event, Parser};

use super::error::{Error, Result};
use super::limits::{Budget, check_depth};
use super::place::Place;
use super::settings::{Setting, Settings, join};
use crate::text;

/// The parser's number for a node without an anchor.
const NO_ANCHOR: usize = 0;
const MERGE_KEY: &str = "<<";

struct FlatSetting {
    name: String,
    setting: Setting,
    /// The depth of the map that it was merged into, if that map has its key already.
    hidden_at: Option<usize>,
}

/// A map or list whose end is yet to come.
struct Container {
    name: String,
    anchor: usize,
    first_entry: usize,
    /// Whether it is merged into the map around it.
    merges: bool,
    shape: Collection,
}

enum Collection {
    List {
        length: usize,
    },
    /// The list behind `<<`, whose items are all merged into the map around it.
    MergedList,
    Map {
        pending_key: Option<String>,
        seen: HashSet<String>,
        /// The entries of each map that is merged into this one.
        merged: Vec<Range<usize>>,
    },
}

/// Where the next value goes.
struct Slot {
    name: String,
    /// Whether the value is merged into the map called `name`.
    merges: bool,
}

/// What an alias copies.
#[derive(Clone, Default)]
struct Anchored {
    name_length: usize,
    depth: usize,
    entries: Range<usize>,
}

#[derive(Default)]
struct YamlFlattener {
    entries: Vec<FlatSetting>,
    open: Vec<Container>,
    anchors: HashMap<usize, Anchored>,
    budget: Budget,
}

/// Reads the documents of `source`; a later one overrides an earlier one.
pub fn parse(source: &str, file: &Arc<str>) -> Result<Settings> {
    let mut flattener = YamlFlattener::default();
    for event in Parser::new_from_str(source) {
        let (event, span) = event.map_err(|error| Error::NotYaml {
            place: Place::new(file, error.marker().line() as u64),
            cause: error.info().to_string(),
        })?;
        flattener.push(event, Place::new(file, span.start.line() as u64))?;
    }
    let mut settings = Settings::default();
    for entry in flattener.entries {
        if entry.hidden_at.is_none() {
            settings.insert(entry.name, entry.setting);
        }
    }
    Ok(settings)
}

impl YamlFlattener {
    fn push(&mut self, event: Event<'_>, place: Place) -> Result<()> {
        match event {
            Event::Scalar { value, .. } if self.expects_key() => self.key(&value, place),
            Event::Scalar {
                value, anchor_id, ..
            } => self.scalar(&value, anchor_id, place),
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, &place),
            Event::SequenceStart { anchor_id, .. } => {
                let slot = self.next_slot(&place)?;
                let shape = if slot.merges {
                    Collection::MergedList
                } else {
                    Collection::List { length: 0 }
                };
                self.open(slot, shape, anchor_id, &place)
            }
            Event::MappingStart { anchor_id, .. } => {
                let slot = self.next_slot(&place)?;
                let shape = Collection::Map {
                    pending_key: None,
                    seen: HashSet::new(),
                    merged: Vec::new(),
                };
                self.open(slot, shape, anchor_id, &place)
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                if let Some(closed) = self.open.pop() {
                    self.close(closed);
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn open(&mut self, slot: Slot, shape: Collection, anchor: usize, place: &Place) -> Result<()> {
        check_depth(self.open.len() + 1, place)?;
        self.budget.spend(slot.name.len(), place)?;
        self.open.push(Container {
            name: slot.name,
            anchor,
            first_entry: self.entries.len(),
            merges: slot.merges,
            shape,
        });
        Ok(())
    }

    fn close(&mut self, closed: Container) {
        self.remember(closed.anchor, closed.name.len(), closed.first_entry);
        if let Collection::Map { seen, merged, .. } = closed.shape {
            self.hide_overridden(closed.name.len(), seen, merged);
            if closed.merges {
                self.merge_from(closed.first_entry);
            }
        }
    }

    /// A map's own keys replace merged ones whole, and an earlier merge replaces a later one.
    fn hide_overridden(
        &mut self,
        name_length: usize,
        mut taken: HashSet<String>,
        merged: Vec<Range<usize>>,
    ) {
        let depth = self.open.len();
        for source in merged {
            let mut keys = Vec::new();
            for entry in &mut self.entries[source] {
                let inner = behind(&entry.name, name_length);
                let key = inner.split('.').next().unwrap_or_default();
                if taken.contains(key) || taken.contains(inner) {
                    entry.hidden_at.get_or_insert(depth);
                } else {
                    keys.push(key.to_owned());
                }
            }
            taken.extend(keys);
        }
    }

    /// Merges the entries from `first_entry` on into the innermost open map.
    fn merge_from(&mut self, first_entry: usize) {
        for container in self.open.iter_mut().rev() {
            if let Collection::Map { merged, .. } = &mut container.shape {
                merged.push(first_entry..self.entries.len());
                return;
            }
        }
    }

    /// Keeps the entries from `first_entry` on for the aliases of `anchor`.
    fn remember(&mut self, anchor: usize, name_length: usize, first_entry: usize) {
        if anchor != NO_ANCHOR {
            let entries = first_entry..self.entries.len();
            self.anchors.insert(
                anchor,
                Anchored {
                    name_length,
                    depth: self.open.len(),
                    entries,
                },
            );
        }
    }

    fn expects_key(&self) -> bool {
        let shape = self.open.last().map(|container| &container.shape);
        matches!(
            shape,
            Some(Collection::Map {
                pending_key: None,
                ..
            })
        )
    }

    fn next_slot(&mut self, place: &Place) -> Result<Slot> {
        let Some(Container { name, shape, .. }) = self.open.last_mut() else {
            return Ok(Slot {
                name: String::new(),
                merges: false,
            });
        };
        let child = match shape {
            Collection::MergedList => MERGE_KEY.to_owned(),
            Collection::List { length } => {
                let index = *length;
                *length += 1;
                index.to_string()
            }
            Collection::Map { pending_key, .. } => {
                pending_key.take().ok_or_else(|| Error::ComplexKey {
                    place: place.clone(),
                })?
            }
        };
        let merges = child == MERGE_KEY;
        let name = if merges {
            name.clone()
        } else {
            join(name, &child)
        };
        Ok(Slot { name, merges })
    }

    fn key(&mut self, key: &str, place: Place) -> Result<()> {
        self.budget.spend(key.len(), &place)?;
        let shape = self.open.last_mut().map(|container| &mut container.shape);
        let Some(Collection::Map {
            pending_key, seen, ..
        }) = shape
        else {
            return Ok(());
        };
        // Test cases of Megatron-LM repeat flags, and there the last one counts.
        let may_repeat = key == MERGE_KEY || key.starts_with("--");
        if !seen.insert(key.to_owned()) && !may_repeat {
            let key = text::clipped(key).into_owned();
            return Err(Error::RepeatedKey {
                place,
                key,
                container: "map",
            });
        }
        *pending_key = Some(key.to_owned());
        Ok(())
    }

    fn scalar(&mut self, value: &str, anchor: usize, place: Place) -> Result<()> {
        let name = self.next_slot(&place)?.name;
        let name_length = name.len();
        self.budget.spend(name_length + value.len(), &place)?;
        self.entries.push(FlatSetting {
            name,
            setting: Setting::new(value, place),
            hidden_at: None,
        });
        self.remember(anchor, name_length, self.entries.len() - 1);
        Ok(())
    }

    fn alias(&mut self, anchor: usize, place: &Place) -> Result<()> {
        let slot = self.next_slot(place)?;
        let first_entry = self.entries.len();
        // An alias inside its own anchor, as in dumps of Python objects, holds nothing to read.
        let anchored = self.anchors.get(&anchor).cloned().unwrap_or_default();
        for index in anchored.entries {
            let original = &self.entries[index];
            let name = match behind(&original.name, anchored.name_length) {
                "" => slot.name.clone(),
                inner => join(&slot.name, inner),
            };
            let value_length = original.setting.value.as_ref().map_or(0, String::len);
            self.budget.spend(name.len() + value_length, place)?;
            // What a map around the anchor hides is still part of the anchor.
            if original
                .hidden_at
                .is_none_or(|depth| depth < anchored.depth)
            {
                let setting = original.setting.clone();
                self.entries.push(FlatSetting {
                    name,
                    setting,
                    hidden_at: None,
                });
            }
        }
        if slot.merges {
            self.merge_from(first_entry);
        }
        Ok(())
    }
}

/// A name without that of its container, which has `length` bytes.
fn behind(name: &str, length: usize) -> &str {
    name.get(length..)
        .unwrap_or_default()
        .trim_start_matches('.')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn own_keys_beat_merged_ones_on_either_side() {
        let source = "a: &a {x: 1, y: 2, z: 3}\n\
                      b: &b\n  x: 4\n  <<: *a\n  y: 5\n\
                      c:\n  <<: [*b, {z: 6, w: [7]}]\n";
        let settings = parse(source, &"f".into()).unwrap();
        let values = ["c.x", "c.y", "c.z", "c.w.0"].map(|name| settings.text(name).unwrap());
        assert_eq!(values, ["4", "5", "3", "7"]);
        assert_eq!(settings.get("c.y").unwrap().place.line, 5);
    }

    #[test]
    fn an_own_list_or_map_replaces_a_merged_one_whole() {
        let source = "a: {<<: &a {x: [1, 2], y: {z: 3}}, x: [4], y: null}\nb: *a\n";
        let settings = parse(source, &"f".into()).unwrap();
        assert_eq!(settings.list("a.x"), ["4"]);
        assert!(!settings.has("a.y.z"));
        assert_eq!(settings.list("b.x"), ["1", "2"]);
    }
}
