//! Reads the counts among the options.

use std::num::NonZeroUsize;
use std::str::FromStr;

use regretta::holdem::Card;

/// Reads a whole number. `1_000_000` and `1e6` will do too.
pub(crate) fn iterations(text: &str) -> Result<u64, &'static str> {
    let text = text.trim().replace('_', "");
    if text.split_once('.').is_some_and(|(_, decimals)| decimals == "000") {
        return Err("its point can be a decimal point or mark thousands; write the number without it");
    }
    let whole = |number: &f64| number.fract() == 0.0 && (0.0..u64::MAX as f64).contains(number);
    let number = text.parse().ok().or_else(|| text.parse().ok().filter(whole).map(|number| number as u64));
    number.ok_or("write a whole number from 0 up, such as 5000 or 1e6")
}

pub(crate) fn threads(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.trim().parse().map_err(|_| "write a whole number from 1 up, or leave the option out for all cores")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_is_whole_and_has_one_reading() {
        for text in ["10000", " 10_000 ", "1e4", "0.1E5", "10000.0"] {
            assert_eq!(iterations(text), Ok(10_000), "{text}");
        }
        for text in ["10.000", "10,000", "1.5", "-1", "1e-1", "1e20", "inf", "nan", ""] {
            assert!(iterations(text).is_err(), "{text}");
        }
    }
}

/// The cards of a board, as one value.
#[derive(Clone)]
pub(crate) struct Board(pub Vec<Card>);

impl FromStr for Board {
    type Err = regretta::Error;

    fn from_str(text: &str) -> regretta::Result<Self> {
        Card::parse_board(text).map(Self)
    }
}
