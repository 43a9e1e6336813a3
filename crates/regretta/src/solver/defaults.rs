//! The defaults for a solve's method, and the choices that a kind of game refuses.

use crate::engine::Algorithm;
use crate::solution::kind::GameRef;
use crate::{Device, Error, Options, Precision, Result, Rule, Updates};

/// Returns the rule for a game if none is named.
pub(crate) fn default_rule(game: GameRef, updates: Updates) -> Rule {
    match game {
        GameRef::Tree(_) => Rule::tree_default(updates),
        GameRef::Spot(_) => Rule::SPOT_DEFAULT,
    }
}

/// Resolves the choices that decide the result, other than the precision.
pub(super) fn algorithm(game: GameRef, options: &Options) -> Result<Algorithm> {
    if options.device == Device::Reference
        && let Some(precision) = options.precision
        && precision != Precision::F64
    {
        return Err(Error::input(format!("the reference engine works in f64 only, not in {precision}")));
    }
    let rule = options.rule.unwrap_or(default_rule(game, options.updates));
    Ok(Algorithm { rule, updates: options.updates, strategy: options.strategy })
}

/// The precision of a game tree, or why it cannot have the one that is `asked` for.
pub(crate) fn tree_precision(asked: Option<Precision>) -> Result<Precision> {
    match asked.unwrap_or(Precision::DEFAULT) {
        Precision::Bits16 => Err(Precision::only_for_spots()),
        precision => Ok(precision),
    }
}

/// Ranges that block each other almost wholly leave a small `mass`, and need more digits.
pub(super) fn spot_precision(options: &Options, mass: f64) -> Result<Precision> {
    let starts_wide = options.device == Device::Reference || options.has_widened;
    let asked = options.precision.or(starts_wide.then_some(Precision::F64));
    let least = |precision| if precision == Precision::F64 { 1e-10 } else { 1e-3 };
    let usual = if mass >= least(Precision::SPOT_DEFAULT) { Precision::SPOT_DEFAULT } else { Precision::F64 };
    let precision = asked.unwrap_or(usual);
    if mass >= least(precision) {
        return Ok(precision);
    }
    Err(Error::input(format!(
        "the ranges block each other so much that under {:e} of their pairs, by weight, can be dealt, which \
         precision {precision} cannot resolve; {}",
        least(precision),
        if mass >= least(Precision::F64) {
            "use f64"
        } else {
            "raise the weights of the combos that can meet"
        },
    )))
}
