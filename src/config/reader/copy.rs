//! Settings whose value is that of an input as it stands.

use super::{Found, Reader};
use crate::config::key::Key;
use crate::job::{Input, Share};

impl Reader<'_> {
    pub fn copy_size(&mut self, key: impl Into<Key> + Copy, names: &[&str]) -> Option<u64> {
        let found = self.size(key, names)?;
        self.set(key, found.value, &found);
        Some(found.value)
    }

    pub fn copy_switch(&mut self, key: impl Into<Key> + Copy, names: &[&str]) -> Option<bool> {
        let found = self.switch(key, names)?;
        self.set(key, found.value, &found);
        Some(found.value)
    }

    pub fn copy_size_unless_automatic(&mut self, key: impl Into<Key> + Copy, name: &str) {
        if !self.is_automatic(name) {
            self.copy_size(key, &[name]);
        }
    }

    /// Copies the first of several switches that is on, or else the last that is off.
    pub fn copy_any_switch(&mut self, key: impl Into<Key> + Copy, names: &[&str]) {
        let mut is_on = false;
        for name in names {
            if let Some(found) = self.switch(key, &[name])
                && !is_on
            {
                self.set(key, found.value, &found);
                is_on = found.value;
            }
        }
    }

    /// Copies a switch that is off unless the file says otherwise.
    pub fn copy_switch_or_off(&mut self, key: impl Into<Key> + Copy, names: &[&str]) {
        self.copy_switch(key, names);
        self.default(key, false, "off");
    }

    /// Copies the share to which `switch` applies, which is all unless the setting gives another.
    pub fn copy_share<T>(&mut self, input: Input, name: &str, switch: &Found<T>) {
        let share = self
            .decimal(input, &[name])
            .unwrap_or_else(|| switch.meaning(1.0));
        self.set(input, Share(share.value), &share);
    }
}
