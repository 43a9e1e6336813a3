//! The buffers of a solve on a GPU, and the launches over them.

use std::ops::Range;

use regretta_graph::{Buffer, Graph, Launch, Module};

use super::super::CutGame;
use super::super::terminals::Runouts;
use super::layout::{self, ARRAYS, Factors, Leaf, Node, Sizes, THREADS};
use super::tensors::{Elements, GpuValues};
use crate::Result;
use crate::engine::gpu::Gpu;
use crate::holdem::Combo;

const COMBOS: u32 = Combo::COUNT as u32;
/// The blocks that have a thread for each combo.
const COMBO_BLOCKS: u32 = COMBOS.div_ceil(THREADS);

pub(super) struct Kernels {
    module: Module,
    sizes: Sizes,
    nodes: Buffer<Node>,
    leaves: Buffer<Leaf>,
    weights: Buffer<f64>,
    /// For each pair of combos, the run-outs that the hero wins and loses. It is empty if there is no showdown.
    matchups: Buffer<[u16; 2]>,
    /// What each range of each leaf added up to before it was normalised.
    totals: Buffer<f64>,
    pub factors: Buffer<Factors>,
    pub state: Buffer<f64>,
    /// The leaf function's last values, and whether any that it ever gave was faulty.
    pub answer: Buffer<f64>,
    is_faulty: Buffer<u32>,
    /// By hero, the values at the root under the average strategy and under a best response.
    pub roots: Buffer<f64>,
}

impl Kernels {
    /// Returns an upper bound of what a solve takes of the GPU's memory, with the leaves that it lends.
    pub(super) fn bytes(game: &CutGame) -> u64 {
        let row = Combo::COUNT * size_of::<f64>();
        let rows = ARRAYS * game.trunk.nodes.len() + 4 * game.frontier.len() + Combo::COUNT;
        (rows * row) as u64
    }

    pub(super) fn new(gpu: &Gpu, game: &CutGame) -> Result<Self> {
        let runouts = Runouts::of(&game.trunk);
        let leaves = game.frontier.len();
        let pairs = if runouts.boards.is_empty() { 0 } else { Combo::COUNT * Combo::COUNT };
        let kernels = Self {
            module: gpu.module(include_str!("street.ptx"))?,
            sizes: Sizes::new(game, &runouts),
            nodes: gpu.upload(&layout::nodes(game))?,
            leaves: gpu.upload(&layout::leaves(game))?,
            weights: gpu.upload(&game.trunk.weights.concat())?,
            matchups: gpu.zeroed(pairs)?,
            totals: gpu.zeroed(2 * leaves)?,
            factors: gpu.zeroed(1)?,
            state: gpu.zeroed(ARRAYS * game.trunk.nodes.len() * Combo::COUNT)?,
            answer: gpu.zeroed(2 * leaves * Combo::COUNT)?,
            is_faulty: gpu.zeroed(1)?,
            roots: gpu.zeroed(4 * Combo::COUNT)?,
        };
        kernels.state.write(0, &layout::held(&game.trunk))?;
        if pairs > 0 {
            let strengths = gpu.upload(&layout::strengths(&runouts))?;
            let launch = kernels.launch("count_matchups", [COMBO_BLOCKS, COMBOS, 1])?;
            let launch =
                launch.reads(&strengths).value(runouts.boards.len() as u32).writes(&kernels.matchups);
            graph([("count the matchups", launch)])?.run_eagerly(gpu)?;
        }
        Ok(kernels)
    }

    /// The part of a sweep before the leaf function, which fills its `ranges`.
    pub(super) fn question(&self, ranges: &Buffer<f32>) -> Result<Graph> {
        let descend = self.launch("descend", [COMBO_BLOCKS, 2, 1])?;
        let descend = descend.reads(&self.nodes).reads(&self.factors).writes(&self.state).value(self.sizes);
        let mut graph = graph([("descend", descend)])?;
        if !self.leaves.is_empty() {
            assert_eq!(ranges.len(), self.answer.len());
            let ask = self.launch("ask", [self.leaves.len() as u32, 1, 1])?;
            let ask = ask.reads(&self.leaves).reads(&self.weights).reads(&self.state);
            graph.kernel("ask", ask.writes(&self.totals).writes(ranges).value(self.sizes))?;
        }
        Ok(graph)
    }

    /// Copies the leaf function's values, and says whether they are all usable.
    pub(super) fn take_answer(&self, gpu: &Gpu, values: &GpuValues) -> Result<bool> {
        values.check_len(self.leaves.len())?;
        if self.leaves.is_empty() {
            return Ok(true);
        }
        let launch = self.launch("take_answer", [self.leaves.len() as u32, 2, 1])?;
        let launch = match &values.elements {
            Elements::Buffer(buffer) => launch.reads(buffer),
            Elements::Foreign { address, .. } => launch.value(*address),
        };
        let launch = launch.value(values.tensor).writes(&self.answer).writes(&self.is_faulty);
        graph([("take the answer", launch)])?.run_eagerly(gpu)?;
        // This waits for the kernel, so the values may then be dropped.
        Ok(self.is_faulty.to_vec()? == [0])
    }

    /// The part of a sweep after the leaf function.
    pub(super) fn learning(&self, heroes: Range<usize>) -> Result<Graph> {
        let (first, count) = (heroes.start as u32, heroes.len() as u32);
        let ends = self.launch("value_ends", [self.sizes.nodes, COMBO_BLOCKS, count])?;
        let ends = ends.reads(&self.nodes).reads(&self.leaves).reads(&self.weights).reads(&self.matchups);
        let ends = ends.reads(&self.totals).reads(&self.answer).writes(&self.state);
        let ascend = self.launch("ascend", [COMBO_BLOCKS, count, 1])?;
        let ascend = ascend.reads(&self.nodes).reads(&self.factors).writes(&self.state);
        graph([
            ("value the ends", ends.value(self.sizes).value(first)),
            ("ascend", ascend.value(self.sizes).value(first)),
        ])
    }

    /// Fills [`Self::roots`].
    pub(super) fn evaluation(&self) -> Result<Graph> {
        let launch = self.launch("evaluate", [COMBO_BLOCKS, 2, 2])?;
        graph([(
            "evaluate",
            launch.reads(&self.nodes).writes(&self.state).writes(&self.roots).value(self.sizes),
        )])
    }

    fn launch(&self, name: &str, grid: [u32; 3]) -> Result<Launch> {
        // SAFETY: only this file launches the kernels. Its grids, its buffers' lengths and the indices in the nodes and the
        // leaves all follow from one game, and the length of a leaf function's values is checked.
        let kernel = unsafe { self.module.kernel(name, |_| Ok(())) }?;
        Ok(Launch::new(&kernel, grid, THREADS))
    }
}

fn graph<const N: usize>(launches: [(&str, Launch); N]) -> Result<Graph> {
    let mut graph = Graph::new();
    for (name, launch) in launches {
        graph.kernel(name, launch)?;
    }
    Ok(graph)
}
