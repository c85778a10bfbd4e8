//! Writes results to standard output, and errors to standard error.

use std::io::{ErrorKind, Write};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::catalog::KnownRounds;
use crate::finding::Severity;
use crate::{report, text};

/// The formats of a command that has no others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

impl Format {
    /// Prints `result` as JSON, or as `render` words it.
    pub fn print<T: Serialize>(self, result: &T, render: impl FnOnce(&T) -> String) -> Result<()> {
        print(&match self {
            Self::Text => render(result),
            Self::Json => report::json::render(result)?,
        })
    }
}

/// The formats of a command that also has a page.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum PageFormat {
    #[default]
    Text,
    Json,
    Html,
}

impl PageFormat {
    pub fn print(
        self,
        result: &impl Serialize,
        text: impl FnOnce() -> String,
        page: impl FnOnce() -> String,
    ) -> Result<()> {
        print(&match self {
            Self::Text => text(),
            Self::Json => report::json::render(result)?,
            Self::Html => page(),
        })
    }
}

/// Writes to standard output, in colour on a terminal. A closed pipe is no error: the exit status
/// still has to tell the verdict.
pub fn print(text: &str) -> Result<()> {
    let mut out = anstream::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(error).context("cannot write to standard output")
        }
        _ => Ok(()),
    }
}

/// Writes to standard error what standard output has no room for.
pub fn print_aside(text: &str) -> Result<()> {
    // Nothing is left to tell the user with if standard error fails.
    let _ = anstream::stderr().write_all(text.as_bytes());
    Ok(())
}

pub fn print_error(error: &anyhow::Error) {
    let style = report::findings::style(Severity::Error);
    // Nothing is left to tell the user with if standard error fails.
    let _ = writeln!(
        anstream::stderr(),
        "{style}error{style:#}: {}",
        text::printable(&with_advice(error))
    );
}

/// The error's message, with the global flag that gets past it.
fn with_advice(error: &anyhow::Error) -> String {
    if error.root_cause().is::<KnownRounds>() {
        format!("{error:#}, and --data adds others")
    } else {
        format!("{error:#}")
    }
}
