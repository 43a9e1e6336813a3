//! The [learner](super::learner) on a GPU. A sweep is two replayed graphs, with the leaf function between them.

mod kernels;
mod layout;
mod tensors;

use bytesize::ByteSize;
use kernels::Kernels;
use layout::{Factors, MEAN_REACH, MEAN_VALUES};
use regretta_graph::Executable;
pub use tensors::{Float, GpuLeaves, GpuValues};

use super::average::{Means, Weights};
use super::leaves::check_answer;
use super::{CutGame, Pair};
use crate::engine::gpu::{self, Gpu};
use crate::engine::{Algorithm, Evaluation};
use crate::holdem::Combo;
use crate::{Error, Options, Result};

pub(super) struct GpuLearner<'a> {
    game: &'a CutGame,
    gpu: Gpu,
    algorithm: Algorithm,
    weights: Weights,
    kernels: Kernels,
    leaves: GpuLeaves,
    question: Executable,
    /// One for each sweep of an iteration.
    learning: Vec<Executable>,
    evaluation: Executable,
}

impl<'a> GpuLearner<'a> {
    pub(super) fn new(game: &'a CutGame, algorithm: Algorithm, options: &Options) -> Result<Self> {
        let ordinal = gpu::ordinal(options.device, options.local_rank);
        let gpu = gpu::open(ordinal)?;
        let sizes = [Kernels::bytes(game), options.limits.gpu_bytes(gpu.properties().memory_bytes)];
        if sizes[0] > sizes[1] {
            let [need, limit] = sizes.map(|bytes| ByteSize(bytes).display().si());
            return Err(Error::limit(format!(
                "the street needs up to {need} on the GPU, and may take {limit}"
            )));
        }

        let kernels = Kernels::new(&gpu, game)?;
        let leaves = GpuLeaves::new(&gpu, ordinal, game)?;
        let learning = algorithm.passes(2).map(|heroes| Ok(kernels.learning(heroes)?.instantiate(&gpu)?));
        Ok(Self {
            question: kernels.question(&leaves.ranges)?.instantiate(&gpu)?,
            learning: learning.collect::<Result<_>>()?,
            evaluation: kernels.evaluation()?.instantiate(&gpu)?,
            game,
            gpu,
            algorithm,
            weights: Weights::default(),
            kernels,
            leaves,
        })
    }

    pub(super) fn iteration(&self) -> u64 {
        self.weights.iteration
    }

    pub(super) fn iterate<E: From<Error>>(
        &mut self,
        leaf_values: &mut impl FnMut(&GpuLeaves) -> Result<GpuValues, E>,
    ) -> Result<(), E> {
        let mean_share = self.weights.advance(&self.algorithm.rule);
        let factors = Factors::new(&self.algorithm.rule, self.iteration(), mean_share);
        self.kernels.factors.write(0, &[factors]).map_err(Error::from)?;
        for learning in &self.learning {
            self.question.launch().map_err(Error::from)?;
            self.take_answer(leaf_values(&self.leaves)?)?;
            learning.launch().map_err(Error::from)?;
        }
        Ok(())
    }

    fn take_answer(&self, values: GpuValues) -> Result<()> {
        if self.kernels.take_answer(&self.gpu, &values)? {
            return Ok(());
        }
        let answer = self.kernels.answer.to_vec()?;
        let pairs: Vec<Pair> = answer.chunks(2 * Combo::COUNT).map(pair).collect();
        check_answer(&self.leaves.lines, &pairs)
    }

    pub(super) fn evaluate(&self) -> Result<Evaluation> {
        self.evaluation.launch()?;
        let roots = self.kernels.roots.to_vec()?;
        let row = |index: usize| &roots[index * Combo::COUNT..][..Combo::COUNT];
        Ok(self.game.evaluation(self.iteration(), [row(0), row(2)], [row(1), row(3)]))
    }

    pub(super) fn means(&self) -> Result<Means> {
        let len = self.game.trunk.nodes.len() * Combo::COUNT;
        let read = |array: usize| -> Result<Vec<Vec<f64>>> {
            let rows = self.kernels.state.slice(array * len..(array + 1) * len)?.to_vec()?;
            Ok(rows.chunks(Combo::COUNT).map(Vec::from).collect())
        };
        Ok(Means {
            reach: [read(MEAN_REACH)?, read(MEAN_REACH + 1)?],
            values: [read(MEAN_VALUES)?, read(MEAN_VALUES + 1)?],
        })
    }
}

fn pair(rows: &[f64]) -> Pair {
    let (oop, ip) = rows.split_at(Combo::COUNT);
    [oop.into(), ip.into()]
}
