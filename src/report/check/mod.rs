//! The report of `check`, in each format.

mod csv;
mod format;
pub mod github;
mod html;
mod junit;
mod markdown;
mod overview;
mod plots;
mod row;
mod sarif;
mod text;
mod wording;

pub use format::{Detail, Format};

use crate::check::Report;

/// A writer of a format refused the report.
#[derive(Debug, thiserror::Error)]
#[error("cannot write the {}: {cause}", format.kind().name)]
pub struct Error {
    format: Format,
    cause: String,
}

pub fn render(report: &Report, format: Format, detail: Detail) -> Result<String, Error> {
    let rendered = match format {
        Format::Text => Ok(text::render(report, detail)),
        Format::Json => super::json::render(report).map_err(|error| error.to_string()),
        Format::Junit => junit::render(report).map_err(|error| error.to_string()),
        Format::Sarif => {
            super::json::pretty(&sarif::document(report)).map_err(|error| error.to_string())
        }
        Format::Github => Ok(github::render(report, detail)),
        Format::Markdown => Ok(markdown::render(report)),
        Format::Csv => csv::render(report).map_err(|error| error.to_string()),
        Format::Html => Ok(html::render(report)),
    };
    rendered.map_err(|cause| Error { format, cause })
}
