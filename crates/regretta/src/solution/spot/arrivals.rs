//! The ranges with which the players start a subgame.
//!
//! They are the solve's own as long as the line keeps to its path. The few hands that the solve has in a rare action are
//! noise from its first iterations, and a real player who takes that action holds the hands that lose least by it. So an
//! action that is taken under 0.5% of the time is filled up to that share with such hands.

use std::sync::Arc;

use super::Position;
use super::board::{carried, times};
use crate::Result;
use crate::holdem::Range;

/// An action that a smaller share of a range takes is off the path.
const LEAST_FREQUENCY: f64 = 0.005;
/// The hands that lose least by it are this share of the range.
const LEAST_LOSING_SHARE: f64 = 0.1;
/// Another hand's weight falls by a factor of e for each such share of the pot that it loses beyond them.
const FADE: f64 = 0.025;
/// Every hand of the spot keeps this share of the heaviest weight, so that it has a strategy and values to show.
const LEAST_WEIGHT: f64 = 1e-7;

impl Position {
    /// Gives each player's reach with the rare actions on the way filled up.
    pub(super) fn sensible_reach(self: &Arc<Self>) -> Result<[Vec<f64>; 2]> {
        let is_refined_here = self.origin.refined_from.as_ref() == Some(self.walker.line());
        let Some(parent) = self.parent.as_ref().filter(|_| !is_refined_here) else {
            return Ok(self.reach.clone());
        };
        let mut reach = parent.sensible_reach()?;
        let taken = parent.walker.actions().iter().position(|&(_, child)| child == self.walker.id());
        match parent.actor().zip(taken) {
            Some((player, action)) => reach[player] = parent.taking(player, action, &reach[player])?,
            None => reach = [0, 1].map(|player| carried(&self.board.terminals, player, &reach[player])),
        }
        Ok(reach)
    }

    /// Gives the part of the acting player's `reach` that takes an action.
    fn taking(self: &Arc<Self>, player: usize, action: usize, reach: &[f64]) -> Result<Vec<f64>> {
        let taken = times(reach, &self.strategy()?[action]);
        let missing = LEAST_FREQUENCY * sum(reach) - sum(&taken);
        if missing <= 0.0 {
            return Ok(taken);
        }
        // A locked hand does as it was told, unless no hand at all would come.
        let locked = self.locked_hands(player);
        let free: Vec<f64> =
            reach.iter().zip(locked).map(|(&reach, locked)| if locked { 0.0 } else { reach }).collect();
        let candidates = match (sum(&free) > 0.0, sum(&taken) > 0.0) {
            (true, _) => &free,
            (false, true) => return Ok(taken),
            (false, false) => reach,
        };
        let values = self.best_values(player)?.into_iter().zip(&self.action_values(player)?[action]);
        let pot_value = self.walker.pot_value();
        // A hand without values counts as losing nothing.
        let losses: Vec<f64> = values.map(|(best, value)| ((best - value) / pot_value).max(0.0)).collect();
        let filling = least_losing(candidates, &losses);
        let factor = missing / sum(&filling);
        let filled = taken.iter().zip(filling).zip(reach);
        Ok(filled.map(|((taken, filling), &most)| (taken + factor * filling).min(most)).collect())
    }

    /// Makes a range of a player's `reach` here, which has every hand of the spot's that the board leaves.
    pub(super) fn starting_range(&self, player: usize, reach: &[f64]) -> Range {
        let least = LEAST_WEIGHT * reach.iter().copied().fold(0.0, f64::max);
        let at_root = &self.spot().data.ranges[player];
        let weights = self.board.combos[player].iter().zip(reach).map(|(&combo, &weight)| {
            (combo, if at_root.weight(combo) > 0.0 { weight.max(least) } else { 0.0 })
        });
        Range::from_combos(weights)
    }
}

/// Keeps the `reach` of the hands whose `losses` are least, and fades out the others.
fn least_losing(reach: &[f64], losses: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..reach.len()).collect();
    order.sort_by(|&one, &other| losses[one].total_cmp(&losses[other]));
    let mut wanted = LEAST_LOSING_SHARE * sum(reach);
    let mut limit = 0.0;
    for hand in order {
        limit = losses[hand];
        wanted -= reach[hand];
        if wanted <= 0.0 {
            break;
        }
    }
    let faded = |(reach, loss): (&f64, &f64)| reach * libm::exp(-(loss - limit).max(0.0) / FADE);
    reach.iter().zip(losses).map(faded).collect()
}

fn sum(numbers: &[f64]) -> f64 {
    numbers.iter().sum()
}
