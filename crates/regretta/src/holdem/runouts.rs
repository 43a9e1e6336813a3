//! The tree of run-outs: every board that a solve of a spot visits, once for each class of suits.
//!
//! The plan's boards, the file's layout and the estimates of memory all come from this one tree, and name a board by
//! its index here. Under the flop `Ks 9s 4s`, with ranges that treat the other three suits alike, the tree starts:
//!
//! ```text
//! index  parent  dealt  weight
//!     0       -      -       1   the flop
//!     1       0     2c       3   stands for 2c, 2d and 2h
//!     2       0     2s       1
//!   ...                          23 turns in all, and then the rivers of each turn
//! ```

use std::fmt;
use std::ops::Range;

use super::cards::bits;
use super::symmetry::Symmetry;
use super::{Card, Scope, Street};

/// The cards that the players hold between them.
const HOLE_CARDS: usize = 4;

#[derive(Default)]
pub(crate) struct Runouts {
    /// The root is first, and the rest follow layer by layer. Within a layer they are in the order of their parents,
    /// and then of their cards.
    pub all: Vec<Runout>,
    /// There is a layer for the root's street, and one for each later street.
    pub layers: Vec<Layer>,
}

/// A board that is solved. Sets of cards have a bit for each card, as [`bits`] makes them.
pub(crate) struct Runout {
    /// The set of all its cards.
    pub board: u64,
    /// The set of the cards that the last deal added. It is empty at the root.
    pub dealt: u64,
    /// How many deals from the parent it stands for, its own included.
    pub weight: f64,
    /// The root is its own parent.
    pub parent: usize,
    pub children: Range<usize>,
    /// The renamings of suits that still change nothing on this board.
    pub symmetry: Symmetry,
    /// How many of each player's hands it leaves.
    pub hands: [usize; 2],
}

/// The run-outs of one street.
pub(crate) struct Layer {
    pub street: Street,
    pub runouts: Range<usize>,
    /// How many cards the deal before it adds.
    cards: usize,
    /// The probability of a deal of weight 1, given the board so far and both hands.
    pub chance: f64,
}

impl Runouts {
    pub(crate) fn new(board: &[Card], scope: &Scope) -> Self {
        let combos: [Vec<u64>; 2] =
            scope.hands.each_ref().map(|hands| hands.iter().map(|combo| combo.bits()).collect());
        let hands_on = |board: u64| {
            combos.each_ref().map(|combos| combos.iter().filter(|&&combo| combo & board == 0).count())
        };
        let mut all = vec![Runout {
            board: bits(board),
            dealt: 0,
            weight: 1.0,
            parent: 0,
            children: 0..0,
            symmetry: scope.symmetry.clone(),
            hands: hands_on(bits(board)),
        }];
        let root_street = Street::of(board);
        let mut layers = vec![Layer { street: root_street, runouts: 0..1, cards: 0, chance: 1.0 }];

        let mut parents = 0..1;
        for (street, cards_before) in root_street.onwards().skip(1).zip(board.len()..) {
            for parent in parents.clone() {
                let board_before = all[parent].board;
                let symmetry = all[parent].symmetry.clone();
                let first_child = all.len();
                all.extend(symmetry.deals(board_before).map(|(card, copies)| Runout {
                    board: board_before | card.bit(),
                    dealt: card.bit(),
                    weight: copies as f64,
                    parent,
                    children: 0..0,
                    symmetry: symmetry.after(card),
                    hands: hands_on(board_before | card.bit()),
                }));
                all[parent].children = first_child..all.len();
            }
            parents = parents.end..all.len();
            let chance = 1.0 / (Card::COUNT - cards_before - HOLE_CARDS) as f64;
            layers.push(Layer { street, runouts: parents.clone(), cards: 1, chance });
        }
        Self { all, layers }
    }

    /// Returns the run-out that these cards lead to. They must be [the lowest of their class](Symmetry::to_solved).
    pub(crate) fn find(&self, mut cards: &[Card]) -> usize {
        let mut index = 0;
        for layer in &self.layers[1..] {
            let Some((deal, later)) = cards.split_at_checked(layer.cards) else { break };
            let children = self.all[index].children.clone();
            index = children.start + self.all[children].partition_point(|child| child.dealt < bits(deal));
            cards = later;
        }
        index
    }

    /// Returns the cards that lead from the root to a run-out, deal by deal.
    pub(crate) fn dealt(&self, index: usize) -> Vec<Card> {
        if index == 0 {
            return Vec::new();
        }
        let Runout { parent, dealt, .. } = self.all[index];
        let mut cards = self.dealt(parent);
        cards.extend(Card::all().filter(|card| card.bit() & dealt != 0));
        cards
    }

    /// Returns the place, among the root's children, of the one that a run-out lies under. The root has none.
    pub(crate) fn first_deal(&self, index: usize) -> Option<usize> {
        match self.all[index].parent {
            0 => index.checked_sub(1),
            parent => self.first_deal(parent),
        }
    }
}

impl fmt::Debug for Runouts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.layers.iter().map(|layer| (layer.street, layer.runouts.len()))).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::holdem::Range;

    fn runouts(board: &str) -> Runouts {
        let board = Card::parse_board(board).unwrap();
        let pairs: Range = "88, 77".parse().unwrap();
        Runouts::new(&board, &Scope::least(&board, &[pairs.clone(), pairs], true))
    }

    #[test]
    fn the_weights_of_a_boards_children_count_every_card_once() {
        // A monotone flop leaves 10 cards of its suit and 13 ranks of the others. A two-tone one has 11, 12 and 13.
        for (board, turns) in [("Ks 9s 4s", 23), ("Ks 9s 4d", 36), ("Ks 9h 4d", 49)] {
            let Runouts { all, layers } = runouts(board);
            assert_eq!(layers[1].runouts.len(), turns);
            assert_eq!([layers[1].chance, layers[2].chance], [1.0 / 45.0, 1.0 / 44.0]);
            for runout in &all[..layers[2].runouts.start] {
                let weight: f64 = all[runout.children.clone()].iter().map(|child| child.weight).sum();
                assert_eq!(weight, f64::from(52 - runout.board.count_ones()));
            }
        }
    }

    #[test]
    fn a_runout_is_found_by_its_cards() {
        let runouts = runouts("Ks 9s 4s");
        let cards = ["2s", "8c"].map(|card| card.parse::<Card>().unwrap());
        let river = runouts.find(&cards);
        assert_eq!(runouts.dealt(river), cards);
        assert_eq!((runouts.all[river].weight, runouts.all[river].hands), (3.0, [9, 9]));
        assert_eq!([runouts.first_deal(river), runouts.first_deal(0)], [Some(1), None]);
        assert!((0..runouts.all.len()).all(|index| runouts.find(&runouts.dealt(index)) == index));
    }
}
