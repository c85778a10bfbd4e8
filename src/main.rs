//! The `rcp-check` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    rcp_check::run(std::env::args_os()).into()
}
