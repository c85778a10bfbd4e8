//! The public API: one function for each question, from plain options to a report.

mod check;
mod error;
mod estimate;
mod finding;
mod inspect;
mod job;
mod options;
mod plan;
mod published;
mod read_log;
mod reference;

pub use self::check::{CheckOptions, CheckReport, CheckedResult, check};
pub use self::error::{Cause, Error};
pub use self::estimate::{Estimate, estimate};
pub use self::finding::Finding;
pub use self::inspect::{InspectOptions, Inspection, inspect};
pub use self::job::Job;
pub use self::plan::{Plan, PlanOptions, PlanReport, plan};
pub use self::published::{PublishedOptions, PublishedReport, PublishedResult, published};
pub use self::read_log::{LogRecord, read_log};
pub use self::reference::{ReferenceOptions, ReferenceReport, reference};
pub use crate::forecast::OpenInput;
