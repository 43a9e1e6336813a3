//! `regretta export`

use std::io::{self, BufWriter, Write};
use std::path::Path;

use regretta::holdem::Spot;
use regretta::internal::EitherSolution;
use regretta::internal::disk::{Draft, cannot_write, has_extension};
use regretta::{AnySolution, GameTree, Limits, SaveOptions, Solution};

use crate::arguments::Export;
use crate::failure::{BAD_INPUT, Failure};
use crate::report::Kind;
use crate::{saving, text};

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
    if !is_solution && arguments.trimming.options() != SaveOptions::default() {
        return refuse(
            path,
            "--strategy-only and --no-rivers are for .rgt; --until leaves streets out of a table",
        );
    }
    if AnySolution::is_solution_file(source) {
        return match EitherSolution::load(source, &limits)? {
            EitherSolution::Tree(solution) if is_game => write_tree(solution.game(), path),
            EitherSolution::Spot(solution) if is_game => write_spot(solution.game(), path, &limits),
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
        write_spot(&spot, path, &limits)
    } else {
        write_tree(&GameTree::inspect(source, &limits)?, path)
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
        saving::warn_of_another_game(solution.game(), &arguments.out, &arguments.memory.limits());
        solution.save_with(&arguments.out, &arguments.trimming.options())
    } else {
        solution.export(&arguments.out, part)
    }?)
}

fn write_spot(spot: &Spot, path: &Path, limits: &Limits) -> Result<(), Failure> {
    if Spot::is_spot_file(path) {
        let text = spot.to_toml();
        // People write these by hand, with comments that an export does not have.
        if path.is_file() && !std::fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
            return refuse(path, "a spot file is not replaced; remove it or name another");
        }
        write_whole(path, |out| out.write_all(text.as_bytes()))
    } else {
        write_tree(&spot.to_game_tree(limits)?, path)
    }
}

fn write_tree(game: &GameTree, path: &Path) -> Result<(), Failure> {
    if Spot::is_spot_file(path) {
        return refuse(path, "only a hold'em spot is exported as .toml; name an .efg file");
    }
    if game.locks() > 0 {
        text::warn(
            &path.to_string_lossy(),
            "an .efg file has no place for locks, so this is the game without them",
        );
    }
    write_whole(path, |out| game.write_efg(out))
}

fn write_whole(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let mut draft = Draft::new(path)?;
    let mut out = BufWriter::new(&mut draft);
    write(&mut out).and_then(|()| out.flush()).map_err(|error| cannot_write(path, &error))?;
    drop(out);
    Ok(draft.commit()?)
}
