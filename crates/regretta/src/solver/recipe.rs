//! A compiled game with every option resolved: all that it takes to make an engine.

use std::num::NonZeroUsize;
use std::sync::Arc;

use regretta_graph::Gpu;

use crate::engine::reference::ReferenceEngine;
use crate::engine::{Algorithm, Engine, cpu, cuda};
use crate::plan::SequencePlan;
use crate::{Device, Error, GameTree, Options, Precision, Result, Rule};

/// The first by both its mean and its worst time to a target, in the races of `benchmarks/rules.py`.
const AUTO_RULE: Rule = Rule { gamma: 4.0, ..Rule::SAPCFR_PLUS };

pub(crate) struct Recipe {
    pub plan: Arc<SequencePlan>,
    pub algorithm: Algorithm,
    pub precision: Precision,
    pub max_threads: usize,
}

impl Recipe {
    pub(crate) fn compile(game: &GameTree, options: &Options) -> Result<Self> {
        let precision = options.precision.unwrap_or(Precision::DEFAULT);
        if precision == Precision::Bits16 {
            return Err(Precision::only_for_spots());
        }
        if options.device == Device::Reference && precision != Precision::F64 {
            return Err(Error::input(format!("the reference engine works in f64 only, not in {precision}")));
        }
        options.limits.check_memory("about", game.memory_bytes(Some(precision)))?;
        let rule = options.rule.unwrap_or(AUTO_RULE);
        let threads = options.threads.or_else(|| std::thread::available_parallelism().ok());
        Ok(Self {
            plan: Arc::new(SequencePlan::compile(&game.0)),
            algorithm: Algorithm { rule, updates: options.updates, strategy: options.strategy },
            precision,
            max_threads: threads.map_or(1, NonZeroUsize::get),
        })
    }

    pub(crate) fn reference(&self) -> Box<dyn Engine> {
        Box::new(ReferenceEngine::new(self.plan.clone(), self.algorithm))
    }

    pub(crate) fn cpu(&self, max_threads: usize) -> Result<Box<dyn Engine>> {
        cpu::engine(self.plan.clone(), self.algorithm, self.precision, cpu::Tuning::new(max_threads))
    }

    pub(crate) fn cuda(&self, gpu: &Gpu, tuning: cuda::Tuning) -> Result<Box<dyn Engine>> {
        cuda::engine(gpu, self.plan.clone(), self.algorithm, self.precision, tuning)
    }
}
