//! The `regretta-net` command. It is in the library only to reach the simulator's private parts, and is no part of
//! the library's interface.

mod collective;
mod draft;
mod listen;
mod options;
mod output;
mod send;
mod simulate;
mod source;
mod transfer;

use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use serde::Serialize;

use crate::Error;

/// A multipath transport for GPU clusters. It is for trusted networks, and does not encrypt.
#[derive(Parser)]
#[command(name = "regretta-net", version, max_term_width = 110)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Receive what `send` sends
    Listen(listen::Arguments),
    /// Send a file or a number of bytes, and wait until the listener has stored all of it
    Send(send::Arguments),
    /// Check and time a collective across processes
    Collective(collective::Arguments),
    /// Run the protocol on a simulated fabric
    #[command(subcommand)]
    Sim(simulate::Scenario),
}

/// Why a command failed, and its exit code.
#[derive(Debug)]
struct Failure {
    message: String,
    code: u8,
}

type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), code: 1 }
    }

    fn bad_input(message: impl Into<String>) -> Self {
        Self { message: message.into(), code: 2 }
    }

    fn report(&self) {
        note(&format!("error: {}", self.message));
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid { problem } => Self::bad_input(problem),
            _ => Self::new(error.to_string()),
        }
    }
}

/// Prints the library's warnings.
struct Warnings;

impl log::Log for Warnings {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.level() <= log::Level::Warn
    }

    fn log(&self, record: &log::Record<'_>) {
        note(&format!("warning: {}", record.args()));
    }

    fn flush(&self) {}
}

/// Runs the command line of this process.
pub fn run() -> ExitCode {
    if log::set_logger(&Warnings).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
    let outcome = match Arguments::parse().command {
        Command::Listen(arguments) => listen::run(&arguments),
        Command::Send(arguments) => send::run(&arguments),
        Command::Collective(arguments) => collective::run(&arguments),
        Command::Sim(scenario) => simulate::run(&scenario),
    };
    outcome.inspect_err(Failure::report).map_or_else(|failure| failure.code.into(), |()| ExitCode::SUCCESS)
}

/// Prints a result. A reader that has gone is no failure.
fn print(line: &str) -> Outcome {
    match writeln!(std::io::stdout(), "{line}") {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Failure::new(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

fn to_json(answer: &impl Serialize) -> Outcome<String> {
    serde_json::to_string(answer).map_err(|error| Failure::new(error.to_string()))
}

/// In one write, so that the lines of several ranks do not mix.
fn note(line: &str) {
    let _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
}

fn rate(bits_per_second: f64) -> String {
    match bits_per_second {
        1e9.. => format!("{:.2} Gbit/s", bits_per_second / 1e9),
        _ => format!("{:.2} Mbit/s", bits_per_second / 1e6),
    }
}
