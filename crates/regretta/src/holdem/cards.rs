//! Cards, and the pairs of them that a player holds.

/// One of the 52 cards. They order by rank, and then by suit: clubs, diamonds, hearts, spades.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Card(u8);

impl Card {
    pub(crate) const COUNT: usize = 52;

    /// `rank` runs from 0 for a two to 12 for an ace, and `suit` from 0 to 3.
    pub(crate) fn new(rank: u8, suit: u8) -> Self {
        debug_assert!(rank < 13 && suit < 4);
        Self(4 * rank + suit)
    }

    pub(crate) fn all() -> impl Iterator<Item = Self> + Clone {
        (0..Self::COUNT as u8).map(Self)
    }

    pub(crate) fn index(self) -> usize {
        self.0.into()
    }

    pub(crate) fn rank(self) -> u8 {
        self.0 / 4
    }

    pub(crate) fn suit(self) -> u8 {
        self.0 % 4
    }

    /// The card as a set.
    pub(crate) fn bit(self) -> u64 {
        1 << self.0
    }
}

/// Some cards as a set.
pub(crate) fn bits(cards: &[Card]) -> u64 {
    cards.iter().fold(0, |set, card| set | card.bit())
}

/// Two hole cards. Combos order as PioSOLVER lists them: `2d2c`, `2h2c`, `2h2d`, and so on up to `AsAh`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Combo([Card; 2]);

impl Combo {
    pub(crate) const COUNT: usize = 1326;

    /// The two cards in either order, unless they are one and the same.
    pub fn new(one: Card, other: Card) -> Option<Self> {
        (one != other).then(|| Self([one.max(other), one.min(other)]))
    }

    /// All 1,326, in order.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        Card::all().flat_map(|high| (0..high.0).map(move |low| Self([high, Card(low)])))
    }

    /// The higher card, then the lower.
    pub fn cards(self) -> [Card; 2] {
        self.0
    }

    /// Its place among [`Self::all`].
    pub(crate) fn index(self) -> usize {
        let [high, low] = self.0.map(Card::index);
        high * (high - 1) / 2 + low
    }

    pub(crate) fn bits(self) -> u64 {
        bits(&self.0)
    }
}
