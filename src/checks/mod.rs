//! The checks. They return findings and print nothing.

pub mod compliance;
mod duplicates;
mod gate;
mod hygiene;
mod layout;
pub mod official;
mod options;
mod outcome;
mod params;
mod policy;
mod power;
pub mod rcp;
mod references;
mod result;
mod runs;
pub mod scaling;
pub mod score;
mod seeds;
mod system;

pub use gate::{UNREADABLE, check, check_found};
pub use options::{Check, Options};
pub use outcome::{CheckStatus, Report, Reported, ResultReport, RunReport};
pub use policy::Policy;
pub use references::Reference;

use crate::finding::Code;

pub const CODE_GROUPS: &[&[&Code]] = &[
    duplicates::CODES,
    gate::CODES,
    hygiene::CODES,
    layout::CODES,
    official::CODES,
    params::CODES,
    policy::CODES,
    power::CODES,
    rcp::CODES,
    runs::CODES,
    scaling::CODES,
    seeds::CODES,
    system::CODES,
];
