//! Reads a shell script without running it: variables, arithmetic, conditions, functions and
//! `source` are followed. No program is started, nothing is written, and the environment is not
//! looked at.
//!
//! `cursor`, `words` and `parse` build a `tree`. The other modules follow it, and keep what they
//! learn in a `state::Shell`.

mod arithmetic;
mod builtins;
mod commands;
mod conditions;
mod cursor;
mod expand;
mod files;
mod jumps;
mod numbers;
mod parse;
mod patterns;
mod script;
mod state;
#[cfg(test)]
mod tests;
mod text;
mod tree;
mod variables;
mod words;

pub use files::Files;
pub use script::{Script, read};
pub use text::{Text, is_separator};
