//! Cards, and the pairs of them that a player holds.

use std::fmt;
use std::str::FromStr;

use super::spelled::serde_as_text;
use crate::message::quote;
use crate::{Error, Result};

const RANKS: &str = "23456789TJQKA";
const SUITS: &str = "cdhs";
/// Each suit's symbol, filled and in outline.
const SUIT_SYMBOLS: [[char; 2]; 4] = [['♣', '♧'], ['♦', '♢'], ['♥', '♡'], ['♠', '♤']];
/// Chat programs put one of these after a symbol, to have it drawn as text or as an emoji.
const VARIATION_SELECTORS: [char; 2] = ['\u{fe0e}', '\u{fe0f}'];

/// One of the 52 cards. They order by rank, and then by suit: clubs, diamonds, hearts, spades.
///
/// It displays as `Td`, and also parses from `td`, `10d` or `10♦`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Card(u8);

impl Card {
    pub(crate) const COUNT: usize = 52;

    /// `rank` runs from 0 for a two to 12 for an ace, and `suit` from 0 to 3.
    pub(crate) fn new(rank: u8, suit: u8) -> Self {
        debug_assert!(rank < 13 && suit < 4);
        Self(4 * rank + suit)
    }

    /// Reads a board of three to five different cards, such as `Td 9d 6h`, in the order written.
    ///
    /// # Errors
    ///
    /// If the text is anything else.
    pub fn parse_board(text: &str) -> Result<Vec<Self>> {
        parse_board(text)
    }

    /// All 52, in order.
    pub fn all() -> impl DoubleEndedIterator<Item = Self> + Clone {
        (0..Self::COUNT as u8).map(Self)
    }

    pub(crate) fn index(self) -> usize {
        self.0.into()
    }

    /// The rank, from 0 for a two to 12 for an ace.
    pub fn rank(self) -> u8 {
        self.0 / 4
    }

    /// The suit: 0 for clubs, 1 for diamonds, 2 for hearts and 3 for spades.
    pub fn suit(self) -> u8 {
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

/// Some cards as text, such as `Td 9d 6c`.
pub(crate) fn spaced(cards: &[Card]) -> String {
    cards.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
}

/// Two hole cards. Combos order as PioSOLVER lists them: `2d2c`, `2h2c`, `2h2d`, and so on up to `AsAh`.
///
/// It displays as `AhKh`, the higher card first, and parses from two cards in either order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Combo([Card; 2]);

impl Combo {
    /// The number of combos.
    pub const COUNT: usize = 1326;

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

    /// Its index in [`Self::all`].
    pub fn index(self) -> usize {
        let [high, low] = self.0.map(Card::index);
        high * (high - 1) / 2 + low
    }

    pub(crate) fn bits(self) -> u64 {
        bits(&self.0)
    }
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suit = char::from(SUITS.as_bytes()[usize::from(self.suit())]);
        f.pad(&format!("{}{suit}", rank_letter(self.rank())))
    }
}

impl fmt::Debug for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Card {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match parse_cards(text)?[..] {
            [card] => Ok(card),
            _ => Err(Error::input(format!("{} is not one card; write one such as `Td`", quote(text)))),
        }
    }
}

impl fmt::Display for Combo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}{}", self.0[0], self.0[1]))
    }
}

impl fmt::Debug for Combo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Combo {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let combo = match parse_cards(text)?[..] {
            [one, other] => Self::new(one, other),
            _ => None,
        };
        combo.ok_or_else(|| {
            Error::input(format!("{} is not two different cards; write a combo such as `AhKh`", quote(text)))
        })
    }
}

serde_as_text!(Card, Combo);

/// Reads three to five different cards, in the order written.
pub(crate) fn parse_board(text: &str) -> Result<Vec<Card>> {
    let cards = parse_cards(text)?;
    if !(3..=5).contains(&cards.len()) {
        let count = cards.len();
        let plural = if count == 1 { "" } else { "s" };
        return Err(Error::input(format!(
            "the board has {count} card{plural}; write 3 for a flop, 4 for a turn or 5 for a river, \
             as in `Td 9d 6h`"
        )));
    }
    match (1..cards.len()).find(|&at| cards[..at].contains(&cards[at])) {
        Some(at) => Err(Error::input(format!("the board has `{}` twice; change one of them", cards[at]))),
        None => Ok(cards),
    }
}

pub(crate) fn parse_cards(text: &str) -> Result<Vec<Card>> {
    // Hand histories write a board as `[Td 9d 6h] [Qc]`.
    let words = text.split(|c| is_blank(c) || ",;|/-[]".contains(c));
    let mut cards = Vec::new();
    for mut rest in words {
        while !rest.is_empty() {
            let start = rest;
            let (Some(rank), Some(suit)) = (take_rank(&mut rest), take_suit(&mut rest)) else {
                return Err(Error::input(format!(
                    "{} is not a card; write a rank (2 to 9, T, J, Q, K, A) and a suit (c, d, h, s), as in `Td`",
                    quote(start)
                )));
            };
            cards.push(Card::new(rank, suit));
        }
    }
    Ok(cards)
}

pub(super) fn rank_letter(rank: u8) -> char {
    RANKS.as_bytes()[usize::from(rank)].into()
}

/// Takes a rank off the front of `text`, if it starts with one.
pub(super) fn take_rank(text: &mut &str) -> Option<u8> {
    let (letter, length) = if text.starts_with("10") { ('T', 2) } else { (text.chars().next()?, 1) };
    let rank = RANKS.find(letter.to_ascii_uppercase())?;
    *text = &text[length..];
    Some(rank as u8)
}

/// Takes a suit off the front of `text`, if it starts with one.
pub(super) fn take_suit(text: &mut &str) -> Option<u8> {
    let mut chars = text.chars();
    let first = chars.next()?.to_ascii_lowercase();
    let suit = SUITS.find(first).or_else(|| SUIT_SYMBOLS.iter().position(|pair| pair.contains(&first)))?;
    *text = chars.as_str().trim_start_matches(VARIATION_SELECTORS);
    Some(suit as u8)
}

/// White space, or one of the invisible marks that come along with pasted text.
pub(super) fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_board_is_read_however_it_is_written() {
        for text in ["Td 9d 6h", "td9d6h", "10♦ 9♦ 6♥", "TD,9D, 6H", "10♦\u{fe0f}9♢6♡", "[Td 9d] [6h]\n"]
        {
            assert_eq!(
                parse_board(text).unwrap(),
                [Card::new(8, 1), Card::new(7, 1), Card::new(4, 2)],
                "{text}"
            );
        }
    }

    #[test]
    fn a_faulty_board_is_refused_with_its_fault() {
        for (text, words) in [
            ("Td 9d 10♦", "`Td` twice"),
            ("Td 9d", "2 cards"),
            ("2c3c4c5c6c7c", "6 cards"),
            ("Td 9x 6h", "`9x` is not a card"),
            ("Td9d6", "`6` is not a card"),
        ] {
            let message = parse_board(text).unwrap_err().to_string();
            assert!(message.contains(words), "{message}");
        }
    }

    #[test]
    fn a_combo_displays_its_higher_card_first_and_reads_back() {
        assert_eq!(
            ["KhAh", "2c 2s"].map(|text| text.parse::<Combo>().unwrap().to_string()),
            ["AhKh", "2s2c"]
        );
        assert!(Combo::all().all(|combo| combo.to_string().parse::<Combo>().unwrap() == combo));
    }

    #[test]
    fn a_card_is_one_and_a_combo_is_two_that_differ() {
        assert_eq!("a♠".parse::<Card>().unwrap().to_string(), "As");
        assert!(["", "AsKs", "1s"].iter().all(|text| text.parse::<Card>().is_err()));
        assert!(["As", "AsAs", "AsKsQs", "AKs"].iter().all(|text| text.parse::<Combo>().is_err()));
    }
}
