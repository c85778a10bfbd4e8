//! End-to-end tests of the `rcp-check` binary.
#![allow(dead_code)]

mod package;
mod rcp_add;
mod rcp_diff;
mod rcp_lint;
mod rcp_show;
mod rcp_support;
mod select;
mod support;
