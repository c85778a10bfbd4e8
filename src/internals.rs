//! Entry points for benchmarks and fuzz targets. Nothing here is stable.
