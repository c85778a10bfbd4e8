//! Where the report goes, and that no earlier one outlives a check that gave none.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use strum::VariantArray;

use super::args::Args;
use crate::check::Report;
use crate::checker::Presentation;
use crate::checker::destination::{self, Destination};
use crate::cli::output;
use crate::files;
use crate::report::check::{Detail, Format, render};

pub const OUTPUT_FLAGS: [&str; 4] = ["--output", "-o", "--log-output", "--log_output"];

pub struct Outputs {
    format: Format,
    detail: Detail,
    files: Vec<Destination>,
    /// Why some file is not among `files`.
    refusal: Option<destination::Error>,
}

impl Outputs {
    pub fn new(args: &Args, config: &Presentation) -> Self {
        let format = args.format.or(config.format);
        let detail = if args.verbose {
            Detail::Verbose
        } else if args.quiet || config.quiet {
            Detail::Quiet
        } else {
            Detail::Normal
        };
        let mut outputs = Self {
            format: format.unwrap_or_default(),
            detail,
            files: Vec::new(),
            refusal: None,
        };
        for text in &config.output {
            let parsed = Destination::parse(text, format);
            outputs.add(parsed.and_then(|file| file.within(config.folder())));
        }
        for text in &args.output {
            outputs.add(Destination::parse(text, format));
        }
        if let Some(path) = args.log_output.clone() {
            let format = Format::Text;
            outputs.files.push(Destination { path, format });
        }
        outputs
    }

    fn add(&mut self, file: Result<Destination, destination::Error>) {
        match file {
            Ok(file) => self.files.push(file),
            Err(refusal) => self.refusal = Some(refusal),
        }
    }

    pub fn has_plots(&self) -> bool {
        self.format == Format::Html || self.files.iter().any(|file| file.format == Format::Html)
    }

    pub fn ensure_writable(&self, inputs: &[PathBuf]) -> Result<()> {
        match &self.refusal {
            Some(refusal @ destination::Error::OutsideConfigFolder(_)) => {
                Err(anyhow!("{refusal}; give it with --output instead"))
            }
            Some(refusal) => Err(anyhow!("{refusal}")),
            None => Ok(destination::ensure_writable(&self.files, inputs)?),
        }
    }

    /// The files come first, so that no verdict is printed if one of them cannot be written.
    pub fn write(&self, report: &Report) -> Result<()> {
        for file in &self.files {
            let text = render(report, file.format, self.detail)?;
            let plain = anstream::adapter::strip_str(&text).to_string();
            files::write_atomically(&file.path, plain.as_bytes())?;
        }
        output::print(&render(report, self.format, self.detail)?)
    }

    pub fn discard(&self, inputs: &[PathBuf]) {
        for file in &self.files {
            file.discard(inputs);
        }
    }
}

/// Deletes an earlier report at `FILE` or `FORMAT=FILE`, where the chosen format is not known.
pub fn discard_report(output: &str, inputs: &[PathBuf]) {
    for format in Format::VARIANTS {
        if let Ok(file) = Destination::parse(output, Some(*format)) {
            file.discard(inputs);
        }
    }
}
