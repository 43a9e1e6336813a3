//! Renamings of the suits under which a spot stays the same, so that boards need to be solved only once.

use super::cards::{Card, Combo, bits};
use super::spot::SpotData;

/// A group of permutations of the suits. It always holds the identity.
#[derive(Debug, Clone)]
pub(crate) struct Symmetry(Vec<[u8; 4]>);

impl Symmetry {
    /// The renamings that map the board to itself and keep every weight of both ranges.
    pub(crate) fn of(spot: &SpotData) -> Self {
        let all = (0..=u8::MAX).map(|code| [0, 2, 4, 6].map(|shift| code >> shift & 3));
        let permutations = all.filter(|suits| (0..4).all(|suit| suits.contains(&suit)));
        let keeps = |&suits: &[u8; 4]| {
            let board: Vec<Card> = spot.board.iter().map(|&card| rename(suits, card)).collect();
            let same = |range: &super::Range| {
                range.combos().all(|(combo, w)| range.weight(rename_both(suits, combo)) == w)
            };
            suits == [0, 1, 2, 3]
                || spot.isomorphism && bits(&board) == bits(&spot.board) && spot.ranges.iter().all(same)
        };
        Self(permutations.filter(keeps).collect())
    }

    /// One card of each class of those that can follow `board`, with the size of its class.
    pub(crate) fn deals(&self, board: u64) -> impl Iterator<Item = (Card, usize)> {
        Card::all().filter(move |card| card.bit() & board == 0).filter_map(|card| {
            let class = self.0.iter().fold(0, |set, &suits| set | rename(suits, card).bit());
            (class.trailing_zeros() as usize == card.index()).then(|| (card, class.count_ones() as usize))
        })
    }

    /// What is left of the symmetry once `card` has been dealt. The order of the deals matters to the betting,
    /// so a renaming that swaps it with an earlier card does not count.
    pub(crate) fn after(&self, card: Card) -> Self {
        Self(self.0.iter().copied().filter(|&suits| rename(suits, card) == card).collect())
    }

    /// The first of the combos that play just like this one.
    pub(crate) fn representative(&self, combo: Combo) -> Combo {
        self.0.iter().map(|&suits| rename_both(suits, combo)).min().unwrap_or(combo)
    }
}

fn rename(suits: [u8; 4], card: Card) -> Card {
    Card::new(card.rank(), suits[usize::from(card.suit())])
}

fn rename_both(suits: [u8; 4], combo: Combo) -> Combo {
    let [high, low] = combo.cards().map(|card| rename(suits, card));
    Combo::new(high, low).unwrap_or(combo)
}
