//! The command line.
//!
//! Options that take an amount allow a leading hyphen, so that `-1%` is refused as a value, with advice, and not
//! as an unknown option.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use clap::{Args, Parser, Subcommand};
use regretta::{Device, Limits, Options, Precision, Rule, Stop, Strategy, Target, Updates};

const GAME_HELP: &str = "A hold'em spot (.toml), a built-in game as OpenSpiel spells it, such as \
    leduc_poker or 'liars_dice(dice_sides=4)', or a Gambit .efg or .nfg file";

/// Solves imperfect-information games by counterfactual regret minimisation.
#[derive(Parser)]
#[command(name = "regretta", version, max_term_width = 110)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Solve a game, and print its values, exploitability and strategy
    Solve(Solve),
    /// Print the size of a game and the memory that solving it needs
    Info(Info),
    /// Read a hold'em range and draw its grid
    Range(Range),
    /// Write a game as a Gambit .efg file
    Export(Export),
    /// Time an iteration on each execution path
    Bench(Bench),
}

#[derive(Args)]
#[command(after_help = "With no stop option, a solve stops at 0.01% or after 100,000 iterations.")]
pub(crate) struct Solve {
    #[arg(required = true, value_name = "GAME", help = GAME_HELP)]
    pub games: Vec<OsString>,
    #[command(flatten)]
    pub stopping: Stopping,
    #[command(flatten)]
    pub method: Method,
    /// Print the strategy at every infoset, however many there are; for a spot, every hand's at the root
    #[arg(long, help_heading = "Output")]
    pub all_infosets: bool,
    /// Print one JSON object on one line for each game
    #[arg(long, help_heading = "Output")]
    pub json: bool,
    /// Print no progress
    #[arg(long, short, help_heading = "Output")]
    pub quiet: bool,
}

#[derive(Args)]
pub(crate) struct Info {
    #[arg(required = true, value_name = "GAME", help = GAME_HELP)]
    pub games: Vec<OsString>,
    /// The precision to give the memory for: f64, f32, or 16 for a spot [default: f64, or f32 for a spot]
    #[arg(long)]
    pub precision: Option<Precision>,
    #[command(flatten)]
    pub memory: Memory,
    /// Print one JSON object on one line for each game
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub(crate) struct Range {
    /// A range as poker tools copy it, such as 'TT+, AKs, AQs:0.5, [25]KQo[/25]'
    #[arg(required_unless_present = "file", allow_hyphen_values = true)]
    pub text: Option<String>,
    /// Read the range from this file instead
    #[arg(long, value_name = "PATH", conflicts_with = "text")]
    pub file: Option<PathBuf>,
    /// Print one JSON object on one line
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub(crate) struct Export {
    #[arg(help = GAME_HELP)]
    pub source: OsString,
    /// The file to write; its extension, .efg, picks the format
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    #[command(flatten)]
    pub memory: Memory,
}

#[derive(Args)]
pub(crate) struct Bench {
    #[arg(help = GAME_HELP)]
    pub game: OsString,
    #[command(flatten)]
    pub method: Method,
    /// About how long to time each path
    #[arg(long, value_name = "TIME", value_parser = duration, allow_hyphen_values = true)]
    #[arg(default_value = "1s", help_heading = "Output")]
    pub time_per_path: Duration,
    /// Print one JSON object on one line
    #[arg(long, help_heading = "Output")]
    pub json: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Stopping")]
pub(crate) struct Stopping {
    /// Stop at or below this exploitability: in payoff units, or as 0.1% of a spot's pot or of another
    /// game's highest payoff less its lowest
    #[arg(long, value_name = "X[%]", allow_hyphen_values = true)]
    target: Option<Target>,
    /// Stop after this many iterations; 0 judges the uniform strategy
    #[arg(long, value_name = "N", value_parser = iterations, allow_hyphen_values = true)]
    iterations: Option<u64>,
    /// Stop after solving for this long, such as 90s or 5m
    #[arg(long, value_name = "TIME", value_parser = duration, allow_hyphen_values = true)]
    time_limit: Option<Duration>,
}

impl Stopping {
    pub(crate) fn stop(&self) -> Stop {
        let mut stop = Stop::NEVER;
        (stop.target, stop.iterations, stop.time_limit) = (self.target, self.iterations, self.time_limit);
        if stop == Stop::NEVER { Stop::default() } else { stop }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Method")]
pub(crate) struct Method {
    /// auto, cfr, cfr+, lcfr, dcfr, dcfr+, pcfr+, sapcfr+ or pdcfr+, with parameters as in 'dcfr(gamma=3)'
    #[arg(long, default_value = "auto", value_parser = rule)]
    rule: RuleChoice,
    /// alternating or simultaneous
    #[arg(long, default_value_t)]
    updates: Updates,
    /// Which strategy is judged and shown: average or current
    #[arg(long, default_value_t)]
    strategy: Strategy,
    /// f64, f32, or 16 for a spot [default: f64, or f32 for a spot]
    #[arg(long)]
    precision: Option<Precision>,
    /// auto, cpu, cuda, cuda:N, or reference for the plain, slow engine
    #[arg(long, default_value_t)]
    device: Device,
    /// The most CPU threads to use [default: the cores that the process may use]
    #[arg(long, value_name = "N", value_parser = threads, allow_hyphen_values = true)]
    threads: Option<NonZeroUsize>,
    #[command(flatten)]
    memory: Memory,
}

impl Method {
    pub(crate) fn options(&self) -> Options {
        let mut options = Options::default();
        options.rule = self.rule.0;
        options.updates = self.updates;
        options.strategy = self.strategy;
        options.precision = self.precision;
        options.device = self.device;
        options.threads = self.threads;
        options.limits = self.memory.limits();
        options
    }
}

#[derive(Args)]
pub(crate) struct Memory {
    /// Refuse a game that needs more, such as 8GB [default: what the process may use]
    #[arg(long, value_name = "SIZE", value_parser = size, allow_hyphen_values = true)]
    memory_limit: Option<u64>,
}

impl Memory {
    pub(crate) fn limits(&self) -> Limits {
        self.memory_limit.map_or_else(Limits::default, Limits::with_memory)
    }
}

/// `None` is `auto`.
#[derive(Clone)]
struct RuleChoice(Option<Rule>);

fn rule(text: &str) -> regretta::Result<RuleChoice> {
    Ok(RuleChoice(if text.trim().eq_ignore_ascii_case("auto") { None } else { Some(text.parse()?) }))
}

/// `1_000_000` and `1e6` will do too.
fn iterations(text: &str) -> Result<u64, &'static str> {
    let text = text.trim().replace('_', "");
    let whole = |number: &f64| number.fract() == 0.0 && (0.0..u64::MAX as f64).contains(number);
    let number = text.parse().ok().or_else(|| text.parse().ok().filter(whole).map(|number| number as u64));
    number.ok_or("write a whole number from 0 up, such as 5000 or 1e6")
}

fn threads(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.trim().parse().map_err(|_| "write a whole number from 1 up, or leave the option out for all cores")
}

/// A bare number is seconds.
fn duration(text: &str) -> Result<Duration, &'static str> {
    let parsed = match text.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    parsed.ok_or("write a time such as 90s, 5m or 2h")
}

fn size(text: &str) -> Result<u64, &'static str> {
    text.trim().parse::<ByteSize>().map(|size| size.0).map_err(|_| "write a size such as 8GB or 512MiB")
}
