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

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;

use super::cards::bits;
use super::flops::FLOPS_BESIDE_TWO_HANDS;
use super::symmetry::{Symmetry, deals};
use super::{Card, Combo, Flop, Flops, Scope, Street};

/// What decides the run-outs of a spot, beside its board and its scope.
#[derive(Clone, Copy)]
pub(crate) struct Dealing<'a> {
    /// The last street whose boards are solved. In a spot from before the flop that is the last on which anybody has a choice.
    pub until: Street,
    pub flops: Option<&'a Flops>,
    /// The players who hold cards, those who folded included.
    pub players: usize,
}

impl Dealing<'_> {
    /// Returns how many deals can follow a board of so many cards, given all the players' hands.
    pub(crate) fn deals_after(&self, board: usize) -> f64 {
        if board == 0 { FLOPS_BESIDE_TWO_HANDS } else { (Card::COUNT - board - 2 * self.players) as f64 }
    }
}

#[derive(Default)]
pub(crate) struct Runouts {
    /// The root is first, and the rest follow layer by layer. Within a layer they are in the order of their parents,
    /// and then of their cards.
    pub all: Vec<Runout>,
    /// There is a layer for the root's street, and one for each later street that is dealt.
    pub layers: Vec<Layer>,
    /// Whether the flops are dealt, and are only a subset.
    pub samples_flops: bool,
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
    /// The probability of a deal of weight 1, given the board so far and both hands.
    pub chance: f64,
}

impl Runouts {
    pub(crate) fn new(board: &[Card], scope: &Scope, dealing: Dealing) -> Self {
        let hands = scope.hands.each_ref().map(|hands| HandCount::new(hands));
        let hands_on = |board: u64| hands.each_ref().map(|hands| hands.left_by(board));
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
        let mut layers = vec![Layer { street: root_street, runouts: 0..1, chance: 1.0 }];

        let mut parents = 0..1;
        for street in root_street.onwards().skip(1).take_while(|&street| street <= dealing.until) {
            let chance = 1.0 / dealing.deals_after(all[parents.start].board.count_ones() as usize);
            for parent in parents.clone() {
                let board_before = all[parent].board;
                let symmetry = all[parent].symmetry.clone();
                let first_child = all.len();
                let child = |cards: &[Card], weight: f64| Runout {
                    board: board_before | bits(cards),
                    dealt: bits(cards),
                    weight,
                    parent,
                    children: 0..0,
                    symmetry: symmetry.keeping_cards(cards),
                    hands: hands_on(board_before | bits(cards)),
                };
                if street == Street::Flop {
                    let flops = dealing.flops.unwrap_or(&Flops::All).classes(&symmetry);
                    all.extend(flops.into_iter().map(|(flop, weight)| child(&flop.cards(), weight)));
                } else {
                    all.extend(
                        symmetry.deals(board_before).map(|(card, copies)| child(&[card], copies as f64)),
                    );
                }
                all[parent].children = first_child..all.len();
            }
            parents = parents.end..all.len();
            layers.push(Layer { street, runouts: parents.clone(), chance });
        }
        let samples_flops =
            board.is_empty() && layers.len() > 1 && matches!(dealing.flops, Some(Flops::Subset(_)));
        Self { all, layers, samples_flops }
    }

    /// Returns the run-out that these cards lead to, if it is solved. They must be [the lowest of their
    /// class](Symmetry::to_solved).
    pub(crate) fn find(&self, dealt: &[Card]) -> Option<usize> {
        deals(dealt).try_fold(0, |index, deal| {
            let children = self.all[index].children.clone();
            Some(
                children.start
                    + self.all[children].binary_search_by_key(&bits(deal), |child| child.dealt).ok()?,
            )
        })
    }

    /// Returns the cards that lead from the root to a run-out, deal by deal. Those of a flop go from the highest down.
    pub(crate) fn dealt(&self, index: usize) -> Vec<Card> {
        if index == 0 {
            return Vec::new();
        }
        let Runout { parent, dealt, .. } = self.all[index];
        let mut cards = self.dealt(parent);
        let first = cards.len();
        cards.extend(Card::all().filter(|card| card.bit() & dealt != 0));
        cards[first..].reverse();
        cards
    }

    /// Returns the flops that are solved, if the root is before them.
    pub(crate) fn flops(&self) -> impl Iterator<Item = Flop> {
        self.all[0].children.clone().filter_map(|child| Flop::new(&self.dealt(child)))
    }

    /// Returns about the most that one flop and its suits take of a spot that deals the flops. A flop in three suits is the largest.
    pub(crate) fn share_of_largest_flop(&self) -> f64 {
        let flops = &self.all[self.layers[1].runouts.clone()];
        let renamings = (24 / self.all[0].symmetry.renamings().len()) as f64;
        let size = |flop: &Runout| (flop.children.len() as f64).max(1.0).powi(self.layers.len() as i32 - 2);
        renamings * flops.iter().map(size).fold(0.0, f64::max) / flops.iter().map(size).sum::<f64>()
    }

    /// Returns the pairs of a class of OOP's hands and one of IP's, summed over the boards of a layer that have matrices of
    /// their own.
    pub(crate) fn pairs_of_classes(&self, layer: &Layer, scope: &Scope) -> u64 {
        let pairs = |runout: &Runout| {
            let is_first = |&&combo: &&Combo| {
                combo.bits() & runout.board == 0 && runout.symmetry.representative(combo) == combo
            };
            let classes = |player: usize| match runout.symmetry.renamings() {
                [_] => runout.hands[player],
                _ => scope.hands[player].iter().filter(is_first).count(),
            };
            (classes(0) * classes(1)) as u64
        };
        let mut seen = HashSet::new();
        let is_new = |runout: &&Runout| layer.street < Street::River || seen.insert(runout.board);
        self.all[layer.runouts.clone()].iter().filter(is_new).map(pairs).sum()
    }

    /// Returns the place, among the root's children, of the one that a run-out lies under. The root has none.
    pub(crate) fn first_deal(&self, index: usize) -> Option<usize> {
        match self.all[index].parent {
            0 => index.checked_sub(1),
            parent => self.first_deal(parent),
        }
    }
}

/// Counts the hands of a player that a board leaves.
struct HandCount {
    all: usize,
    /// For each card, the set of those with which it makes a hand.
    partners: [u64; Card::COUNT],
}

impl HandCount {
    fn new(hands: &[Combo]) -> Self {
        let mut partners = [0; Card::COUNT];
        for [high, low] in hands.iter().map(|combo| combo.cards()) {
            partners[high.index()] |= low.bit();
            partners[low.index()] |= high.bit();
        }
        Self { all: hands.len(), partners }
    }

    fn left_by(&self, mut board: u64) -> usize {
        let mut left = self.all;
        while board != 0 {
            let card = board.trailing_zeros() as usize;
            board &= board - 1;
            // A hand with two cards of the board goes with the later one.
            left -= (self.partners[card] & !board).count_ones() as usize;
        }
        left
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
        let dealing = Dealing { until: Street::River, flops: None, players: 2 };
        Runouts::new(&board, &Scope::least(&board, &[pairs.clone(), pairs], true), dealing)
    }

    #[test]
    fn the_weights_of_a_boards_children_count_every_card_once() {
        // A monotone flop leaves 10 cards of its suit and 13 ranks of the others. A two-tone one has 11, 12 and 13.
        for (board, turns) in [("Ks 9s 4s", 23), ("Ks 9s 4d", 36), ("Ks 9h 4d", 49)] {
            let Runouts { all, layers, .. } = runouts(board);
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
        let river = runouts.find(&cards).unwrap();
        assert_eq!(runouts.dealt(river), cards);
        assert_eq!((runouts.all[river].weight, runouts.all[river].hands), (3.0, [9, 9]));
        assert_eq!([runouts.first_deal(river), runouts.first_deal(0)], [Some(1), None]);
        assert!((0..runouts.all.len()).all(|index| runouts.find(&runouts.dealt(index)) == Some(index)));
    }
}
