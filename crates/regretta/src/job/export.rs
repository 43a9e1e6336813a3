//! Writes the game of a source to a file of its own.

use std::ffi::OsStr;
use std::path::Path;

use crate::disk::{check_not_input, has_extension, is_same_file, not_replaced, write_text};
use crate::holdem::Spot;
use crate::solution::check_not_range;
use crate::{AnySolution, Error, GameTree, Limits, Result, Source, SourceKind};

/// Writes the game that `name_or_path` stands for or solves: as a Gambit `.efg` file, or a solution's spot as a `.toml`
/// file. Unless it is to `overwrite`, it leaves a file with the same text alone and refuses any other. `warn` gets each
/// warning with the source or the file that it is about.
///
/// # Errors
///
/// If the source cannot be [opened](crate::inspect) or has no such form, or `out` is not to be replaced, is a file from
/// which the source is read, or cannot be written.
pub fn export_game(
    name_or_path: impl AsRef<OsStr>,
    out: impl AsRef<Path>,
    overwrite: bool,
    limits: &Limits,
    mut warn: impl FnMut(&Path, &str),
) -> Result<()> {
    let name = Path::new(name_or_path.as_ref());
    let out = out.as_ref();
    let kind = SourceKind::of(name);
    let is_toml = kind == SourceKind::Solution && Spot::is_spot_file(out);
    if !is_toml && !has_extension(out, "efg") {
        let message =
            "a game is exported as .efg; for a table, export the .rgt file that `solve --out` saves";
        return Err(Error::input(message).at(out.display()));
    }
    if kind == SourceKind::Tree && is_same_file(name, out) && !overwrite {
        let why = "the file is the game itself, whose comments and names of nodes an export leaves out";
        return Err(not_replaced(out, why));
    }

    let tree: GameTree = match crate::inspect(name, limits)? {
        Source::Solution(AnySolution::Spot(solution)) if is_toml => {
            let text = solution.game().to_toml();
            return write_text(out, overwrite, |file| file.write_all(text.as_bytes()));
        }
        _ if is_toml => {
            let message = "only a hold'em spot is exported as .toml; name an .efg file";
            return Err(Error::input(message).at(out.display()));
        }
        Source::Solution(AnySolution::Spot(solution)) => solution.game().to_game_tree(limits)?,
        Source::Solution(AnySolution::Tree(solution)) => solution.game().clone(),
        Source::Spot(spot) => {
            for warning in spot.warnings() {
                warn(name, warning);
            }
            check_not_input(out, name, "the spot's own file")?;
            check_not_range(out, &spot)?;
            spot.to_game_tree(limits)?
        }
        Source::Tree(tree) => tree,
    };
    write_text(out, overwrite, |file| tree.write_efg(file))?;
    if tree.locks() > 0 {
        warn(out, "an .efg file has no place for locks, so this is the game without them");
    }
    Ok(())
}
