//! A sweep of the levels below the root's alone, for a spot that the CPU [shares](crate::engine::range::shared) with a GPU.

use super::Cpu;
use super::level::CpuLevel;
use super::pass::Context;
use super::play::Play;
use super::tile::{Stored, numbers_mut};
use crate::aligned::Aligned;
use crate::engine::range::Array;
use crate::engine::range::sweeps::{Aim, Sweep};
use crate::engine::real::Real;
use crate::plan::range::program::VALUE_CHANNELS;

impl<C: Stored> Cpu<C> {
    /// Sweeps the plan's cards of the first deal, given the opponent's `reach` at each port of the root's board. Returns the
    /// weighted sum of their values, for each subtree and each channel that the sweep has.
    pub(in crate::engine::range) fn sweep_cards(
        &mut self,
        iteration: u64,
        sweep: Sweep,
        reach: &[Vec<f64>],
    ) -> Vec<Vec<f64>> {
        self.touch();
        let Self { plan, algorithm, pool, cpu_levels, stride, scratch, .. } = self;
        let (play, channels) = match sweep.aim {
            Aim::Evaluate => {
                (Play::evaluating(sweep.hero, Array::of(algorithm.strategy, &algorithm.rule)), VALUE_CHANNELS)
            }
            Aim::Update => (Play::iterating(&algorithm.rule, iteration, sweep), 1),
            Aim::Descend => (Play::iterating(&algorithm.rule, iteration, sweep), 0),
        };
        let mut above = Aligned::zeroed(reach.len() * *stride);
        for (row, reach) in above.chunks_mut(*stride).zip(reach) {
            for (to, &reach) in numbers_mut::<C::Real>(row).iter_mut().zip(reach) {
                *to = C::Real::narrow(reach);
            }
        }
        pool.run(|workers| {
            let context = Context { workers, scratch, stride: *stride, play: &play };
            CpuLevel::sweep(&mut cpu_levels[1..], &plan.levels[1..], &above, &context);
        });

        let subtrees = plan.subtrees_below(0);
        let sum_over_cards = |subtree: usize, channel: usize| {
            let mut sum = vec![0.0; plan.most_hands()[sweep.hero]];
            for card in 0..plan.levels[1].boards.len() {
                let values =
                    cpu_levels[1].sent((card * subtrees + subtree) * VALUE_CHANNELS + channel, *stride);
                sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += value.widen());
            }
            sum
        };
        (0..subtrees * channels).map(|row| sum_over_cards(row / channels, row % channels)).collect()
    }
}
