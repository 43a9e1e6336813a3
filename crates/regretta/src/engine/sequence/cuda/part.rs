//! Writes a tile or a trunk as the run of bytes that `kernels/part.cuh` describes.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::engine::gpu::{Chunk, Chunks};
use crate::engine::real::Real;
use crate::engine::sequence::State;
use crate::plan::sequence::partition::PartNode;
use crate::plan::sequence::slices::{self, Slices};
use crate::plan::sequence::{SequencePlan, Slot};

const WARP: usize = 32;

/// `Part` in `kernels/part.cuh`, which explains the fields.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Part {
    pub at: u64,
    pub shared_at: u32,
    pub state_bytes: u32,
    pub copied_bytes: u32,
    pub exchange_at: u32,
    roots: u32,
    pub slots: u32,
    pub decisions: u32,
    levels: u32,
    slices: u32,
    pub has_choices: u32,
    regrets: u32,
    strategy: u32,
    values: u32,
    reach: u32,
    decision_values: u32,
    decision_shares: u32,
    level_starts: u32,
    first_slots: u32,
    parents: u32,
    stubs: u32,
    owners: u32,
    first_children: u32,
    targets: u32,
    steps: u32,
    /// The rows start here.
    pub columns: u32,
    payoffs: u32,
}

const _: () = assert!(size_of::<Part>() == 112);

/// Returns what a part holds for each slot: a sum, four numbers of `real` bytes and three indices.
pub(super) fn slot_bytes(real: usize) -> usize {
    size_of::<f64>() + 4 * real + 3 * size_of::<u32>()
}

/// The nodes of a part in breadth-first order, with the decisions under a slot in the order of their sum.
#[derive(Default)]
pub(super) struct PartOrder {
    roots: usize,
    /// The first decision and the first slot of each level, and then the ends.
    level_starts: Vec<[u32; 2]>,
    first_slots: Vec<u32>,
    parents: Vec<u32>,
    stubs: Vec<u32>,
    owners: Vec<u32>,
    first_children: Vec<u32>,
    /// The plan's slot that each slot is or stands for.
    pub slots: Vec<Option<Slot>>,
    /// The same, without those that only stand for a slot of the trunk.
    pub origins: Vec<Option<Slot>>,
}

/// Where a stub ended up in its trunk.
#[derive(Clone, Copy, Default)]
pub(super) struct Stub {
    decision: u32,
    parent: u32,
}

impl PartOrder {
    /// Also returns the place of each node that is a stub.
    pub(super) fn trunk(players: Range<usize>, nodes: &[PartNode]) -> (Self, Vec<Stub>) {
        let mut order = Self { roots: players.len(), ..Self::default() };
        players.for_each(|root| order.push_slot(Slot(root as u32), 0, true));
        let placed = order.arrange(nodes, Vec::new(), |node| node.stub.is_none());
        let mut stubs = vec![Stub::default(); nodes.len()];
        for ((node, &parent), decision) in placed.into_iter().zip(&order.parents).zip(0..) {
            stubs[node] = Stub { decision, parent };
        }
        (order, stubs)
    }

    pub(super) fn tile(nodes: &[PartNode], stubs: &[Stub]) -> Self {
        let mut order = Self::default();
        let mut tops = Vec::new();
        for (index, node) in nodes.iter().enumerate() {
            let Some(stub) = node.stub.map(|stub| stubs[stub as usize]) else { continue };
            tops.push(index);
            order.parents.push(stub.parent);
            order.stubs.push(stub.decision);
        }
        order.arrange(nodes, tops, |_| true);
        order
    }

    /// Places the `tops`, then all that lies under them or under the roots. Returns each decision's node.
    fn arrange(
        &mut self,
        nodes: &[PartNode],
        tops: Vec<usize>,
        has_slots: impl Fn(&PartNode) -> bool,
    ) -> Vec<usize> {
        let is_tile = self.roots == 0;
        let mut by_parent: Vec<usize> = (0..nodes.len()).rev().collect();
        by_parent.retain(|&index| !is_tile || nodes[index].stub.is_none());
        by_parent.sort_by_key(|&index| nodes[index].parent);

        let mut placed = tops;
        loop {
            for slot in self.first_children.len()..self.slots.len() {
                self.first_children.push(placed.len() as u32);
                let Some(origin) = self.origins[slot] else { continue };
                let first = by_parent.partition_point(|&index| nodes[index].parent < origin);
                placed.extend(by_parent[first..].iter().take_while(|&&index| nodes[index].parent == origin));
                self.parents.resize(placed.len(), slot as u32);
            }
            let level = self.first_slots.len()..placed.len();
            self.level_starts.push([level.start as u32, self.slots.len() as u32]);
            if level.is_empty() {
                break;
            }
            for decision in level {
                let node = &nodes[placed[decision]];
                self.first_slots.push(self.slots.len() as u32);
                if has_slots(node) {
                    for slot in node.slots() {
                        self.push_slot(Slot(slot as u32), decision as u32, !node.is_row());
                    }
                }
            }
        }
        self.first_slots.push(self.slots.len() as u32);
        self.first_children.push(placed.len() as u32);
        placed
    }

    fn push_slot(&mut self, slot: Slot, owner: u32, has_state: bool) {
        self.owners.push(owner);
        self.slots.push(Some(slot));
        self.origins.push(has_state.then_some(slot));
    }

    /// Appends the part to `memory`, before its first iteration. A tile gives the `places` of the published
    /// reach; a trunk has no rows. Also returns the slots whose rows it holds.
    pub(super) fn write<T: Real>(
        &self,
        plan: &SequencePlan,
        places: Option<&[u32]>,
        memory: &mut Chunks,
    ) -> (Part, Vec<Slot>) {
        let rows =
            places.map(|places| Slices::new(plan, &self.slots, places, WARP, T::narrow)).unwrap_or_default();
        let slots = self.slots.len();
        let decisions = self.parents.len();
        let mut strategy = vec![T::ONE; self.roots];
        for ends in self.first_slots.windows(2) {
            strategy.resize(ends[1] as usize, T::narrow(1.0 / f64::from(ends[1] - ends[0])));
        }
        let mut out = Writer { start: memory.len(), memory };
        out.zeros::<f64>(slots);
        let part = Part {
            at: (out.start * size_of::<Chunk>()) as u64,
            roots: self.roots as u32,
            slots: slots as u32,
            decisions: decisions as u32,
            levels: self.level_starts.len() as u32 - 1,
            slices: rows.steps.len().saturating_sub(1) as u32,
            has_choices: u32::from(slots > self.roots),
            regrets: out.zeros::<T>(slots),
            strategy: out.array(&strategy),
            state_bytes: out.offset(),
            values: out.zeros::<T>(slots),
            reach: out.array(&vec![T::ONE; slots]),
            decision_values: out.zeros::<T>(decisions),
            decision_shares: out.zeros::<T>(decisions),
            level_starts: out.array(&self.level_starts),
            first_slots: out.array(&self.first_slots),
            parents: out.array(&self.parents),
            stubs: out.array(&self.stubs),
            owners: out.array(&self.owners),
            first_children: out.array(&self.first_children),
            targets: out.array(&rows.targets),
            steps: out.array(&rows.steps),
            columns: out.array(&rows.columns),
            payoffs: out.array(&rows.payoffs),
            copied_bytes: out.offset(),
            ..Part::default()
        };
        (part, rows.filled)
    }
}

/// Appends arrays, and gives their offsets from the start of the part.
struct Writer<'a> {
    memory: &'a mut Chunks,
    start: usize,
}

impl Writer<'_> {
    /// It saturates, so that the layout can tell a part that is too long from its `copied_bytes`.
    fn offset(&self) -> u32 {
        ((self.memory.len() - self.start) * size_of::<Chunk>()).try_into().unwrap_or(u32::MAX)
    }

    fn zeros<U>(&mut self, len: usize) -> u32 {
        let offset = self.offset();
        self.memory.zeros::<U>(len);
        offset
    }

    fn array<U: Pod>(&mut self, items: &[U]) -> u32 {
        let offset = self.offset();
        self.memory.push(items);
        offset
    }
}

impl Part {
    /// Returns the chunks of the device memory that hold the part's state.
    pub(super) fn state_chunks(&self) -> Range<usize> {
        let first = self.at as usize / size_of::<Chunk>();
        first..first + self.state_bytes as usize / size_of::<Chunk>()
    }

    /// Returns the first chunk of the part's payoffs, and what `plan` has for them.
    pub(super) fn payoffs<T: Real>(&self, plan: &SequencePlan, rows: &[Slot]) -> (usize, Chunks) {
        let mut chunks = Chunks::default();
        chunks.push(&slices::payoffs(plan, rows, WARP, T::narrow));
        ((self.at as usize + self.payoffs as usize) / size_of::<Chunk>(), chunks)
    }

    /// Copies from the part's state chunks to `state`.
    pub(super) fn save<T: Real>(&self, origins: &[Option<Slot>], chunks: &mut [Chunk], state: &mut State) {
        let (sums, regrets, strategy) = self.split::<T>(chunks);
        for (slot, origin) in origins.iter().enumerate() {
            let Some(origin) = origin.map(Slot::index) else { continue };
            state.sums[origin] = sums[slot];
            state.regrets[origin] = regrets[slot].widen();
            state.strategy[origin] = strategy[slot].widen();
        }
    }

    /// Copies from `state` to the part's state chunks.
    pub(super) fn restore<T: Real>(&self, origins: &[Option<Slot>], state: &State, chunks: &mut [Chunk]) {
        let (sums, regrets, strategy) = self.split::<T>(chunks);
        for (slot, origin) in origins.iter().enumerate() {
            let Some(origin) = origin.map(Slot::index) else { continue };
            sums[slot] = state.sums[origin];
            regrets[slot] = T::narrow(state.regrets[origin]);
            strategy[slot] = T::narrow(state.strategy[origin]);
        }
    }

    fn split<'a, T: Real>(&self, chunks: &'a mut [Chunk]) -> (&'a mut [f64], &'a mut [T], &'a mut [T]) {
        let (rest, strategy) = chunks.split_at_mut(self.strategy as usize / size_of::<Chunk>());
        let (sums, regrets) = rest.split_at_mut(self.regrets as usize / size_of::<Chunk>());
        (
            bytemuck::cast_slice_mut(sums),
            bytemuck::cast_slice_mut(regrets),
            bytemuck::cast_slice_mut(strategy),
        )
    }
}
