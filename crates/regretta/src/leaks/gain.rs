//! What an exploit wins over the baseline.

use serde::Serialize;

use crate::compare::difference;
use crate::holdem::{Decision, Spot, seat};
use crate::{Error, Options, Player, Policy, Result, Solution, Solvable};

/// The values of the player who exploits, in chips.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Gain {
    /// In the baseline, where the opponent has no leak.
    pub baseline: f64,
    /// With the baseline's strategy against the opponent who has the leaks.
    pub unadjusted: f64,
    /// With the exploit against that opponent.
    pub exploit: f64,
    /// What adjusting wins: `exploit` less `unadjusted`.
    pub chips: f64,
    /// The same in per cent of the pot.
    pub pct_pot: f64,
}

/// Says what `player` wins by playing as in `exploit` and not as in `baseline`. The opponent plays as in `exploit` both
/// times. It takes an [evaluation](Solvable::evaluate_policy) on every board. Of `options`, the hardware and the precision count.
///
/// # Errors
///
/// If the two are of different situations, the spot has no such player, the baseline lacks one of the player's decisions
/// or hands, or a solution lacks its rivers.
pub fn gain(
    baseline: &Solution<Spot>,
    exploit: &Solution<Spot>,
    player: Player,
    options: &Options,
) -> Result<Gain> {
    seat(player)?;
    if let Some(difference) = difference([baseline.game(), exploit.game()]) {
        return Err(Error::input(format!(
            "the baseline, A, and the exploit, B, must be of one situation, and {difference}"
        )));
    }
    if !baseline.has_rivers() || !exploit.has_rivers() {
        return Err(Error::input(
            "a gain takes the rivers of both solutions, and one was saved without them",
        ));
    }
    let unadjusted = Match { player, own: baseline.policy(), opposing: exploit.policy() };
    let unadjusted = exploit.game().evaluate_policy(unadjusted, options)?.values[player.0];
    let value = exploit.values()[player.0];
    Ok(Gain {
        baseline: baseline.values()[player.0],
        unadjusted,
        exploit: value,
        chips: value - unadjusted,
        pct_pot: 100.0 * (value - unadjusted) / exploit.game().pot_value(),
    })
}

/// One player's policy against another's.
struct Match<P> {
    player: Player,
    own: P,
    opposing: P,
}

impl<P: Policy<Spot>> Policy<Spot> for Match<P> {
    fn probabilities(&mut self, decision: &Decision) -> Result<Vec<f64>> {
        if decision.player == self.player { &mut self.own } else { &mut self.opposing }
            .probabilities(decision)
    }
}
