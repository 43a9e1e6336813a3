//! What to tell the user before a solve that may not end as was meant.

use crate::solution::kind::GameRef;
use crate::{Options, Precision, Solvable, Stop, Strategy};

const NO_GUARANTEE: &str = "CFR has no guarantee of an equilibrium, since this is no zero-sum game of two players; \
    NashConv is still exactly what the players could gain, each by changing strategy alone";
/// A target under this share of the payoffs is likely to be lost in the rounding of a precision.
const RESOLUTIONS: [(Precision, f64); 2] = [(Precision::F32, 1e-7), (Precision::Bits16, 3e-4)];

/// Returns the warnings that a job sends before it solves `game`: a spot's [own](crate::holdem::Spot::warnings), and
/// then why the solve may not reach an equilibrium or its target.
pub fn warnings(game: &impl Solvable, options: &Options, stop: &Stop) -> Vec<String> {
    let mut warnings = match game.game_ref() {
        GameRef::Tree(_) => Vec::new(),
        GameRef::Spot(spot) => spot.warnings().to_vec(),
    };
    let advice = if stop.iterations.is_none() && stop.time_limit.is_none() {
        "; the target may never be met, so consider limiting the iterations or the time"
    } else {
        ""
    };
    if !game.game_ref().suits_cfr() {
        warnings.push(format!("{NO_GUARANTEE}{advice}"));
    } else if options.strategy == Strategy::Current {
        warnings.push(format!("only the average strategy has a guarantee of an equilibrium{advice}"));
    }
    if let Some(target) = stop.target
        && let Some(precision) = options.precision
        && is_too_narrow(precision, target.in_payoff_units(game) / game.target_base())
    {
        warnings.push(format!(
            "the target is finer than precision {precision} resolves; leave the precision open, or use f64{advice}"
        ));
    }
    warnings
}

/// Returns whether `precision` cannot resolve this `share` of the payoffs.
fn is_too_narrow(precision: Precision, share: f64) -> bool {
    RESOLUTIONS.iter().any(|&(narrow, least)| narrow == precision && share < least)
}
