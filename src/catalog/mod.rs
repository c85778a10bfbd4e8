//! Loads and types the data in `rcp/`: rounds, benchmarks, RCP files and compliance rules.

mod benchmark;
mod error;
pub mod faults;
mod formula;
pub mod json;
mod method;
mod month;
pub mod rcp_file;
mod round;
pub mod rules;
mod schedule;
mod source;
mod store;

pub use benchmark::{BATCH_SIZE_KEY, Benchmark, Goal, Unit, batch_size_alone};
pub use error::{Error, KnownRounds};
pub use formula::Formula;
pub use method::Method;
pub use month::Month;
pub use rcp_file::{Entry, RcpFile};
pub use round::{Round, RoundId, Rounds, Suite, Version};
pub use schedule::EvalSchedule;
pub use source::{DataFile, Provenance, Source};
pub use store::{Catalog, rcp_path};
