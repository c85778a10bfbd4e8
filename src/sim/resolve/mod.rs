//! Fills in a request's defaults and checks it, once.

mod checks;
mod job;
mod machine;
mod shape;
mod unused;

pub(super) use checks::refuse_impossible;
pub use job::Job;
pub(super) use job::{names_a_model, schedule};
