//! The built-in games. Their names, parameters, defaults and trees are OpenSpiel's, so that results compare
//! with the literature. The names of infosets and actions are our own. Users query by them: never change
//! one. `docs/games.md` lists them.
//!
//! A game whose parameters have no upper bound counts its histories before it builds anything. Its states are small and of
//! fixed size, which is enough for any tree that fits, and bounds the games that can be sampled.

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
use super::budget::{Budget, Scratch, or_sample};
use super::estimate::Counts;
use super::tree::Tree;
use super::{Game, walk};
use crate::{Error, Result};

/// What is done with the rules of a built-in game.
pub(crate) trait Purpose: Sized {
    type Made;

    /// Refuses a game that has at least this many histories, if they are too many.
    fn check_size(&self, histories: impl FnOnce() -> f64) -> Result<()>;

    fn make<G: Game + Send + Sync + 'static>(self, game: G) -> Result<Self::Made>;
}

impl Purpose for Budget {
    type Made = Tree;

    fn check_size(&self, histories: impl FnOnce() -> f64) -> Result<()> {
        self.check(
            &Tree::default(),
            Scratch::default(),
            &Counts { histories: histories(), ..Counts::default() },
        )
    }

    fn make<G: Game>(self, game: G) -> Result<Tree> {
        walk::tree(&game, self, &mut |_| {})
    }
}

/// Builds the game that an OpenSpiel game string such as `liars_dice(dice_sides=4)` names.
pub(crate) fn tree(name: &str, budget: Budget) -> Result<Tree> {
    let (title, tree) = open(name, budget).map_err(or_sample)?;
    Ok(Tree { title, ..tree })
}

/// Returns the title of the game that has this name, and what `purpose` makes of its rules.
pub(crate) fn open<P: Purpose>(name: &str, purpose: P) -> Result<(String, P::Made)> {
    let spec = strip_wrapper(Spec::parse(name)?)?;
    let Some(game) = games::<P>().into_iter().find(|game| game.name == spec.name) else {
        let games = games::<P>().map(|game| game.name).join(", ");
        return Err(Error::input(format!(
            "unknown game {}; the built-in games are {games}, or give the path of a Gambit .efg or .nfg file",
            quoted(spec.name)
        )));
    };
    Ok((spec.to_string(), (game.open)(&Parameters::new(&spec, game.parameters)?, purpose)?))
}

struct Builtin<P: Purpose> {
    name: &'static str,
    parameters: &'static [&'static str],
    open: fn(&Parameters, P) -> Result<P::Made>,
}

fn games<P: Purpose>() -> [Builtin<P>; 6] {
    [
        Builtin { name: "kuhn_poker", parameters: kuhn_poker::PARAMETERS, open: kuhn_poker::open },
        Builtin { name: "leduc_poker", parameters: leduc_poker::PARAMETERS, open: leduc_poker::open },
        Builtin { name: "liars_dice", parameters: liars_dice::PARAMETERS, open: liars_dice::open },
        Builtin { name: "goofspiel", parameters: goofspiel::PARAMETERS, open: goofspiel::open },
        Builtin { name: "battleship", parameters: battleship::PARAMETERS, open: battleship::open },
        Builtin { name: "dark_hex", parameters: dark_hex::PARAMETERS, open: dark_hex::open },
    ]
}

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

/// Refuses a game whose states would outgrow their size. No tree that fits comes to this.
fn check_length(what: &str, count: f64, most: usize) -> Result<()> {
    if count <= most as f64 {
        return Ok(());
    }
    Err(Error::limit(format!("the game has too many {what} even to be sampled: the limit is {most}")))
}

/// The payoffs of a two-player game that `winner` has won.
fn win_payoffs(winner: usize) -> Vec<f64> {
    if winner == 0 { vec![1.0, -1.0] } else { vec![-1.0, 1.0] }
}
