//! The counts of a spot, from which plans and engines work out their sizes before anything is compiled.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::census::Census;
use super::{Spot, SpotData};
use crate::holdem::betting::{Node, NodeId};
use crate::holdem::lock::LockedDecision;
use crate::holdem::runouts::{Dealing, Runouts};
use crate::holdem::{Flop, Scope, Street};

#[derive(Debug, Clone, Default)]
pub(crate) struct SpotCounts {
    pub census: Census,
    pub runouts: Arc<Runouts>,
    /// By street and player.
    pub locked: [[LockedCounts; 2]; Street::COUNT],
    pub is_tournament: bool,
    pub is_from_preflop: bool,
    /// What the weights of the folded players' cards take. It is 0 if nobody folded.
    pub bunching_bytes: u64,
    /// By street, in a spot that has matrices: the size of one for each board.
    pub pairs_of_classes: [u64; Street::COUNT],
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
    /// Returns how many deals can follow a board of so many cards, given all the players' hands.
    pub(crate) fn deals_after(&self, board: usize) -> f64 {
        self.dealing(&self.summary.counts.census).deals_after(board)
    }

    /// Says how the cards of another spot with this board are dealt otherwise, if they are.
    pub(crate) fn difference_in_deals(&self, other: &Self) -> Option<&'static str> {
        let has_flops = |spot: &Self| spot.board.is_empty() && spot.summary.counts.runouts.layers.len() > 1;
        if self.is_from_preflop() != other.is_from_preflop() {
            Some("only one of the two is from before the flop")
        } else if self.config.folded != other.config.folded
            || self.bunching.is_some() && self.config.board != other.config.board
        {
            Some("the folded ranges differ")
        } else {
            (has_flops(self) && has_flops(other) && self.config.flops != other.config.flops)
                .then_some("the flops differ")
        }
    }

    /// Whether the boards after a deal are solved. A spot from before the flop leaves them out once nobody has a choice.
    pub(crate) fn solves_boards_after(&self, deal: NodeId) -> bool {
        let Range { start, end } = self.tree.under(deal);
        let nodes = &self.tree.nodes[start.0 as usize..end.0 as usize];
        !self.is_from_preflop() || nodes.iter().any(|node| node.actions().len() > 1)
    }

    /// Whether a spot that deals the flops solves this one, in some suits.
    pub(crate) fn solves_flop(&self, flop: Flop) -> bool {
        self.summary.counts.runouts.find(&flop.first_of_its_class(&self.scope.symmetry).cards()).is_some()
    }

    /// Whether cards come at a node, and the betting goes on after them.
    pub(crate) fn is_chance(&self, id: NodeId) -> bool {
        let &Node::Deal { next } = self.tree.node(id) else { return false };
        matches!(self.tree.node(next), Node::Decision { .. }) && self.solves_boards_after(id)
    }

    /// Returns the run-outs that it would have with another scope.
    pub(crate) fn runouts_within(&self, scope: &Scope) -> Runouts {
        Runouts::new(&self.board, scope, self.dealing(&self.summary.counts.census))
    }

    /// Whether it starts before the flop, or is a subgame of a spot that does. Such a spot deals no cards once nobody has a
    /// choice left.
    pub(crate) fn is_from_preflop(&self) -> bool {
        self.config.board.is_empty()
    }

    fn dealing(&self, census: &Census) -> Dealing<'_> {
        let until = if self.is_from_preflop() {
            census.last_choice().unwrap_or(Street::Preflop)
        } else {
            Street::River
        };
        Dealing { until, flops: self.config.flops.as_ref(), players: 2 + self.config.folded.len() }
    }

    /// Fills in the sizes in the summary, which depend on the ranges, the scope, the locks and the tree's `census`.
    pub(super) fn measure(&mut self, census: Census) {
        let runouts = Arc::new(Runouts::new(&self.board, &self.scope, self.dealing(&census)));
        self.summary.combos = self.ranges.each_ref().map(|range| range.combos().count());
        let [preflop, later @ ..] = census.streets.map(|counts| counts.decisions);
        self.summary.preflop_decision_nodes = preflop;
        self.summary.decision_nodes = later;
        let mut pairs_of_classes = [0; Street::COUNT];
        for layer in &runouts.layers {
            if self.bunching.is_some() || self.is_from_preflop() && layer.street < Street::River {
                pairs_of_classes[layer.street.index()] = runouts.pairs_of_classes(layer, &self.scope);
            }
        }
        self.summary.counts = SpotCounts {
            census,
            runouts,
            locked: Default::default(),
            is_from_preflop: self.is_from_preflop(),
            is_tournament: !self.pricing().is_in_chips(),
            bunching_bytes: self.bunching.as_ref().map_or(0, |bunching| bunching.bytes()),
            pairs_of_classes,
        };
        self.summary.entries = self.summary.counts.entries();
        self.layout = OnceLock::new();
        for decision in self.locks.decisions().to_vec() {
            self.measure_lock(decision);
        }
    }

    /// Counts a decision that has its first lock.
    pub(super) fn measure_lock(&mut self, decision: LockedDecision) {
        let street = Street::after_cards(self.board.len() + decision.cards).index();
        let Node::Decision { player, actions } = self.tree.node(decision.node) else { return };
        let locked = &mut self.summary.counts.locked[street][player.0];
        locked.decisions += 1;
        locked.actions += actions.len() as u64;
    }
}
