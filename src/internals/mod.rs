//! Entry points for benchmarks and fuzz targets. Nothing here is stable.

pub mod fuzz;
pub mod sim;
