//! The layout and the state of a tile or a trunk on the CPU.
//!
//! Decisions of one depth and one number of actions form a *band*, stored action by action, so that a SIMD
//! lane works on one decision with plain loads. The first slots are *ports*: they stand for what is above,
//! and have no decision. In a trunk a stub is a decision with one action, whose slot stands for a tile's port.

use std::ops::Range;

use crate::engine::real::Real;
use crate::engine::sequence::State;
use crate::plan::sequence::Slot;
use crate::plan::sequence::partition::PartNode;

pub(super) struct Forest<T> {
    /// A band comes after those above it.
    pub bands: Vec<Band>,
    /// The slot above each decision.
    pub parents: Vec<u32>,
    /// The plan's slot whose state each slot holds.
    origins: Vec<Option<Slot>>,
    pub regrets: Vec<T>,
    pub strategy: Vec<T>,
    pub sums: Vec<f64>,
    /// Counterfactual values in an iteration, and those of a best response in an evaluation.
    pub values: Vec<T>,
    /// In an evaluation, each slot's share of its owner's value.
    pub shares: Vec<T>,
}

/// Returns what a [`Forest`] holds for each slot, with numbers of `real` bytes.
pub(super) fn slot_bytes(real: u64) -> u64 {
    (size_of::<Option<Slot>>() + size_of::<f64>()) as u64 + 4 * real
}

#[derive(Clone, Copy)]
pub(super) struct Band {
    pub first_slot: usize,
    pub first_decision: usize,
    pub decisions: usize,
    pub actions: usize,
}

impl Band {
    /// Returns the slot of each action of the band's decision `lane`.
    #[inline(always)]
    pub(super) fn slots(self, lane: usize) -> impl Iterator<Item = usize> + Clone {
        (0..self.actions).map(move |action| self.first_slot + action * self.decisions + lane)
    }
}

impl<T: Real> Forest<T> {
    /// Lays out a trunk, whose ports are the roots of `players`. Also returns the first slot of each node.
    pub(super) fn trunk(players: Range<usize>, nodes: &[PartNode], local: &mut [u32]) -> (Self, Vec<u32>) {
        players.clone().zip(0..).for_each(|(root, port)| local[root] = port);
        let mut forest =
            Self::with_bands(players.len(), nodes, |node| if node.stub.is_some() { 1 } else { node.actions });
        let mut first_slots = Vec::with_capacity(nodes.len());
        for (node, slots) in nodes.iter().zip(decision_slots(&forest.bands)) {
            forest.parents.push(local[node.parent.index()]);
            first_slots.extend(slots.clone().next().map(|first| first as u32));
            if node.stub.is_none() {
                for (origin, slot) in node.slots().zip(slots) {
                    local[origin] = slot as u32;
                    forest.origins[slot] = Some(Slot(origin as u32));
                }
            }
        }
        (forest, first_slots)
    }

    /// Lays out a tile, with a port for each node that has a stub. Also returns the plan's slot whose row
    /// and reach each slot holds.
    pub(super) fn tile(nodes: &[PartNode], local: &mut [u32]) -> (Self, Vec<Option<Slot>>) {
        let ports = nodes.iter().filter(|node| node.stub.is_some()).count();
        let mut forest = Self::with_bands(ports, nodes, |node| node.actions);
        let mut rows = vec![None; forest.len()];
        let mut next_port = 0..;
        for (node, slots) in nodes.iter().zip(decision_slots(&forest.bands)) {
            let port = if node.stub.is_some() { next_port.next() } else { None };
            forest.parents.push(port.unwrap_or(local[node.parent.index()]));
            for (origin, slot) in node.slots().zip(slots) {
                local[origin] = slot as u32;
                rows[slot] = Some(Slot(origin as u32));
                if !node.is_row() {
                    forest.origins[slot] = rows[slot];
                }
            }
        }
        (forest, rows)
    }

    fn with_bands(ports: usize, nodes: &[PartNode], actions: impl Fn(&PartNode) -> u32) -> Self {
        let mut bands = Vec::new();
        let mut slots = ports;
        let mut decisions = 0;
        let mut strategy = vec![T::ONE; ports];
        for run in nodes.chunk_by(|a, b| a.depth == b.depth && actions(a) == actions(b)) {
            let actions = actions(&run[0]) as usize;
            bands.push(Band { first_slot: slots, first_decision: decisions, decisions: run.len(), actions });
            slots += run.len() * actions;
            decisions += run.len();
            strategy.resize(slots, T::narrow(1.0 / actions as f64));
        }
        strategy.shrink_to_fit();
        let zeros = || vec![T::ZERO; slots];
        Self {
            bands,
            parents: Vec::with_capacity(decisions),
            origins: vec![None; slots],
            regrets: zeros(),
            strategy,
            sums: vec![0.0; slots],
            values: zeros(),
            shares: zeros(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.origins.len()
    }

    pub(super) fn save(&self, state: &mut State) {
        for (slot, origin) in self.origins.iter().enumerate() {
            let Some(origin) = origin.map(Slot::index) else { continue };
            state.regrets[origin] = self.regrets[slot].widen();
            state.strategy[origin] = self.strategy[slot].widen();
            state.sums[origin] = self.sums[slot];
        }
    }

    pub(super) fn restore(&mut self, state: &State) {
        for (slot, origin) in self.origins.iter().enumerate() {
            let Some(origin) = origin.map(Slot::index) else { continue };
            self.regrets[slot] = T::narrow(state.regrets[origin]);
            self.strategy[slot] = T::narrow(state.strategy[origin]);
            self.sums[slot] = state.sums[origin];
        }
    }
}

/// Returns the slots of each decision in turn.
fn decision_slots(bands: &[Band]) -> impl Iterator<Item = impl Iterator<Item = usize> + Clone> {
    bands.iter().flat_map(|&band| (0..band.decisions).map(move |lane| band.slots(lane)))
}
