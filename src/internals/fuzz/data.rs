//! Data files: RCPs, rules, measurements, profiles and published results.

use std::borrow::Cow;

use anyhow::Result;

use super::support::{CATALOG, ScratchFile};
use crate::authoring::add::{Fragment, splice};
use crate::authoring::lint::lint_text;
use crate::authoring::rules::{RuleListing, RulesOptions};
use crate::catalog::rules::RuleBook;
use crate::catalog::{DataFile, Method, rcp_file};
use crate::convergence::Reference;
use crate::results::published::parse_rows;
use crate::sim::Profile;
use crate::sim::measurements::Sheet;
use crate::{files, report};

pub fn measurements(bytes: &[u8]) -> Result<()> {
    Sheet::parse(&files::decode_text(bytes)?, "runs.csv")?;
    Ok(())
}

pub fn published(bytes: &[u8]) -> Result<()> {
    parse_rows(&DataFile {
        name: "published.csv".to_owned(),
        text: Cow::Borrowed(&files::decode_text(bytes)?),
        built_in: false,
    })?;
    Ok(())
}

/// An RCP file or a pasted part of one, through the lint, the statistics and a rewrite.
pub fn rcps(bytes: &[u8]) -> Result<()> {
    let source = Fragment::new("", &files::decode_text(bytes)?).source;
    lint_text(&CATALOG, "rcps_gpt3.json".as_ref(), &source)?;
    let members = rcp_file::file_members(&source)?;
    let reference = Reference::load(&CATALOG, CATALOG.round_for("gpt3", None)?, "gpt3")?;
    let entries = rcp_file::parse_entries(&source, &reference.benchmark)?;
    reference.curve_of(&entries, Method::Rules).limit(3000);
    if let Some(entry) = entries.first() {
        let rewritten = splice(&source, entry, Some(&entry.name)).map_err(|bad| bad.in_file(""))?;
        let members_after = rcp_file::file_members(&rewritten).ok();
        assert_eq!(members_after.map(|after| after.len()), Some(members.len()));
    }
    Ok(())
}

/// A rule file with its formulas.
pub fn rules(bytes: &[u8]) -> Result<()> {
    let text = files::decode_text(bytes)?;
    let mut book = RuleBook::default();
    book.add("gpt3", files::parse_toml(&text, "gpt3.toml")?);
    let round = CATALOG.round_for("gpt3", None)?;
    let options = RulesOptions {
        batch_size: Some(8),
        ..RulesOptions::default()
    };
    let benchmark = CATALOG.benchmark(round, "gpt3")?;
    report::rules::text(&RuleListing::new(&book, round, &benchmark, &options));
    Ok(())
}

pub fn profile(bytes: &[u8]) -> Result<()> {
    // Most inputs are no TOML, and are spared the disk.
    files::parse_toml::<toml::Table>(&files::decode_text(bytes)?, "profile.toml")?;
    let file = ScratchFile::new("profile.toml", bytes);
    Profile::load(&CATALOG.source, Some(&file.path))?.to_toml()?;
    Ok(())
}
