//! Turns shell, YAML, JSON and TOML into flat [`Settings`]. Nothing here knows a framework.

mod detect;
mod error;
pub mod interpolation;
pub mod json;
mod limits;
mod place;
mod settings;
pub mod shell;
pub mod toml;
pub mod yaml;

pub use detect::{Syntax, as_typed};
pub use error::Error;
pub use limits::MAX_DEPTH;
pub use place::Place;
pub use settings::{Resolved, Setting, Settings, boolean, whole_number};
