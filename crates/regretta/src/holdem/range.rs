//! A weight for each combo.

use super::Combo;

/// The hands that a player may hold, each with a weight from 0 to 1.
#[derive(Debug, Clone, PartialEq)]
pub struct Range {
    /// By [`Combo::index`].
    weights: Vec<f64>,
}

impl Range {
    pub(crate) fn from_fn(weight: impl FnMut(Combo) -> f64) -> Self {
        Self { weights: Combo::all().map(weight).collect() }
    }

    /// The weight of one combo.
    pub fn weight(&self, combo: Combo) -> f64 {
        self.weights[combo.index()]
    }

    /// The combos whose weight is not zero, in order.
    pub fn combos(&self) -> impl Iterator<Item = (Combo, f64)> + Clone {
        Combo::all().zip(self.weights.iter().copied()).filter(|&(_, weight)| weight > 0.0)
    }
}
