//! The `regretta` command: a thin layer over the library. The binary and the Python package both start it here.

mod arguments;
mod bench;
mod boards;
mod export;
mod failure;
mod grid;
mod info;
mod interrupt;
mod job;
mod progress;
mod range;
mod report;
mod saving;
mod several;
mod show;
mod solve;
mod task;
mod text;
mod together;
#[doc(hidden)]
pub mod values;
mod view;

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};

use clap::Parser;

use arguments::{Arguments, Command};
use failure::Failure;

/// Runs the command and returns its exit code. The first argument is the program's name. It takes over the
/// signals of the process, and may end it.
#[doc(hidden)]
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    spare_address_space();
    // A write past `ulimit -f` then fails as one to a full disk does, and does not end the process.
    #[cfg(unix)]
    // SAFETY: ignoring a signal installs no code.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN)
    };
    let mut out = BufWriter::new(io::stdout().lock());
    match job::Launch::find() {
        Some(launch) => job::run(launch, &Vec::from_iter(arguments), &mut out),
        None => conclude(obey(Arguments::parse_from(arguments).command, &mut out), &mut out),
    }
}

fn obey(command: Command, out: &mut dyn Write) -> Result<(), Failure> {
    match command {
        Command::Solve(arguments) => solve::run(&arguments, out),
        Command::Info(arguments) => info::run(&arguments, out),
        Command::Range(arguments) => range::run(&arguments, out),
        Command::Show(arguments) => show::run(&arguments, out),
        Command::View(arguments) => view::run(&arguments, out),
        Command::Export(arguments) => export::run(&arguments),
        Command::Bench(arguments) => bench::run(&arguments, out),
    }
}

/// Says what is left to say, and returns the exit code.
fn conclude(outcome: Result<(), Failure>, out: &mut dyn Write) -> u8 {
    match outcome.and(out.flush().map_err(Failure::from)) {
        Ok(()) => 0,
        Err(failure) => {
            failure.report();
            failure.code
        }
    }
}

/// glibc reserves 64 MB of address space for each thread's heap, which can use up `ulimit -v`. Under such a limit one
/// heap serves all threads, though those that load and compile a batch then wait for each other.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn spare_address_space() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the system writes one limit.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    if limit.rlim_cur != libc::RLIM_INFINITY {
        // SAFETY: it only sets a parameter of the allocator, before the command has started any thread.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
    }
}
