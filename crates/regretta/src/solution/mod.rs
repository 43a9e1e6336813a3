//! The result of a solve, and how to read it.

mod spot;
mod tree;

use std::fmt;

pub use tree::InfosetStrategy;

use crate::engine::{Algorithm, Evaluation};
use crate::{Device, GameTree, Precision, Rule, StoppedBy, Strategy, Updates};

/// A strategy for every player, with how good it is. Lists have one entry for each player, in order.
#[derive(Clone)]
pub struct Solution<G = GameTree> {
    pub(crate) game: G,
    /// Of a spot.
    pub(crate) equity: Vec<f64>,
    /// For each of a game tree's sequences, the probability of its last action. For a spot, the root's strategy.
    pub(crate) probabilities: Vec<f64>,
    pub(crate) evaluation: Evaluation,
    pub(crate) stopped_by: StoppedBy,
    pub(crate) algorithm: Algorithm,
    pub(crate) precision: Precision,
    pub(crate) device: Device,
    pub(crate) notices: Vec<String>,
}

impl<G> Solution<G> {
    /// The game that was solved.
    pub fn game(&self) -> &G {
        &self.game
    }

    /// The iterations done in all.
    pub fn iterations(&self) -> u64 {
        self.evaluation.iteration
    }

    /// What ended the run.
    pub fn stopped_by(&self) -> StoppedBy {
        self.stopped_by
    }

    /// Each player's expected payoff.
    pub fn values(&self) -> &[f64] {
        &self.evaluation.values
    }

    /// The most that each player could expect by changing strategy alone.
    pub fn best_response_values(&self) -> &[f64] {
        &self.evaluation.best_response_values
    }

    /// What the players would gain by their best responses, in sum. It is 0 at a Nash equilibrium.
    pub fn nash_conv(&self) -> f64 {
        self.evaluation.nash_conv
    }

    /// [`nash_conv`](Self::nash_conv) over the number of players.
    pub fn exploitability(&self) -> f64 {
        self.evaluation.exploitability()
    }

    /// The update rule that was used.
    pub fn rule(&self) -> Rule {
        self.algorithm.rule
    }

    /// The update order that was used.
    pub fn updates(&self) -> Updates {
        self.algorithm.updates
    }

    /// Which of the solver's two strategies this is.
    pub fn strategy(&self) -> Strategy {
        self.algorithm.strategy
    }

    /// The precision that was used.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// Where the solve ended. It is never [`Device::Auto`].
    pub fn device(&self) -> Device {
        self.device
    }

    /// What the user should hear of, though the solve went on: for one, that a GPU had too little memory.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }
}

impl<G> fmt::Debug for Solution<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Solution")
            .field("iterations", &self.iterations())
            .field("values", &self.values())
            .field("nash_conv", &self.nash_conv())
            .finish_non_exhaustive()
    }
}
