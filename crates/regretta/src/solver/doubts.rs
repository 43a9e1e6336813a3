//! What to tell the user before a solve that may not end as was meant.

use crate::{Options, Precision, Solvable, Stop, Strategy};

const NO_GUARANTEE: &str = "CFR has no guarantee of an equilibrium unless there are two players whose payoffs add \
    up to a constant; NashConv says how far from one the result is";
/// A target under this share of the payoffs is likely to be lost in the rounding of a precision.
const RESOLUTIONS: [(Precision, f64); 2] = [(Precision::F32, 1e-7), (Precision::Bits16, 3e-4)];

/// Why solving `game` may not lead to an equilibrium, or to the target.
pub fn doubts(game: &impl Solvable, options: &Options, stop: &Stop) -> Vec<String> {
    let mut doubts = Vec::new();
    if !game.source().suits_cfr() {
        doubts.push(NO_GUARANTEE.to_string());
    } else if options.strategy == Strategy::Current {
        doubts.push("only the average strategy has a guarantee of an equilibrium".into());
    }
    if let Some(target) = stop.target
        && let Some(precision) = options.precision
        && is_too_narrow(precision, target.in_payoff_units(game) / game.target_base())
    {
        doubts.push(format!(
            "the target is finer than precision {precision} resolves; leave the precision open, or use f64"
        ));
    }
    if stop.iterations.is_none() && stop.time_limit.is_none() {
        for doubt in &mut doubts {
            doubt.push_str("; the target may never be met, so consider limiting the iterations or the time");
        }
    }
    doubts
}

impl<G: Solvable> super::Solver<G> {
    /// Returns the options that it was made with.
    pub fn options(&self) -> &Options {
        &self.options
    }
}

/// Whether `precision` cannot resolve this `share` of the payoffs.
fn is_too_narrow(precision: Precision, share: f64) -> bool {
    RESOLUTIONS.iter().any(|&(narrow, least)| narrow == precision && share < least)
}
