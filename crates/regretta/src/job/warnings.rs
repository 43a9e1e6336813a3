//! What to tell the user before a solve that may not end as was meant.

use crate::solution::kind::GameRef;
use crate::{GameTree, Options, Precision, Solvable, Stop, Strategy};

pub(super) const NO_GUARANTEE: &str = "CFR has no guarantee of an equilibrium, since this is no zero-sum game of two players; \
    NashConv is still exactly what the players could gain, each by changing strategy alone";
/// A target under this share of the payoffs is likely to be lost in the rounding of a precision.
const RESOLUTIONS: [(Precision, f64); 2] = [(Precision::F32, 1e-7), (Precision::Bits16, 3e-4)];

/// Returns the warnings that a job sends before it solves `game`: a spot's [own](crate::holdem::Spot::warnings), and
/// then why the solve may not reach an equilibrium or its target.
pub fn warnings(game: &impl Solvable, options: &Options, stop: &Stop) -> Vec<String> {
    let mut warnings = match game.game_ref() {
        GameRef::Tree(game) => about_infosets(game).into_iter().collect(),
        GameRef::Spot(spot) => spot.warnings().to_vec(),
    };
    let advice = if stop.iterations.is_none() && stop.time_limit.is_none() {
        "; the target may never be met, so consider limiting the iterations or the time"
    } else {
        ""
    };
    if !game.game_ref().suits_cfr() {
        warnings.push(format!("{NO_GUARANTEE}{advice}"));
    } else if options.rule.is_some_and(|rule| rule.is_regularised()) {
        warnings.push(format!("with an `alpha` above 0, `mmd` approaches a quantal response equilibrium, and no Nash equilibrium{advice}"));
    } else if options.strategy == Strategy::Current
        && !options.rule.is_some_and(|rule| rule.is_mirror_descent())
    {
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

/// Returns that one of the [`warnings`] which says that a game was refined or has an abstraction.
pub fn about_infosets(game: &GameTree) -> Option<String> {
    let infosets = game.infosets().len();
    match (game.buckets(), game.refined()) {
        (Some(buckets), _) => Some(format!(
            "its {infosets} infosets share {buckets} strategies, so CFR has no guarantee of an equilibrium; \
             exploitability is that of the full game, with perfect recall"
        )),
        (None, 0) => None,
        (None, parts) => Some(format!(
            "a player forgets, so the game is refined to perfect recall: {parts} of its {infosets} infosets are \
             parts of the rules' own, and end in `(recall N)`"
        )),
    }
}
