//! Writing and validating RCP files.

pub mod canonical;
pub mod import;
