//! Renamings of the suits under which a spot stays the same, so that boards need to be solved only once.

use super::Range;
use super::cards::{Card, Combo, bits};

/// What each suit becomes.
pub(crate) type Renaming = [u8; 4];

const IDENTITY: Renaming = [0, 1, 2, 3];

/// A group of permutations of the suits. It always holds the identity.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Symmetry(Vec<Renaming>);

impl Symmetry {
    /// Returns the renamings that map the board to itself and keep every weight of both ranges.
    pub(crate) fn of(board: &[Card], ranges: &[Range; 2]) -> Self {
        let keeps = |&suits: &Renaming| {
            let renamed = board.iter().fold(0, |set, &card| set | rename(suits, card).bit());
            let same =
                |range: &Range| range.combos().all(|(combo, w)| range.weight(rename_both(suits, combo)) == w);
            suits == IDENTITY || renamed == bits(board) && ranges.iter().all(same)
        };
        Self(permutations().filter(keeps).collect())
    }

    pub(crate) fn none() -> Self {
        Self(vec![IDENTITY])
    }

    /// Returns `None` unless the renamings form a group.
    pub(crate) fn from_renamings(renamings: &[Renaming]) -> Option<Self> {
        let group: Vec<_> = permutations().filter(|suits| renamings.contains(suits)).collect();
        let closed =
            group.iter().all(|a| group.iter().all(|b| group.contains(&a.map(|suit| b[usize::from(suit)]))));
        (closed && !group.is_empty() && group.len() == renamings.len()).then_some(Self(group))
    }

    /// Returns the renamings in rising order.
    pub(crate) fn renamings(&self) -> &[Renaming] {
        &self.0
    }

    /// Returns the renamings that both have.
    pub(crate) fn common(&self, other: &Self) -> Self {
        Self(self.0.iter().copied().filter(|suits| other.0.contains(suits)).collect())
    }

    /// Returns the renamings that `keeps` is true of. They must form a group.
    pub(crate) fn only(&self, keeps: impl Fn(Renaming) -> bool) -> Self {
        Self(self.0.iter().copied().filter(|&suits| keeps(suits)).collect())
    }

    /// Returns the renaming that takes the cards of a runout to the lowest of their class, which is the one that is
    /// solved.
    pub(crate) fn to_solved(&self, dealt: &[Card]) -> Renaming {
        let renamed = |suits| dealt.iter().map(move |&card| rename(suits, card));
        self.0.iter().copied().min_by(|&a, &b| renamed(a).cmp(renamed(b))).unwrap_or(IDENTITY)
    }

    /// Returns one card of each class of those that can follow `board`, with the size of its class.
    pub(crate) fn deals(&self, board: u64) -> impl Iterator<Item = (Card, usize)> {
        Card::all().filter(move |card| card.bit() & board == 0).filter_map(|card| {
            let class = self.0.iter().fold(0, |set, &suits| set | rename(suits, card).bit());
            (class.trailing_zeros() as usize == card.index()).then(|| (card, class.count_ones() as usize))
        })
    }

    /// Returns what is left of the symmetry once `card` has been dealt. The order of the deals matters to the betting,
    /// so a renaming that swaps it with an earlier card does not count.
    pub(crate) fn after(&self, card: Card) -> Self {
        Self(self.0.iter().copied().filter(|&suits| rename(suits, card) == card).collect())
    }

    /// Returns the first of the combos that play just like this one.
    pub(crate) fn representative(&self, combo: Combo) -> Combo {
        self.0.iter().map(|&suits| rename_both(suits, combo)).min().unwrap_or(combo)
    }
}

fn permutations() -> impl Iterator<Item = Renaming> {
    let all = (0..=u8::MAX).map(|code| [6, 4, 2, 0].map(|shift| code >> shift & 3));
    all.filter(|suits| (0..4).all(|suit| suits.contains(&suit)))
}

pub(crate) fn rename(suits: Renaming, card: Card) -> Card {
    Card::new(card.rank(), suits[usize::from(card.suit())])
}

pub(crate) fn rename_both(suits: Renaming, combo: Combo) -> Combo {
    let [high, low] = combo.cards().map(|card| rename(suits, card));
    Combo::new(high, low).unwrap_or(combo)
}
