//! Makes a solution of a strategy that no solver has found, such as one that is rounded or joined from parts.

use std::sync::Arc;

use super::Policy;
use crate::engine::Engine;
use crate::engine::range::Array;
use crate::holdem::Spot;
use crate::holdem::layout::Rows;
use crate::plan::range::ROOT_REACH;
use crate::solution::Ending;
use crate::solver::{Solvable, Solver};
use crate::{GameTree, Options, Result, Solution, Stop, StoppedBy, Strategy};

/// What an assembled solution reports of the solve from which its strategy comes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Origin {
    pub iterations: u64,
    pub stop: Stop,
    pub stopped_by: StoppedBy,
}

impl GameTree {
    /// Evaluates a policy, and returns it as a solution that cannot be resumed. Locks hold against it.
    pub(crate) fn assemble(
        &self,
        options: &Options,
        origin: Origin,
        policy: impl Policy<Self>,
    ) -> Result<Solution<Self>> {
        let solver = Solver::new(self, &Options { strategy: Strategy::Average, ..options.clone() })?;
        solver.write_policy(policy, origin.iterations)?;
        solver.into_strategy(origin)
    }
}

impl Spot {
    /// Evaluates a strategy, and returns it as a solution that cannot be resumed. Locks hold against it.
    ///
    /// `weights` is asked for each of the layout's [blocks](crate::holdem::layout::Layout::blocks) in turn, and gives
    /// its entries row by row. A hand's strategy at a decision is in proportion to the positive parts of its entries
    /// there, whatever their size. Hands that the scope's symmetry makes alike must get the same entries.
    pub(crate) fn assemble(
        &self,
        options: &Options,
        origin: Origin,
        mut weights: impl FnMut(&Rows) -> Result<Vec<f64>>,
    ) -> Result<Solution<Self>> {
        let solver = Solver::new(self, &Options { strategy: Strategy::Average, ..options.clone() })?;
        let layout = self.layout();
        let mut engine = solver.placement.engine.lock();
        for rows in layout.blocks(true) {
            let mut entries = weights(&rows)?;
            let hands = layout.boards[rows.board].hands[rows.player];
            self.by_decision(&rows, &mut entries).for_each(|own| scale_to_sums(own, hands));
            solver.compiled.translator().write(&mut **engine, Array::Sums, &rows, &entries)?;
        }
        engine.set_iteration(origin.iterations);
        drop(engine);
        solver.into_strategy(origin)
    }

    /// Cuts the entries of some rows into those of each decision.
    pub(crate) fn by_decision<'a>(
        &'a self,
        rows: &Rows,
        mut entries: &'a mut [f64],
    ) -> impl Iterator<Item = &'a mut [f64]> + use<'a> {
        let hands = self.layout().boards[rows.board].hands[rows.player];
        self.layout().decisions(rows).iter().map_while(move |&decision| {
            entries.split_off_mut(..self.data.tree.node(decision).actions().len() * hands)
        })
    }
}

/// Brings each hand's weights at a decision to the size of an engine's sums. The factor is a power of two, so weights
/// that fit the engine's precision keep every digit.
pub(in crate::solver) fn scale_to_sums(weights: &mut [f64], hands: usize) {
    const EXPONENT: u64 = 0x7ff << 52;
    // The least weight that counts keeps the factor finite.
    let mut factors = vec![f64::MIN_POSITIVE * ROOT_REACH; hands];
    for row in weights.chunks(hands.max(1)) {
        factors.iter_mut().zip(row).for_each(|(most, &weight)| *most = most.max(weight));
    }
    factors.iter_mut().for_each(|most| *most = 0.5 * ROOT_REACH / f64::from_bits(most.to_bits() & EXPONENT));
    for row in weights.chunks_mut(hands.max(1)) {
        row.iter_mut().zip(&factors).for_each(|(weight, factor)| *weight = weight.max(0.0) * factor);
    }
}

impl<G: Solvable> Solver<G> {
    /// Evaluates the strategy that was written to the engine, and keeps nothing else of its state.
    fn into_strategy(mut self, origin: Origin) -> Result<Solution<G>> {
        let evaluation = self.placement.engine.lock().evaluate()?;
        let ending = Ending {
            evaluation,
            history: Vec::new(),
            equity: G::equity(&self.compiled),
            stop: origin.stop,
            stopped_by: origin.stopped_by,
            device: self.placement.device,
        };
        let mut store = self.new_store();
        Arc::get_mut(&mut store).expect("nothing shares a new store").keep_strategy_only();
        self.shared = Arc::downgrade(&store);
        self.solution_in(store, ending)
    }
}
