//! The rule files of a suite.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::format::{Division, RuleBlock, RuleFile};
use super::ruleset::Ruleset;
use crate::catalog::error::Error;
use crate::catalog::method::Method;
use crate::catalog::round::{Round, Suite, Version};
use crate::catalog::store::Catalog;
use crate::files;

/// The file whose rules hold for every benchmark.
const COMMON: &str = "common";

/// The rule files of one suite.
#[derive(Default)]
pub struct RuleBook {
    files: BTreeMap<String, Vec<RuleBlock>>,
    keys: FxHashSet<String>,
    /// Thousands of logs are judged by a few rulesets.
    resolved: Mutex<FxHashMap<Selection, Arc<Ruleset>>>,
}

/// All that decides which blocks of rules apply.
#[derive(PartialEq, Eq, Hash)]
struct Selection {
    method: Method,
    version: Version,
    /// `None` for a benchmark without a file.
    file: Option<String>,
    division: Division,
}

impl RuleBook {
    pub fn load(catalog: &Catalog, suite: Suite) -> Result<Self, Error> {
        let folder = format!("rules/{suite}/");
        let paths = catalog.source.paths(&folder);
        // In parallel, since parsing these is the longest step of start-up.
        let parsed: Vec<(&str, Result<RuleFile, files::Error>)> = paths
            .par_iter()
            .filter_map(|path| {
                let name = path.strip_prefix(&folder)?.strip_suffix(".toml")?;
                Some((name, catalog.source.file(path)?.parse_toml()))
            })
            .collect();
        let mut book = Self::default();
        for (name, file) in parsed {
            book.add(name, file?);
        }
        for round in catalog.rounds().filter(|round| round.id.suite == suite) {
            book.refuse_missing_files(round)?;
        }
        Ok(book)
    }

    fn refuse_missing_files(&self, round: &Round) -> Result<(), Error> {
        for benchmark in &round.benchmarks {
            if !self.files.contains_key(benchmark) {
                return Err(Error::MissingRules {
                    round: round.id,
                    suite: round.id.suite,
                    benchmark: benchmark.clone(),
                });
            }
        }
        Ok(())
    }

    pub fn add(&mut self, benchmark: &str, mut file: RuleFile) {
        for block in &mut file.rules {
            block.spell_out_shorthands();
            self.keys.extend(block.keys_read().into_iter().cloned());
        }
        self.files.insert(benchmark.to_owned(), file.rules);
        self.resolved = Mutex::default();
    }

    /// Whether any rule reads the records of `key`.
    pub fn reads(&self, key: &str) -> bool {
        self.keys.contains(key)
    }

    /// A key in the benchmark's file replaces the common rule for it. A benchmark without a rule
    /// file gets the common rules alone.
    pub fn resolve(&self, round: &Round, benchmark: &str, division: Division) -> Arc<Ruleset> {
        self.resolve_by(Method::Official, round, benchmark, division)
    }

    /// Whether any of a benchmark's rules is one thing to the official checker and another in the
    /// rules' text.
    pub fn depends_on_method(&self, benchmark: &str) -> bool {
        let files = [COMMON, benchmark]
            .into_iter()
            .filter_map(|name| self.files.get(name));
        files.flatten().any(|block| block.method.is_some())
    }

    /// As [`Self::resolve`], which follows the official checker, by either method.
    pub fn resolve_by(
        &self,
        method: Method,
        round: &Round,
        benchmark: &str,
        division: Division,
    ) -> Arc<Ruleset> {
        let mut selection = Selection {
            method,
            version: round.id.version,
            file: None,
            division,
        };
        if benchmark != COMMON && self.files.contains_key(benchmark) {
            selection.file = Some(benchmark.to_owned());
        }
        let mut resolved = self.resolved.lock().unwrap_or_else(PoisonError::into_inner);
        let ruleset = resolved
            .entry(selection)
            .or_insert_with_key(|selection| Arc::new(self.gather(selection)));
        Arc::clone(ruleset)
    }

    fn gather(&self, selection: &Selection) -> Ruleset {
        let own = match &selection.file {
            Some(file) => self.blocks(file, selection),
            None => Vec::new(),
        };
        let unconditional = own.iter().filter(|block| block.when.is_empty());
        let replaced: Vec<&String> = unconditional.flat_map(|block| block.key.keys()).collect();
        let mut ruleset = Ruleset::default();
        for block in self.blocks(COMMON, selection) {
            ruleset.add(block, &replaced);
        }
        for block in own {
            ruleset.add(block, &[]);
        }
        ruleset
    }

    fn blocks(&self, file: &str, selection: &Selection) -> Vec<&RuleBlock> {
        let all = self.files.get(file).into_iter().flatten();
        all.filter(|block| block.applies(selection.version, selection.division))
            .filter(|block| block.method.is_none_or(|only| only == selection.method))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_complete(ruleset: &Ruleset, name: &str) {
        let required = ruleset.keys.iter().filter(|rules| rules.count.least() > 0);
        let required: Vec<&str> = required.map(|rules| rules.key.as_str()).collect();
        let mut has_target = !ruleset.joins.is_empty();
        for rule in ruleset.keys.iter().flat_map(|rules| &rules.rules) {
            for key in rule.variables() {
                assert!(required.contains(&key), "{name} does not demand {key}");
            }
            has_target |= rule.some.is_some();
        }
        assert!(has_target, "{name} has no target");
    }

    #[test]
    fn every_ruleset_has_a_target_and_demands_the_keys_of_its_formulas() {
        let catalog = Catalog::load(None).unwrap();
        for round in catalog.rounds() {
            let book = RuleBook::load(&catalog, round.id.suite).unwrap();
            for benchmark in &round.benchmarks {
                for division in [Division::Closed, Division::Open] {
                    let name = format!("{} {benchmark} {}", round.id, division.name());
                    let ruleset = book.resolve(round, benchmark, division);
                    assert_complete(&ruleset, &name);
                }
            }
        }
    }

    fn parses(rule: &str) -> bool {
        files::parse_toml::<RuleFile>(&format!("[[rules]]\n{rule}"), "rules.toml").is_ok()
    }

    #[test]
    fn a_misspelt_field_is_refused() {
        assert!(parses("key.a = { gt = 1, abs_tol = 1 }"));
        assert!(!parses("key.a = { greater = 1 }"));
        assert!(!parses("key.a.some = { greater = 1 }"));
        assert!(!parses("presnt = []"));
        assert!(!parses("key.a.count = \"2\""));
    }
}
