//! MLPerf's log format: JSON records behind a `:::MLLOG` marker, among any other output.

mod event;
mod line;
mod model;
mod models;
mod parse;
mod reader;
mod usual;

pub use event::{Corrupt, Event, MAX_RECORD_BYTES, Record, Shape};
pub use reader::Reader;
