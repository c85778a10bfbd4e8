//! Turns finished results into text. Nothing here computes a verdict or prints.

pub mod assemble;
pub mod batch;
pub mod batch_json;
pub mod calibration;
pub mod chart;
pub mod check;
pub mod codes;
pub mod curve_plot;
pub mod estimate;
mod estimate_ranges;
pub mod findings;
pub mod html;
pub mod inspection;
pub mod json;
mod markdown;
pub mod plan;
pub mod rcp;
pub mod results;
pub mod rules;
pub mod select;
pub mod sources;
pub mod specs;
pub mod system;
pub mod table;
