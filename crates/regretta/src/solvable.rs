//! The two kinds of game that a solver takes.

use std::fmt::Debug;

use crate::GameTree;
use crate::holdem::Spot;

/// A [`GameTree`] or a hold'em [`Spot`]. It cannot be implemented elsewhere: for a game of your own, implement
/// [`Game`](crate::Game) and build its tree.
pub trait Solvable: Clone + Debug + Send + Sync + 'static + Sealed {
    /// What a [target](crate::Target) in per cent refers to: a game tree's payoff span, or a spot's pot.
    fn target_base(&self) -> f64;
}

pub trait Sealed: Sized {
    #[doc(hidden)]
    fn source(&self) -> Source<'_>;

    /// The game, if it is of this kind.
    #[doc(hidden)]
    fn from_source(source: Source<'_>) -> Option<Self>;
}

#[derive(Clone, Copy)]
pub enum Source<'a> {
    Tree(&'a GameTree),
    Spot(&'a Spot),
}

impl Source<'_> {
    /// Whether CFR's proofs cover the game: it has one player, or two whose payoffs add up to a constant.
    pub(crate) fn suits_cfr(self) -> bool {
        match self {
            Self::Tree(game) => game.suits_cfr(),
            Self::Spot(spot) => spot.suits_cfr(),
        }
    }
}

/// A game of either kind.
#[derive(Clone)]
pub(crate) enum AnyGame {
    Tree(GameTree),
    Spot(Spot),
}

impl AnyGame {
    pub(crate) fn new(source: Source<'_>) -> Self {
        match source {
            Source::Tree(game) => Self::Tree(game.clone()),
            Source::Spot(spot) => Self::Spot(spot.clone()),
        }
    }

    pub(crate) fn source(&self) -> Source<'_> {
        match self {
            Self::Tree(game) => Source::Tree(game),
            Self::Spot(spot) => Source::Spot(spot),
        }
    }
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

    fn from_source(source: Source<'_>) -> Option<Self> {
        if let Source::Tree(game) = source { Some(game.clone()) } else { None }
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

    fn from_source(source: Source<'_>) -> Option<Self> {
        if let Source::Spot(spot) = source { Some(spot.clone()) } else { None }
    }
}
