//! The checks. They return findings and print nothing.

pub mod compliance;
pub mod official;
