//! The counts of a spot, from which plans and engines work out their sizes before anything is compiled.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::census::Census;
use super::{Spot, SpotData};
use crate::holdem::Street;
use crate::holdem::lock::Lock;
use crate::holdem::runouts::Runouts;

#[derive(Debug, Clone, Default)]
pub(crate) struct SpotCounts {
    pub census: Census,
    pub runouts: Arc<Runouts>,
    /// By street and player.
    pub locked: [[LockedCounts; 2]; 3],
}

/// The decisions that have a lock, and their actions.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct LockedCounts {
    pub decisions: u64,
    pub actions: u64,
}

impl SpotCounts {
    /// Returns the pairs of a hand and an action at decisions with a choice, over all run-outs.
    fn entries(&self) -> u64 {
        let mut entries = 0_u64;
        for layer in &self.runouts.layers {
            let runouts = &self.runouts.all[layer.runouts.clone()];
            for (player, choices) in self.census.streets[layer.street.index()].choices.into_iter().enumerate()
            {
                let hands: usize = runouts.iter().map(|runout| runout.hands[player]).sum();
                entries = entries.saturating_add(choices.saturating_mul(hands as u64));
            }
        }
        entries
    }
}

impl Spot {
    pub(crate) fn counts(&self) -> &SpotCounts {
        &self.data.summary.counts
    }

    pub(crate) fn runouts(&self) -> &Arc<Runouts> {
        &self.counts().runouts
    }
}

impl SpotData {
    /// Fills in the sizes in the summary, which depend on the ranges, the scope, the locks and the tree's `census`.
    pub(super) fn measure(&mut self, census: Census) {
        let runouts = Arc::new(Runouts::new(&self.board, &self.scope));
        self.summary.combos = self.ranges.each_ref().map(|range| range.combos().count());
        self.summary.decision_nodes = census.streets.map(|counts| counts.decisions);
        self.summary.counts = SpotCounts { census, runouts, locked: Default::default() };
        self.summary.entries = self.summary.counts.entries();
        self.layout = OnceLock::new();
        let one_of_each: BTreeMap<_, _> = self.locks.iter().map(|lock| (lock.node, lock.clone())).collect();
        for lock in one_of_each.into_values() {
            self.measure_lock(&lock);
        }
    }

    /// Counts the first lock of a decision.
    pub(super) fn measure_lock(&mut self, lock: &Lock) {
        let street = Street::of(&self.board).index() + lock.scope.cards.len();
        let (player, actions) = lock.decision(&self.tree);
        let locked = &mut self.summary.counts.locked[street][player.0];
        locked.decisions += 1;
        locked.actions += actions.len() as u64;
    }
}
