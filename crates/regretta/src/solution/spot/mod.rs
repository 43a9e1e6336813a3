//! How to read the solution of a hold'em spot.
//!
//! A `position` follows a line with both players' reach, on the `view` of each real board. At a decision it gives a
//! `node`, with `values` that are stored before the river and worked out on it.

mod line;
mod node;
mod opening;
pub(super) mod place;
mod position;
mod river;
mod values;
mod view;

pub use opening::{Frequency, Opening};
pub(super) use position::Position;
pub(super) use river::River;
pub(crate) use values::board_values;

use super::Solution;
use crate::holdem::{Combo, HandStrategy, Node, Spot};
use crate::{Player, Result};

impl Solution<Spot> {
    /// The [exploitability](Self::exploitability) in per cent of the pot at the root.
    pub fn exploitability_pct_pot(&self) -> f64 {
        100.0 * self.exploitability() / self.game.pot()
    }

    /// Each player's chance to win plus half the chance to tie, if all cards were dealt with no betting.
    pub fn equity(&self) -> &[f64] {
        &self.outcome.equity
    }

    /// What each hand of the player who is out of position does at the root: the probability of each of the
    /// spot's [`root_actions`](Spot::root_actions). Unlike [`node`](Self::node) it computes nothing.
    pub fn root_strategy(&self) -> impl Iterator<Item = (Combo, &[f64])> {
        let (actions, range) = (self.game.root_actions().len(), self.game.range(Player(0)));
        let choices = self.probabilities.chunks(actions).chain(std::iter::repeat(&[1.0][..]));
        self.game.0.scope.hands[0]
            .iter()
            .copied()
            .zip(choices)
            .filter(|&(combo, _)| range.weight(combo) > 0.0)
    }

    /// The decision after a line such as `check, bet 66, call, Qh`. The empty line is the root.
    ///
    /// # Errors
    ///
    /// If a step of the line does not exist or nobody acts at its end, with a list of what could come next; or if
    /// the part of the file that is needed is damaged.
    pub fn node(&self, line: &str) -> Result<Node> {
        let position = Position::root(&self.store).follow(line)?;
        position.node()?.ok_or_else(|| position.nobody_acts())
    }

    /// Whether it holds the strategies of the rivers. Without them, each is solved when it is asked for.
    pub fn has_rivers(&self) -> bool {
        self.store.contents.rivers
    }
}

/// What [`Solution::root_strategy`] shows, from a file.
pub(super) fn root_probabilities(store: &std::sync::Arc<super::store::SpotStore>) -> Result<Vec<f64>> {
    let root = Position::root(store);
    let (strategy, mut order): (_, Vec<usize>) = (root.strategy()?, (0..root.reach[0].len()).collect());
    order.sort_unstable_by_key(|&hand| root.view.combos[0][hand]);
    Ok(order.into_iter().flat_map(|hand| strategy.iter().map(move |row| row[hand])).collect())
}
