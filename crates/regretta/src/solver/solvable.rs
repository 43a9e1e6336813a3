//! The two kinds of game that a solver takes.

use std::fmt::Debug;

use crate::GameTree;
use crate::holdem::Spot;

/// A [`GameTree`] or a hold'em [`Spot`]. It cannot be implemented elsewhere: for a game of your own, implement
/// [`Game`](crate::Game) and build its tree.
pub trait Solvable: Clone + Debug + Sealed {
    /// What a [target](crate::Target) in per cent refers to: a game tree's payoff span, or a spot's pot.
    fn target_base(&self) -> f64;
}

pub trait Sealed {
    fn source(&self) -> Source<'_>;
}

#[derive(Clone, Copy)]
pub enum Source<'a> {
    Tree(&'a GameTree),
    Spot(&'a Spot),
}

impl Solvable for GameTree {
    fn target_base(&self) -> f64 {
        self.payoff_span()
    }
}

impl Sealed for GameTree {
    fn source(&self) -> Source<'_> {
        Source::Tree(self)
    }
}

impl Solvable for Spot {
    fn target_base(&self) -> f64 {
        self.pot()
    }
}

impl Sealed for Spot {
    fn source(&self) -> Source<'_> {
        Source::Spot(self)
    }
}
