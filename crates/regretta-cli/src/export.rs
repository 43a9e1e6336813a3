//! `regretta export`

use std::path::Path;

use regretta::holdem::Spot;
use regretta::internal::disk::{has_extension, is_same_file, not_replaced, write_text};
use regretta::internal::{EitherSolution, output};
use regretta::{AnySolution, GameTree, Solution};

use crate::arguments::Export;
use crate::failure::{BAD_INPUT, Failure};
use crate::report::Kind;
use crate::saving::check_not_spot_input;
use crate::text;

pub(crate) fn run(arguments: &Export) -> Result<(), Failure> {
    let (source, path, limits) = (&arguments.source, &arguments.out, arguments.memory.limits());
    let (is_game, is_solution) =
        (has_extension(path, "efg") || Spot::is_spot_file(path), AnySolution::is_solution_file(path));
    let mut part = regretta::ExportOptions::default();
    (part.line, part.infoset) = (arguments.place.line.clone(), arguments.place.infoset.clone());
    (part.player, part.until, part.history) = (arguments.place.player(), arguments.until, arguments.history);
    if (is_game || is_solution) && part != regretta::ExportOptions::default() {
        return refuse(path, "--line, --infoset, --until and --history are for .csv, .json and .parquet");
    }
    part.overwrite = arguments.saving.overwrite;
    if !is_solution && arguments.saving.leaves_out_parts() {
        return refuse(
            path,
            "--strategy-only and --no-rivers are for .rgt; --until leaves streets out of a table",
        );
    }
    if AnySolution::is_solution_file(source) {
        return match EitherSolution::load(source, &limits)? {
            EitherSolution::Tree(solution) if is_game => write_tree(solution.game(), arguments),
            EitherSolution::Spot(solution) if is_game => write_spot(solution.game(), arguments),
            EitherSolution::Tree(solution) => write_solution(&solution, arguments, &part),
            EitherSolution::Spot(solution) => {
                if !solution.has_rivers() && !is_solution && !part.history && part.until.is_none() {
                    let advice = "each river is solved as it is exported, which takes time; --until turn leaves them out";
                    text::warn(&source.to_string_lossy(), advice);
                }
                write_solution(&solution, arguments, &part)
            }
        };
    }
    if !has_extension(path, "efg") {
        return refuse(
            path,
            "a game is exported as .efg; for a table, export the .rgt file that `solve --out` saves",
        );
    }
    if Spot::is_spot_file(source) {
        let spot = Spot::load(source, &limits)?;
        spot.warnings()
            .iter()
            .for_each(|warning| text::warn(&source.to_string_lossy(), &text::printable(warning)));
        check_not_spot_input(path, source.as_ref(), &spot)?;
        write_spot(&spot, arguments)
    } else {
        if is_same_file(source.as_ref(), path) && !arguments.saving.overwrite {
            let why = "the file is the game itself, whose comments and names of nodes an export leaves out";
            return Err(not_replaced(path, why).into());
        }
        write_tree(&GameTree::inspect(source, &limits)?, arguments)
    }
}

fn refuse(path: &Path, message: &str) -> Result<(), Failure> {
    Err(Failure::new(BAD_INPUT, format!("{}: {message}", path.display())))
}

fn write_solution<G: Kind>(
    solution: &Solution<G>,
    arguments: &Export,
    part: &regretta::ExportOptions,
) -> Result<(), Failure> {
    Ok(if AnySolution::is_solution_file(&arguments.out) {
        output::copy(solution, &arguments.out, &arguments.saving.options(), &arguments.memory.limits())
    } else {
        solution.export(&arguments.out, part)
    }?)
}

fn write_spot(spot: &Spot, arguments: &Export) -> Result<(), Failure> {
    if !Spot::is_spot_file(&arguments.out) {
        return write_tree(&spot.to_game_tree(&arguments.memory.limits())?, arguments);
    }
    let text = spot.to_toml();
    Ok(write_text(&arguments.out, arguments.saving.overwrite, |out| out.write_all(text.as_bytes()))?)
}

fn write_tree(game: &GameTree, arguments: &Export) -> Result<(), Failure> {
    let path = &arguments.out;
    if Spot::is_spot_file(path) {
        return refuse(path, "only a hold'em spot is exported as .toml; name an .efg file");
    }
    write_text(path, arguments.saving.overwrite, |out| game.write_efg(out))?;
    if game.locks() > 0 {
        text::warn(
            &path.to_string_lossy(),
            "an .efg file has no place for locks, so this is the game without them",
        );
    }
    Ok(())
}
