//! The *exchange*: the one device buffer through which reach goes down from level to level and values come back up.

use super::layout::padded;
use crate::engine::range::Port;
use crate::plan::range::program::{REACH_CHANNELS, VALUE_CHANNELS};
use crate::plan::range::{PlanSize, RangePlan};

pub(super) struct Exchange {
    /// The length of a row.
    pub stride: usize,
    /// The root's reach is first in the buffer.
    pub levels: Vec<LevelRows>,
    /// A sharded plan with ports gathers the values of its first deal here.
    pub gathered: Option<Gathered>,
    pub len: usize,
}

/// Where the rows of one level start.
#[derive(Clone, Copy)]
pub(super) struct LevelRows {
    /// The reach that it takes in, for each board of the level above and each subtree.
    pub reach: usize,
    /// The values that it sends up, for each board and subtree. The root's have room for each hero.
    pub values: usize,
    /// The values that it collects, for each board and port.
    pub collected: usize,
}

/// The [slots](crate::plan::range::Shard) of all ranks, one rank after the other.
#[derive(Clone, Copy)]
pub(super) struct Gathered {
    pub start: usize,
    pub len_per_rank: usize,
}

impl Exchange {
    pub(super) fn new(plan: &RangePlan) -> Self {
        let stride = padded(plan.most_hands().into_iter().max().unwrap_or(0));
        let mut len = 0;
        let mut take = |rows: usize| {
            let start = len;
            len += rows * stride;
            start
        };
        let mut levels = Vec::new();
        let mut parents = 1;
        for (index, level) in plan.levels.iter().enumerate() {
            let subtrees = level.subtrees.len();
            let boards = level.boards.len();
            let senders = match (index, &plan.shard) {
                (0, _) => 2,
                (1, Some(shard)) => shard.slots.len() * subtrees,
                _ => boards * subtrees,
            };
            levels.push(LevelRows {
                reach: take(parents * subtrees * REACH_CHANNELS),
                values: take(senders * VALUE_CHANNELS),
                collected: take(boards * plan.ports(index) * VALUE_CHANNELS),
            });
            parents = boards;
        }
        let gathered = match &plan.shard {
            Some(shard) if plan.ports(0) > 0 => Some(Gathered {
                start: levels[1].values,
                len_per_rank: shard.width * plan.ports(0) * VALUE_CHANNELS * stride,
            }),
            _ => None,
        };
        Self { stride, levels, gathered, len }
    }

    /// Returns the rows that [`Self::new`] lays out for a plan of this size.
    pub(super) fn rows(size: &PlanSize) -> f64 {
        let mut rows = (REACH_CHANNELS + 2 * VALUE_CHANNELS) as f64;
        for (above, level) in size.levels.iter().zip(&size.levels[1..]) {
            let each_port =
                above.boards.len() * (REACH_CHANNELS + VALUE_CHANNELS) + level.boards.len() * VALUE_CHANNELS;
            rows += above.ports * each_port as f64;
        }
        if let [river] = &size.levels[..] {
            // A cut makes a port of at most every other decision.
            rows += river.decisions / 2.0 * (REACH_CHANNELS + 2 * VALUE_CHANNELS) as f64;
        }
        rows
    }

    /// Returns where the first channel of the values that came up to a port starts.
    pub(super) fn collected(&self, plan: &RangePlan, Port { level, board, index }: Port) -> usize {
        self.levels[level].collected + (board * plan.ports(level) + index) * VALUE_CHANNELS * self.stride
    }

    /// Returns where an evaluation leaves the hero's values at the root. The second hero's follow the first's.
    pub(super) fn root_values(&self, hero: usize) -> usize {
        self.levels[0].values + hero * VALUE_CHANNELS * self.stride
    }
}
