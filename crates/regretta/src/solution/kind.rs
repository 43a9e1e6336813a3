//! The two kinds of game that a solution can be of.

use std::fmt::Debug;
use std::ops::ControlFlow;
use std::path::Path;

use super::Solution;
use crate::holdem::Spot;
use crate::{Derivation, Evaluation, ExportOptions, GameTree, Result, SaveOptions, Stop, Target};

/// A [`GameTree`] or a hold'em [`Spot`]. Every [`Solvable`](crate::Solvable) game is one.
pub trait GameKind: Clone + Debug + Send + Sync + 'static + Sealed {
    /// What a [target](Target) in per cent refers to: a game tree's payoff span, or a spot's pot.
    fn target_base(&self) -> f64;
}

/// The conversions between a kind as a type and a kind as a value.
pub trait Sealed: Sized {
    /// What messages call a game of this kind.
    #[doc(hidden)]
    const NAME: &str;

    #[doc(hidden)]
    fn game_ref(&self) -> GameRef<'_>;

    #[doc(hidden)]
    fn into_any(solution: Solution<Self>) -> AnySolution;

    /// Returns the name of the other kind, if the solution is of that.
    #[doc(hidden)]
    fn from_any(solution: AnySolution) -> Result<Solution<Self>, &'static str>;
}

/// A solution of whichever kind.
#[derive(Debug, Clone)]
pub enum AnySolution {
    /// Of a game tree.
    Tree(Solution<GameTree>),
    /// Of a hold'em spot.
    Spot(Solution<Spot>),
}

/// Evaluates an expression on the solution inside an [`AnySolution`].
macro_rules! either {
    ($any:expr, $solution:ident => $body:expr) => {
        match $any {
            AnySolution::Tree($solution) => $body,
            AnySolution::Spot($solution) => $body,
        }
    };
}

/// These methods do not depend on the kind. Each has the errors of the method to which it refers.
impl AnySolution {
    /// As [`Solution::can_resume`].
    pub fn can_resume(&self) -> bool {
        either!(self, solution => solution.can_resume())
    }

    /// As [`Solution::is_compact`].
    pub fn is_compact(&self) -> bool {
        either!(self, solution => solution.is_compact())
    }

    /// As [`Solution::derivation`].
    pub fn derivation(&self) -> Option<Derivation> {
        either!(self, solution => solution.derivation())
    }

    /// As [`Solution::remaining`].
    pub fn remaining(&self) -> Option<Stop> {
        either!(self, solution => solution.remaining())
    }

    /// As [`Solution::history`].
    pub fn history(&self) -> &[Evaluation] {
        either!(self, solution => solution.history())
    }

    /// As [`Solution::warnings`].
    pub fn warnings(&self) -> &[String] {
        either!(self, solution => solution.warnings())
    }

    /// As [`Solution::notes`].
    pub fn notes(&self) -> &str {
        either!(self, solution => solution.notes())
    }

    /// As [`Solution::set_notes`].
    pub fn set_notes(&mut self, notes: &str) -> Result<()> {
        either!(self, solution => solution.set_notes(notes))
    }

    /// As [`Solution::verify`].
    pub fn verify(&self) -> Result<()> {
        either!(self, solution => solution.verify())
    }

    /// As [`Solution::save_with`].
    pub fn save_with(&self, path: impl AsRef<Path>, options: &SaveOptions) -> Result<()> {
        either!(self, solution => solution.save_with(path, options))
    }

    /// As [`Solution::export_with`].
    pub fn export_with(
        &self,
        path: impl AsRef<Path>,
        export: &ExportOptions,
        watch: impl FnMut() -> ControlFlow<()>,
    ) -> Result<()> {
        either!(self, solution => solution.export_with(path, export, watch))
    }
}

/// A borrowed game of whichever kind.
#[derive(Clone, Copy)]
pub enum GameRef<'a> {
    Tree(&'a GameTree),
    Spot(&'a Spot),
}

impl GameRef<'_> {
    /// Whether CFR's proofs cover the game: it has one player, or two whose payoffs add up to a constant.
    pub(crate) fn suits_cfr(self) -> bool {
        match self {
            Self::Tree(game) => game.suits_cfr(),
            Self::Spot(spot) => spot.suits_cfr(),
        }
    }
}

impl Target {
    /// The exploitability that this means for a game.
    pub fn in_payoff_units(self, game: &impl GameKind) -> f64 {
        match self {
            Self::Absolute(number) => number,
            Self::Percent(number) => number / 100.0 * game.target_base(),
        }
    }
}

impl GameKind for GameTree {
    fn target_base(&self) -> f64 {
        self.payoff_span()
    }
}

impl Sealed for GameTree {
    const NAME: &str = "a game tree";

    fn game_ref(&self) -> GameRef<'_> {
        GameRef::Tree(self)
    }

    fn into_any(solution: Solution<Self>) -> AnySolution {
        AnySolution::Tree(solution)
    }

    fn from_any(solution: AnySolution) -> Result<Solution<Self>, &'static str> {
        match solution {
            AnySolution::Tree(solution) => Ok(solution),
            AnySolution::Spot(_) => Err(Spot::NAME),
        }
    }
}

impl GameKind for Spot {
    fn target_base(&self) -> f64 {
        self.pot_value()
    }
}

impl Sealed for Spot {
    const NAME: &str = "a hold'em spot";

    fn game_ref(&self) -> GameRef<'_> {
        GameRef::Spot(self)
    }

    fn into_any(solution: Solution<Self>) -> AnySolution {
        AnySolution::Spot(solution)
    }

    fn from_any(solution: AnySolution) -> Result<Solution<Self>, &'static str> {
        match solution {
            AnySolution::Spot(solution) => Ok(solution),
            AnySolution::Tree(_) => Err(GameTree::NAME),
        }
    }
}
