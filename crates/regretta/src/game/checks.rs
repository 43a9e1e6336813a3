//! What the numbers of any game must satisfy, whether its tree is built or it is sampled.

use crate::{Error, Result};

/// Sums of a few payoffs up to this size stay finite.
const MAX_PAYOFF: f64 = 1e300;

#[inline]
pub(crate) fn check_payoffs(payoffs: &[f64], players: usize) -> Result<()> {
    if payoffs.len() != players {
        let given = payoffs.len();
        return Err(Error::input(format!("a terminal has {given} payoffs for {players} players")));
    }
    match payoffs.iter().find(|payoff| !(-MAX_PAYOFF..=MAX_PAYOFF).contains(*payoff)) {
        None => Ok(()),
        Some(bad) if bad.is_finite() => {
            Err(Error::input(format!("the payoff {bad:e} is past {MAX_PAYOFF:e}; scale the payoffs down")))
        }
        Some(bad) => Err(Error::input(format!("the payoff {bad} is not a finite number"))),
    }
}

/// They may miss a sum of 1 by `slack`. Returns what they must be divided by to reach it.
pub(crate) fn check_probabilities(probabilities: &[f64], slack: f64) -> Result<f64> {
    if let Some(bad) = probabilities.iter().find(|p| !(0.0..=1.0 + slack).contains(*p)) {
        return Err(Error::input(format!("the chance probability {bad} is not between 0 and 1")));
    }
    let sum: f64 = probabilities.iter().sum();
    let rounding = f64::EPSILON * probabilities.len() as f64;
    if (sum - 1.0).abs() > slack + rounding {
        let sum = (sum * 1e12).round() / 1e12;
        return Err(Error::input(format!("the chance probabilities add up to {sum}, not to 1")));
    }
    Ok(if (sum - 1.0).abs() > rounding { sum } else { 1.0 })
}
