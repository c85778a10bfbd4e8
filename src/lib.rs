//! Checks MLPerf Training submissions, maintains reference convergence points (RCPs) and estimates
//! time to train.
//!
//! The interface is the command line and its JSON output; [`run`] offers it to Rust programs.

mod authoring;
mod catalog;
mod checks;
mod cli;
mod codes;
mod files;
mod finding;
mod inspect;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;
mod interrupts;
mod log_stream;
mod report;
mod sim;
mod stats;
mod submission;
mod text;

pub use cli::{Status, run};
