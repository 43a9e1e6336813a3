//! What a combo has made of a board, and what it draws to.

use std::cmp::Reverse;
use std::fmt;

use serde::{Serialize, Serializer};

use super::cards::bits;
use super::{Card, Combo};
use crate::{Error, Result};

const KING: u8 = 11;
const ACE: u8 = 12;

/// The class of a combo on a board, as players would call it.
///
/// ```
/// use regretta::holdem::{Draw, HandClass, MadeHand};
///
/// let board = ["Qd".parse()?, "9s".parse()?, "4d".parse()?];
/// let class = HandClass::of("Ad9d".parse()?, &board)?;
/// assert_eq!((class.made, class.draw), (MadeHand::SecondPair, Draw::Flush));
/// # Ok::<(), regretta::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct HandClass {
    /// What the combo has now.
    pub made: MadeHand,
    /// What it draws to.
    pub draw: Draw,
}

/// What the hole cards add to the best five cards. It displays and serializes as in `Top pair`.
///
/// A pair on the board is nobody's pair, and neither is a pair that two higher ones have counterfeited.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MadeHand {
    /// Five cards in a row of one suit.
    StraightFlush,
    /// Four of a kind that are not all on the board.
    Quads,
    /// Three of a kind and a pair.
    FullHouse,
    /// Five cards of one suit.
    Flush,
    /// Five cards in a row.
    Straight,
    /// Three of a kind with a pocket pair.
    Set,
    /// Three of a kind with one hole card.
    Trips,
    /// Both hole cards pair the board.
    TwoPair,
    /// A pocket pair over the board's highest card.
    Overpair,
    /// A hole card pairs the board's highest rank.
    TopPair,
    /// A hole card pairs the board's second rank.
    SecondPair,
    /// A hole card pairs a lower rank.
    WeakPair,
    /// A pocket pair under the board's highest card.
    Underpair,
    /// Only kickers play, and one is an ace.
    AceHigh,
    /// Only kickers play, and the highest is a king.
    KingHigh,
    /// Only lower kickers play.
    Nothing,
    /// The board is the best five cards.
    PlaysTheBoard,
}

/// What a card to come can make of a combo. It displays and serializes as in `Flush draw`.
///
/// A draw counts only if it then beats what that card makes of the board alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Draw {
    /// A flush draw with any straight draw.
    Combo,
    /// Four cards of a suit.
    Flush,
    /// Two ranks make a straight, as they do for a double gutshot too.
    OpenEnded,
    /// One rank makes a straight, as it does for four in a row that an ace ends.
    Gutshot,
    /// Three cards of a suit on the flop.
    BackdoorFlush,
    /// No draw, which is all that there is on the river.
    None,
}

impl HandClass {
    /// Classifies a combo.
    ///
    /// # Errors
    ///
    /// If the board does not have three to five cards, or a card is there twice.
    pub fn of(combo: Combo, board: &[Card]) -> Result<Self> {
        let all = all_cards(combo, board)?;
        let hand = Hand { hole: combo.cards(), board, best: BestFive::of(&all), all };
        Ok(Self { made: hand.made(), draw: hand.draw() })
    }
}

/// How strong a combo is on a board as that stands. The greater wins, and equal ones tie.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct HandStrength {
    /// Only a straight or better has one.
    kind: Option<Reverse<usize>>,
    /// For any less: how often the first rank is there, and the third.
    copies: [usize; 2],
    ranks: [u8; 5],
}

impl HandStrength {
    /// Ranks a combo.
    ///
    /// # Errors
    ///
    /// As for [`HandClass::of`].
    pub fn of(combo: Combo, board: &[Card]) -> Result<Self> {
        let best = BestFive::of(&all_cards(combo, board)?);
        let ranks: [u8; 5] = std::array::from_fn(|place| best.ranks.get(place).copied().unwrap_or(0));
        Ok(Self {
            kind: best
                .kind
                .and_then(|kind| MadeHand::ALL.iter().position(|&other| other == kind))
                .map(Reverse),
            copies: [0, 2].map(|place| if best.kind.is_none() { count(ranks[place], &ranks) } else { 0 }),
            ranks,
        })
    }
}

fn all_cards(combo: Combo, board: &[Card]) -> Result<Vec<Card>> {
    if !(3..=5).contains(&board.len()) {
        return Err(Error::input(format!("a board has 3 to 5 cards, not {}", board.len())));
    }
    let all = [board, &combo.cards()].concat();
    if bits(&all).count_ones() as usize != all.len() {
        return Err(Error::input(format!("`{combo}` and the board {board:?} have a card twice")));
    }
    Ok(all)
}

impl MadeHand {
    /// Every made hand, from the strongest down.
    pub const ALL: &[Self] = &[
        Self::StraightFlush,
        Self::Quads,
        Self::FullHouse,
        Self::Flush,
        Self::Straight,
        Self::Set,
        Self::Trips,
        Self::TwoPair,
        Self::Overpair,
        Self::TopPair,
        Self::SecondPair,
        Self::WeakPair,
        Self::Underpair,
        Self::AceHigh,
        Self::KingHigh,
        Self::Nothing,
        Self::PlaysTheBoard,
    ];
}

impl Draw {
    /// Every draw, from the strongest down.
    pub const ALL: &[Self] =
        &[Self::Combo, Self::Flush, Self::OpenEnded, Self::Gutshot, Self::BackdoorFlush, Self::None];
}

impl fmt::Display for MadeHand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::StraightFlush => "Straight flush",
            Self::Quads => "Quads",
            Self::FullHouse => "Full house",
            Self::Flush => "Flush",
            Self::Straight => "Straight",
            Self::Set => "Set",
            Self::Trips => "Trips",
            Self::TwoPair => "Two pair",
            Self::Overpair => "Overpair",
            Self::TopPair => "Top pair",
            Self::SecondPair => "Second pair",
            Self::WeakPair => "Weak pair",
            Self::Underpair => "Underpair",
            Self::AceHigh => "Ace high",
            Self::KingHigh => "King high",
            Self::Nothing => "No made hand",
            Self::PlaysTheBoard => "Plays the board",
        })
    }
}

impl fmt::Display for Draw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Combo => "Combo draw",
            Self::Flush => "Flush draw",
            Self::OpenEnded => "Open-ended",
            Self::Gutshot => "Gutshot",
            Self::BackdoorFlush => "Backdoor flush",
            Self::None => "No draw",
        })
    }
}

impl Serialize for MadeHand {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Serialize for Draw {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A combo on a board.
struct Hand<'a> {
    hole: [Card; 2],
    board: &'a [Card],
    all: Vec<Card>,
    best: BestFive,
}

impl Hand<'_> {
    fn made(&self) -> MadeHand {
        let board_alone = BestFive::of(self.board);
        if self.best == board_alone {
            return MadeHand::PlaysTheBoard;
        }
        match self.best.kind {
            // With quads on the board, a hole card is only a kicker.
            Some(MadeHand::Quads) if board_alone.kind == Some(MadeHand::Quads) => self.below_a_straight(),
            Some(kind) => kind,
            None => self.below_a_straight(),
        }
    }

    fn below_a_straight(&self) -> MadeHand {
        let shared = ranks(self.board);
        let in_best = |rank: u8| count(rank, &self.best.ranks);
        let mut playing = ranks(&self.hole);
        let is_pocket_pair = playing[0] == playing[1];
        playing.retain(|&rank| in_best(rank) > count(rank, &shared));

        if playing.iter().any(|&rank| in_best(rank) == 3) {
            return if is_pocket_pair { MadeHand::Set } else { MadeHand::Trips };
        }
        let paired: Vec<u8> = playing.iter().copied().filter(|&rank| in_best(rank) == 2).collect();
        let Some(&pair) = paired.first() else {
            return match playing.first() {
                Some(&ACE) => MadeHand::AceHigh,
                Some(&KING) => MadeHand::KingHigh,
                _ => MadeHand::Nothing,
            };
        };
        match (pair + 1..=ACE).filter(|rank| shared.contains(rank)).count() {
            0 if is_pocket_pair => MadeHand::Overpair,
            _ if is_pocket_pair => MadeHand::Underpair,
            _ if paired.len() == 2 => MadeHand::TwoPair,
            0 => MadeHand::TopPair,
            1 => MadeHand::SecondPair,
            _ => MadeHand::WeakPair,
        }
    }

    fn draw(&self) -> Draw {
        let outs = match self.best.kind {
            _ if self.board.len() == 5 => return Draw::None,
            None => (0..=ACE).filter(|&rank| self.is_straight_out(rank)).count(),
            Some(MadeHand::Straight) => 0,
            Some(_) => return Draw::None,
        };
        let [one, other] = self.hole.map(|card| of_suit(&self.all, card.suit()).len());
        match (one.max(other), outs) {
            (4, 0) => Draw::Flush,
            (4, _) => Draw::Combo,
            (_, 1) => Draw::Gutshot,
            (_, 2..) => Draw::OpenEnded,
            (3, _) if self.board.len() == 3 => Draw::BackdoorFlush,
            _ => Draw::None,
        }
    }

    /// Whether a card of this rank gives the combo a higher straight than it gives the board.
    fn is_straight_out(&self, rank: u8) -> bool {
        let straight = |cards: &[Card]| straight_top(rank_set(cards) | 1 << rank);
        straight(&self.all) > straight(self.board)
    }
}

/// The best five of some cards, or all of them if there are fewer.
#[derive(PartialEq)]
struct BestFive {
    /// This is `None` for less than a straight.
    kind: Option<MadeHand>,
    /// The ranks go in the order in which they break a tie: fours full of kings is 4, 4, 4, K, K. A straight has
    /// only its top.
    ranks: Vec<u8>,
}

impl BestFive {
    fn of(cards: &[Card]) -> Self {
        let made = |kind, ranks| Self { kind: Some(kind), ranks };
        let flush = (0..4).map(|suit| of_suit(cards, suit)).find(|suited| suited.len() >= 5);
        if let Some(top) = flush.as_ref().and_then(|suited| straight_top(rank_set(suited))) {
            return made(MadeHand::StraightFlush, vec![top]);
        }

        let all = ranks(cards);
        let mut grouped = all.clone();
        grouped.sort_by_key(|&rank| Reverse(count(rank, &all)));
        let most = count(grouped[0], &all);
        if most == 3 && grouped.get(3).is_some_and(|&rank| count(rank, &all) >= 2) {
            return made(MadeHand::FullHouse, grouped[..5].to_vec());
        }
        // The fifth card is the highest that is left, even if a lower one has a partner.
        let kicker = grouped.drain(grouped.len().min(4)..).max();
        grouped.extend(kicker);
        if most == 4 {
            made(MadeHand::Quads, grouped)
        } else if let Some(suited) = flush {
            made(MadeHand::Flush, ranks(&suited)[..5].to_vec())
        } else if let Some(top) = straight_top(rank_set(cards)) {
            made(MadeHand::Straight, vec![top])
        } else {
            Self { kind: None, ranks: grouped }
        }
    }
}

/// Lists the ranks of some cards, from the highest down.
fn ranks(cards: &[Card]) -> Vec<u8> {
    let mut ranks: Vec<u8> = cards.iter().map(|card| card.rank()).collect();
    ranks.sort_unstable_by_key(|&rank| Reverse(rank));
    ranks
}

fn count(rank: u8, ranks: &[u8]) -> usize {
    ranks.iter().filter(|&&other| other == rank).count()
}

fn of_suit(cards: &[Card], suit: u8) -> Vec<Card> {
    cards.iter().copied().filter(|card| card.suit() == suit).collect()
}

fn rank_set(cards: &[Card]) -> u16 {
    cards.iter().fold(0, |set, card| set | 1 << card.rank())
}

/// Finds the rank at the top of the best straight in a [`rank_set`].
fn straight_top(set: u16) -> Option<u8> {
    let with_low_ace = set << 1 | set >> ACE;
    (3..=ACE).rev().find(|top| with_low_ace >> (top - 3) & 0b11111 == 0b11111)
}

#[cfg(test)]
mod tests;
