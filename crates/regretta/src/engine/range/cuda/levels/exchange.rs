//! The *exchange*: the one device buffer through which reach goes down from level to level and values come back up. Its
//! places and lengths are in quads.

use super::layout::{QUAD, RowLayout};
use crate::engine::real::Real;
use crate::holdem::Combo;
use crate::plan::range::program::VALUE_CHANNELS;
use crate::plan::range::{Hand, PlanSize, RangePlan};

/// A range's weights have a place for each combo, and then this one, which is zero.
pub(super) const NO_WEIGHT: u16 = Combo::COUNT as u16;
const WEIGHT_QUADS: usize = (Combo::COUNT + 1).div_ceil(QUAD);

/// Returns a hand's place among a range's weights.
pub(super) fn weight_place(hand: &Hand) -> u16 {
    let [high, low] = hand.cards.map(u16::from);
    high * (high - 1) / 2 + low
}

/// It starts with what [`Self::inputs`] gives.
pub(super) struct Exchange {
    /// The length of a row.
    pub stride: usize,
    pub levels: Vec<LevelRows>,
    pub len: usize,
}

/// Where the rows of one level start.
#[derive(Clone, Copy)]
pub(super) struct LevelRows {
    /// The reach that it takes in, for each board and port of the level above, and that which it sends down. These rows alone
    /// are in the order of the hands, which brings those of like strength closer together.
    pub reach: usize,
    pub exported: usize,
    /// The values that it sends up, for each board and subtree. The root's have room for each hero, and those of a sharded
    /// deal for the [slots](crate::plan::range::Shard) of all ranks.
    pub values: usize,
    /// The values that it collects, for each board and port.
    pub collected: usize,
}

impl Exchange {
    pub(super) fn new(plan: &RangePlan) -> Self {
        let stride = RowLayout::new(plan.most_hands().into_iter().max().unwrap_or(0)).quads;
        let mut len = 2 * WEIGHT_QUADS;
        let mut take = |rows: usize| {
            let start = len;
            len += rows * stride;
            start
        };
        let mut levels = Vec::new();
        let mut reach = take(1);
        for (index, level) in plan.levels.iter().enumerate() {
            let subtrees = level.subtrees.len();
            let boards = level.boards.len();
            let senders = match (index, &plan.shard) {
                (0, _) => 2,
                (1, Some(shard)) => shard.slots.len(),
                _ => boards,
            };
            let exported = take(boards * plan.ports(index));
            levels.push(LevelRows {
                reach,
                exported,
                values: take(senders * subtrees * VALUE_CHANNELS),
                collected: take(boards * plan.ports(index) * VALUE_CHANNELS),
            });
            reach = exported;
        }
        Self { stride, levels, len }
    }

    /// Returns an upper estimate of the length that [`Self::new`] finds for a plan of this size.
    pub(super) fn most_len(size: &PlanSize) -> f64 {
        let mut rows = (1 + 2 * VALUE_CHANNELS) as f64;
        for (index, level) in size.levels.iter().enumerate() {
            // The slots of a sharded deal are at most twice its cards.
            let is_sharded = index == 1 && level.share < 1.0;
            let senders = if is_sharded { 2.0 * level.boards.len() as f64 } else { level.own_boards() };
            rows += level.ports * level.own_boards() * (1 + VALUE_CHANNELS) as f64;
            rows += level.subtrees * senders * VALUE_CHANNELS as f64;
        }
        if let [river] = &size.levels[..] {
            // A cut makes a port of at most every other decision.
            rows += river.decisions / 2.0 * (1 + 2 * VALUE_CHANNELS) as f64;
        }
        (2 * WEIGHT_QUADS) as f64 + rows * RowLayout::new(size.most_hands).quads as f64
    }

    /// Returns each player's weights, and the reach at the root.
    pub(super) fn inputs<T: Real>(&self, plan: &RangePlan) -> Vec<[T; QUAD]> {
        let mut quads = vec![[T::ZERO; QUAD]; 2 * WEIGHT_QUADS];
        for (player, weights) in quads.chunks_mut(WEIGHT_QUADS).enumerate() {
            for hand in &plan.root_board().hands[player] {
                let weight = plan.weights[player][usize::from(hand.above)];
                weights.as_flattened_mut()[usize::from(weight_place(hand))] = T::narrow(weight);
            }
        }
        quads.resize(quads.len() + self.stride, [T::ONE; QUAD]);
        quads
    }

    pub(super) fn weights(&self, player: usize) -> usize {
        player * WEIGHT_QUADS
    }

    /// Returns where a sweep leaves the hero's values at the root. The second hero's follow the first's.
    pub(super) fn root_values(&self, hero: usize) -> usize {
        self.levels[0].values + hero * VALUE_CHANNELS * self.stride
    }

    /// Returns the length of one rank's slots, in a sweep with so many channels.
    pub(super) fn rank_len(&self, plan: &RangePlan, channels: usize) -> usize {
        plan.shard.as_ref().map_or(0, |shard| shard.width * plan.subtrees_below(0) * channels * self.stride)
    }
}
