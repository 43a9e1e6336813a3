//! Whether a file holds a solution of a given game.

mod same_game;

use std::path::Path;

use crate::disk::{check_not_input, not_replaced};
use crate::solvable::Source;
use crate::{AnySolution, Error, Limits, Result, Solution, Solvable};

/// Refuses an output that is a file from which a spot has read a range.
///
/// # Errors
///
/// As for [`check_not_input`].
pub(crate) fn check_not_range(path: &Path, game: &impl Solvable) -> Result<()> {
    let Source::Spot(spot) = game.source() else { return Ok(()) };
    spot.summary()
        .range_files
        .iter()
        .try_for_each(|range| check_not_input(path, range, "a range of the spot"))
}

/// The solution at `path`, or the refusal to replace the file if it holds none of `game`.
pub(crate) fn load_same_game<G: Solvable>(path: &Path, game: &G, limits: &Limits) -> Result<Solution<G>> {
    let old = AnySolution::load(path, limits).map_err(|error| unreadable(path, &error))?;
    let same = match (&old, game.source()) {
        (AnySolution::Tree(old), Source::Tree(game)) if old.game().is_same_game(game) => old.of_kind(),
        (AnySolution::Spot(old), Source::Spot(spot)) if old.game().is_same_game(spot) => old.of_kind(),
        _ => None,
    };
    same.ok_or_else(|| not_replaced(path, "the file holds a solution of another game, or with other locks"))
}

/// The refusal to replace a solution that cannot be read for this `error`.
pub(crate) fn unreadable(path: &Path, error: &Error) -> Error {
    let message = error.to_string();
    let cause = message.strip_prefix(&format!("{}: ", path.display())).unwrap_or(&message);
    // The advice after the cause is for somebody who wants to open the file.
    not_replaced(path, cause.rsplit_once("; ").map_or(cause, |(cause, _)| cause))
}
