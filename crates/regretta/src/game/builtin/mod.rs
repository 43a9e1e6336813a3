//! The built-in games. Their names, parameters, defaults and trees are OpenSpiel's, so that results compare
//! with the literature. The names of infosets and actions are our own. Users query by them: never change
//! one. `docs/games.md` lists them.
//!
//! A game whose parameters have no upper bound counts its histories before it builds anything. That is what
//! lets its states be small and of fixed size.

mod battleship;
mod dark_hex;
mod goofspiel;
mod inline_vec;
mod kuhn_poker;
mod leduc_poker;
mod liars_dice;
mod names;
mod parameters;
mod spec;
#[cfg(test)]
mod tests;

use self::parameters::Parameters;
use self::spec::{Spec, quoted};
use super::budget::{Budget, Scratch};
use super::estimate::Counts;
use super::tree::Tree;
use crate::{Error, ErrorKind, Result};

/// Builds the game that an OpenSpiel game string such as `liars_dice(dice_sides=4)` names.
pub(crate) fn tree(name: &str, budget: Budget) -> Result<Tree> {
    let spec = strip_wrapper(Spec::parse(name)?)?;
    let Some(game) = GAMES.iter().find(|game| game.name == spec.name) else {
        let games = GAMES.map(|game| game.name).join(", ");
        return Err(Error::input(format!(
            "unknown game {}; the built-in games are {games}, or give the path of a Gambit .efg or .nfg file",
            quoted(spec.name)
        )));
    };
    let tree = (game.tree)(&Parameters::new(&spec, game.parameters)?, budget)?;
    Ok(Tree { title: spec.to_string(), ..tree })
}

struct Builtin {
    name: &'static str,
    parameters: &'static [&'static str],
    tree: fn(&Parameters, Budget) -> Result<Tree>,
}

const GAMES: [Builtin; 6] = [
    kuhn_poker::GAME,
    leduc_poker::GAME,
    liars_dice::GAME,
    goofspiel::GAME,
    battleship::GAME,
    dark_hex::GAME,
];

/// OpenSpiel's way to turn simultaneous moves into moves in turn, which is the only form that we have.
const WRAPPER: &str = "turn_based_simultaneous_game";

fn strip_wrapper(spec: Spec<'_>) -> Result<Spec<'_>> {
    if spec.name != WRAPPER {
        return Ok(spec);
    }
    let Some(game) = Parameters::new(&spec, &["game"])?.text("game") else {
        return Err(Error::input(format!("`{WRAPPER}` needs a game, as in `{WRAPPER}(game=goofspiel())`")));
    };
    let inner = Spec::parse(game)?;
    if inner.name == WRAPPER {
        return Err(Error::input(format!("`{WRAPPER}` is nested in itself; write it once")));
    }
    Ok(inner)
}

/// Refuses a game that has at least this many histories, if they are past the limits.
fn check_size(histories: f64, budget: Budget) -> Result<()> {
    budget.check(&Tree::default(), Scratch::default(), &Counts { histories, ..Counts::default() })
}

/// Appends advice to an input error. In a built-in game that can only be a lack of perfect recall.
fn with_advice(error: Error, advice: &str) -> Error {
    if error.kind() == ErrorKind::Input { Error::input(format!("{error}; {advice}")) } else { error }
}

/// The payoffs of a two-player game that `winner` has won.
fn win_payoffs(winner: usize) -> Vec<f64> {
    if winner == 0 { vec![1.0, -1.0] } else { vec![-1.0, 1.0] }
}
