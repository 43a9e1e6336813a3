//! The public betting tree of a spot. It knows no cards, so a deal has one child that stands for them all.

use std::fmt;
use std::mem::discriminant;
use std::ops::Range;

use super::payout::ShowdownPayoffs;
use crate::Player;

/// An index into [`BettingTree::nodes`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct NodeId(pub u32);

#[derive(Debug, Clone, Default)]
pub(crate) struct BettingTree {
    /// The root is the first, and is a decision or a deal before one. The nodes are in prefix order.
    pub nodes: Vec<Node>,
}

#[derive(Debug, Clone)]
pub(crate) enum Node {
    /// Player 0 is out of position. There is at least one action. Within a street the players take turns.
    Decision { player: Player, actions: Vec<(Action, NodeId)> },
    /// The flop, or the next card of the board. After a called all-in, deals lead straight to a showdown.
    Deal { next: NodeId },
    /// A player has folded. `committed` is what each has put in since the root, an uncalled bet included.
    Fold { payoffs: [f64; 2], committed: [f64; 2] },
    /// The hands are compared on a board of five cards.
    Showdown { payoffs: [ShowdownPayoffs; 2], committed: [f64; 2] },
}

/// What a player does. An amount is the player's total on the street, in chips.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Action {
    /// Gives up the pot.
    Fold,
    /// Bets nothing.
    Check,
    /// Matches the bet.
    Call,
    /// The first bet of a street.
    Bet(f64),
    /// A bet over a bet.
    Raise(f64),
    /// A bet or raise of all that the player has left.
    AllIn(f64),
}

impl serde::Serialize for Action {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fold => f.pad("fold"),
            Self::Check => f.pad("check"),
            Self::Call => f.pad("call"),
            Self::Bet(total) => f.pad(&format!("bet {total}")),
            Self::Raise(total) => f.pad(&format!("raise {total}")),
            Self::AllIn(total) => f.pad(&format!("allin {total}")),
        }
    }
}

impl Node {
    /// The actions, each with its child. Only a decision has any.
    pub(crate) fn actions(&self) -> &[(Action, NodeId)] {
        match self {
            Self::Decision { actions, .. } => actions,
            _ => &[],
        }
    }
}

impl BettingTree {
    pub(crate) fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.0 as usize]
    }

    /// Returns the nodes at and under `top`, which lie side by side.
    pub(crate) fn under(&self, top: NodeId) -> Range<NodeId> {
        let mut last = top;
        loop {
            last = match (self.node(last), self.node(last).actions().last()) {
                (&Node::Deal { next }, _) | (_, Some(&(_, next))) => next,
                _ => return top..NodeId(last.0 + 1),
            };
        }
    }

    /// Returns a copy of the nodes at and under `top`, numbered from `first` on.
    pub(crate) fn subtree(&self, top: NodeId, first: NodeId) -> Vec<Node> {
        let mut nodes = self.nodes[top.0 as usize..self.under(top).end.0 as usize].to_vec();
        let renumber = |id: &mut NodeId| id.0 = id.0 - top.0 + first.0;
        for node in &mut nodes {
            match node {
                Node::Decision { actions, .. } => actions.iter_mut().for_each(|(_, child)| renumber(child)),
                Node::Deal { next } => renumber(next),
                Node::Fold { .. } | Node::Showdown { .. } => {}
            }
        }
        nodes
    }

    /// Returns, for each node, whether anybody has a choice at it or under it.
    pub(crate) fn has_choice(&self) -> Vec<bool> {
        let mut has_choice = vec![false; self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate().rev() {
            has_choice[index] = match node {
                Node::Decision { actions, .. } => actions.len() > 1 || has_choice[index + 1],
                Node::Deal { .. } => has_choice[index + 1],
                Node::Fold { .. } | Node::Showdown { .. } => false,
            };
        }
        has_choice
    }

    /// Returns the payoffs if the hand is checked down from a node on. Where the tree has no check, the players bet the least
    /// and call.
    pub(crate) fn checkdown(&self, mut id: NodeId) -> [ShowdownPayoffs; 2] {
        loop {
            id = match self.node(id) {
                Node::Decision { actions, .. } => {
                    actions.iter().find(|(action, _)| *action != Action::Fold).unwrap_or(&actions[0]).1
                }
                &Node::Deal { next } => next,
                Node::Fold { payoffs, .. } => {
                    return payoffs.map(|payoff| ShowdownPayoffs::split(payoff, payoff));
                }
                &Node::Showdown { payoffs, .. } => return payoffs,
            };
        }
    }

    /// Whether the two differ at most in amounts and payoffs.
    pub(crate) fn has_the_shape_of(&self, other: &Self) -> bool {
        let shape = |node: &Node| match node {
            Node::Decision { player, actions } => (discriminant(node), player.0, actions.len()),
            _ => (discriminant(node), 0, 0),
        };
        self.nodes.iter().map(shape).eq(other.nodes.iter().map(shape))
    }
}
