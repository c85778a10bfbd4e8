//! `rcp-check check`, which is also what runs without a command.

mod args;
mod config;
mod destination;
mod settings;

use std::path::Path;

use anyhow::Result;

pub use args::Args;
pub use settings::Settings;

use super::{Status, output, progress};
use crate::checks::{self, scaling};
use crate::files;
use crate::report::check::render;

pub fn run(args: &Args, data: Option<&Path>) -> Result<Status> {
    let settings = Settings::resolve(args, data)?;
    let check = || {
        progress::reading_logs(|progress| {
            checks::check(&settings.paths, &settings.catalog, &settings.options, progress)
        })
    };
    let mut report = check()?;
    if args.write_scaling {
        let events = scaling::write(&report, args.force)?;
        if args.force && !events.is_empty() {
            // A replaced factor changes the score and the findings.
            report = check()?;
        }
        report.add_scaling_events(events);
    }
    report.config = settings.config;
    let printed = output::print(&render(&report, settings.format, settings.detail)?);
    for destination in &settings.destinations {
        let text = render(&report, destination.format, settings.detail)?;
        files::write_atomically(&destination.path, anstream::adapter::strip_str(&text).to_string().as_bytes())?;
    }
    printed.map(|()| if report.complete { Status::of(report.passed) } else { Status::CouldNotCheck })
}
