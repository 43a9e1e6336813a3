//! `regretta solve --record`

use std::ffi::OsStr;
use std::io::{self, Write};

use regretta::job::{self, Job};
use regretta::{AnySolution, Record, Solvable, Solver, Source, Stop};
use serde::Serialize;

use crate::arguments::Solve;
use crate::failure::Failure;
use crate::text::{self, digits, printable, row};
use crate::{sampled, several};

#[derive(Serialize)]
struct Answer<'a> {
    game: &'a str,
    history: Vec<Point<'a>>,
}

#[derive(Serialize)]
struct Point<'a> {
    #[serde(flatten)]
    record: &'a Record,
    exploitability: f64,
}

pub(crate) fn run(arguments: &Solve, out: &mut dyn Write) -> Result<(), Failure> {
    let job = arguments.job();
    job.check_saving()?;
    let results =
        arguments.games.iter().map(|game| (game, record(arguments, &job, game).map_err(Failure::from)));
    several::print(results, arguments.games.len() == 1, arguments.json, out, |records, name, out| {
        Ok(if arguments.json { write_json(out, name, &records) } else { write_text(out, name, &records) }?)
    })
}

fn record(arguments: &Solve, job: &Job, name: &OsStr) -> regretta::Result<Vec<Record>> {
    if sampled::is_asked(arguments) {
        let (mut sampler, _) = job.open_sampler(name, |saved| arguments.sampling.scheme(saved))?;
        if let Some(warning) = sampler.tree().and_then(job::about_infosets) {
            text::warn(&name.to_string_lossy(), &printable(&warning));
        }
        return sampler.record(&arguments.record);
    }
    let iterations = &arguments.record;
    match job.open(name)? {
        Source::Tree(game) => of_solver(Solver::new(&game, &job.options())?, name, iterations),
        Source::Spot(spot) => of_solver(Solver::new(&spot, &job.options())?, name, iterations),
        Source::Solution(AnySolution::Tree(solved)) => {
            of_solver(Solver::resume(&solved, &job.options_for(&solved))?, name, iterations)
        }
        Source::Solution(AnySolution::Spot(solved)) => {
            of_solver(Solver::resume(&solved, &job.options_for(&solved))?, name, iterations)
        }
    }
}

fn of_solver<G: Solvable>(
    mut solver: Solver<G>,
    name: &OsStr,
    iterations: &[u64],
) -> regretta::Result<Vec<Record>> {
    for warning in job::warnings(solver.game(), solver.options(), &Stop::at_iterations(0)) {
        text::warn(&name.to_string_lossy(), &printable(&warning));
    }
    solver.record(iterations)
}

fn write_json(out: &mut dyn Write, game: &str, records: &[Record]) -> io::Result<()> {
    let history =
        records.iter().map(|record| Point { record, exploitability: record.evaluation.exploitability() });
    text::write_json(out, &Answer { game, history: history.collect() })
}

fn write_text(out: &mut dyn Write, name: &str, records: &[Record]) -> io::Result<()> {
    let mut rows = vec![row!["iterations", "time", "exploitability", "NashConv"]];
    rows.extend(records.iter().map(|Record { evaluation, seconds, .. }| {
        let [exploitability, nash_conv] =
            [evaluation.exploitability(), evaluation.nash_conv].map(|figure| digits(figure, 4));
        row![text::count(evaluation.iteration), text::seconds(*seconds), exploitability, nash_conv]
    }));
    writeln!(out, "{}", printable(name))?;
    text::table(out, 0, &rows)
}
