//! Plans: a game compiled to arrays that never change. A plan knows no device.

pub(crate) mod range;
pub(crate) mod sequence;

/// How a plan's values become payoffs: a player's payoff is `offsets[player] + scale * value`. This keeps
/// values at one size, whatever the units of the game. The scale is a power of two, so it costs no rounding.
#[derive(Debug, Clone)]
pub(crate) struct Units {
    pub scale: f64,
    pub offsets: Vec<f64>,
}

impl Units {
    /// Returns a player's payoff in these units.
    fn value(&self, player: usize, payoff: f64) -> f64 {
        (payoff - self.offsets[player]) / self.scale
    }
}

/// Returns the power of two that brings `largest` to between 1 and 2.
fn scale_for(largest: f64) -> f64 {
    if largest > 0.0 { libm::scalbn(1.0, libm::ilogb(largest)) } else { 1.0 }
}
