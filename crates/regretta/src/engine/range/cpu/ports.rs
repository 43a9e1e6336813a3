//! What passes through a level's ports, and the sum over the cards of the deal that follows them.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Zeroable;
use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::pass::Context;
use super::tile::{Number, Tile, load, numbers_mut};
use crate::aligned::Aligned;
use crate::plan::range::program::VALUE_CHANNELS;
use crate::plan::range::{Board, Level, RangePlan, Shard};
use crate::ranks::Ranks;

/// A task sums about this many tiles.
const TILES_PER_TASK: usize = 1024;

/// The rows are a stride apart, by board and port. Those of values then go by channel.
pub(super) struct Ports<T: Number> {
    /// How many a board has.
    pub count: usize,
    /// Whether they cut a river in two, and lead to no deal.
    is_cut: bool,
    /// In the order of the board's own hands, as the level below needs it.
    pub reach: Aligned<Tile<T>>,
    /// In the order of the board's rows.
    pub values: Aligned<Tile<T>>,
    /// On the root's level of a sharded plan.
    gathering: Option<Gathering<T>>,
}

struct Gathering<T: Number> {
    ranks: Arc<dyn Ranks>,
    slots: usize,
    /// The values in every slot.
    values: Aligned<Tile<T>>,
}

/// What the level below has sent up: the values of all its subtrees, for each of its boards or for each parent.
#[derive(Clone, Copy)]
pub(super) struct Sent<'a, T: Number> {
    pub values: &'a [Tile<T>],
    pub is_by_parent: bool,
    pub level: &'a Level,
}

/// A thread's room for the sum over one port.
pub(super) struct SumScratch<T: Number> {
    sum: Aligned<Tile<T>>,
    orbits: Vec<[T; 2]>,
}

impl<T: Number> SumScratch<T> {
    pub(super) fn new(tiles: usize) -> Self {
        Self { sum: Aligned::zeroed(tiles), orbits: vec![[T::ZERO; 2]; tiles * T::LANES] }
    }
}

impl<T: Number> Ports<T> {
    pub(super) fn new(plan: &RangePlan, level: usize, stride: usize) -> Self {
        let boards = plan.levels[level].boards.len();
        let count = plan.ports(level);
        Self {
            count,
            is_cut: plan.is_river(),
            reach: Aligned::zeroed(boards * count * stride),
            values: Aligned::zeroed(boards * count * VALUE_CHANNELS * stride),
            gathering: None,
        }
    }

    /// Has the values of the deal gathered from all ranks.
    pub(super) fn share(&mut self, shard: &Shard, slot_len: usize, ranks: Arc<dyn Ranks>) {
        let slots = shard.slots.len();
        self.gathering = Some(Gathering { ranks, slots, values: Aligned::zeroed(slots * slot_len) });
    }

    /// Gives every port its values: the sum, in the order of the cards, of what was `sent` up to it.
    pub(super) fn collect(&mut self, level: &Level, sent: Sent<T>, context: &Context<T>) {
        let mut all_values = sent.values;
        let mut all_slots = None;
        if let Some(Gathering { ranks, slots, values }) = &mut self.gathering {
            ranks.gather(bytemuck::cast_slice(sent.values), bytemuck::cast_slice_mut(values));
            all_values = values;
            all_slots = Some(0..*slots);
        }
        let Context { workers, stride, play, .. } = *context;
        let hero = play.sweep.hero;
        let port_len = VALUE_CHANNELS * stride;
        let slot_len = sent.level.subtrees.len() * port_len;
        workers.chunks(&mut self.values, self.count * port_len, &|index, values| {
            let board = &level.boards[index];
            let own_slots = if sent.is_by_parent { index..index + 1 } else { board.children.clone() };
            let slots = all_slots.clone().unwrap_or(own_slots);
            // At the cut of a river, hands that are alike have equal values already.
            let symmetrises = !self.is_cut && board.hands[hero].iter().zip(0..).any(|(hand, place)| hand.like != place);
            let ports_per_task = TILES_PER_TASK.div_ceil(slots.len().max(1) * stride);
            workers.chunks(values, ports_per_task * port_len, &|task, values| {
                let scratch = &mut context.scratch().sum;
                for (port, values) in (task * ports_per_task..).zip(values.chunks_mut(port_len)) {
                    let Some(subtree) = level.ports[port] else {
                        values.fill(Zeroable::zeroed());
                        continue;
                    };
                    for (channel, to) in values.chunks_mut(stride).enumerate().take(play.channels()) {
                        let from = &all_values[subtree * port_len + channel * stride..];
                        let sum = &mut scratch.sum[..T::tiles(board.hands[hero].len())];
                        dispatch!(workers.level, simd => add_slots::<_, T>(simd, from, slots.clone(), slot_len, sum));
                        scratch.finish(board, hero, T::narrow(sent.level.chance), symmetrises, to);
                    }
                }
            });
        });
    }
}

/// Sums the first row of some `slots`.
#[inline(always)]
fn add_slots<S: Simd, T: Number>(
    simd: S,
    values: &[Tile<T>],
    slots: Range<usize>,
    slot_len: usize,
    sum: &mut [Tile<T>],
) {
    sum.fill(Zeroable::zeroed());
    for slot in slots {
        for (sum, values) in sum.iter_mut().zip(&values[slot * slot_len..]) {
            *sum = (load::<S, T>(simd, sum) + load::<S, T>(simd, values)).to_array();
        }
    }
}

impl<T: Number> SumScratch<T> {
    /// Turns the sum over the boards that are solved into the mean over all cards, in the order of the board's rows.
    fn finish(&mut self, board: &Board, hero: usize, chance: T, symmetrises: bool, to: &mut [Tile<T>]) {
        let sum = numbers_mut::<T>(&mut self.sum);
        if symmetrises {
            board.symmetrise(hero, sum, &mut self.orbits, chance);
        } else {
            sum[..board.hands[hero].len()].iter_mut().for_each(|value| *value *= chance);
        }
        let to = numbers_mut::<T>(to);
        to.fill(T::ZERO);
        for (hand, &value) in board.hands[hero].iter().zip(&*sum) {
            to[usize::from(hand.above)] = value;
        }
    }
}
