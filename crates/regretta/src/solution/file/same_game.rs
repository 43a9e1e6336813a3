//! Whether two games are one, so that a solution of either is a solution of the other.

use crate::game::Node;
use crate::holdem::Spot;
use crate::holdem::spot::stored::{StoredRoot, StoredSpot};
use crate::solution::kind::GameRef;
use crate::{GameTree, Infoset};

impl GameRef<'_> {
    pub(crate) fn is_the_game_of(self, other: GameRef) -> bool {
        match (self, other) {
            (Self::Tree(one), GameRef::Tree(other)) => one.is_the_game_of(other),
            (Self::Spot(one), GameRef::Spot(other)) => one.is_the_game_of(other),
            _ => false,
        }
    }
}

impl GameTree {
    /// Whether they have the same moves, chances, payoffs, locks, abstraction and names. The title does not count, since it
    /// may word one game in many ways.
    pub(crate) fn is_the_game_of(&self, other: &Self) -> bool {
        let ours = &*self.tree;
        let theirs = &*other.tree;
        let is_same_infoset = |(one, other): (Infoset, Infoset)| {
            one.player() == other.player() && one.name() == other.name() && one.actions().eq(other.actions())
        };
        // Trees may number their lotteries and their outcomes differently.
        let is_same_node = |pair| match pair {
            (Node::Decision(one), Node::Decision(other)) => one == other,
            (Node::Chance(one), Node::Chance(other)) => {
                let our_names = ours.action_names(ours.lotteries[one.0 as usize].actions);
                let their_names = theirs.action_names(theirs.lotteries[other.0 as usize].actions);
                ours.probabilities(one) == theirs.probabilities(other) && our_names.eq(their_names)
            }
            (Node::Terminal(one), Node::Terminal(other)) => ours.payoffs(one) == theirs.payoffs(other),
            _ => false,
        };
        self.player_names() == other.player_names()
            && self.sizes() == other.sizes()
            && self.locks == other.locks
            && self.leaders == other.leaders
            && self.infosets().zip(other.infosets()).all(is_same_infoset)
            && ours.nodes().zip(theirs.nodes()).all(is_same_node)
    }
}

impl Spot {
    /// Whether they have the same board, ranges, deals, betting tree, payoffs and locks. It does not matter how their files
    /// word the bets, nor for which further hands and suits a solver was compiled.
    fn is_the_game_of(&self, other: &Self) -> bool {
        let essence = |spot| {
            let StoredSpot { root, ranges, tree, locks, .. } = StoredSpot::new(spot);
            (StoredRoot { betting: String::new(), ..root }, ranges, tree, locks)
        };
        essence(self) == essence(other) && self.data.difference_in_deals(&other.data).is_none()
    }
}
