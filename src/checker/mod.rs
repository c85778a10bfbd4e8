//! Checks paths as the command does: with their `rcp-check.toml`, out of their archives, and with
//! no verdict that rests on a guessed round.

pub mod archive;
mod config;
pub mod destination;
mod digests;
mod error;
mod merge;
mod presentation;
mod request;
mod rival_rounds;
mod scaling;
mod settings;

use archive::Unpacked;
pub use archive::is_archive;
use config::GovernedPaths;
pub use error::Error;
pub use presentation::Presentation;
pub use request::{ConfigSource, Request, WriteScaling};
pub use settings::Settings;

use crate::check::{self, Part, Report};
use crate::log::Progress;
use crate::package::{self, Discovery};
use crate::{files, threads};

/// Checks everything under the request's paths. A report that is not `complete` gives no verdict.
pub fn check(request: &Request, progress: &Progress) -> Result<Report, Error> {
    threads::start();
    let scopes = config::scopes(request)?;
    let mut all_settings = Vec::new();
    for scope in &scopes {
        let settings = Settings::new(request, &scope.config)?;
        scaling::ensure_possible(request, &settings.options)?;
        all_settings.push(settings);
    }
    // Declared first, so that a signal waits until the unpacked files are deleted.
    let _uninterrupted = if request.paths.iter().any(|path| is_archive(path)) {
        files::uninterrupted()
    } else {
        None
    };
    let mut archives = Vec::new();
    let mut discoveries = Vec::new();
    for (scope, settings) in scopes.iter().zip(&all_settings) {
        discoveries.push(discover(scope, settings, &mut archives)?);
    }
    let mut parts = Vec::new();
    for (found, settings) in discoveries.iter().zip(&all_settings) {
        parts.push(check_scope(found, settings, request, progress)?);
    }
    check::compare_parts(&mut parts);
    for (part, scope) in parts.iter_mut().zip(&scopes) {
        part.report.config = scope.config.name();
    }
    let reports = parts.into_iter().map(|part| part.report);
    let mut report = reports.reduce(merge::merge).ok_or(Error::NoPaths)?;
    for archive in &archives {
        archive.rename_in(&mut report);
    }
    Ok(report)
}

/// The results under a scope's paths. Its archives are unpacked and added to `archives`.
fn discover(
    scope: &GovernedPaths,
    settings: &Settings,
    archives: &mut Vec<Unpacked>,
) -> Result<Discovery, Error> {
    let mut paths = scope.paths.clone();
    for path in paths.iter_mut().filter(|path| is_archive(path)) {
        let unpacked = Unpacked::new(path)?;
        path.clone_from(&unpacked.root);
        archives.push(unpacked);
    }
    let found = package::discover(&paths, &settings.catalog)?;
    if let Err(mut error) = package::ensure_each_has_logs(&paths, &found) {
        let path = error.path_mut();
        *path = archive::shown(path, archives);
        return Err(error.into());
    }
    if settings.options.round.is_none() {
        for result in &found.results {
            package::named_round(&result.path, &settings.catalog, settings.options.suite)?;
        }
    }
    Ok(found)
}

fn check_scope<'a>(
    found: &'a Discovery,
    settings: &'a Settings,
    request: &Request,
    progress: &Progress,
) -> Result<Part<'a>, Error> {
    let mut part = check::check_part(found, &settings.catalog, &settings.options, progress)?;
    let is_round_certain = rival_rounds::confirm_guesses(&mut part.report, found, settings);
    if is_round_certain && request.write_scaling != WriteScaling::Never {
        part.report = scaling::write(part.report, found.clone(), settings, request.write_scaling)?;
    }
    if request.digest_logs {
        digests::add(&mut part.report, found);
    }
    Ok(part)
}
