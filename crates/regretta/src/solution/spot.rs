//! How to read the solution of a hold'em spot.

use super::Solution;
use crate::Player;
use crate::holdem::{Combo, Spot};

impl Solution<Spot> {
    /// The [exploitability](Self::exploitability) in per cent of the pot at the root.
    pub fn exploitability_pct_pot(&self) -> f64 {
        100.0 * self.exploitability() / self.game.pot()
    }

    /// Each player's chance to win plus half the chance to tie, if all cards were dealt with no betting.
    pub fn equity(&self) -> &[f64] {
        &self.equity
    }

    /// What each hand of the player who is out of position does at the root: the probability of each of the
    /// spot's [`root_actions`](Spot::root_actions).
    pub fn root_strategy(&self) -> impl Iterator<Item = (Combo, &[f64])> {
        let actions = self.game.root_actions().len();
        let choices = self.probabilities.chunks(actions).chain(std::iter::repeat(&[1.0][..]));
        self.game.range(Player(0)).combos().map(|(combo, _)| combo).zip(choices)
    }
}
