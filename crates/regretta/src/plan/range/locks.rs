//! Locked decisions.
//!
//! Such a decision has one more row of state after its own, which is positive for the hands that are *held*. In every array
//! a held hand's own rows have its fixed strategy, and no engine updates them.

use std::ops::Range;
use std::sync::Arc;

use super::{ROOT_REACH, RangePlan, Span};
use crate::holdem::lock::DecisionLocks;

#[derive(Debug, Clone)]
pub(crate) struct Locked {
    pub level: usize,
    pub player: usize,
    /// The decision's own rows, which the row of held hands follows.
    pub rows: Range<usize>,
    pub locks: Arc<DecisionLocks>,
}

impl Locked {
    /// Returns, for each of the player's hands on a board of its level, the strategy that it is held to.
    pub(crate) fn by_hand(&self, plan: &RangePlan, board: usize) -> Vec<Option<&[f64]>> {
        let dealt = plan.runouts.dealt(plan.levels[self.level].first_runout + board);
        let locks = self.locks.on(&dealt);
        let hands = &plan.levels[self.level].boards[board].hands[self.player];
        hands.iter().map(|hand| locks.strategy(hand.combo())).collect()
    }

    /// Returns the decision's rows on a board, with that of the held hands.
    pub(crate) fn span(&self, plan: &RangePlan, board: usize) -> Span {
        let Self { level, player, .. } = *self;
        let hands = plan.levels[level].boards[board].hands[player].len();
        Span { level, board, player, rows: self.rows.start..self.rows.end + 1, hands }
    }

    /// Writes the lock into the entries of its [span](Self::span) on a board.
    pub(crate) fn hold(&self, plan: &RangePlan, board: usize, entries: &mut [f64]) {
        let span = self.span(plan, board);
        plan.overwrite_locked(&span, entries);
        let held = &mut entries[self.rows.len() * span.hands..];
        for (entry, strategy) in held.iter_mut().zip(self.by_hand(plan, board)) {
            *entry = f64::from(strategy.is_some());
        }
    }

    /// Returns the order of a plan's locked decisions, which is that of their rows.
    pub(super) fn place(&self) -> (usize, usize, usize) {
        (self.level, self.player, self.rows.start)
    }
}

impl RangePlan {
    /// Puts the fixed strategies in the rows of the held hands of `span`, as exactly as they were given.
    pub(crate) fn overwrite_locked(&self, span: &Span, entries: &mut [f64]) {
        let first_from = |row: usize| {
            self.locked.partition_point(|locked| locked.place() < (span.level, span.player, row))
        };
        for locked in &self.locked[first_from(span.rows.start)..first_from(span.rows.end)] {
            let own = &mut entries[(locked.rows.start - span.rows.start) * span.hands..];
            for (hand, strategy) in locked.by_hand(self, span.board).into_iter().enumerate() {
                for (action, probability) in strategy.into_iter().flatten().enumerate() {
                    own[action * span.hands + hand] = ROOT_REACH * probability;
                }
            }
        }
    }
}
