//! The game in which one player re-solves a subgame safely.
//!
//! A strategy that is solved for a subgame alone suits only the range that the opponent brings there, and the opponent
//! may then gain by bringing another. So each of the opponent's hands first gets a choice: to enter the subgame, or to
//! take the value that it had there before. A strategy that is good in this game holds every hand to that value. This is
//! the re-solving gadget of Burch, Johanson and Bowling, "Solving Imperfect Information Games Using Decomposition", AAAI
//! 2014. The values are the solve's own and not a best response's, as in the "estimates" of Brown and Sandholm, "Safe
//! and Nested Subgame Solving for Imperfect-Information Games", NeurIPS 2017.
//!
//! A terminal pays all hands alike, so a hand's own value is a locked lottery between the least and the most that the
//! subgame pays. Between -100 and 300, a hand that was worth 20 gets 300 with the probability 0.3. The gadget is thus an
//! ordinary spot with a lock, which every engine can solve.
//!
//! ```text
//! opponent --- enters ---- the subgame
//!          \-- declines -- opponent, locked --- the least
//!                                           \-- the most
//! ```

use std::sync::Arc;

use super::census::Census;
use super::config::live_ranges;
use super::{Spot, SpotData};
use crate::holdem::betting::{BettingTree, Node, NodeId};
use crate::holdem::layout::Rows;
use crate::holdem::lock::Lock;
use crate::holdem::{Action, Range, Street};
use crate::{Player, Result};

impl Spot {
    /// Returns the gadget in which `opponent` may take its `values`, which are by combo. A hand with NaN has nothing to
    /// lose by entering. The other player's decisions keep their rows of the layout.
    ///
    /// It is for solving only: its config and its walker are not those of its tree.
    pub(crate) fn gadget(&self, opponent: Player, ranges: [&Range; 2], values: &[f64]) -> Result<Self> {
        let (least, most) = payoff_bounds(&self.data.tree, opponent);
        let subgame = self.data.tree.subtree(NodeId(0), NodeId(1));
        let lottery = NodeId(subgame.len() as u32 + 1);
        let choice = |first: u32, second: u32| Node::Decision {
            player: opponent,
            actions: vec![(Action::Call, NodeId(first)), (Action::Fold, NodeId(second))],
        };
        let paying = |payoff: f64| {
            let mut payoffs = [self.data.sum_of_payoffs() - payoff; 2];
            payoffs[opponent.0] = payoff;
            Node::Fold { payoffs, committed: self.summary().committed }
        };
        let mut nodes = vec![choice(1, lottery.0)];
        nodes.extend(subgame);
        nodes.extend([choice(lottery.0 + 1, lottery.0 + 2), paying(least), paying(most)]);

        let hands = self.data.scope.hands[opponent.0].clone();
        let odds = hands.iter().flat_map(|combo| {
            let share = (values[combo.index()] - least) / (most - least);
            let share = if share.is_nan() { 0.0 } else { share.clamp(0.0, 1.0) };
            [1.0 - share, share]
        });
        let odds = odds.collect();
        let mut locks = self.data.locks.moved(|id| Some(NodeId(id.0 + 1)));
        Lock::dense(lottery, opponent, hands, odds).into_iter().for_each(|lock| locks.push(lock));

        let ranges = live_ranges(self.board(), ranges).map_err(|(_, error)| error)?;
        let tree = Arc::new(BettingTree { nodes });
        let mut gadget = SpotData { ranges, tree, locks, ..SpotData::clone(&self.data) };
        gadget.measure(Census::of(&gadget.tree, Street::of(self.board())));
        Ok(Self { data: Arc::new(gadget) })
    }
}

impl Rows {
    /// Returns where a gadget has these rows of its subgame, if they are the opponent's: behind those of its first choice.
    pub(crate) fn in_gadget(&self) -> Self {
        let shift = if self.board == 0 { 2 } else { 0 };
        Self { rows: self.rows.start + shift..self.rows.end + shift, ..*self }
    }
}

/// Returns the least and the most that a tree pays a player.
fn payoff_bounds(tree: &BettingTree, Player(player): Player) -> (f64, f64) {
    let mut least = f64::INFINITY;
    let mut most = f64::NEG_INFINITY;
    for node in &tree.nodes {
        let (low, high) = match node {
            Node::Fold { payoffs, .. } => (payoffs[player], payoffs[player]),
            Node::Showdown { payoffs, .. } => (payoffs[player].lose, payoffs[player].win),
            Node::Decision { .. } | Node::Deal { .. } => continue,
        };
        least = least.min(low);
        most = most.max(high);
    }
    (least, most)
}
