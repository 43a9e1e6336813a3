//! Multiplies the reach at a level's ports by the [matrices](crate::plan::range::matrices) of their boards.

use std::sync::Arc;

use super::pass::Context;
use super::ports::Ports;
use super::tile::{Number, Tile, numbers, numbers_mut};
use crate::engine::workers::Workers;
use crate::plan::range::matrices::{Matrices, Product};
use crate::plan::range::program::VALUE_CHANNELS;
use crate::plan::range::{Level, RangePlan};

pub(super) struct Products<T> {
    /// By board.
    matrices: Vec<Arc<Matrices<T>>>,
    pub products: Vec<Product>,
}

impl<T: Number> Products<T> {
    pub(super) fn new(plan: &RangePlan, level: usize, workers: Workers) -> Self {
        let (distinct, places) = plan.distinct_matrices(level);
        let mut made = vec![None; distinct.len()];
        workers.chunks(&mut made, 1, &|index, made| {
            made[0] = Some(Arc::new(plan.matrices(level, distinct[index]).narrowed(T::narrow)));
        });
        Self {
            matrices: places.into_iter().flat_map(|place| made[place].clone()).collect(),
            products: Vec::new(),
        }
    }

    /// Adds the products to the values at the `ports`, or sets those if they are `fresh`. `ranges` has each player's weights
    /// on each parent.
    pub(super) fn add(
        &self,
        level: &Level,
        ports: &mut Ports<T>,
        ranges: &[Tile<T>],
        is_fresh: bool,
        context: &Context<T>,
    ) {
        let Context { workers, stride, play, .. } = *context;
        let [hero, opponent] = [play.sweep.hero, 1 - play.sweep.hero];
        let Ports { count, reach, values, .. } = ports;
        workers.chunks(values, *count * VALUE_CHANNELS * stride, &|index, values| {
            let board = &level.boards[index];
            let matrices = &self.matrices[index];
            let [own, other] = [&matrices.classes[hero], &matrices.classes[opponent]];
            let range = numbers::<T>(&ranges[(2 * board.parent + opponent) * stride..]);
            let weight = |&hand: &usize| range[usize::from(board.hands[opponent][hand].above)];
            let weights: Vec<T> = other.firsts.iter().map(weight).collect();
            if is_fresh {
                for port in values.chunks_mut(VALUE_CHANNELS * stride) {
                    port[..play.channels() * stride].fill(bytemuck::Zeroable::zeroed());
                }
            }

            for (plane, matrix) in matrices.each() {
                let factor = |product: &Product| product.factors[hero][plane as usize];
                let products = self.products.iter().filter(|product| factor(product) != 0.0);
                let mut weighted = Vec::with_capacity(self.products.len() * weights.len());
                for product in products.clone() {
                    let reach = numbers::<T>(&reach[(index * *count + product.port) * stride..]);
                    weighted.extend(
                        other.firsts.iter().zip(&weights).map(|(&hand, &weight)| reach[hand] * weight),
                    );
                }
                // OOP's classes are the rows of the matrix, so its hero needs the transpose.
                let sums = T::multiply(&weighted, matrix, [weights.len(), own.firsts.len()], hero == 0);
                for (product, sums) in products.zip(sums.chunks(own.firsts.len())) {
                    let factor = T::narrow(factor(product));
                    for channel in 0..play.channels() {
                        let row = numbers_mut::<T>(
                            &mut values[(product.port * VALUE_CHANNELS + channel) * stride..],
                        );
                        for (hand, &class) in board.hands[hero].iter().zip(&own.of) {
                            row[usize::from(hand.above)] += factor * sums[class] / T::from(own.sizes[class]);
                        }
                    }
                }
            }
        });
    }
}
