//! What kind of board some cards make.

use std::fmt;

use serde::Serialize;

use super::Card;
use super::cards::{bits, rank_letter};

/// The rank of an ace, as [`Card::rank`] gives it.
const ACE: u8 = 12;

/// The texture of a flop.
///
/// ```
/// use regretta::holdem::{Connectedness, Suits, Texture};
///
/// let texture = Texture::of(&["Td".parse()?, "9d".parse()?, "6h".parse()?]).unwrap();
/// assert_eq!(texture.suits, Suits::TwoTone);
/// assert_eq!(texture.connectedness, Connectedness::Connected);
/// assert_eq!(texture.high_card, 'T');
/// # Ok::<(), regretta::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Texture {
    /// How many suits the flop has.
    pub suits: Suits,
    /// How many of its cards share a rank.
    pub pairing: Pairing,
    /// How near it brings a hand to a straight.
    pub connectedness: Connectedness,
    /// The letter of its highest rank, from `2` to `A`.
    pub high_card: char,
}

/// How many suits a flop has. It displays and serialises as `rainbow`, `two-tone` or `monotone`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Suits {
    /// The flop has three suits.
    Rainbow,
    /// The flop has two suits.
    TwoTone,
    /// The flop has one suit.
    Monotone,
}

/// How many cards of a flop share a rank. It displays and serialises as `unpaired`, `paired` or `trips`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Pairing {
    /// The flop has three ranks.
    Unpaired,
    /// The flop has two ranks.
    Paired,
    /// The flop has one rank.
    Trips,
}

/// How near a flop brings a hand to a straight. It displays and serialises as `connected`, `semi-connected` or
/// `disconnected`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Connectedness {
    /// Some hand has a straight.
    Connected,
    /// No hand has a straight, but some hand has four ranks in a row with both ends open.
    SemiConnected,
    /// No hand has either.
    Disconnected,
}

impl Texture {
    /// Classifies the flop of a board, which is its first three cards. The result is `None` unless those are three
    /// different cards.
    pub fn of(board: &[Card]) -> Option<Self> {
        let flop: &[Card; 3] = board.first_chunk()?;
        if bits(flop).count_ones() != 3 {
            return None;
        }
        let mut ranks = flop.map(Card::rank);
        ranks.sort_unstable();
        Some(Self {
            suits: match distinct(flop.map(Card::suit)) {
                1 => Suits::Monotone,
                2 => Suits::TwoTone,
                _ => Suits::Rainbow,
            },
            pairing: match distinct(ranks) {
                1 => Pairing::Trips,
                2 => Pairing::Paired,
                _ => Pairing::Unpaired,
            },
            connectedness: connectedness(ranks),
            high_card: rank_letter(ranks[2]),
        })
    }
}

fn distinct(values: [u8; 3]) -> u32 {
    values.iter().fold(0_u16, |set, value| set | 1 << value).count_ones()
}

/// Two hole cards complete a straight if the flop has three of five ranks in a row. They complete four in a row if it
/// has two of them, and those are open at both ends unless one is an ace.
fn connectedness(ranks @ [low, middle, high]: [u8; 3]) -> Connectedness {
    const FIVE: u8 = 3;
    let is_wheel = high == ACE && middle <= FIVE;
    let are_near = |lower: u8, higher: u8| higher != ACE && (1..=3).contains(&(higher - lower));
    if distinct(ranks) == 3 && (high - low <= 4 || is_wheel) {
        Connectedness::Connected
    } else if are_near(low, middle) || are_near(middle, high) {
        Connectedness::SemiConnected
    } else {
        Connectedness::Disconnected
    }
}

impl fmt::Display for Suits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Pairing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Connectedness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::holdem::cards::parse_cards;

    fn texture(board: &str) -> Option<Texture> {
        Texture::of(&parse_cards(board).unwrap())
    }

    #[test]
    fn a_board_has_the_texture_of_its_flop() {
        for (board, expected) in [
            ("As Kd 7h", "rainbow unpaired disconnected A"),
            ("7d 9d 8d", "monotone unpaired connected 9"),
            ("Qs Qh 2s", "two-tone paired disconnected Q"),
            ("5c 5d 5h", "rainbow trips disconnected 5"),
            ("2c Ah 5c", "two-tone unpaired connected A"),
            ("Ks 9d 7h", "rainbow unpaired semi-connected K"),
            ("Ks 8d 3h", "rainbow unpaired disconnected K"),
            ("8c 8d Jh Ts As", "rainbow paired semi-connected J"),
        ] {
            let Texture { suits, pairing, connectedness, high_card } = texture(board).unwrap();
            assert_eq!(format!("{suits} {pairing} {connectedness} {high_card}"), expected);
        }
        assert_eq!([texture("As Kd"), texture("As Kd As")], [None, None]);
    }

    #[test]
    fn all_flops_fall_into_the_known_numbers_of_textures() {
        let below = |card: Card| Card::all().take(card.index());
        let pairs = Card::all().flat_map(|high| below(high).map(move |middle| [high, middle]));
        let flops = pairs.flat_map(|[high, middle]| below(middle).map(move |low| [high, middle, low]));
        let textures: Vec<_> = flops.map(|flop| Texture::of(&flop).unwrap()).collect();
        let count = |is: &dyn Fn(&Texture) -> bool| textures.iter().filter(|texture| is(texture)).count();
        let suits = [Suits::Rainbow, Suits::TwoTone, Suits::Monotone];
        assert_eq!(suits.map(|suits| count(&|texture| texture.suits == suits)), [8788, 12168, 1144]);
        let pairings = [Pairing::Unpaired, Pairing::Paired, Pairing::Trips];
        assert_eq!(pairings.map(|pairing| count(&|texture| texture.pairing == pairing)), [18304, 3744, 52]);
        // Ten straights hold 64 different sets of three ranks, each in 64 suitings.
        assert_eq!(count(&|texture| texture.connectedness == Connectedness::Connected), 4096);
        assert_eq!(count(&|texture| texture.high_card == 'A'), 4804);
    }

    /// The definition, tried on every pair of hole ranks. Ranks run from 2 to 14 here, and an ace is also a 1.
    #[test]
    fn connectedness_is_what_the_best_hole_cards_make_of_the_flop() {
        let pairs = || (2..=14_u8).flat_map(|low| (low..=14).map(move |high| [low, high]));
        for flop in pairs().flat_map(|[low, middle]| (middle..=14).map(move |high| [low, middle, high])) {
            let can_hold = |run: std::ops::Range<u8>| {
                pairs().any(|hole| {
                    let mut run = run.clone().map(|rank| if rank == 1 { 14 } else { rank });
                    run.all(|rank| flop.contains(&rank) || hole.contains(&rank))
                })
            };
            let expected = if (1..=10).any(|start| can_hold(start..start + 5)) {
                Connectedness::Connected
            } else if (2..=10).any(|start| can_hold(start..start + 4)) {
                Connectedness::SemiConnected
            } else {
                Connectedness::Disconnected
            };
            assert_eq!(connectedness(flop.map(|rank| rank - 2)), expected, "{flop:?}");
        }
    }
}
