//! A sweep in two steps, between which the host adds the values of the cards that the GPU does not have.

use regretta_graph::Graph;

use super::Levels;
use super::layout::{Call, QUAD, RowLayout};
use crate::Result;
use crate::engine::range::cell::Cell;
use crate::engine::range::sweeps::Sweep;
use crate::engine::real::Real;

/// The plan must be the first of a [divided](crate::plan::range::RangePlan::divide) one.
impl<C: Cell> Levels<C> {
    /// Returns the opponent's reach at each port of the root's board, and leaves the GPU at work on its own cards.
    pub(in crate::engine::range) fn start_sweep(
        &mut self,
        iteration: u64,
        sweep: Sweep,
    ) -> Result<Vec<Vec<f64>>> {
        // The launches that move the cursor are made when the sweep is finished.
        self.device.factors.run_sweep(&self.algorithm.rule, iteration, sweep.ends_iteration(), || Ok(()))?;
        let calls = self.launches.of(sweep);
        let mut to_ports = Graph::new();
        self.copy_strategy(&mut to_ports, sweep)?;
        self.run(to_ports, &calls.to_ports)?;
        let hands = self.plan.most_hands()[1 - sweep.hero];
        let mut quads = vec![[C::Real::ZERO; QUAD]; self.plan.ports(0) * self.exchange.stride];
        self.device.exchange.read(self.exchange.levels[1].reach, &mut quads)?;
        let rows = quads.chunks(self.exchange.stride).map(|row| &row.as_flattened()[..hands]);
        let reach = rows.map(|row| row.iter().map(|reach| reach.widen()).collect()).collect();
        self.run(Graph::new(), &calls.below)?;
        Ok(reach)
    }

    /// Takes the weighted sum of the other cards' values, for each subtree and channel, and sweeps up to the root.
    pub(in crate::engine::range) fn finish_sweep(&mut self, sweep: Sweep, values: &[Vec<f64>]) -> Result<()> {
        let stride = self.exchange.stride;
        let mut quads = vec![[C::Real::ZERO; QUAD]; values.len() * stride];
        for (row, values) in quads.chunks_mut(stride).zip(values) {
            for (place, &value) in RowLayout::new(values.len()).places().zip(values) {
                row.as_flattened_mut()[place] = C::Real::narrow(value);
            }
        }
        let last_slot = self.exchange.levels[1].values + self.plan.levels[1].boards.len() * quads.len();
        self.device.exchange.write(last_slot, &quads)?;
        self.run(Graph::new(), &self.launches.of(sweep).to_root)?;
        Ok(self.gpu.synchronize()?)
    }

    fn run(&self, mut graph: Graph, calls: &[Call]) -> Result<()> {
        self.device.launch(&mut graph, calls)?;
        Ok(graph.run_eagerly(&self.gpu)?)
    }
}
