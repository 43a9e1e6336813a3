//! `regretta solve --sampling`

use std::borrow::Cow;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::time::Instant;

use clap::Args;
use regretta::job::{Job, Sampled, Seconds};
use regretta::sampling::{LowerBound, Sampler, Scheme};
use regretta::{ErrorKind, Sampling, Solution, SourceKind};
use serde::{Serialize, Serializer};

use crate::arguments::Solve;
use crate::events::Listener;
use crate::failure::Failure;
use crate::print::tree::{self, Infosets};
use crate::solve::{Request, flush};
use crate::text::{self, digits, printable, row};
use crate::values::iterations;

/// By default a response learns for as many iterations as the solve has, and at most these.
const BOUND_ITERATIONS: u64 = 10_000;
const BOUND_HANDS: u64 = 100_000;

#[derive(Args)]
#[command(next_help_heading = "Sampling")]
#[group(id = "sampled", multiple = true, conflicts_with_all = ["boards", "board", "from"])]
pub(crate) struct Arguments {
    /// Solve by Monte Carlo CFR, which needs no tree: external or outcome. With no stop option it does 100,000 iterations
    #[arg(long, value_name = "KIND")]
    sampling: Option<Sampling>,
    /// All draws follow from it [default: 0]
    #[arg(long, value_name = "N", requires = "sampling")]
    seed: Option<u64>,
    /// Without a tree, how long a response learns for the lower bound on NashConv; 0 gives none [default: up to 10,000]
    #[arg(long, value_name = "N", value_parser = iterations)]
    bound_iterations: Option<u64>,
}

impl Arguments {
    /// What is not given is as in the `saved` solve.
    pub(crate) fn scheme(&self, saved: Option<Scheme>) -> Scheme {
        let mut scheme = saved.unwrap_or(Scheme::new(Sampling::External));
        scheme.sampling = self.sampling.unwrap_or(scheme.sampling);
        scheme.seed = self.seed.unwrap_or(scheme.seed);
        scheme
    }
}

pub(crate) fn is_asked(arguments: &Solve) -> bool {
    let is_saved = |game| SourceKind::of(game) == SourceKind::Solution && Sampler::is_saved_in(game);
    arguments.sampling.sampling.is_some() || arguments.games.iter().all(is_saved)
}

struct Outcome {
    sampler: Sampler,
    run: Sampled,
    solution: Option<Solution>,
    bound: Option<LowerBound>,
}

/// The JSON of a sampled solve. The exact figures are `null` without a tree.
#[derive(Serialize)]
struct Answer<'a> {
    game: &'a str,
    iterations: u64,
    stopped_by: String,
    nash_conv: Option<f64>,
    exploitability: Option<f64>,
    values: Option<&'a [f64]>,
    best_response_values: Option<&'a [f64]>,
    lower_bound: Option<&'a LowerBound>,
    sampling: String,
    seed: u64,
    rule: String,
    device: &'static str,
    infosets_met: usize,
    table_bytes: u64,
    seconds: Seconds,
    #[serde(skip_serializing_if = "Option::is_none")]
    out: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    infosets: Option<&'a Outcome>,
}

pub(crate) fn run(arguments: &Solve, out: &mut dyn Write) -> Result<(), Failure> {
    let request = Request::begin(arguments)?;
    let games = request.games.iter().take_while(|_| !request.job.cancel.is_cancelled());
    let outcomes =
        games.map(|game| (game.as_os_str(), sample(arguments, &request.job, game).map_err(Failure::from)));
    request.print_each(outcomes, out, |outcome, name, out| {
        let write = if arguments.json { write_json } else { write_text };
        let written = write(out, name, &outcome, arguments.all_infosets);
        flush(out, written, outcome.run.saved.and_then(Result::err).map(Failure::from))
    })
}

fn sample(arguments: &Solve, job: &Job, game: &OsStr) -> regretta::Result<Outcome> {
    let started = Instant::now();
    let (mut sampler, job) = job.open_sampler(game, |saved| arguments.sampling.scheme(saved))?;
    let load_seconds = started.elapsed().as_secs_f64();
    let warn = |line| text::tell(format_args!("{line}"));
    let mut listener = Listener::new(arguments.quiet, &warn);
    let mut run = job.sample(&mut sampler, |event| listener.handle(game, event))?;
    run.seconds.load += load_seconds;

    let solution = sampler.solution()?;
    let effort = arguments.sampling.bound_iterations.unwrap_or(sampler.iterations().min(BOUND_ITERATIONS));
    let watch = || if job.cancel.is_cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    let bound =
        match (solution.is_none() && effort > 0).then(|| sampler.lower_bound(effort, BOUND_HANDS, watch)) {
            // The solve itself is done, and is still printed.
            Some(Err(error)) if error.kind() != ErrorKind::Interrupted => {
                text::warn(
                    &game.to_string_lossy(),
                    &format!("no lower bound: {}", printable(&error.to_string())),
                );
                None
            }
            bound => bound.and_then(Result::ok),
        };
    Ok(Outcome { sampler, run, solution, bound })
}

impl Outcome {
    fn saved_to(&self) -> Option<Cow<'_, str>> {
        Some(self.run.saved.as_ref()?.as_ref().ok()?.to_string_lossy())
    }
}

/// It serializes as the list of its infosets, which go out one by one.
impl Serialize for Outcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Some(solution) = &self.solution {
            return Infosets(solution).serialize(serializer);
        }
        serializer.collect_seq(self.sampler.infosets().map(|infoset| {
            serde_json::json!({
                "player": infoset.player(),
                "infoset": infoset.name(),
                "actions": infoset.actions(),
                "frequencies": infoset.frequencies(),
            })
        }))
    }
}

fn write_json(out: &mut dyn Write, game: &str, outcome: &Outcome, all_infosets: bool) -> io::Result<()> {
    let Outcome { sampler, run, solution, bound } = outcome;
    let solution = solution.as_ref();
    let answer = Answer {
        game,
        iterations: sampler.iterations(),
        stopped_by: run.stopped_by.to_string(),
        nash_conv: solution.map(Solution::nash_conv),
        exploitability: solution.map(Solution::exploitability),
        values: solution.map(Solution::values),
        best_response_values: solution.map(Solution::best_response_values),
        lower_bound: bound.as_ref(),
        sampling: sampler.scheme().sampling.to_string(),
        seed: sampler.scheme().seed,
        rule: sampler.rule().to_string(),
        device: "cpu",
        infosets_met: sampler.infosets().len(),
        table_bytes: sampler.table_bytes(),
        seconds: run.seconds,
        out: outcome.saved_to(),
        infosets: all_infosets.then_some(outcome),
    };
    text::write_json(out, &answer)
}

fn write_text(out: &mut dyn Write, name: &str, outcome: &Outcome, all_infosets: bool) -> io::Result<()> {
    let Outcome { sampler, run, solution, bound } = outcome;
    let Scheme { sampling, seed, .. } = sampler.scheme();
    let ending = crate::print::ending(run.stopped_by, false);
    let (iterations, time) = (text::iterations(sampler.iterations()), text::seconds(run.seconds.solve));
    writeln!(
        out,
        "{}: {ending} {iterations}, {time} ({sampling} sampling, seed {seed}, {})",
        printable(name),
        sampler.rule()
    )?;
    if let Some(solution) = solution {
        crate::print::write_figures(out, &solution.to_any())?;
        tree::write_strategy(out, solution, all_infosets)?;
    } else {
        write_bound(out, bound.as_ref())?;
        let met = text::count(sampler.infosets().len() as u64);
        let size = bytesize::ByteSize(sampler.table_bytes()).display().si();
        writeln!(
            out,
            "\nIt has met {met} infosets, in {size}{}",
            if all_infosets { ":" } else { "; --all-infosets prints them." }
        )?;
        for infoset in sampler.infosets().take_while(|_| all_infosets) {
            let mix = tree::mix(infoset.actions().iter().map(String::as_str), &infoset.frequencies());
            writeln!(out, "  Player {}  {}  {mix}", infoset.player().0 + 1, printable(infoset.name()))?;
        }
    }
    outcome.saved_to().map_or(Ok(()), |path| writeln!(out, "\nSaved to {}", printable(&path)))
}

fn write_bound(out: &mut dyn Write, bound: Option<&LowerBound>) -> io::Result<()> {
    writeln!(out, "Exploitability unknown, since the game's tree is past the limits")?;
    let Some(LowerBound { nash_conv, gain, standard_error, values, iterations, hands, .. }) = bound else {
        return Ok(());
    };
    writeln!(
        out,
        "Sampled lower bound: NashConv is at least {}, with 99% confidence, and may be far more",
        digits(*nash_conv, 3)
    )?;
    let [gain, error] = [gain, standard_error].map(|&figure| digits(figure, 3));
    writeln!(
        out,
        "Responses that learned for {} gain {gain} ± {error} over {} hands\n",
        text::iterations(*iterations),
        text::count(*hands)
    )?;
    let mut rows = vec![row!["", "mean payoff"]];
    rows.extend(
        values.iter().zip(1..).map(|(&value, player)| row![format!("Player {player}"), digits(value, 3)]),
    );
    text::table(out, 1, &rows)
}
