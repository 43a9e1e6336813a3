//! The `regretta` binary.

use std::process::ExitCode;

fn main() -> ExitCode {
    regretta_cli::run(std::env::args_os()).into()
}
