//! What the ranges of players who folded say of the cards that are left.
//!
//! The *weight* of a set of cards is the sum, over all ways to deal the folded players hands that avoid it and each other, of the
//! product of those hands' weights. A pair of hands on a board is as likely as its own weights times that of all its cards.
//!
//! One table has the weight of every set of two hands and the cards to come. It is found by inclusion and exclusion, from a table
//! of how much of the folded players' deals *holds* each set. That one grows by a player at a time, and never needs a set of more
//! than six cards, where a deal to four players has eight.

use std::fmt;
use std::sync::OnceLock;

use super::{Card, Range};

/// The most players who folded.
pub(crate) const MOST_FOLDED: usize = 4;
/// The two hands, the turn and the river.
const MOST_CARDS: usize = 6;
/// Each range is scaled to a sum of 1, and what is left of the sums below this is rounding.
const LEAST_WEIGHT: f64 = 1e-13;

/// `CHOOSE[n][k]` is the number of sets of k among n cards.
static CHOOSE: [[usize; MOST_CARDS + 2]; Card::COUNT + 1] = {
    let mut table = [[0; MOST_CARDS + 2]; Card::COUNT + 1];
    let mut n = 0;
    while n <= Card::COUNT {
        table[n][0] = 1;
        let mut k = 1;
        while n > 0 && k < MOST_CARDS + 2 {
            table[n][k] = table[n - 1][k - 1] + table[n - 1][k];
            k += 1;
        }
        n += 1;
    }
    table
};

type ByCard<T> = [T; Card::COUNT];

pub(crate) struct Bunching {
    board: u64,
    pub ranges: Vec<Range>,
    weights: OnceLock<Weights>,
}

impl Bunching {
    pub(crate) fn new(board: u64, ranges: Vec<Range>) -> Self {
        Self { board, ranges, weights: OnceLock::new() }
    }

    /// Returns the most memory that finding the weights takes.
    pub(crate) fn bytes(&self) -> u64 {
        let cards = Card::COUNT - self.board.count_ones() as usize;
        let sets = |folded: usize| CHOOSE[cards][..=self.largest_set(folded)].iter().sum::<usize>();
        let before_and_after =
            sets(self.ranges.len() - 1) + CHOOSE[cards][..=self.cards_to_come()].iter().sum::<usize>();
        (before_and_after * size_of::<f64>()) as u64
    }

    pub(crate) fn weights(&self) -> &Weights {
        if let Some(weights) = self.weights.get() {
            return weights;
        }
        // They are found outside the lock, for which a process that is forked meanwhile would wait for ever.
        let weights = self.find_weights();
        self.weights.get_or_init(|| weights)
    }

    /// Returns the factor by which the folded players change the board's chance, up to one that is the same for all boards.
    pub(crate) fn odds_of_board(&self) -> f64 {
        let from_fewer_cards = |dealt: u32| {
            let left = f64::from(Card::COUNT as u32 - 4 - dealt);
            left / (left - 2.0 * self.ranges.len() as f64)
        };
        self.weights().of_board * (0..self.board.count_ones()).map(from_fewer_cards).product::<f64>()
    }

    fn cards_to_come(&self) -> usize {
        9 - self.board.count_ones() as usize
    }

    /// Returns the size of the largest sets that matter once so many of the players are dealt in.
    fn largest_set(&self, folded: usize) -> usize {
        (2 * folded).min(self.cards_to_come() + 2 * (self.ranges.len() - folded))
    }

    fn find_weights(&self) -> Weights {
        let mut places = [0; Card::COUNT];
        let left: Vec<Card> = Card::all().filter(|card| card.bit() & self.board == 0).collect();
        left.iter().enumerate().for_each(|(place, card)| places[card.index()] = place);

        let mut of_board = 1.0;
        let mut holding = Sets { cards: left.len(), by_size: vec![vec![1.0]] };
        for (before, range) in self.ranges.iter().enumerate() {
            let mut hands = [[0.0; Card::COUNT]; Card::COUNT];
            let live = || range.combos().filter(|(combo, _)| combo.bits() & self.board == 0);
            let total: f64 = live().map(|(_, weight)| weight).sum();
            of_board *= total / range.total_weight();
            for (combo, weight) in live() {
                let [high, low] = combo.cards().map(|card| places[card.index()]);
                hands[high][low] = weight / total;
                hands[low][high] = weight / total;
            }
            holding = holding.with_player(&hands, self.largest_set(before + 1));
        }

        let mut avoiding = holding;
        avoiding.grow(self.cards_to_come());
        avoiding.alternate(0, &[0; MOST_CARDS + 1], left.len());
        let all = avoiding.by_size[0][0];
        for weight in avoiding.by_size.iter_mut().flatten() {
            *weight = if *weight > LEAST_WEIGHT { *weight / all } else { 0.0 };
        }
        Weights { board: self.board, of_board: of_board * all, places, avoiding }
    }
}

impl fmt::Debug for Bunching {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bunching").field("folded", &self.ranges.len()).finish_non_exhaustive()
    }
}

pub(crate) struct Weights {
    board: u64,
    /// The weight of the board, if each whole range has a sum of 1.
    of_board: f64,
    /// Each card's place among those that the board leaves.
    places: ByCard<usize>,
    avoiding: Sets,
}

impl Weights {
    /// Returns the weight of the board with up to two hands and the cards to come. That of the board alone is 1.
    #[inline]
    pub(crate) fn of(&self, cards: u64) -> f64 {
        let mut size = 0;
        let mut index = 0;
        for card in members(cards & !self.board) {
            size += 1;
            index += CHOOSE[self.places[card]][size];
        }
        self.avoiding.by_size[size][index]
    }
}

/// A number for each set of some cards, up to a size. The sets of one size are in the order of their bits, so the index of one
/// with the cards a < b < c is C(a, 1) + C(b, 2) + C(c, 3).
struct Sets {
    cards: usize,
    by_size: Vec<Vec<f64>>,
}

impl Sets {
    /// Adds zeros for the sets up to this size.
    fn grow(&mut self, size: usize) {
        let sizes = self.by_size.len()..=size;
        self.by_size.extend(sizes.map(|size| vec![0.0; CHOOSE[self.cards][size]]));
    }

    /// Given how much of some players' deals holds each set, returns the same with one more player, for sets up to the `largest`.
    ///
    /// The new player's hand goes with the old deals that hold some `set` and neither of its cards. Together they hold that set,
    /// also with one or both of those cards.
    fn with_player(&self, hands: &ByCard<ByCard<f64>>, largest: usize) -> Self {
        let mut next = Self { cards: self.cards, by_size: Vec::new() };
        next.grow(largest);
        let by_card = hands.map(|row| row.iter().sum::<f64>());
        let widest = largest.max(self.by_size.len() - 1);
        for (size, numbers) in self.by_size.iter().enumerate().take(largest + 1) {
            let sets = std::iter::successors(Some((1_u64 << size) - 1), |&set| {
                (set > 0).then(|| next_of_its_size(set))
            });
            for (index, (set, &held)) in sets.zip(numbers).enumerate().filter(|(_, (_, held))| **held != 0.0)
            {
                let with_any_hand = if size == widest {
                    let within =
                        |card: usize| members(set).map(|other| hands[card][other]).sum::<f64>() / 2.0;
                    held * (1.0 + members(set).map(|card| within(card) - by_card[card]).sum::<f64>())
                } else {
                    self.add_hands(&mut next, hands, set, held)
                };
                next.by_size[size][index] += with_any_hand;
            }
        }
        next
    }

    /// Adds the deals with a new hand and a `set` that is `held` so much to the larger sets of `next`. Returns their sum.
    fn add_hands(&self, next: &mut Self, hands: &ByCard<ByCard<f64>>, set: u64, held: f64) -> f64 {
        let size = set.count_ones() as usize;
        let others = !set & ((1 << self.cards) - 1);
        let with_one = self.indices_with_each(set);
        let mut held_with = [0.0; Card::COUNT];
        if let Some(larger) = self.by_size.get(size + 1) {
            members(others).for_each(|card| held_with[card] = larger[with_one[card]]);
        }

        let mut by_card = [0.0; Card::COUNT];
        let has_pairs = size + 2 < self.by_size.len().max(next.by_size.len());
        for high in members(others) {
            let without_high = held - held_with[high];
            if !has_pairs {
                for ((sum, weight), held_with) in by_card.iter_mut().zip(&hands[high]).zip(&held_with) {
                    *sum += weight * (without_high - held_with);
                }
                continue;
            }
            let with_two = self.indices_with_each(set | 1 << high);
            for low in members(others & ((1 << high) - 1)) {
                let with_both = self.by_size.get(size + 2).map_or(0.0, |larger| larger[with_two[low]]);
                let deals = hands[high][low] * (without_high - held_with[low] + with_both);
                by_card[high] += deals;
                by_card[low] += deals;
                if let Some(larger) = next.by_size.get_mut(size + 2) {
                    larger[with_two[low]] += deals;
                }
            }
        }
        if let Some(larger) = next.by_size.get_mut(size + 1) {
            members(others).for_each(|card| larger[with_one[card]] += by_card[card]);
        }
        members(others).map(|card| by_card[card]).sum::<f64>() / 2.0
    }

    /// Returns, for each card that a set lacks, the index of the set with that card.
    fn indices_with_each(&self, set: u64) -> ByCard<usize> {
        let mut indices = [0; Card::COUNT];
        let mut below = 0;
        let mut rest: usize = members(set).zip(2..).map(|(card, place)| CHOOSE[card][place]).sum();
        for (card, index) in indices.iter_mut().enumerate().take(self.cards) {
            if set >> card & 1 == 1 {
                below += 1;
                rest = rest - CHOOSE[card][below + 1] + CHOOSE[card][below];
            } else {
                *index = rest + CHOOSE[card][below + 1];
            }
        }
        indices
    }

    /// Replaces each number by the sum over its subsets, with those of an odd size taken away. It works on the sets that have some
    /// `fixed` cards and otherwise only the first `cards`, which for each size lie side by side from its place in `starts` on.
    fn alternate(&mut self, fixed: usize, starts: &[usize; MOST_CARDS + 1], cards: usize) {
        let sizes = fixed + 1..self.by_size.len();
        for highest in 0..cards {
            let mut with_highest = *starts;
            sizes.clone().for_each(|size| with_highest[size] += CHOOSE[highest][size - fixed]);
            if sizes.len() > 1 {
                self.alternate(fixed + 1, &with_highest, highest);
            }
            for size in sizes.clone() {
                let (smaller, larger) = self.by_size.split_at_mut(size);
                let without = &smaller[size - 1][starts[size - 1]..][..CHOOSE[highest][size - fixed - 1]];
                for (with, without) in larger[0][with_highest[size]..].iter_mut().zip(without) {
                    *with = without - *with;
                }
            }
        }
    }
}

/// Lists the cards of a set, from the lowest on.
fn members(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let card = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        card
    })
}

/// Returns the next greater number with as many bits.
fn next_of_its_size(set: u64) -> u64 {
    let carried = set + (1 << set.trailing_zeros());
    carried | (set ^ carried) >> (set.trailing_zeros() + 2)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::holdem::Combo;

    fn deal_by_deal(ranges: &[Range], cards: u64) -> f64 {
        let [range, others @ ..] = ranges else { return 1.0 };
        let hands = range.combos().filter(|(combo, _)| combo.bits() & cards == 0);
        hands.map(|(combo, weight)| weight * deal_by_deal(others, cards | combo.bits())).sum()
    }

    #[test]
    fn the_weights_are_those_of_every_deal_to_the_folded_players() {
        let mut random = fastrand::Rng::with_seed(1);
        // The ranges and the sets keep to a few cards, so that they often meet.
        let few: Vec<u64> = Card::all().step_by(3).map(Card::bit).collect();
        let within = few.iter().sum::<u64>();
        for (board_len, folded) in [(5, 1), (5, 2), (5, 4), (4, 3), (3, 2), (3, 4)] {
            let board: u64 = Card::all().skip(board_len).take(board_len).map(Card::bit).sum();
            let mut range = || {
                let hands = Combo::all().filter(|combo| combo.bits() & !within == 0);
                Range::from_combos(hands.map(|combo| (combo, f64::from(random.u8(..6) == 0) * random.f64())))
            };
            let bunching = Bunching::new(board, (0..folded).map(|_| range()).collect());
            let all = deal_by_deal(&bunching.ranges, board);
            for _ in 0..30 {
                let cards = (board_len..9).fold(board, |cards, _| cards | few[random.usize(..few.len())]);
                let error = bunching.weights().of(cards) - deal_by_deal(&bunching.ranges, cards) / all;
                assert!(error.abs() < 1e-12, "{error:e} with {folded} players and {board_len} cards");
            }
        }
    }
}
