//! The simulator: a [`Request`] is resolved once into a validated job, from which time and memory follow.

pub mod calibration;
pub mod caveats;
pub mod config;
pub mod constants;
pub mod cost;
pub mod estimate;
pub mod hardware;
pub mod layout;
pub mod measurements;
pub mod memory;
pub mod model;
pub mod plan;
pub mod profile;
pub mod request;
mod resolve;
pub mod run;
pub mod setup;
pub mod specs;
pub mod terms;
#[cfg(test)]
mod tests;
pub mod values;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::Result;

pub use estimate::Estimate;
pub use profile::Profile;
pub use request::Request;
pub use resolve::Job;
pub use specs::Specs;

use crate::catalog::{Catalog, RoundId};

/// The data and the constants that estimates rest on.
pub struct Simulator<'a> {
    pub catalog: &'a Catalog,
    pub specs: Specs,
    pub profile: Profile,
    /// Reading a benchmark's RCPs takes far longer than an estimate.
    targets: Mutex<HashMap<(String, RoundId), Arc<run::Target>>>,
}

impl<'a> Simulator<'a> {
    /// The catalog's data under the user's `specs` files, with the user's `profile` or else the catalog's.
    pub fn load(catalog: &'a Catalog, specs: &[PathBuf], profile: Option<&Path>) -> Result<Self> {
        Ok(Self {
            catalog,
            specs: Specs::load(&catalog.source, specs)?,
            profile: Profile::load(&catalog.source, profile)?,
            targets: Mutex::default(),
        })
    }

    pub fn estimate(&self, request: &Request) -> Result<Estimate> {
        Ok(Estimate::new(&self.resolve(request)?, &self.profile))
    }
}
