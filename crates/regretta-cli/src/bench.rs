//! `regretta bench`

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::Instant;

use regretta::holdem::Spot;
use regretta::internal::bench::{self, Ladder, Rung};
use regretta::internal::disk::{self, Draft};
use regretta::{AnySolution, GameTree, Options, Solvable};
use serde_json::{Value, json};

use crate::arguments::Bench;
use crate::failure::{BAD_INPUT, Failure};
use crate::saving::check_not_spot_input;
use crate::text::{self, digits, printable, row, seconds};

pub(crate) fn run(arguments: &Bench, out: &mut dyn Write) -> Result<(), Failure> {
    let (options, name, started) =
        (arguments.method.options(), arguments.game.to_string_lossy(), Instant::now());
    let (load_seconds, ladder) = if Spot::is_spot_file(&arguments.game) {
        let spot = Spot::load(&arguments.game, &options.limits)?;
        if let Some(path) = &arguments.dot {
            check_not_spot_input(path, arguments.game.as_ref(), &spot)?;
        }
        (started.elapsed().as_secs_f64(), climb(&spot, &options, arguments)?)
    } else if AnySolution::is_solution_file(&arguments.game) {
        let message =
            format!("{name}: `bench` takes a game; write this one out with `export --out` as .toml or .efg");
        return Err(Failure::new(BAD_INPUT, message));
    } else {
        let game = GameTree::load_for(&arguments.game, &options)?;
        (started.elapsed().as_secs_f64(), climb(&game, &options, arguments)?)
    };
    if arguments.json {
        let gpu = ladder.gpu.as_ref().ok();
        let report = json!({
            "game": name,
            "rule": ladder.rule.to_string(),
            "updates": options.updates.to_string(),
            "precision": ladder.precision.to_string(),
            "gpu": gpu.map(|gpu| &gpu.0),
            "seconds": { "load": load_seconds, "compile": ladder.compile_seconds, "gpu_start": gpu.map(|gpu| gpu.1) },
            "paths": ladder.rungs.iter().map(rung_json).collect::<Vec<_>>(),
            "floor": ladder.floor.zip(ladder.best_gpu()).map(|(floor, gpu)| json!({
                "bytes_per_second": floor.bytes_per_second,
                "seconds": floor.seconds,
                "ratio": gpu.iteration_seconds / floor.seconds,
            })),
            "break_even_iterations": ladder.break_even_iterations(),
        });
        return Ok(writeln!(out, "{}", text::json(&report))?);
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

/// The graph comes first, so that a missing GPU or a bad path costs no wait.
fn climb(game: &impl Solvable, options: &Options, arguments: &Bench) -> regretta::Result<Ladder> {
    if let Some(path) = &arguments.dot {
        disk::check_not_input(path, arguments.game.as_ref(), "the game's own file")?;
        if !arguments.overwrite && disk::has_contents(path) && !is_graph(path) {
            return Err(disk::not_replaced(path, "the file is not a graph as `bench` writes it"));
        }
        let mut file = Draft::new(path)?;
        file.write_all(bench::dot(game, options)?.as_bytes())
            .map_err(|cause| disk::cannot_write(path, &cause))?;
        file.commit()?;
    }
    Ladder::climb(game, options, arguments.time_per_path.as_secs_f64())
}

fn is_graph(path: &Path) -> bool {
    const START: &[u8] = b"digraph {\n  compound=true;\n  node [shape=box];\n";
    let mut start = [0; START.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == START
}

fn rung_json(rung: &Rung) -> Value {
    json!({
        "path": rung.path,
        "threads": rung.threads,
        "launches_per_iteration": rung.launches_per_iteration,
        "check_share": rung.check_share,
        "seconds": {
            "setup": rung.setup_seconds,
            "warm_up": rung.warm_up_seconds,
            "iteration": rung.iteration_seconds,
            "evaluation": rung.evaluation_seconds,
        },
    })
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
    if let Some((floor, gpu)) = ladder.floor.zip(ladder.best_gpu()) {
        let (ratio, rate) =
            (digits(gpu.iteration_seconds / floor.seconds, 3), digits(floor.bytes_per_second / 1e9, 3));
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
