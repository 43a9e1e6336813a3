//! Cuts the trees of the players who update together into a *trunk* and *tiles* that can run side by side.
//!
//! A tile holds whole subtrees; the trunk holds the decisions above them, and no rows. Each subtree has a
//! *stub* in the trunk, at the subtree's own place in the order of sums. Its value goes up through the stub
//! and its reach comes down through it. So the result does not depend on where the cuts are.

use std::ops::Range;

use super::{Decision, SLOT_WORK, SequencePlan, Slot};
use crate::game::Tree;

#[derive(Debug)]
pub(crate) struct Partition {
    pub players: Range<usize>,
    /// The nodes of each part are in the plan's order, with the rows last.
    pub trunk: Vec<PartNode>,
    pub tiles: Vec<Vec<PartNode>>,
    /// The work of the tile that has the most.
    pub heaviest: u64,
}

/// A decision in the trunk or in a tile.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PartNode {
    pub first: Slot,
    pub actions: u32,
    pub parent: Slot,
    pub depth: u32,
    /// For the top of a subtree, and for its stub: the stub's position in the trunk.
    pub stub: Option<u32>,
}

impl PartNode {
    fn new(decision: &Decision, stub: Option<u32>) -> Self {
        let &Decision { first, actions, parent, depth, .. } = decision;
        Self { first, actions, parent, depth, stub }
    }

    /// Stands in a tile for a slot of the trunk, as a decision with one action under that slot. It holds the
    /// slot's row, and shows the slot's reach to the other players' rows.
    fn row(slot: Slot, stub: u32) -> Self {
        Self { first: slot, actions: 1, parent: slot, depth: u32::MAX, stub: Some(stub) }
    }

    /// Returns whether it only stands for a slot of the trunk, and so has no state of its own.
    pub(crate) fn is_row(&self) -> bool {
        self.first == self.parent
    }

    pub(crate) fn slots(&self) -> Range<usize> {
        self.first.index()..self.first.index() + self.actions as usize
    }
}

/// Makes partitions of one plan.
pub(crate) struct Partitioner<'a> {
    plan: &'a SequencePlan,
    /// The work of each slot with all that is under it.
    work: Vec<u64>,
    /// Whether a slot has a row or is in one.
    ends_game: Vec<bool>,
}

const IN_TRUNK: u32 = u32::MAX;

impl<'a> Partitioner<'a> {
    pub(crate) fn new(plan: &'a SequencePlan) -> Self {
        let mut work: Vec<u64> = (0..plan.slots).map(|slot| plan.slot_work(slot)).collect();
        for decision in plan.decisions.iter().rev() {
            work[decision.parent.index()] += work[decision.slots()].iter().sum::<u64>();
        }
        let mut ends_game = vec![false; plan.slots];
        for slot in 0..plan.slots {
            let row = plan.row(slot);
            ends_game[slot] |= !row.payoffs.is_empty();
            row.columns.iter().for_each(|column| ends_game[column.index()] = true);
        }
        Self { plan, work, ends_game }
    }

    /// Returns the work of updating these players.
    pub(crate) fn work(&self, players: &Range<usize>) -> u64 {
        self.work[players.clone()].iter().sum()
    }

    /// Returns exactly `tiles` tiles, some perhaps empty. No subtree has more work than `shares` times a tile's even
    /// share: a smaller number gives more even tiles and a larger trunk.
    pub(crate) fn cut(&self, players: Range<usize>, tiles: usize, shares: f64) -> Partition {
        let plan = self.plan;
        let largest =
            if tiles == 1 { u64::MAX } else { (shares * self.work(&players) as f64 / tiles as f64) as u64 };
        let decisions = || plan.decisions.iter().filter(|decision| players.contains(&decision.player().0));
        let subtree_work = |decision: &Decision| self.work[decision.slots()].iter().sum::<u64>();

        // A decision has less work than the one above it, so those with too much form the top of the tree.
        let upper = decisions().filter(|decision| subtree_work(decision) > largest);
        let rows: Vec<usize> = players
            .clone()
            .chain(upper.flat_map(Decision::slots))
            .filter(|&slot| self.ends_game[slot])
            .collect();
        let mut filler = TileFiller { loads: vec![0; tiles], total: self.work(&players), assigned: 0 };

        let mut partition = Partition {
            players: players.clone(),
            trunk: Vec::new(),
            tiles: vec![Vec::new(); tiles],
            heaviest: 0,
        };
        let mut tile_of = vec![IN_TRUNK; plan.slots];
        for decision in decisions() {
            let mut tile = tile_of[decision.parent.index()];
            let mut stub = None;
            if tile == IN_TRUNK {
                let work = subtree_work(decision);
                if work <= largest {
                    tile = filler.assign(work);
                    stub = Some(partition.trunk.len() as u32);
                }
                partition.trunk.push(PartNode::new(decision, stub));
            }
            if tile != IN_TRUNK {
                tile_of[decision.slots()].fill(tile);
                partition.tiles[tile as usize].push(PartNode::new(decision, stub));
            }
        }
        for slot in rows {
            let row = PartNode::row(Slot(slot as u32), partition.trunk.len() as u32);
            partition.trunk.push(row);
            partition.tiles[filler.assign(plan.slot_work(slot)) as usize].push(row);
        }
        Partition { heaviest: filler.loads.into_iter().max().unwrap_or(0), ..partition }
    }
}

/// Estimates, before a tree is compiled, the stubs of a [cut](Partitioner::cut) whose subtrees have at most
/// `subtree_work`. There is one for each slot of the trunk, and one for each decision right under such a slot or under a
/// root. They are few unless a tree is very deep or very wide, and then they take most of the memory.
pub(crate) fn estimate_stubs(tree: &Tree, subtree_work: u64) -> u64 {
    let most_slots = subtree_work / (SLOT_WORK + tree.counts.payoffs / u64::from(tree.sequences));
    let mut slots_under = vec![0; tree.sequences as usize];
    let mut stubs = 0;
    for infoset in tree.infosets.iter().rev() {
        let slots = infoset.actions.count + slots_under[infoset.sequences()].iter().sum::<u32>();
        slots_under[infoset.parent.0 as usize] += slots;
        if u64::from(slots) > most_slots {
            slots_under[infoset.sequences()].fill(IN_TRUNK);
            stubs += u64::from(infoset.actions.count);
        }
    }
    slots_under[..tree.players()].fill(IN_TRUNK);
    let is_in_trunk = |sequence: u32| slots_under[sequence as usize] == IN_TRUNK;
    let tops =
        tree.infosets.iter().filter(|infoset| is_in_trunk(infoset.parent.0) && !is_in_trunk(infoset.first.0));
    stubs + tops.count() as u64
}

/// Lays pieces of work end to end, and gives each to the tile in whose share its middle falls.
struct TileFiller {
    loads: Vec<u64>,
    total: u64,
    assigned: u64,
}

impl TileFiller {
    fn assign(&mut self, work: u64) -> u32 {
        let tile = (self.assigned + work / 2) * self.loads.len() as u64 / self.total;
        self.assigned += work;
        self.loads[tile as usize] += work;
        tile as u32
    }
}
