//! The size of a bet or a raise, and the ways in which people write lists of them.

use std::fmt;
use std::str::FromStr;

use super::decimal::Decimal;
use super::number;
use crate::message::quote;
use crate::{Error, Result};

/// A bare number below this is more likely a multiple, of the pot or of a bet, than per cent.
pub(super) const AMBIGUOUS_BELOW: f64 = 5.0;

/// The size of a bet or a raise. It displays as, and parses from, its spelling in a spot file.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Size {
    /// `33%`: a call, and on top of it this many per cent of the pot after calling.
    PerCent(f64),
    /// `2.5x`: this many times the opponent's total on the street. Only a raise can have it.
    Times(f64),
    /// `40c`: this total on the street.
    Chips(f64),
    /// `e`, `2e` or `2e200%`: the share of the pot that, bet and called so many times, ends all-in.
    Geometric {
        /// The number of bets. `None` is one for each street that is left.
        bets: Option<u8>,
        /// The size is at most this many per cent of the pot.
        cap: Option<f64>,
    },
    /// `allin`: all that is left.
    AllIn,
}

impl Size {
    /// Whether its numbers are above 0, as those of a parsed size are.
    pub(super) fn is_valid(self) -> bool {
        let is_positive = |number: f64| number.is_finite() && number >= Decimal::LEAST;
        match self {
            Self::PerCent(number) | Self::Times(number) | Self::Chips(number) => is_positive(number),
            Self::Geometric { bets, cap } => bets != Some(0) && cap.is_none_or(is_positive),
            Self::AllIn => true,
        }
    }
}

/// What a size is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Bet,
    Raise,
}

/// Reads sizes between commas, semicolons or spaces. `warn` hears of those that may not be what was meant.
pub(super) fn parse(text: &str, purpose: Purpose, warn: &mut dyn FnMut(String)) -> Result<Vec<Size>> {
    let mut text = text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    for (spelling, plain) in [
        ("all in", "allin"),
        ("all-in", "allin"),
        ("all_in", "allin"),
        ("×", "x"),
        (" %", "%"),
        ("% pot", "%"),
        (" x", "x"),
        ("chips", "c"),
        (" c", "c"),
    ] {
        text = text.replace(spelling, plain);
    }
    refuse_decimal_commas(&text)?;
    let mut sizes = Vec::new();
    for piece in text.split([',', ';']).map(str::trim) {
        let piece = if piece == "pot" { "100%" } else { piece };
        if piece.split(' ').any(|word| word == "pot") {
            return Err(Error::input(format!(
                "in {}, `pot` can be a unit or a size of its own; write a multiple of the pot in per cent, as \
                 `200%` for 2 pots, or put commas between the sizes",
                quote(piece)
            )));
        }
        for word in piece.split_whitespace() {
            sizes.push(one(word, purpose, warn)?);
        }
    }
    Ok(sizes)
}

/// Refuses `33,5` and `1,000c`, which may be one number each. `33,75` is a list, as PioSOLVER writes them.
pub(super) fn refuse_decimal_commas(text: &str) -> Result<()> {
    for word in text.split([' ', ';']) {
        for (left, rest) in word.split(',').zip(word.split(',').skip(1)) {
            let (right, unit) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
            let (Ok(first), Ok(second)) = (left.parse::<u64>(), right.parse::<u64>()) else { continue };
            let thirds = right.len() == 2 && first.abs_diff(second) <= 1;
            let odd = left.len() == 1 || right.len() == 1 || right.starts_with('0') || thirds;
            let is_ambiguous = match unit {
                "" | "%" => odd,
                // Nobody raises to 50.3 times the bet, so `50,3x` is a list.
                "x" => first < 20,
                _ => unit == "c",
            };
            if is_ambiguous {
                let point = if right.len() == 3 && first > 0 { "" } else { "." };
                return Err(Error::input(format!(
                    "`{left},{rest}` can mean one size or two; write `{left}{point}{rest}` or `{left}{unit}, {rest}`"
                )));
            }
        }
    }
    Ok(())
}

fn one(word: &str, purpose: Purpose, warn: &mut dyn FnMut(String)) -> Result<Size> {
    if let Some(size) = geometric(word) {
        return size.map_err(|why| Error::input(format!("{} {why}", quote(word))));
    }
    let (digits, unit) = word.split_at(word.trim_end_matches(['%', 'x', 'c']).len());
    let refuse = |why: String| Err(Error::input(format!("{} {why}", quote(word))));
    let is_negative = digits.strip_prefix('-').and_then(number::plain).is_some();
    let is_zero = number::plain(digits).is_some_and(|number| number < Decimal::LEAST);
    if is_negative || is_zero {
        return refuse("is no size, since it is not above 0; for no sizes at all write `[]`".into());
    }
    match (word, number::plain(digits), unit) {
        ("allin" | "a" | "ai" | "jam" | "shove", ..) => Ok(Size::AllIn),
        (_, Some(number), "%") => Ok(Size::PerCent(rounded(number))),
        (_, Some(number), "c") => Ok(Size::Chips(rounded(number))),
        (_, Some(number), "x") if purpose == Purpose::Raise => Ok(Size::Times(rounded(number))),
        (_, Some(number), "x") => refuse(format!(
            "can mean {number} times the pot or {number} times an earlier bet, and a first bet has none to \
             multiply; write `{}%` for the pot, or list it under `raise`",
            Decimal::new(number).times(Decimal::HUNDRED),
        )),
        (_, Some(number), "") if number < AMBIGUOUS_BELOW => {
            let (other, spelled) = match purpose {
                Purpose::Raise if number > 1.0 => ("the bet", format!("{number}x")),
                _ => ("the pot", format!("{}%", Decimal::new(number).times(Decimal::HUNDRED))),
            };
            if number.fract() != 0.0 {
                return refuse(format!(
                    "can mean {number}% of the pot or {number} times {other}; write `{number}%` or `{spelled}`"
                ));
            }
            warn(format!("`{word}` is {number}% of the pot; for {number} times {other} write `{spelled}`"));
            Ok(Size::PerCent(rounded(number)))
        }
        (_, Some(number), "") => Ok(Size::PerCent(rounded(number))),
        _ => refuse(
            "is not a size; write `33%` of the pot, `2.5x` the bet, `40c` in chips, `e`, `2e` or `2e200%` \
             for a geometric size, or `allin`"
                .into(),
        ),
    }
}

/// Reads `e`, `2e`, `e200%` or `2e200%`. An error is the rest of a sentence about the word, and `None` is a word of
/// another kind.
fn geometric(word: &str) -> Option<Result<Size, &'static str>> {
    let (bets, cap) = word.split_once('e')?;
    if !bets.is_empty() && number::plain(bets).is_none() {
        return None;
    }
    let cap = match cap.strip_suffix('%').and_then(number::plain) {
        Some(cap) if cap >= Decimal::LEAST => Some(rounded(cap)),
        _ if cap.is_empty() => None,
        _ if cap.starts_with(char::is_alphabetic) => return None,
        _ => {
            return Some(Err(
                "can be a geometric size with a cap, or a number with an exponent; write a cap in \
                per cent above 0, as in `2e200%`, or the number with all its digits",
            ));
        }
    };
    Some(match bets.parse() {
        Ok(bets @ 1..) => Ok(Size::Geometric { bets: Some(bets), cap }),
        _ if bets.is_empty() => Ok(Size::Geometric { bets: None, cap }),
        _ => Err("needs a whole number of bets from 1 to 255, as in `2e`"),
    })
}

/// Keeps the nine decimals that count.
pub(super) fn rounded(number: f64) -> f64 {
    Decimal::new(number).to_f64()
}

/// Reads exactly one size.
pub(super) fn parse_one(text: &str, purpose: Purpose) -> Result<Size> {
    match parse(text, purpose, &mut |_| {})?[..] {
        [size] => Ok(size),
        _ => Err(Error::input(format!("{} is not one size; write one such as `33%`", quote(text)))),
    }
}

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse_one(text, Purpose::Raise)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PerCent(share) => write!(f, "{share}%"),
            Self::Times(factor) => write!(f, "{factor}x"),
            Self::Chips(chips) => write!(f, "{chips}c"),
            Self::Geometric { bets, cap } => {
                let bets = bets.map_or(String::new(), |bets| bets.to_string());
                let cap = cap.map_or(String::new(), |cap| format!("{cap}%"));
                write!(f, "{bets}e{cap}")
            }
            Self::AllIn => f.write_str("allin"),
        }
    }
}
