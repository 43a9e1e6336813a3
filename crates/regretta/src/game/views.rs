//! The infosets and histories of a game tree, as users see them.

use std::fmt;

use super::tree::{self, Node};
use super::{GameTree, Player};

impl GameTree {
    /// Every infoset, in the order in which [`histories`](Self::histories) first meets them.
    pub fn infosets(&self) -> impl ExactSizeIterator<Item = Infoset<'_>> {
        (0..self.tree.infosets.len() as u32).map(|index| Infoset { game: self, id: tree::Infoset(index) })
    }

    /// Every history, depth first: each is followed by the subtrees of its actions, in order.
    pub fn histories(&self) -> impl ExactSizeIterator<Item = History<'_>> {
        self.tree.nodes().map(|node| match node {
            Node::Decision(id) => History::Decision(Infoset { game: self, id }),
            Node::Chance(lottery) => History::Chance(self.tree.probabilities(lottery)),
            Node::Terminal(outcome) => History::Terminal(self.tree.payoffs(outcome)),
        })
    }
}

/// A node of a game tree.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum History<'a> {
    /// A player chooses.
    Decision(Infoset<'a>),
    /// Chance draws an action, with these probabilities.
    Chance(&'a [f64]),
    /// The game is over, with one payoff for each player.
    Terminal(&'a [f64]),
}

/// Histories that the player who moves there cannot tell apart.
#[derive(Clone, Copy)]
pub struct Infoset<'a> {
    game: &'a GameTree,
    id: tree::Infoset,
}

impl<'a> Infoset<'a> {
    /// Its place among the game's [`infosets`](GameTree::infosets).
    pub fn index(&self) -> usize {
        self.id.0 as usize
    }

    /// Who moves here.
    pub fn player(&self) -> Player {
        self.game.tree.infoset(self.id).player()
    }

    /// Its name, which no other infoset of the player has.
    pub fn name(&self) -> &'a str {
        self.game.tree.infoset_name(self.id)
    }

    /// The name that the rules gave it. Only the parts of a [refined](GameTree::refined) infoset have another.
    pub fn key(&self) -> &'a str {
        super::recall::key_of(self.name())
    }

    /// Whether the strategy here is [fixed](GameTree::lock).
    pub fn is_locked(&self) -> bool {
        self.game.locks.contains_key(&self.id.0)
    }

    /// The name of each action.
    pub fn actions(&self) -> impl ExactSizeIterator<Item = &'a str> + use<'a> {
        self.game.tree.action_names(self.game.tree.infoset(self.id).actions)
    }
}

impl fmt::Debug for Infoset<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} at {:?}", self.player(), self.name())
    }
}
