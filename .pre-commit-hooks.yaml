- id: rcp-check
  name: rcp-check
  description: Check the MLPerf Training package in this repository
  entry: rcp-check check
  args: [results, --deny, official-checker-differs]
  language: rust
  files: ^(results|systems|benchmarks)/|(^|/)(package_checker_params|rcp-check\.toml)$
  pass_filenames: false
- id: rcp-lint
  name: rcp-check rcp lint
  description: Validate RCP files
  entry: rcp-check rcp lint
  language: rust
  files: (^|/)rcps_[^/]*\.json$
