//! What to tell the user before a solve that may not end as was meant.

use super::recipe::{spot_precision, tree_precision};
use crate::plan::range::Weights;
use crate::solvable::Source;
use crate::{Options, Precision, Solvable, Stop, Strategy};

const NO_GUARANTEE: &str = "CFR has no guarantee of an equilibrium unless there are two players whose payoffs add \
    up to a constant; NashConv says how far from one the result is";
/// A target under this share of the payoffs is likely to be lost in the rounding of a precision.
const RESOLUTIONS: [(Precision, f64); 2] = [(Precision::F32, 1e-7), (Precision::Bits16, 3e-4)];

/// Why solving `game` may not lead to an equilibrium, or to the target.
pub fn doubts(game: &impl Solvable, options: &Options, stop: &Stop) -> Vec<String> {
    let has_guarantee = match game.source() {
        Source::Tree(game) => game.guarantees_equilibrium(),
        Source::Spot(spot) => spot.guarantees_equilibrium(),
    };
    let mut doubts = Vec::new();
    if !has_guarantee {
        doubts.push(NO_GUARANTEE.to_string());
    } else if options.strategy == Strategy::Current {
        doubts.push("only the average strategy has a guarantee of an equilibrium".into());
    }
    if let Some(target) = stop.target
        && let Some(precision) =
            too_narrow(game.source(), options, target.in_payoff_units(game) / game.target_base())
    {
        doubts.push(format!("the target is finer than precision {precision} resolves; use precision f64"));
    }
    if stop.iterations.is_none() && stop.time_limit.is_none() {
        for doubt in &mut doubts {
            doubt.push_str("; the target may never be met, so consider limiting the iterations or the time");
        }
    }
    doubts
}

/// The precision of the solve, if it cannot resolve this `share` of the payoffs.
fn too_narrow(game: Source, options: &Options, share: f64) -> Option<Precision> {
    let misses = |precision: &Precision| {
        RESOLUTIONS.iter().any(|(narrow, least)| narrow == precision && share < *least)
    };
    let precision = match game {
        Source::Tree(_) => tree_precision(options.precision),
        // The ranges can only widen the default, and weighing them takes time.
        Source::Spot(_) if !misses(&options.precision.unwrap_or(Precision::SPOT_DEFAULT)) => return None,
        Source::Spot(spot) => spot_precision(options, Weights::new(spot).mass),
    };
    precision.ok().filter(misses)
}
