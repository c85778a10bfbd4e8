//! Resolves a request and its `rcp-check.toml` once, before any work.

use std::path::{Path, PathBuf};

use super::config::{self, CheckConfig};
use super::error::Error;
use super::request::{ConfigSource, Request};
use crate::catalog::{Catalog, DataFile, RoundId, Suite};
use crate::check::{Check, Options, Policy};
use crate::convergence::Method;
use crate::finding::{Code, Severity};
use crate::{codes, files, text};

pub struct Settings {
    pub catalog: Catalog,
    pub options: Options,
}

impl Settings {
    /// The settings that govern the request's first path.
    pub fn resolve(request: &Request) -> Result<Self, Error> {
        let scopes = config::scopes(request)?;
        Self::new(request, &scopes.first().ok_or(Error::NoPaths)?.config)
    }

    pub(super) fn new(request: &Request, config: &CheckConfig) -> Result<Self, Error> {
        if request.config == ConfigSource::Nearest
            && let Some(setting) = loosening(request, config)
        {
            let file = config.name().unwrap_or_default();
            return Err(Error::FoundConfigLoosens { file, setting });
        }
        let data = chosen_path(request.data.as_deref(), config.data.as_deref(), config);
        let catalog = Catalog::load(data.as_deref())?;
        let only = if request.only.is_empty() {
            &config.only
        } else {
            &request.only
        };
        let options = Options {
            round: round(request, config)?,
            suite: request.suite,
            method: request.method.or(config.method).unwrap_or_default(),
            only: only.clone(),
            keep_pruned_entries: request.keep_pruned_entries,
            custom_rcps: custom_rcps(request, config)?,
            rcp_bypass: request.rcp_bypass || config.rcp_bypass,
            seed_bypass: request.seed_bypass || config.seed_checker_bypass,
            bert_train_samples: request.bert_train_samples || config.bert_train_samples,
            repeats_are_errors: request.werror || config.werror,
            keep_evaluations: request.keep_evaluations,
            review: request.review,
            policy: policy(request, config)?,
        };
        Ok(Self { catalog, options })
    }
}

/// The first setting of the file that could turn a failure into a pass, and that the request
/// neither overrides nor makes itself.
fn loosening(request: &Request, config: &CheckConfig) -> Option<String> {
    let narrows =
        !config.only.is_empty() && Check::ALL.iter().any(|check| !config.only.contains(check));
    let is_unofficial = config
        .method
        .is_some_and(|method| method != Method::Official);
    let keys = [
        ("only", narrows && request.only.is_empty()),
        ("method", is_unofficial && request.method.is_none()),
        ("data", config.data.is_some() && request.data.is_none()),
        (
            "custom-rcps",
            config.custom_rcps.is_some() && request.custom_rcps.is_none(),
        ),
        ("rcp-bypass", config.rcp_bypass && !request.rcp_bypass),
        (
            "seed-checker-bypass",
            config.seed_checker_bypass && !request.seed_bypass,
        ),
        (
            "bert-train-samples",
            config.bert_train_samples && !request.bert_train_samples,
        ),
    ];
    if let Some((key, _)) = keys.iter().find(|(_, loosens)| *loosens) {
        return Some(format!("`{key}`"));
    }
    for code in config.allow.iter().filter_map(|code| code.0) {
        let mut requested = request.allow.iter().chain(&request.deny);
        if code.severity == Severity::Error && !requested.any(|name| name == code.name) {
            return Some(format!("`allow` of the error {}", code.name));
        }
    }
    None
}

fn chosen_path(
    requested: Option<&Path>,
    set: Option<&Path>,
    config: &CheckConfig,
) -> Option<PathBuf> {
    match requested {
        Some(path) => Some(path.to_owned()),
        None => set.map(|path| config.folder().join(path)),
    }
}

/// The round, with the words that say who chose it.
fn round(request: &Request, config: &CheckConfig) -> Result<Option<(RoundId, String)>, Error> {
    if let Some(text) = &request.ruleset {
        let suite = request.suite.unwrap_or(Suite::Training);
        let round = RoundId::parse_in(text, suite).map_err(Error::BadRound)?;
        return Ok(Some((round, "from the command line".to_owned())));
    }
    match (&config.ruleset, config.name()) {
        (Some(round), Some(file)) => Ok(Some((round.0, format!("from {file}")))),
        _ => Ok(None),
    }
}

fn custom_rcps(
    request: &Request,
    config: &CheckConfig,
) -> Result<Option<DataFile<'static>>, Error> {
    let requested = request.custom_rcps.as_deref();
    let Some(path) = chosen_path(requested, config.custom_rcps.as_deref(), config) else {
        return Ok(None);
    };
    Ok(Some(DataFile {
        name: text::path(&path),
        text: files::read_text(&path)?.into(),
        built_in: false,
    }))
}

fn policy(request: &Request, config: &CheckConfig) -> Result<Policy, Error> {
    let mut policy = Policy {
        allow: find_codes("allow", &request.allow)?,
        deny: find_codes("deny", &request.deny)?,
        hide: Vec::new(),
        strict: request.strict || request.werror || config.strict || config.werror,
    };
    let denied = config.deny.iter().filter_map(|code| code.0);
    policy
        .deny
        .extend(denied.filter(|code| !policy.allow.contains(code)));
    let allowed = config.allow.iter().filter_map(|code| code.0);
    match request.config {
        // The package under review must not choose what its reviewer sees.
        ConfigSource::Nearest if request.review => {}
        // Only hidden, since a code that is usually a warning can be raised as an error.
        ConfigSource::Nearest => policy.hide.extend(allowed),
        ConfigSource::Named(_) | ConfigSource::None => policy.allow.extend(allowed),
    }
    Ok(policy)
}

fn find_codes(option: &'static str, names: &[String]) -> Result<Vec<&'static Code>, Error> {
    names
        .iter()
        .map(|name| codes::find(name).map_err(|cause| Error::UnknownCode { option, cause }))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn loosens(source: &str, request: &Request) -> bool {
        loosening(request, &toml::from_str(source).unwrap()).is_some()
    }

    #[test]
    fn what_could_make_a_failure_pass_loosens() {
        for source in [
            "only = ['system']",
            "method = 'rules'",
            "data = 'd'",
            "custom-rcps = 'f'",
            "rcp-bypass = true",
            "seed-checker-bypass = true",
            "bert-train-samples = true",
            "allow = ['rcp-too-fast']",
        ] {
            assert!(loosens(source, &Request::default()), "{source}");
        }
    }

    #[test]
    fn the_round_hidden_warnings_and_strictness_do_not() {
        let source = "ruleset = 4.1\nallow = ['key-repeated']\nstrict = true\nrcp-bypass = false";
        assert!(!loosens(source, &Request::default()));
    }

    #[test]
    fn a_stored_file_may_name_the_retired_code() {
        let source = "allow = ['estimate-stock-stack']\ndeny = ['estimate-stock-stack']";
        assert!(!loosens(source, &Request::default()));
    }

    #[test]
    fn nor_does_what_the_request_overrides() {
        let request = Request {
            only: vec![Check::Rcp],
            ..Request::default()
        };
        assert!(!loosens("only = ['system']", &request));
    }
}
