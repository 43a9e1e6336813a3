//! The rules that are mirror descent with the dilated entropy, and not regret matching. `engine/sequence/mirror.rs` has the step.

use super::{Family, Rule};

impl Rule {
    /// `mmd`, magnetic mirror descent: a step of the size `eta` on the payoff plus `alpha` times the entropy. `alpha` is 0.01 and
    /// `eta` 1, in the game's own payoff units, and `gamma` 2.
    ///
    /// This is Sokota, D'Orazio, Kolter, Loizou, Lanctot, Mitliagkas, Brown and Kroer, "A Unified Approach to Reinforcement
    /// Learning, Quantal Response Equilibria, and Two-Player Zero-Sum Games", ICLR 2023, arXiv:2206.05825, in the sequence form.
    /// If the step is small enough, the [current](crate::Strategy::Current) strategy approaches the quantal response
    /// equilibrium of the temperature `alpha` at a linear rate. With an `alpha` of 0 it is plain mirror descent.
    pub const MMD: Self = Self { alpha: 0.01, eta: 1.0, ..Self::plain(Family::Mmd, 2.0) };
    /// `domwu`, dilated optimistic multiplicative weights: a step of the size `eta` that is kept, and the same step again that is
    /// only played. `eta` is 1 and `gamma` 2.
    ///
    /// This is Lee, Kroer and Luo, "Last-iterate Convergence in Extensive-Form Games", NeurIPS 2021, arXiv:2106.14326, with every
    /// infoset weighing 1. If the step is small enough and the equilibrium is unique, the current strategy approaches it.
    pub const DOMWU: Self = Self { eta: 1.0, ..Self::plain(Family::Domwu, 2.0) };

    pub(crate) fn is_mirror_descent(&self) -> bool {
        matches!(self.family, Family::Mmd | Family::Domwu)
    }

    pub(crate) fn is_regularised(&self) -> bool {
        self.family == Family::Mmd && self.alpha > 0.0
    }
}
