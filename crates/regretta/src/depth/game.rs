//! The game that ends at the leaves.

use super::leaves::Frontier;
use super::terminals::{self, FullBoard};
use super::trunk::Trunk;
use super::{Cut, dot};
use crate::engine::Evaluation;
use crate::holdem::cards::bits;
use crate::holdem::{Combo, Spot};
use crate::{Limits, Result};

/// Upper bounds of the vectors over all combos that a solve holds at once, for each node and for each leaf.
const VECTORS_PER_NODE: usize = 24;
const VECTORS_PER_LEAF: usize = 10;

pub(super) struct CutGame {
    pub trunk: Trunk,
    pub frontier: Frontier,
    /// The street's own board.
    pub board: FullBoard,
    /// The weight of all pairs of hands that can be dealt.
    mass: f64,
}

impl CutGame {
    pub(super) fn new(spot: &Spot, cut: Cut, limits: &Limits) -> Result<Self> {
        let trunk = Trunk::new(spot)?;
        let frontier = Frontier::new(&trunk, cut);
        let vectors = trunk.nodes.len() * VECTORS_PER_NODE + frontier.len() * VECTORS_PER_LEAF;
        limits.check_memory(
            "up to",
            (vectors * Combo::COUNT * size_of::<f64>()) as u64 + terminals::MOST_BYTES,
        )?;
        let board = FullBoard::new(bits(spot.board()));
        let mass = dot(&trunk.weights[0], &board.compatible(&trunk.weights[1]));
        Ok(Self { trunk, frontier, board, mass })
    }

    /// Weighs each player's counterfactual values at the root: those `played`, and those of a `best` response.
    pub(super) fn evaluation(&self, iteration: u64, played: [&[f64]; 2], best: [&[f64]; 2]) -> Evaluation {
        let [played, best] = [played, best]
            .map(|values| [0, 1].map(|hero| dot(&self.trunk.weights[hero], values[hero]) / self.mass));
        Evaluation {
            iteration,
            // Rounding can put a best response a hair below the strategy that it cannot lose to.
            nash_conv: (0..2).map(|hero| (best[hero] - played[hero]).max(0.0)).sum(),
            values: played.into(),
            best_response_values: best.into(),
        }
    }
}
