//! Digests that tell whether two logs have the same records, down to their values.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::ControlFlow;
use std::path::Path;

use logging_parsers::mllog::Event;
use rayon::prelude::*;

use crate::check::Report;
use crate::log::{self, Progress};
use crate::package::Discovery;

/// Reads the logs a second time, since the check hashes only their records' times and sizes.
pub fn add(report: &mut Report, found: &Discovery) {
    for (result, folder) in report.results.iter_mut().zip(&found.results) {
        let runs = result.runs.par_iter_mut().zip(&folder.logs);
        runs.for_each(|(run, log)| run.digest = digest_of(log));
    }
}

/// `None` for a log that cannot be read, which the check has reported.
fn digest_of(log: &Path) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    let read = log::read_events(log, &Progress::default(), &mut None, |event| {
        if let Event::Record(record) = event {
            record.time_ms().to_bits().hash(&mut hasher);
            record.key().hash(&mut hasher);
            record.value().as_bytes().hash(&mut hasher);
            record.metadata().as_bytes().hash(&mut hasher);
        }
        ControlFlow::Continue(())
    });
    read.ok()?;
    Some(hasher.finish())
}
