//! `regretta export`

use std::path::Path;

use regretta::holdem::Spot;
use regretta::{AnySolution, ExportOptions, Solution, Solvable, SourceKind, job};

use crate::arguments::{Export, has_extension};
use crate::failure::{BAD_INPUT, Failure};
use crate::text;

pub(crate) fn run(arguments: &Export) -> Result<(), Failure> {
    let Export { source, out, saving, .. } = arguments;
    let limits = arguments.memory.limits();
    let refuse = |message: &str| Err(Failure::new(BAD_INPUT, format!("{}: {message}", out.display())));
    let is_game = has_extension(out, "efg") || Spot::is_spot_file(out);
    let is_copy = AnySolution::is_solution_file(out);
    let mut part = ExportOptions::default();
    part.line = arguments.place.line.clone();
    part.infoset = arguments.place.infoset.clone();
    part.player = arguments.place.player();
    part.until = arguments.until;
    part.history = arguments.history;
    if (is_game || is_copy) && part != ExportOptions::default() {
        return refuse("--line, --infoset, --until and --history are for .csv, .json and .parquet");
    }
    part.overwrite = saving.overwrite;
    if !is_copy && saving.leaves_out_parts() {
        return refuse("--strategy-only and --no-rivers are for .rgt; --until leaves streets out of a table");
    }

    let warn = |about: &Path, warning: &str| text::warn(&about.to_string_lossy(), &text::printable(warning));
    if is_game || SourceKind::of(source) != SourceKind::Solution {
        return Ok(job::export_game(source, out, saving.overwrite, &limits, warn)?);
    }
    Ok(match AnySolution::load(source, &limits)? {
        AnySolution::Tree(solution) => write_solution(&solution, arguments, &part),
        AnySolution::Spot(solution) => {
            if !solution.has_rivers() && !is_copy && !part.history && part.until.is_none() {
                let advice =
                    "each river is solved as it is exported, which takes time; --until turn leaves them out";
                warn(source.as_ref(), advice);
            }
            write_solution(&solution, arguments, &part)
        }
    }?)
}

fn write_solution<G: Solvable>(
    solution: &Solution<G>,
    arguments: &Export,
    part: &ExportOptions,
) -> regretta::Result<()> {
    if AnySolution::is_solution_file(&arguments.out) {
        job::copy_solution(solution, &arguments.out, &arguments.saving.options(), &arguments.memory.limits())
    } else {
        solution.export(&arguments.out, part)
    }
}
