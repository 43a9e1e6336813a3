//! What `tremble` adds to a rule, so that decisions which play never reaches are played sensibly too.
//!
//! Plain CFR leaves two kinds of decision uniform. One that the *others* never lead to has no regrets, since
//! counterfactual values are weighed by their reach. One that the player's *own* earlier choice avoids has no average,
//! since that is weighed by the player's own reach. Neither costs exploitability, and both mislead a reader.
//!
//! A game tree also gets another start: see `engine/sequence/start.rs`.

use super::Rule;

/// The probability that a game tree's strategies add to every action. Regret matching ignores scale, so any amount
/// teaches a decision that nothing else reaches (Farina, Kroer and Sandholm, 2017). This one is lost in the rounding
/// of every other value, and its square underflows to zero in `f32` without passing the slow subnormal numbers.
const ADDED_PROBABILITY: f64 = 1e-24;

impl Rule {
    pub(crate) fn trembles(&self) -> bool {
        self.tremble > 0.0
    }

    /// What the strategies of a game tree add to each action's probability.
    pub(crate) fn added_probability(&self) -> f64 {
        self.tremble * ADDED_PROBABILITY
    }

    /// The share of uniform play in what the players of a spot learn against in iteration `t`. It gives every decision
    /// regrets in the first iteration. Later it would only be slow: on a spot's long lines its powers are subnormal.
    pub(crate) fn uniform_share(&self, t: f64) -> f64 {
        if t == 1.0 { self.tremble } else { 0.0 }
    }

    /// What the average adds to a player's own reach in iteration `t`. It fades more slowly than the weight of early
    /// iterations does, so the average of an abandoned decision follows what its regrets say.
    pub(crate) fn extra_reach(&self, t: f64) -> f64 {
        self.tremble / (t * t)
    }
}
