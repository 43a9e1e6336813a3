//! `regretta bench`

use std::io::{self, Write};
use std::time::Instant;

use regretta::internal::bench::{Ladder, Rung, write_dot};
use regretta::{Options, Solvable, Source, SourceKind};
use serde::Serialize;

use crate::arguments::Bench;
use crate::failure::{BAD_INPUT, Failure};
use crate::text::{self, digits, printable, row, seconds};

pub(crate) fn run(arguments: &Bench, out: &mut dyn Write) -> Result<(), Failure> {
    let options = arguments.method.options();
    let name = arguments.game.to_string_lossy();
    let started = Instant::now();
    let source = match SourceKind::of(&arguments.game) {
        SourceKind::Solution => None,
        _ => Some(regretta::open(&arguments.game, &options)?),
    };
    let load_seconds = started.elapsed().as_secs_f64();
    let ladder = match source {
        Some(Source::Tree(game)) => measure(&game, &options, arguments)?,
        Some(Source::Spot(spot)) => measure(&spot, &options, arguments)?,
        _ => {
            let message = format!(
                "{name}: `bench` takes a game; write this one out with `export --out` as .toml or .efg"
            );
            return Err(Failure::new(BAD_INPUT, message));
        }
    };
    if arguments.json {
        return Ok(text::write_json(out, &Answer::new(&name, &options, load_seconds, &ladder))?);
    }
    writeln!(
        out,
        "{}: {}, {} updates, {}",
        printable(&name),
        ladder.rule,
        options.updates,
        ladder.precision
    )?;
    writeln!(out, "Load {}, compile {}\n", seconds(load_seconds), seconds(ladder.compile_seconds))?;
    Ok(write_ladder(out, &ladder)?)
}

/// Writes the graph first, so that a missing GPU or a bad path costs no wait.
fn measure(game: &impl Solvable, options: &Options, arguments: &Bench) -> regretta::Result<Ladder> {
    if let Some(path) = &arguments.dot {
        write_dot(game, arguments.game.as_ref(), options, path, arguments.overwrite)?;
    }
    Ladder::climb(game, options, arguments.time_per_path.as_secs_f64())
}

#[derive(Serialize)]
struct Answer<'a> {
    game: &'a str,
    rule: String,
    updates: String,
    precision: String,
    gpu: Option<&'a str>,
    seconds: StartSeconds,
    paths: Vec<PathAnswer>,
    floor: Option<FloorAnswer>,
    break_even_iterations: Option<u64>,
}

#[derive(Serialize)]
struct StartSeconds {
    load: f64,
    compile: f64,
    gpu_start: Option<f64>,
}

#[derive(Serialize)]
struct PathAnswer {
    path: &'static str,
    threads: Option<usize>,
    launches_per_iteration: f64,
    check_share: Option<f64>,
    seconds: PathSeconds,
}

#[derive(Serialize)]
struct PathSeconds {
    setup: f64,
    warm_up: f64,
    iteration: f64,
    evaluation: f64,
}

#[derive(Serialize)]
struct FloorAnswer {
    bytes_per_second: f64,
    seconds: f64,
    ratio: f64,
}

impl<'a> Answer<'a> {
    fn new(game: &'a str, options: &Options, load: f64, ladder: &'a Ladder) -> Self {
        let gpu = ladder.gpu.as_ref().ok();
        Self {
            game,
            rule: ladder.rule.to_string(),
            updates: options.updates.to_string(),
            precision: ladder.precision.to_string(),
            gpu: gpu.map(|(name, _)| name.as_str()),
            seconds: StartSeconds {
                load,
                compile: ladder.compile_seconds,
                gpu_start: gpu.map(|&(_, start)| start),
            },
            paths: ladder.rungs.iter().map(PathAnswer::new).collect(),
            floor: FloorAnswer::new(ladder),
            break_even_iterations: ladder.break_even_iterations(),
        }
    }
}

impl PathAnswer {
    fn new(rung: &Rung) -> Self {
        Self {
            path: rung.path,
            threads: rung.threads,
            launches_per_iteration: rung.launches_per_iteration,
            check_share: rung.check_share,
            seconds: PathSeconds {
                setup: rung.setup_seconds,
                warm_up: rung.warm_up_seconds,
                iteration: rung.iteration_seconds,
                evaluation: rung.evaluation_seconds,
            },
        }
    }
}

impl FloorAnswer {
    fn new(ladder: &Ladder) -> Option<Self> {
        let floor = ladder.floor?;
        let ratio = ladder.best_gpu()?.iteration_seconds / floor.seconds;
        Some(Self { bytes_per_second: floor.bytes_per_second, seconds: floor.seconds, ratio })
    }
}

fn write_ladder(out: &mut dyn Write, ladder: &Ladder) -> io::Result<()> {
    let mut rows = vec![row![
        "path",
        "set-up",
        "warm-up",
        "iteration",
        "speed-up",
        "launches/iteration",
        "evaluation",
        "checks"
    ]];
    for rung in &ladder.rungs {
        let path = rung.path.replace('_', " ").replace("gpu", "GPU").replace("cpu", "CPU");
        rows.push(row![
            rung.threads
                .filter(|&threads| threads > 1)
                .map_or(path.clone(), |n| format!("{path}, {n} threads")),
            seconds(rung.setup_seconds),
            seconds(rung.warm_up_seconds),
            seconds(rung.iteration_seconds),
            digits(ladder.rungs[0].iteration_seconds / rung.iteration_seconds, 3),
            digits(rung.launches_per_iteration, 3),
            seconds(rung.evaluation_seconds),
            rung.check_share.map_or("-".into(), |share| format!("{:.1}%", 100.0 * share)),
        ]);
    }
    text::table(out, 1, &rows)?;
    if let Some(floor) = FloorAnswer::new(ladder) {
        let ratio = digits(floor.ratio, 3);
        let rate = digits(floor.bytes_per_second / 1e9, 3);
        let floor = seconds(floor.seconds);
        writeln!(
            out,
            "\nAn iteration on the GPU takes {ratio} times the floor: {floor} to move the state at {rate} GB/s."
        )?;
    }
    match (&ladder.gpu, ladder.break_even_iterations()) {
        (Err(reason), _) => writeln!(out, "\nThe GPU paths were skipped: {reason}."),
        (Ok((gpu, start)), break_even) => {
            let verdict = break_even.map_or("never catches up with the CPU".into(), |iterations| {
                format!("breaks even with the CPU at {}", text::iterations(iterations))
            });
            writeln!(out, "\nThe {gpu} starts in {} and {verdict}.", seconds(*start))
        }
    }
}
