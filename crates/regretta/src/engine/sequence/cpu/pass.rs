//! One pass of an iteration: the trunk and the tiles of the players who update together.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::forest::Forest;
use super::product::Product;
use crate::Strategy;
use crate::engine::real::Real;
use crate::engine::workers::Workers;
use crate::plan::sequence::SequencePlan;
use crate::plan::sequence::partition::Partition;
use crate::rule::Discounts;

pub(super) struct Pass<T> {
    pub players: Range<usize>,
    /// Its part of the reach of all slots: the trunk's, then each tile's.
    span: Range<usize>,
    trunk: Forest<T>,
    tiles: Vec<Tile<T>>,
}

struct Tile<T> {
    forest: Forest<T>,
    product: Product<T>,
    /// The trunk's slot for each port.
    stubs: Vec<u32>,
    /// Where its reach starts.
    start: usize,
}

/// Lays out the passes of an iteration, and returns them with the length of their reach.
pub(super) fn lay_out<T: Real>(plan: &SequencePlan, partitions: Vec<Partition>) -> (Vec<Pass<T>>, usize) {
    let mut local = vec![0; plan.slots];
    let mut places = vec![0; plan.slots];
    let mut end = 0;
    let mut placed = Vec::new();
    for partition in partitions {
        let (trunk, first_slots) = Forest::trunk(partition.players.clone(), &partition.trunk, &mut local);
        let pass_start = end;
        let mut tiles = Vec::new();
        end += trunk.len();
        for nodes in partition.tiles.into_iter().filter(|nodes| !nodes.is_empty()) {
            let (forest, rows) = Forest::tile(&nodes, &mut local);
            for (row, place) in rows.iter().zip(end as u32..) {
                if let Some(slot) = row {
                    places[slot.index()] = place;
                }
            }
            let stubs: Vec<u32> =
                nodes.iter().filter_map(|node| Some(first_slots[node.stub? as usize])).collect();
            let start = end;
            end += forest.len();
            tiles.push((forest, rows, stubs, start));
        }
        placed.push((
            Pass { players: partition.players, span: pass_start..end, trunk, tiles: Vec::new() },
            tiles,
        ));
    }
    // Rows point into the tiles of other passes, so they wait until all are placed.
    let passes = placed.into_iter().map(|(pass, tiles)| {
        let tiles = tiles.into_iter().map(|(forest, rows, stubs, start)| Tile {
            forest,
            product: Product::new(plan, &rows, &places),
            stubs,
            start,
        });
        Pass { tiles: tiles.collect(), ..pass }
    });
    (passes.collect(), end)
}

impl<T: Real> Pass<T> {
    /// Updates the players against `reach`, and leaves their new reach in it.
    pub(super) fn update(&mut self, workers: Workers, discounts: &Discounts, reach: &mut [T]) {
        let played = &*reach;
        workers.each(&mut self.tiles, &mut [(); 0], &|tile| tile.start, &|tile, _| {
            dispatch!(workers.level, simd => {
                tile.product.multiply(simd, played, &mut tile.forest.values);
                tile.forest.accumulate(&played[tile.start..], discounts);
                tile.forest.update(simd, discounts);
            });
        });
        self.collect(|forest| &mut forest.values);
        dispatch!(workers.level, simd => {
            self.trunk.accumulate(&played[self.span.start..], discounts);
            self.trunk.update(simd, discounts);
        });
        self.spread(workers, Strategy::Current, reach);
    }

    /// Writes the players' reach under one of the two strategies.
    pub(super) fn spread(&mut self, workers: Workers, strategy: Strategy, reach: &mut [T]) {
        let (above, below) = reach[self.span.clone()].split_at_mut(self.trunk.len());
        above[..self.players.len()].fill(T::ONE);
        spread(workers.level, &mut self.trunk, strategy, above);
        workers.each(&mut self.tiles, below, &|tile| tile.start, &|tile, reach| {
            reach.iter_mut().zip(&tile.stubs).for_each(|(port, &stub)| *port = above[stub as usize]);
            spread(workers.level, &mut tile.forest, strategy, reach);
        });
    }

    /// Writes each player's value and best-response value against `reach` to the player's entry of `roots`.
    pub(super) fn evaluate(&mut self, workers: Workers, reach: &[T], roots: &mut [[f64; 2]]) {
        workers.each(&mut self.tiles, &mut [(); 0], &|tile| tile.start, &|Tile { forest, product, start, .. }, _| {
            dispatch!(workers.level, simd => {
                product.multiply(simd, reach, &mut forest.values);
                for ((share, &value), &reach) in forest.shares.iter_mut().zip(&forest.values).zip(&reach[*start..]) {
                    *share = value * reach;
                }
                forest.evaluate(simd);
            });
        });
        self.collect(|forest| &mut forest.values);
        self.collect(|forest| &mut forest.shares);
        dispatch!(workers.level, simd => self.trunk.evaluate(simd));
        for (port, root) in roots[self.players.clone()].iter_mut().enumerate() {
            *root = [self.trunk.shares[port].widen(), self.trunk.values[port].widen()];
        }
    }

    pub(super) fn set_payoffs(&mut self, plan: &SequencePlan) {
        self.tiles.iter_mut().for_each(|tile| tile.product.set_payoffs(plan));
    }

    pub(super) fn forests(&mut self) -> impl Iterator<Item = &mut Forest<T>> {
        self.tiles.iter_mut().map(|tile| &mut tile.forest).chain([&mut self.trunk])
    }

    /// Clears one array of the trunk, and copies the tiles' ports to its stubs.
    fn collect(&mut self, array: impl Fn(&mut Forest<T>) -> &mut Vec<T>) {
        let trunk = array(&mut self.trunk);
        trunk.fill(T::ZERO);
        for tile in &mut self.tiles {
            tile.stubs
                .iter()
                .zip(array(&mut tile.forest))
                .for_each(|(&stub, port)| trunk[stub as usize] = *port);
        }
    }
}

fn spread<T: Real>(level: Level, forest: &mut Forest<T>, strategy: Strategy, reach: &mut [T]) {
    dispatch!(level, simd => forest.spread(simd, strategy, reach));
}
