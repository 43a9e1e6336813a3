//! A strategy for every hand on every board of one decision.
//!
//! A table keeps one board of each suit class, as a solution does. If hearts and spades are alike, `AsKs` after the turn
//! `2s` plays what the table has for `AhKh` after `2h`.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use crate::holdem::betting::NodeId;
use crate::holdem::symmetry::{Renaming, Symmetry, rename_both, renamed};
use crate::holdem::{Card, Combo};
use crate::mix;

/// Clones share the strategies.
#[derive(Clone, PartialEq)]
pub(crate) struct Table {
    pub node: NodeId,
    /// How many cards come between the root and the decision.
    pub cards_before: usize,
    pub actions: usize,
    /// The renamings of suits that change no strategy.
    pub symmetry: Symmetry,
    /// In order. Any other hand is free.
    pub hands: Arc<[Combo]>,
    /// By the cards since the root, which are the lowest of their class: the probabilities of each hand in turn. A hand
    /// that has only zeros is free, and so are all on a board that is not here.
    pub boards: BTreeMap<Vec<Card>, Arc<[f64]>>,
}

/// A table on one runout.
pub(super) struct RunoutTable<'a> {
    table: &'a Table,
    /// Takes the real suits to those of the table's board.
    suits: Renaming,
    strategies: &'a [f64],
}

impl Table {
    /// `dealt` are the cards since the root.
    pub(super) fn on(&self, dealt: &[Card]) -> Option<RunoutTable<'_>> {
        let dealt = dealt.get(..self.cards_before)?;
        let suits = self.symmetry.to_solved(dealt);
        let strategies = self.boards.get(&renamed(suits, dealt))?;
        Some(RunoutTable { table: self, suits, strategies })
    }

    /// Returns the table of a subgame that starts after the cards `dealt`, unless it holds no hand there.
    pub(super) fn after(&self, dealt: &[Card], node: NodeId) -> Option<Self> {
        let symmetry = self.symmetry.after(dealt);
        let mut boards = BTreeMap::new();
        for stored in self.boards.keys() {
            for &suits in self.symmetry.renamings() {
                let cards = renamed(suits, stored);
                let Some(later) = cards.strip_prefix(dealt) else { continue };
                if renamed(symmetry.to_solved(later), later) == later && !boards.contains_key(later) {
                    boards.extend(self.on(&cards).map(|runout| (later.to_vec(), runout.in_real_suits())));
                }
            }
        }
        let cards_before = self.cards_before - dealt.len();
        let hands = self.hands.clone();
        (!boards.is_empty()).then_some(Self {
            node,
            cards_before,
            actions: self.actions,
            symmetry,
            hands,
            boards,
        })
    }

    /// Whether its parts fit together, and each strategy is one. A table from a file may be anything.
    pub(crate) fn is_valid(&self) -> bool {
        let is_strategy = |row: &[f64]| is_free(row) || mix::check(row, self.actions).is_ok();
        let is_board = |(cards, strategies): (&Vec<Card>, &Arc<[f64]>)| {
            cards.len() == self.cards_before
                && renamed(self.symmetry.to_solved(cards), cards) == *cards
                && strategies.len() == self.hands.len() * self.actions
                && strategies.chunks(self.actions).all(is_strategy)
        };
        self.actions > 1
            && self.hands.is_sorted_by(|one, next| one < next)
            && self.boards.iter().all(is_board)
    }
}

impl<'a> RunoutTable<'a> {
    pub(super) fn strategy(&self, combo: Combo) -> Option<&'a [f64]> {
        let hand = self.table.hands.binary_search(&rename_both(self.suits, combo)).ok()?;
        let actions = self.table.actions;
        Some(&self.strategies[hand * actions..][..actions]).filter(|strategy| !is_free(strategy))
    }

    /// Returns what the table would hold for this board, were it the lowest of its class.
    fn in_real_suits(&self) -> Arc<[f64]> {
        let free = vec![0.0; self.table.actions];
        self.table.hands.iter().flat_map(|&combo| self.strategy(combo).unwrap_or(&free)).copied().collect()
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table").field("node", &self.node).field("boards", &self.boards.len()).finish()
    }
}

/// Whether a hand's entries in a table or an array stand for no strategy.
pub(crate) fn is_free(strategy: &[f64]) -> bool {
    strategy.iter().all(|&probability| probability == 0.0)
}
