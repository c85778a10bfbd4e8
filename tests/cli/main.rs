//! End-to-end tests of the `rcp-check` binary.
#![allow(dead_code)]

mod package;
mod support;
