//! How two hands fare over all cards to come.

use super::strength::{small_strength, strength};
use super::symmetry::{Renaming, Symmetry, rename_both};
use super::{Card, Combo};

/// The boards that can come beside two hands.
const BOARDS: u32 = 1_712_304;
/// For the first combo of each of the 169 classes and then for every combo, in three bytes from the lowest on: on how many boards
/// the one beats the other. `examples/all_ins.rs` writes it.
static WINS: &[u8] = include_bytes!("all_ins.bin");

/// The exact results of all pairs of hands before the flop.
pub(crate) struct AllIns {
    /// For each combo, its class and the renaming that makes it the first of that.
    classes: Vec<(usize, Renaming)>,
}

impl AllIns {
    pub(crate) fn new() -> Self {
        let symmetry = Symmetry::all();
        let firsts: Vec<Combo> =
            Combo::all().filter(|&combo| symmetry.representative(combo) == combo).collect();
        let class = |combo: Combo| {
            let suits = symmetry.renamings().iter().copied().min_by_key(|&suits| rename_both(suits, combo));
            let suits = suits.expect("a group has the identity");
            (firsts.partition_point(|&first| first < rename_both(suits, combo)), suits)
        };
        Self { classes: Combo::all().map(class).collect() }
    }

    /// Returns the chance that a hand beats another with which it shares no card.
    pub(crate) fn wins(&self, own: Combo, other: Combo) -> f64 {
        let (class, suits) = self.classes[own.index()];
        let bytes = &WINS[3 * (class * Combo::COUNT + rename_both(suits, other).index())..][..3];
        f64::from(u32::from_le_bytes([bytes[0], bytes[1], bytes[2], 0])) / f64::from(BOARDS)
    }
}

/// Returns every way to complete a board of three cards or more.
pub(crate) fn completions(cards: u64) -> Vec<u64> {
    let left: Vec<u64> = Card::all().map(Card::bit).filter(|card| card & cards == 0).collect();
    match cards.count_ones() {
        3 => left
            .iter()
            .enumerate()
            .flat_map(|(at, turn)| left[..at].iter().map(move |river| cards | turn | river))
            .collect(),
        4 => left.iter().map(|river| cards | river).collect(),
        _ => vec![cards],
    }
}

/// Returns how many of those two hands leave.
pub(crate) fn completions_beside_two_hands(cards: u64) -> f64 {
    match cards.count_ones() {
        3 => 990.0,
        4 => 44.0,
        _ => 1.0,
    }
}

/// Some hands' strengths on every completion of a flop or a turn. A hand has 0 where it is blocked.
pub(crate) struct RunoutStrengths {
    by_combo: Vec<Vec<i16>>,
    /// The completions that count for a pair of hands, and those that block both.
    possible: f64,
    blocking_both: i16,
}

impl RunoutStrengths {
    pub(crate) fn new(cards: u64, combos: impl Iterator<Item = Combo>) -> Self {
        let boards = completions(cards);
        let mut by_combo = vec![Vec::new(); Combo::COUNT];
        for combo in combos {
            let on = |&board: &u64| {
                if board & combo.bits() == 0 { small_strength(strength(board | combo.bits())) } else { 0 }
            };
            if by_combo[combo.index()].is_empty() {
                by_combo[combo.index()] = boards.iter().map(on).collect();
            }
        }
        let blocking_both = if cards.count_ones() == 3 { 4 } else { 0 };
        Self { by_combo, possible: completions_beside_two_hands(cards), blocking_both }
    }

    /// Returns a hand's chance to beat another, less its chance to lose. As many completions block the one alone as the other, so
    /// those cancel out.
    #[inline(always)]
    pub(crate) fn lead(&self, own: Combo, other: Combo) -> f64 {
        f64::from(self.sum(own, other, |own, other| i16::from(own > other) - i16::from(own < other)))
            / self.possible
    }

    #[inline(always)]
    pub(crate) fn ties(&self, own: Combo, other: Combo) -> f64 {
        f64::from(self.sum(own, other, |own, other| i16::from(own == other)) - self.blocking_both)
            / self.possible
    }

    #[inline(always)]
    fn sum(&self, own: Combo, other: Combo, count: impl Fn(i16, i16) -> i16) -> i16 {
        let pairs = self.by_combo[own.index()].iter().zip(&self.by_combo[other.index()]);
        pairs.fold(0, |sum, (&own, &other)| sum.wrapping_add(count(own, other)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::holdem::cards::{bits, parse_board};

    fn pairs(count: usize, board: u64) -> Vec<[Combo; 2]> {
        let mut random = fastrand::Rng::with_seed(1);
        let combos: Vec<Combo> = Combo::all().filter(|combo| combo.bits() & board == 0).collect();
        let pairs = std::iter::repeat_with(|| [0; 2].map(|_| combos[random.usize(..combos.len())]));
        pairs.filter(|[own, other]| own.bits() & other.bits() == 0).take(count).collect()
    }

    /// Counts the wins, the ties and the losses on all boards that add cards under `below`.
    fn count(hands: [Combo; 2], board: u64, below: usize, results: &mut [f64; 3]) {
        if board.count_ones() == 5 {
            let [own, other] = hands.map(|hand| strength(board | hand.bits()));
            results[(1 - own.cmp(&other) as i8) as usize] += 1.0;
            return;
        }
        for card in (0..below).filter(|card| (board | hands[0].bits() | hands[1].bits()) >> card & 1 == 0) {
            count(hands, board | 1 << card, card, results);
        }
    }

    #[test]
    fn the_table_has_the_results_of_all_boards() {
        assert_eq!(WINS.len(), 3 * 169 * Combo::COUNT);
        let all_ins = AllIns::new();
        for [own, other] in pairs(12, 0) {
            let mut results = [0.0; 3];
            count([own, other], 0, Card::COUNT, &mut results);
            let [wins, _, losses] = results.map(|boards| boards / f64::from(BOARDS));
            assert_eq!(
                [all_ins.wins(own, other), all_ins.wins(other, own)],
                [wins, losses],
                "{own} and {other}"
            );
        }
    }

    #[test]
    fn a_flop_and_a_turn_have_the_results_of_their_completions() {
        for board in ["Ks 9s 9d", "5h 6h 7h 8c"].map(|board| bits(&parse_board(board).unwrap())) {
            let pairs = pairs(100, board);
            let strengths = RunoutStrengths::new(board, pairs.iter().flatten().copied());
            for [own, other] in pairs {
                let mut results = [0.0; 3];
                count([own, other], board, Card::COUNT, &mut results);
                let [wins, ties, losses] = results;
                let all = wins + ties + losses;
                assert_eq!(
                    [strengths.lead(own, other), strengths.ties(own, other)],
                    [(wins - losses) / all, ties / all]
                );
            }
        }
    }
}
