//! How to read the solution of a game tree.

use std::fmt;

use super::Solution;
use crate::game::Infoset;
use crate::{GameTree, Player};

impl Solution<GameTree> {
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
