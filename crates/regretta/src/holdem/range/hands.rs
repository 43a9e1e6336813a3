//! The combos that one entry of a range stands for: `AKs`, `99+`, `T9s-54s`, `AhKh`, `Ax`.

use std::fmt;

use crate::holdem::cards::{rank_letter, take_rank, take_suit};
use crate::holdem::{Card, Combo, number};
use crate::message::quote;
use crate::{Error, Result};

pub(super) const ACE: u8 = 12;
/// The hyphen, and what word processors turn it into.
pub(super) const DASHES: [char; 7] = ['-', '\u{2010}', '\u{2011}', '\u{2012}', '–', '—', '−'];
const EVERYTHING: [&str; 5] = ["random", "any", "all", "xx", "100%"];

/// Two ranks, with what is said of their suits.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Hand {
    pub high: u8,
    pub low: u8,
    pub suits: Suits,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Suits {
    Any,
    Suited,
    Offsuit,
    /// Of the high card, and of the low one.
    Exactly(u8, u8),
}

/// `text` is one entry without its weight.
pub(super) fn expand(text: &str) -> Result<Vec<Combo>> {
    if EVERYTHING.iter().any(|word| text.eq_ignore_ascii_case(word)) {
        return Ok(Combo::all().collect());
    }
    let hands = hands(text).map_err(|reason| Error::input(format!("{} {reason}", quote(text))))?;
    Ok(hands.into_iter().flat_map(Hand::combos).collect())
}

/// An error here and below is the rest of a sentence about the whole entry.
fn hands(text: &str) -> Result<Vec<Hand>, String> {
    if text.strip_suffix('%').is_some_and(|number| number::unsigned(number).is_some()) {
        let reason = "can mean the best hands by a ranking that differs between tools, or a weight; \
            paste the hands themselves, or write a weight as in `AA:50%`";
        return Err(reason.into());
    }
    if let Some((first, last)) = text.split_once(DASHES) {
        return match (Written::read(first.trim())?, Written::read(last.trim())?) {
            (Written::Hand(first), Written::Hand(last)) => span(first, last),
            _ => Err("has an `x` in a span; name both ranks at each end, as in `A5s-A2s`".into()),
        };
    }
    let (bare, plus) = text.strip_suffix('+').map_or((text, false), |bare| (bare, true));
    match Written::read(bare)? {
        Written::Hand(hand) if plus => upwards(hand),
        Written::Hand(hand) => Ok(vec![hand]),
        Written::AnyKicker { high: 0, .. } if !plus => {
            Err("holds no hand, since no kicker is below a two".into())
        }
        Written::AnyKicker { high, suits } => {
            let highs = high..=if plus { ACE } else { high };
            Ok(highs.flat_map(|high| (0..high).map(move |low| Hand { high, low, suits })).collect())
        }
    }
}

fn upwards(hand: Hand) -> Result<Vec<Hand>, String> {
    if hand.is_pair() {
        return span(hand, Hand { high: ACE, low: ACE, ..hand });
    }
    if hand.gap() == 1 && hand.high != ACE {
        let top = Hand { high: ACE, low: ACE - 1, ..hand };
        return Err(format!("can mean {hand} alone or {hand} up to {top}; write `{hand}` or `{top}-{hand}`"));
    }
    span(hand, Hand { low: hand.high - 1, ..hand })
}

fn span(first: Hand, last: Hand) -> Result<Vec<Hand>, String> {
    let lows = first.low.min(last.low)..=first.low.max(last.low);
    if first.is_pair() != last.is_pair() {
        Err("has a pair at one end only; write two spans, as in `AA-TT,AK-AT`".into())
    } else if first.suits != last.suits {
        Err("has different suits at its two ends; write them alike, as in `A5s-A2s`".into())
    } else if first.gap() == last.gap() {
        Ok(lows.map(|low| Hand { high: low + first.gap(), low, ..first }).collect())
    } else if first.high == last.high {
        Ok(lows.map(|low| Hand { low, ..first }).collect())
    } else {
        let reason = "has ends that share neither their high card nor their gap; \
            write a span such as `AKs-ATs` or `T9s-54s`";
        Err(reason.into())
    }
}

enum Written {
    Hand(Hand),
    AnyKicker { high: u8, suits: Suits },
}

impl Written {
    fn read(text: &str) -> Result<Self, String> {
        let Some((first, second, suits)) = ranks_and_suits(text) else {
            return Err("is not a hand; write hands such as `QQ+`, `AKs`, `A5s-A2s` or `AhKh:0.5`".into());
        };
        let Some(second) = second else { return Ok(Self::AnyKicker { high: first, suits }) };
        let suits = match suits {
            Suits::Suited | Suits::Offsuit if first == second => {
                let pair = Hand { high: first, low: first, suits: Suits::Any };
                return Err(format!("is a pair, which takes no `s` or `o`; write `{pair}`"));
            }
            Suits::Exactly(one, other) if (first, one) == (second, other) => {
                return Err(format!("has {} twice; change one of the cards", Card::new(first, one)));
            }
            Suits::Exactly(one, other) if (first, one) < (second, other) => Suits::Exactly(other, one),
            suits => suits,
        };
        Ok(Self::Hand(Hand { high: first.max(second), low: first.min(second), suits }))
    }
}

/// In the order written. The second rank is `None` for an `x`.
fn ranks_and_suits(mut text: &str) -> Option<(u8, Option<u8>, Suits)> {
    let first = take_rank(&mut text)?;
    let first_suit = take_suit(&mut text);
    let second = match text.strip_prefix(['x', 'X']) {
        Some(rest) => {
            text = rest;
            None
        }
        None => Some(take_rank(&mut text)?),
    };
    let suits = match (first_suit, text) {
        (None, "") => Suits::Any,
        (None, "s" | "S") => Suits::Suited,
        (None, "o" | "O") => Suits::Offsuit,
        // Both suits may follow the ranks, as in `AKhh`.
        _ => {
            let suits = Suits::Exactly(first_suit.or_else(|| take_suit(&mut text))?, take_suit(&mut text)?);
            text.is_empty().then_some(suits)?
        }
    };
    Some((first, second, suits))
}

impl Hand {
    pub(super) fn is_pair(self) -> bool {
        self.high == self.low
    }

    fn gap(self) -> u8 {
        self.high - self.low
    }

    /// Each of them once, spades first.
    pub(super) fn combos(self) -> impl Iterator<Item = Combo> {
        let suits = (0..16).rev().map(|both| (both / 4, both % 4));
        let allowed = suits.filter(move |&(high, low)| match self.suits {
            Suits::Any => !self.is_pair() || high > low,
            Suits::Suited => high == low,
            Suits::Offsuit => high != low,
            exactly => exactly == Suits::Exactly(high, low),
        });
        allowed
            .filter_map(move |(high, low)| Combo::new(Card::new(self.high, high), Card::new(self.low, low)))
    }
}

impl fmt::Display for Hand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = match self.suits {
            Suits::Any => "",
            Suits::Suited => "s",
            Suits::Offsuit => "o",
            Suits::Exactly(high, low) => {
                return write!(f, "{}{}", Card::new(self.high, high), Card::new(self.low, low));
            }
        };
        write!(f, "{}{}{suffix}", rank_letter(self.high), rank_letter(self.low))
    }
}
