//! `rcp-check diff`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::checking::{self, Checked};
use crate::catalog::Catalog;
use crate::checker::{Request, is_archive};
use crate::cli::Status;
use crate::cli::output::Format;
use crate::inspect::{self, Inspection};
use crate::report;
use crate::results::diff::{self, CheckedPath, Difference};

#[derive(clap::Args)]
pub struct Args {
    /// A package, its archive, a result folder or a whole round; or one log
    old: PathBuf,
    /// Another of the same kind
    new: PathBuf,
    #[command(flatten)]
    check: checking::Flags,
    /// The round of OLD, where it differs from that of NEW
    #[arg(long, value_name = "ROUND")]
    old_ruleset: Option<String>,
    /// The form of the output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Args {
    fn ruleset_of_old(&self) -> Option<&str> {
        self.old_ruleset
            .as_deref()
            .or(self.check.ruleset.as_deref())
    }
}

pub fn run(args: &Args, data: Option<&Path>) -> Result<Status> {
    let difference = match (is_log(&args.old)?, is_log(&args.new)?) {
        (true, true) => of_logs(args, data)?,
        (false, false) => of_packages(args, data)?,
        _ => bail!("one path is a file and the other is not; give two logs or two packages"),
    };
    args.format
        .print(&difference, report::results::diff::text)?;
    Ok(Status::Passed)
}

fn is_log(path: &Path) -> Result<bool> {
    let metadata = path
        .metadata()
        .with_context(|| format!("cannot read {}", path.display()))?;
    Ok(!metadata.is_dir() && !is_archive(path))
}

fn of_logs(args: &Args, data: Option<&Path>) -> Result<Difference> {
    let catalog = Catalog::load(data)?;
    let old = inspect_log(&catalog, &args.old, args.ruleset_of_old())?;
    let new = inspect_log(&catalog, &args.new, args.check.ruleset.as_deref())?;
    Ok(diff::of_logs(&old, &new, &catalog)?)
}

fn inspect_log(catalog: &Catalog, log: &Path, ruleset: Option<&str>) -> Result<Inspection> {
    let ruleset = ruleset.map(str::parse).transpose();
    let options = inspect::Options {
        ruleset: ruleset.map_err(anyhow::Error::msg)?,
        ..inspect::Options::default()
    };
    Ok(inspect::inspect(catalog, log, &options)?)
}

fn of_packages(args: &Args, data: Option<&Path>) -> Result<Difference> {
    let old_report = check(args, &args.old, args.ruleset_of_old(), data)?.report;
    let Checked { report, catalog } = check(args, &args.new, args.check.ruleset.as_deref(), data)?;
    let old = CheckedPath {
        path: &args.old,
        report: &old_report,
    };
    let new = CheckedPath {
        path: &args.new,
        report: &report,
    };
    Ok(diff::of_packages(&old, &new, &catalog)?)
}

fn check(args: &Args, path: &Path, ruleset: Option<&str>, data: Option<&Path>) -> Result<Checked> {
    checking::check(&Request {
        ruleset: ruleset.map(str::to_owned),
        digest_logs: true,
        ..args.check.request(vec![path.to_owned()], data)
    })
}
