//! What the entries of one benchmark in one round are held to.

use std::sync::Arc;

use crate::catalog::rules::{Division, RuleBook, Ruleset};
use crate::catalog::{Benchmark, Catalog, Entry, Round};
use crate::convergence::Reference;

pub struct Standard<'a> {
    pub catalog: &'a Catalog,
    pub round: &'a Round,
    pub benchmark: &'a Benchmark,
    /// Reference runs keep to the closed division.
    pub rules: Arc<Ruleset>,
    /// The round's published entries.
    pub shipped: Vec<Entry>,
}

impl<'a> Standard<'a> {
    pub fn new(catalog: &'a Catalog, book: &RuleBook, reference: &'a Reference) -> Self {
        let (round, benchmark) = (&reference.round, &reference.benchmark);
        Self {
            catalog,
            round,
            benchmark,
            rules: book.resolve(round, &benchmark.name, Division::Closed),
            shipped: catalog.shipped_entries(round, benchmark),
        }
    }

    /// The entries that show what one should look like: the file's others, and the round's.
    pub fn witnesses<'e>(&'e self, entry: &Entry, all: &'e [Entry]) -> Vec<&'e Entry> {
        let others = all.iter().filter(|other| other.name != entry.name);
        others.chain(&self.shipped).collect()
    }

    /// Whether the round has published exactly this entry.
    pub fn has_published(&self, entry: &Entry) -> bool {
        self.shipped
            .iter()
            .any(|known| known.name == entry.name && known.fields == entry.fields)
    }
}
