//! The `regretta` command: a thin layer over the library.

mod arguments;
mod batch;
mod bench;
mod export;
mod failure;
mod grid;
mod info;
mod interrupt;
mod progress;
mod range;
mod report;
mod solve;
mod text;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::Parser;

use arguments::{Arguments, Command};
use failure::Failure;

fn main() -> ExitCode {
    // glibc reserves 64 MB of address space for each thread's heap, which can use up `ulimit -v`. Our threads
    // hardly allocate, so one heap serves them all.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it only sets a parameter of the allocator, before any other thread exists.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1)
    };
    let mut out = BufWriter::new(io::stdout().lock());
    let outcome = match Arguments::parse().command {
        Command::Solve(arguments) => solve::run(&arguments, &mut out),
        Command::Info(arguments) => info::run(&arguments, &mut out),
        Command::Range(arguments) => range::run(&arguments, &mut out),
        Command::Export(arguments) => export::run(&arguments),
        Command::Bench(arguments) => bench::run(&arguments, &mut out),
    };
    match outcome.and(out.flush().map_err(Failure::from)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            failure.report();
            ExitCode::from(failure.code)
        }
    }
}
