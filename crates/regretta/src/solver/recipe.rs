//! A compiled game with every option resolved: all that it takes to make an engine.

use std::sync::Arc;

use fearless_simd::Level;

use super::widening::WideningMemory;
use crate::engine::gpu::Gpu;
use crate::engine::nccl::Nccl;
use crate::engine::workers::Pool;
use crate::engine::{Algorithm, Engine, gpu, range, sequence};
use crate::holdem::Spot;
use crate::plan::Plan;
use crate::plan::range::{Cut, RangePlan, Shares, Weights};
use crate::plan::sequence::SequencePlan;
use crate::ranks::Ranks;
use crate::solvable::Source;
use crate::{Device, Error, Options, Precision, Result, Rule, Updates};

/// The rule for a game if none is named.
///
/// A game tree's is the first by both its mean and its worst time to a target, in the races of `benchmarks/rules.py`.
/// A spot's takes the fewest iterations, and stores no prediction, which would take half as much memory again.
pub(crate) fn auto_rule(game: Source, updates: Updates) -> Rule {
    let rule = match (game, updates) {
        (Source::Tree(_), Updates::Alternating) => Rule { gamma: 4.0, ..Rule::SAPCFR_PLUS },
        (Source::Tree(_), Updates::Simultaneous) => Rule { gamma: 4.0, ..Rule::PCFR_PLUS },
        (Source::Spot(_), _) => Rule::LADCFR,
    };
    Rule { tremble: 1.0, ..rule }
}

#[derive(Clone)]
pub(crate) struct Recipe {
    pub plan: Plan,
    pub algorithm: Algorithm,
    pub precision: Precision,
    /// Whether the options left the precision open, so that a spot may widen.
    pub is_precision_automatic: bool,
    pub widening: WideningMemory,
    /// Those that the options allow, or fewer if the memory limit has no room for them all.
    pub max_threads: usize,
    /// Whether the host has the memory for two engines at once.
    pub room_to_move: bool,
    /// What the memory limit leaves beside one engine.
    pub spare_bytes: u64,
    pub local_rank: usize,
    /// Those that share the plan, if it is sharded.
    pub ranks: Option<Arc<dyn Ranks>>,
}

impl Recipe {
    pub(crate) fn compile(source: Source, options: &Options) -> Result<Self> {
        let cut = if matches!(options.device, Device::Cuda(_)) { Cut::EARLY } else { Cut::LATE };
        Self::compile_with(source, options, cut)
    }

    pub(crate) fn compile_with(source: Source, options: &Options, cut: Cut) -> Result<Self> {
        Self::compile_part(source, options, cut, None)
    }

    /// This rank's part of a spot. No rank has room for a copy of the whole.
    pub(super) fn compile_shard(
        spot: &Spot,
        options: &Options,
        shares: &Shares,
        ranks: &Arc<dyn Ranks>,
    ) -> Result<Self> {
        let part = Self::compile_part(Source::Spot(spot), options, Cut::NEVER, Some((shares, ranks.rank())))?;
        Ok(Self { ranks: Some(ranks.clone()), room_to_move: false, spare_bytes: 0, ..part })
    }

    fn compile_part(
        source: Source,
        options: &Options,
        cut: Cut,
        part: Option<(&Shares, usize)>,
    ) -> Result<Self> {
        let is_plain = options.device == Device::Reference;
        if let Some(precision) =
            options.precision.filter(|&precision| is_plain && precision != Precision::F64)
        {
            return Err(Error::input(format!("the reference engine works in f64 only, not in {precision}")));
        }
        let rule = options.rule.unwrap_or(auto_rule(source, options.updates));
        let fraction = part.map_or(1.0, |(shares, rank)| shares.fraction(rank));
        let mut max_threads = options.max_threads();
        let mut widening = WideningMemory::default();
        let (plan, precision, bytes, to_move) = match source {
            Source::Tree(game) => {
                let precision = tree_precision(options.precision)?;
                rule.for_tree()?;
                let bytes = game.memory_bytes(Some(precision));
                options.limits.check_memory("about", bytes)?;
                let plan = Plan::Sequence(Arc::new(SequencePlan::compile(game, rule.added_probability())));
                (plan, precision, bytes, bytes)
            }
            Source::Spot(spot) => {
                let weights = Weights::new(spot);
                let precision = spot_precision(options, weights.mass)?;
                match part {
                    None => spot.check_memory(&options.limits, precision, rule, 1.0)?,
                    Some((shares, rank)) => spot
                        .check_memory(&options.limits, precision, rule, shares.fraction(rank))
                        .map_err(|error| error.at(format_args!("for each of {} ranks", shares.runs.len())))?,
                }
                max_threads = spot.threads_within(options, precision, Some(rule), fraction);
                if options.precision.is_none() {
                    (widening, max_threads) =
                        WideningMemory::reserve(spot, rule, fraction, max_threads, &options.limits);
                }
                let plan = Plan::Range(Arc::new(RangePlan::compile(spot, weights, cut, part)));
                let [bytes, to_move] = [precision, Precision::F64]
                    .map(|p| spot.memory_bytes_on(max_threads, Some(p), Some(rule)));
                (plan, precision, bytes, to_move)
            }
        };
        Ok(Self {
            plan,
            algorithm: Algorithm { rule, updates: options.updates, strategy: options.strategy },
            precision,
            is_precision_automatic: options.precision.is_none(),
            widening,
            max_threads,
            room_to_move: to_move <= options.limits.memory_bytes / 2,
            spare_bytes: options.limits.memory_bytes.saturating_sub(bytes),
            local_rank: options.local_rank,
            ranks: None,
        })
    }

    /// This recipe in `f64`. It must be that of a spot in `f32`.
    pub(super) fn widened(&self) -> Self {
        let spare_bytes = self.spare_bytes.saturating_sub(self.widening.extra_bytes / 2);
        Self { precision: Precision::F64, spare_bytes, ..self.clone() }
    }

    /// A recipe that has widened, in `f32` again and for this `plan`.
    pub(super) fn narrowed(&self, plan: Plan) -> Self {
        let spare_bytes = self.spare_bytes.saturating_add(self.widening.extra_bytes / 2);
        Self { plan, precision: Precision::F32, spare_bytes, ..self.clone() }
    }

    pub(crate) fn reference(&self) -> Box<dyn Engine> {
        match &self.plan {
            Plan::Sequence(plan) => {
                Box::new(sequence::reference::ReferenceEngine::new(plan.clone(), self.algorithm))
            }
            Plan::Range(plan) => range::reference::engine(plan.clone(), self.algorithm),
        }
    }

    /// How many threads pay, of those that are allowed.
    pub(crate) fn threads(&self) -> usize {
        let useful = match &self.plan {
            Plan::Sequence(plan) => sequence::cpu::threads(plan, &self.algorithm),
            Plan::Range(plan) => range::cpu::threads(plan),
        };
        useful.clamp(1, self.max_threads)
    }

    pub(crate) fn cpu(&self, threads: usize) -> Result<Box<dyn Engine>> {
        let (pool, algorithm, precision) =
            (Pool::new(threads, Level::new())?, self.algorithm, self.precision);
        match &self.plan {
            Plan::Sequence(plan) => {
                sequence::cpu::engine(plan.clone(), algorithm, precision, pool, sequence::cpu::TILE_WORK)
            }
            Plan::Range(plan) => {
                Ok(range::cpu::engine(plan.clone(), algorithm, precision, pool, self.ranks.clone()))
            }
        }
    }

    pub(crate) fn cuda(&self, gpu: &Gpu, tuning: gpu::Tuning) -> Result<Box<dyn Engine>> {
        self.cuda_with(gpu, tuning, None)
    }

    /// A sharded plan needs `nccl`.
    pub(super) fn cuda_with(
        &self,
        gpu: &Gpu,
        tuning: gpu::Tuning,
        nccl: Option<&Arc<Nccl>>,
    ) -> Result<Box<dyn Engine>> {
        match &self.plan {
            Plan::Sequence(plan) => {
                sequence::cuda::engine(gpu, plan.clone(), self.algorithm, self.precision, tuning)
            }
            Plan::Range(plan) => {
                range::cuda::engine(gpu, plan.clone(), self.algorithm, self.precision, tuning, nccl)
            }
        }
    }
}

/// The precision of a game tree, or why it cannot have the one that is `asked` for.
pub fn tree_precision(asked: Option<Precision>) -> Result<Precision> {
    match asked.unwrap_or(Precision::DEFAULT) {
        Precision::Bits16 => Err(Precision::only_for_spots()),
        precision => Ok(precision),
    }
}

/// Ranges that block each other almost wholly leave a small `mass`, and need more digits.
pub(super) fn spot_precision(options: &Options, mass: f64) -> Result<Precision> {
    let starts_wide = options.device == Device::Reference || options.has_widened;
    let asked = options.precision.or(starts_wide.then_some(Precision::F64));
    let least = |precision| if precision == Precision::F64 { 1e-10 } else { 1e-3 };
    let usual = if mass >= least(Precision::SPOT_DEFAULT) { Precision::SPOT_DEFAULT } else { Precision::F64 };
    let precision = asked.unwrap_or(usual);
    if mass >= least(precision) {
        return Ok(precision);
    }
    Err(Error::input(format!(
        "the ranges block each other so much that under {:e} of their pairs, by weight, can be dealt, which \
         precision {precision} cannot resolve; {}",
        least(precision),
        if mass >= least(Precision::F64) {
            "use f64"
        } else {
            "raise the weights of the combos that can meet"
        },
    )))
}
