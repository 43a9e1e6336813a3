//! Hold'em spots in a solver: the range plan and its engines.

mod reader;
pub(super) mod rebuild;
mod safe;
pub(super) mod translate;
mod wave;

use std::sync::Arc;
use std::time::Duration;

use fearless_simd::Level;

use super::cluster;
use super::cluster::requests::Request;
use super::compiled::{Compiled, Hardware};
use super::defaults::{algorithm, spot_precision};
use super::forecast::SpotShape;
use super::memory::MemoryPlan;
use super::placement::{Mobility, Placement};
use super::scheduler::WaveBatch;
use super::solvable::{Compile, Rebuild, SharedEngine};
use super::widening::Rounding;
use crate::engine::range::{self, Array, RangeEngine};
use crate::engine::workers::Pool;
use crate::engine::{Evaluation, milestone_after};
use crate::footprint::{GpuBudget, Usage};
use crate::holdem::Spot;
use crate::holdem::cards::bits;
use crate::plan::range::{Cut, ROOT_REACH, RangePlan, Shares, Weights};
use crate::solution::kind::GameRef;
use crate::solution::{Scales, StateReader, Store};
use crate::{Device, Options, Precision, Result};
use translate::Translator;

impl Compiled<Spot> {
    /// Compiles a spot, or with `share` the part of it that one rank holds.
    pub(super) fn spot(
        spot: &Spot,
        options: &Options,
        cut: Cut,
        share: Option<(&Shares, usize)>,
    ) -> Result<Self> {
        let algorithm = algorithm(GameRef::Spot(spot), options)?;
        let weights = Weights::new(spot);
        let first_precision = spot_precision(spot, &weights, options)?;
        let precision = match options.resumed_precision {
            Some(resumed) if options.precision.is_none() && first_precision != Precision::F64 => resumed,
            _ => first_precision,
        };
        let memory = MemoryPlan::for_spot(spot, options, precision, share)?;
        Ok(Self {
            game: spot.clone(),
            plan: Arc::new(RangePlan::compile(spot, weights, cut, share)),
            algorithm,
            precision,
            first_precision,
            is_precision_automatic: options.precision.is_none(),
            memory,
            local_rank: options.local_rank,
            ranks: None,
        })
    }

    /// Returns the translator of a process alone or of rank 0, which reaches every board.
    pub(super) fn translator(&self) -> Translator<'_> {
        Translator { spot: &self.game, plan: &self.plan, followers: self.ranks.as_ref() }
    }
}

impl Compile for Spot {
    type Plan = Arc<RangePlan>;
    type Engine = dyn RangeEngine;

    fn compile(&self, options: &Options) -> Result<Compiled<Self>> {
        let cut = if matches!(options.device, Device::Cuda(_)) { Cut::EARLY } else { Cut::LATE };
        Compiled::spot(self, options, cut, None)
    }

    fn retarget(&self, compiled: &Compiled<Self>, options: &Options) -> Result<Compiled<Self>, String> {
        let old = &compiled.game;
        if compiled.ranks.is_some() {
            return Err("the other ranks do not have the new spot".into());
        }
        if bits(old.board()) != bits(self.board()) {
            return Err("the board is another".into());
        }
        if !old.data.tree.has_the_shape_of(&self.data.tree) {
            return Err("the betting tree has another shape".into());
        }
        if let Some(what) = old.data.difference_in_deals(&self.data) {
            return Err(what.into());
        }
        if compiled.plan.has_matrices() && old.counts().is_tournament != self.counts().is_tournament {
            return Err("one is a tournament, and the other is not".into());
        }
        if old.data.locked_nodes() != self.data.locked_nodes() {
            return Err("other decisions are locked".into());
        }
        if let Some(reason) = old.data.scope.excludes(self) {
            return Err(reason);
        }
        let spot = self.within(&old.data.scope);
        let weights = Weights::new(&spot);
        if spot_precision(&spot, &weights, options).ok() != Some(compiled.first_precision) {
            return Err(
                "the ranges block each other, or the stacks are so deep, that they need another precision"
                    .into(),
            );
        }
        let plan = Arc::new(compiled.plan.retargeted(&spot, weights));
        Ok(Compiled { game: spot, plan, ..compiled.clone() })
    }

    fn engine(compiled: &Compiled<Self>, hardware: Hardware) -> Result<Box<Self::Engine>> {
        let Compiled { algorithm, precision, .. } = *compiled;
        let plan = compiled.plan.clone();
        match hardware {
            Hardware::Reference => Ok(range::reference::engine(plan, algorithm)),
            Hardware::Cpu { threads } => {
                let pool = Pool::new(threads, Level::new())?;
                Ok(range::cpu::engine(plan, algorithm, precision, pool, compiled.ranks.clone()))
            }
            Hardware::Cuda { gpu, tuning, nccl } => {
                match Self::usage(compiled, Some(compiled.budget(gpu)))?.cards {
                    None => range::cuda::engine(gpu, plan, algorithm, precision, tuning, nccl),
                    Some(cards) => {
                        let pool = Pool::new(compiled.threads(), Level::new())?;
                        range::shared::engine(gpu, plan, algorithm, precision, cards.count, pool)
                    }
                }
            }
        }
    }

    fn usage(compiled: &Compiled<Self>, gpu: Option<GpuBudget>) -> Result<Usage> {
        compiled.memory.spot_usage(&compiled.game, &compiled.algorithm, compiled.precision, gpu)
    }

    fn useful_threads(compiled: &Compiled<Self>) -> usize {
        range::cpu::threads(&compiled.plan)
    }

    fn mobility(Compiled { plan, .. }: &Compiled<Self>) -> Mobility {
        Mobility::BySize(SpotShape { work: plan.work(), is_river: plan.is_river() })
    }

    fn restart(compiled: &Compiled<Self>, engine: &mut Self::Engine) -> Result<()> {
        engine.restart(&compiled.plan)
    }

    fn copy_state(compiled: &Compiled<Self>, from: &mut Self::Engine, to: &mut Self::Engine) -> Result<()> {
        range::copy_state(&compiled.plan, &compiled.algorithm.rule, from, to)
    }

    fn restore(
        compiled: &Compiled<Self>,
        store: &Store<Self>,
        iteration: u64,
        to: &mut Self::Engine,
    ) -> Result<()> {
        let own = Self::scales(compiled);
        let reader = store.read();
        for &array in store.all_arrays() {
            let factor = match array {
                Array::Sums => store.scales.sums / own.sums,
                Array::Regrets | Array::Predictions => store.scales.regrets / own.regrets,
            };
            for rows in compiled.game.layout().blocks(true) {
                let mut entries = reader.rows(array, &rows)?;
                entries.iter_mut().for_each(|entry| *entry *= factor);
                compiled.translator().write(to, array, &rows, &entries)?;
            }
        }
        to.set_iteration(iteration);
        Ok(())
    }

    fn scales(compiled: &Compiled<Self>) -> Scales {
        Scales { regrets: compiled.plan.units.scale, sums: 1.0 / ROOT_REACH }
    }

    fn reader(compiled: &Compiled<Self>, engine: SharedEngine<Self>) -> Box<dyn StateReader<Self>> {
        Box::new(reader::EngineReader::new(compiled.clone(), engine))
    }

    /// They are the strategy at the root.
    fn probabilities(compiled: &Compiled<Self>, engine: &mut Self::Engine) -> Result<Vec<f64>> {
        range::root_strategy(&compiled.plan, &compiled.algorithm, engine)
    }

    fn equity(compiled: &Compiled<Self>) -> Vec<f64> {
        let other_ranks = compiled.ranks.as_ref().map_or(Vec::new(), |ranks| ranks.ask_all(&Request::Leads));
        compiled.plan.equity(&other_ranks).into()
    }

    /// A spot has few checks of its target, so each belongs in the history.
    fn next_milestone(done: u64, goal: Option<(f64, &Evaluation)>) -> u64 {
        match goal {
            Some((target, last)) => range::next_check(target, last).max(done + 1),
            None => milestone_after(done),
        }
    }

    fn rounding(compiled: &Compiled<Self>, precision: Precision) -> Option<Rounding> {
        Rounding::of(&compiled.plan, precision)
    }

    fn check_rebuild(
        placement: &Placement<Self>,
        old: &Compiled<Self>,
        new: &Compiled<Self>,
        how: Rebuild,
    ) -> Result<()> {
        match &old.ranks {
            Some(ranks) => cluster::check_rebuild(ranks, placement, old, new, how),
            None => old.check_room(new, placement.budget, how),
        }
    }

    fn rebuild(
        placement: &Placement<Self>,
        old: &Compiled<Self>,
        new: &Compiled<Self>,
        how: Rebuild,
    ) -> Result<()> {
        match &old.ranks {
            Some(ranks) => cluster::rebuild(ranks, placement, old, new, how),
            None => rebuild::rebuild(placement, old, new, how),
        }
    }

    fn solve_in_waves(waves: WaveBatch<Self>) -> Duration {
        wave::solve(waves)
    }
}
