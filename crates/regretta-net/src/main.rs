//! The `regretta-net` binary.

fn main() -> std::process::ExitCode {
    regretta_net::cli::run()
}
