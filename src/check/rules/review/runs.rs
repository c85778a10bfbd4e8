//! What the rules that compare runs have in common.

use crate::check::input::Submission;
use crate::finding::Place;
use crate::log::Run;

/// The runs that started, earliest first, each with the time of its start.
pub fn by_start<'a>(submission: &'a Submission<'_>) -> Vec<(f64, &'a Run)> {
    let mut started: Vec<_> = submission
        .runs()
        .filter_map(|run| Some((run.start_ms?, run)))
        .collect();
    started.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    started
}

pub fn start_of(run: &Run) -> Place {
    Place::new(&run.path, run.start_line)
}

/// Where a run logs a key, if it does.
pub fn setting_of(run: &Run, key: &str) -> Option<Place> {
    Some(Place::new(&run.path, Some(run.settings.line(key)?)))
}
