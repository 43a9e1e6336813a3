//! What `tremble` adds to a rule, so that decisions which play never reaches are played sensibly too.
//!
//! Plain CFR leaves two kinds of decision uniform. One that the *others* never lead to has no regrets, since
//! counterfactual values are weighed by their reach. One that the player's *own* earlier choice avoids has no average,
//! since that is weighed by the player's own reach. Neither costs exploitability, and both mislead a reader.
//!
//! Forcing some probability onto every action is the idea of a perturbed game. Farina, Kroer and Sandholm apply CFR to
//! such games in "Regret Minimization in Behaviorally-Constrained Zero-Sum Games", ICML 2017, arXiv:1711.03441. The
//! three means below are our own, and unlike theirs are too small or too brief to change the game that is solved.
//!
//! With a tremble, a game tree also starts from another strategy: see `engine/sequence/start.rs`.

use super::Rule;

/// The probability that a game tree's strategies add to every action. Regret matching ignores scale, so any amount
/// teaches a decision that nothing else reaches. This amount is lost in the rounding of every
/// other value, and its square underflows to zero in `f32` without passing the slow subnormal numbers.
const ADDED_PROBABILITY: f64 = 1e-24;

impl Rule {
    pub(crate) fn trembles(&self) -> bool {
        self.tremble > 0.0
    }

    /// Returns what the strategies of a game tree add to each action's probability.
    pub(crate) fn added_probability(&self) -> f64 {
        self.tremble * ADDED_PROBABILITY
    }

    /// Returns the share of uniform play in the strategy that a spot's players learn against in iteration `t`. It gives
    /// every decision regrets in the first iteration. After that it is 0: a small share would be multiplied along a
    /// long line into subnormal numbers, which are slow.
    pub(crate) fn uniform_share(&self, t: f64) -> f64 {
        if t == 1.0 { self.tremble } else { 0.0 }
    }

    /// Returns what the average adds to a player's own reach in iteration `t`. It fades more slowly than the weight of
    /// early iterations does, so the average of an abandoned decision follows what its regrets say.
    pub(crate) fn extra_reach(&self, t: f64) -> f64 {
        self.tremble / (t * t)
    }
}
