//! The result of a solve, and how to read it.

use std::fmt;

use crate::engine::{Algorithm, Evaluation};
use crate::game::Infoset;
use crate::{Device, GameTree, Player, Precision, Rule, StoppedBy, Strategy, Updates};

/// A strategy for every player, with how good it is. Lists have one entry for each player, in order.
#[derive(Clone)]
pub struct Solution {
    pub(crate) game: GameTree,
    /// For each of the game's sequences, the probability of its last action.
    pub(crate) probabilities: Vec<f64>,
    pub(crate) evaluation: Evaluation,
    pub(crate) stopped_by: StoppedBy,
    pub(crate) algorithm: Algorithm,
    pub(crate) precision: Precision,
    pub(crate) device: Device,
    pub(crate) notices: Vec<String>,
}

impl Solution {
    /// The game that was solved.
    pub fn game(&self) -> &GameTree {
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

    /// The strategy at every infoset, in the order in which a depth-first walk of the game first meets them.
    pub fn infosets(&self) -> impl ExactSizeIterator<Item = InfosetStrategy<'_>> {
        (0..self.game.0.infosets.len() as u32)
            .map(|index| InfosetStrategy { solution: self, infoset: Infoset(index) })
    }

    /// The strategy at the infoset of `player` that has this name. It searches them all; to read many, go
    /// through [`infosets`](Self::infosets).
    pub fn infoset(&self, player: Player, name: &str) -> Option<InfosetStrategy<'_>> {
        self.infosets().find(|infoset| infoset.player() == player && infoset.name() == name)
    }
}

impl fmt::Debug for Solution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Solution")
            .field("iterations", &self.iterations())
            .field("values", &self.values())
            .field("nash_conv", &self.nash_conv())
            .finish_non_exhaustive()
    }
}

/// What a player does at one infoset.
#[derive(Clone, Copy)]
pub struct InfosetStrategy<'a> {
    solution: &'a Solution,
    infoset: Infoset,
}

impl<'a> InfosetStrategy<'a> {
    /// Who moves here.
    pub fn player(&self) -> Player {
        self.solution.game.0.infoset(self.infoset).player()
    }

    /// The infoset's name. No other infoset of the player has it.
    pub fn name(&self) -> &'a str {
        self.solution.game.0.infoset_name(self.infoset)
    }

    /// Whether the player has not moved before.
    pub fn is_first_move(&self) -> bool {
        let tree = &self.solution.game.0;
        (tree.infoset(self.infoset).parent.0 as usize) < tree.players()
    }

    /// The name of each action.
    pub fn actions(&self) -> impl ExactSizeIterator<Item = &'a str> + use<'a> {
        let tree = &self.solution.game.0;
        tree.action_names(tree.infoset(self.infoset).actions)
    }

    /// The probability of each action.
    pub fn probabilities(&self) -> &'a [f64] {
        &self.solution.probabilities[self.solution.game.0.infoset(self.infoset).sequences()]
    }
}

impl fmt::Debug for InfosetStrategy<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} at {:?}: ", self.player(), self.name())?;
        f.debug_map().entries(self.actions().zip(self.probabilities())).finish()
    }
}
