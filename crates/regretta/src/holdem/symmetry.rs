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
    /// Returns the renamings that map the board to itself and keep every weight of the ranges.
    pub(crate) fn of(board: &[Card], ranges: &[Range]) -> Self {
        Self::all().keeping_cards(board).keeping_ranges(ranges)
    }

    pub(crate) fn all() -> Self {
        Self(permutations().collect())
    }

    /// Returns the renamings that map a set of cards to itself.
    pub(crate) fn keeping_cards(&self, cards: &[Card]) -> Self {
        self.only(|suits| cards.iter().fold(0, |set, &card| set | rename(suits, card).bit()) == bits(cards))
    }

    pub(crate) fn keeping_ranges(&self, ranges: &[Range]) -> Self {
        let keeps = |suits, range: &Range| {
            range.combos().all(|(combo, w)| range.weight(rename_both(suits, combo)) == w)
        };
        self.only(|suits| suits == IDENTITY || ranges.iter().all(|range| keeps(suits, range)))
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
        let order = |&suits: &Renaming| {
            let mut sets =
                deals(dealt).map(|cards| cards.iter().map(|&card| rename(suits, card).bit()).sum::<u64>());
            [sets.next(), sets.next(), sets.next()]
        };
        self.0.iter().copied().min_by_key(order).unwrap_or(IDENTITY)
    }

    /// Returns one card of each class of those that can follow `board`, with the size of its class.
    pub(crate) fn deals(&self, board: u64) -> impl Iterator<Item = (Card, usize)> {
        Card::all().filter(move |card| card.bit() & board == 0).filter_map(|card| {
            let class = self.0.iter().fold(0, |set, &suits| set | rename(suits, card).bit());
            (class.trailing_zeros() as usize == card.index()).then(|| (card, class.count_ones() as usize))
        })
    }

    /// Returns what is left of the symmetry once some cards have been `dealt`. The order of the deals matters to the betting,
    /// so a renaming that swaps a card with one of another deal does not count.
    pub(crate) fn after(&self, dealt: &[Card]) -> Self {
        deals(dealt).fold(self.clone(), |symmetry, cards| symmetry.keeping_cards(cards))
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

/// Cuts the cards since the root of a spot into their deals. Three or more start with a flop.
pub(crate) fn deals<T>(dealt: &[T]) -> impl Iterator<Item = &[T]> {
    let (flop, later) = dealt.split_at(if dealt.len() >= 3 { 3 } else { 0 });
    flop.chunks(3).chain(later.chunks(1))
}

/// Renames the cards since the root of a spot. Those of a flop then go from the highest down.
pub(crate) fn renamed(suits: Renaming, dealt: &[Card]) -> Vec<Card> {
    let mut cards: Vec<Card> = dealt.iter().map(|&card| rename(suits, card)).collect();
    if let Some(flop) = cards.get_mut(..3) {
        flop.sort_unstable_by(|one, other| other.cmp(one));
    }
    cards
}

pub(crate) fn rename_both(suits: Renaming, combo: Combo) -> Combo {
    let [high, low] = combo.cards().map(|card| rename(suits, card));
    Combo::new(high, low).unwrap_or(combo)
}
