//! Depth-limited solves on a GPU, whose leaf function gets and gives tensors there.

use std::sync::Arc;

use bytemuck::Pod;
use dlpark::DlpackElement;
use pyo3::prelude::*;
use regretta::depth::{self, Cut, GpuLeaves, GpuValues};
use regretta::holdem::Combo;
use regretta_graph::{Buffer, Graph};

use crate::call::{guarded, names, released};
use crate::depth::{CutSolution, Raised};
use crate::dlpack::{self, GpuArray};
use crate::job::Job;
use crate::spot::Spot;

/// `begin` takes the leaves' lines and cards, and returns the function to ask. That takes the [`Question`] of a sweep, and returns a
/// capsule of DLPack that is ready for the question's stream.
#[pyfunction]
pub(crate) fn solve_depth_limited_on_gpu(
    py: Python<'_>,
    spot: &Spot,
    deal: bool,
    job: &Job,
    begin: Py<PyAny>,
) -> PyResult<CutSolution> {
    let cut = if deal { Cut::AfterCard } else { Cut::BeforeCard };
    let stop = job.0.stop.unwrap_or_default();
    let mut asker = Asker { begin, ask: None, copies: Copies::default() };
    let leaf_values = |leaves: &GpuLeaves| Python::attach(|py| asker.answer(py, leaves)).map_err(Raised);
    let solved =
        released(py, || Ok(depth::solve_on_gpu(&spot.0, cut, &job.0.options(), &stop, leaf_values)))?;
    solved.map(CutSolution).map_err(|Raised(exception)| exception)
}

struct Asker {
    begin: Py<PyAny>,
    ask: Option<Py<PyAny>>,
    copies: Copies,
}

impl Asker {
    fn answer(&mut self, py: Python<'_>, leaves: &GpuLeaves) -> PyResult<GpuValues> {
        py.check_signals()?;
        if leaves.lines.is_empty() {
            return Ok(GpuValues::new(leaves.ranges.clone()));
        }
        let ask = match &mut self.ask {
            Some(ask) => ask,
            unasked => {
                let cards = guarded(|| Ok(leaves.cards.to_vec()?))?;
                unasked.insert(self.begin.call1(py, (names(&leaves.lines), cards))?)
            }
        };
        let question = released(py, || self.copies.question(leaves))?;
        dlpack::values(ask.call1(py, (question,))?.bind(py), leaves.ordinal, leaves.lines.len())
    }
}

#[derive(IntoPyObject)]
struct Question {
    cards: GpuArray,
    pots: GpuArray,
    stacks: GpuArray,
    ranges: GpuArray,
    stream: usize,
}

/// Python may keep or change what it is given, so it gets copies.
#[derive(Default)]
struct Copies {
    cards: Lent<i64>,
    pots: Lent<f32>,
    stacks: Lent<f32>,
    ranges: Lent<f32>,
}

impl Copies {
    fn question(&mut self, leaves: &GpuLeaves) -> regretta::Result<Question> {
        let count = leaves.lines.len();
        let question = Question {
            cards: self.cards.copy(leaves, &leaves.cards, &[count, leaves.cards.len() / count])?,
            pots: self.pots.copy(leaves, &leaves.pots, &[count])?,
            stacks: self.stacks.copy(leaves, &leaves.stacks, &[count, 2])?,
            ranges: self.ranges.copy(leaves, &leaves.ranges, &[count, 2, Combo::COUNT])?,
            stream: leaves.gpu.stream_address(),
        };
        leaves.gpu.synchronize()?;
        Ok(question)
    }
}

/// The memory of the last copy. It serves again unless a tensor still has it.
#[derive(Default)]
struct Lent<T>(Option<Arc<Buffer<T>>>);

impl<T: Pod + DlpackElement> Lent<T> {
    fn copy(&mut self, leaves: &GpuLeaves, from: &Buffer<T>, shape: &[usize]) -> regretta::Result<GpuArray> {
        let buffer = match self.0.take().filter(|buffer| Arc::strong_count(buffer) == 1) {
            Some(free) => free,
            None => Arc::new(leaves.gpu.zeroed(from.len())?),
        };
        let mut graph = Graph::new();
        graph.copy("copy the leaves", from, &*buffer)?;
        graph.run_eagerly(&leaves.gpu)?;
        Ok(GpuArray::new(self.0.insert(buffer), leaves.ordinal, shape))
    }
}
