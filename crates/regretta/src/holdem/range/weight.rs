//! The number that says how much of a hand is in a range.

use crate::message::quote;
use crate::{Error, Result};

/// An export may round the sum of a hand's frequencies up to this. It counts as 1.
pub(super) const ROUNDED_ONE: f64 = 1.01;

/// What a number without a `%` sign is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unit {
    Fraction,
    Percent,
}

/// Reads a weight as a fraction from 0 to 1.
pub(super) fn parse(text: &str, unit: Unit) -> Result<f64> {
    let refuse = |reason: &str| Err(Error::input(format!("the weight {} {reason}", quote(text))));
    let (digits, unit) = text.strip_suffix('%').map_or((text, unit), |bare| (bare.trim_end(), Unit::Percent));
    let allowed = match unit {
        Unit::Fraction => "write a fraction from 0 to 1, such as `0.5`, or per cent, such as `50%`",
        Unit::Percent => "write per cent from 0 to 100, such as `12.5`",
    };
    let Some(number) = number(digits) else { return refuse(&format!("is not a number; {allowed}")) };
    let weight = match unit {
        Unit::Fraction => number,
        // Dividing would round twice, and `33.3%` would then differ from `0.333`.
        Unit::Percent => format!("{digits}e-2").parse().unwrap_or(number / 100.0),
    };
    let is_zero = !digits.chars().take_while(|c| !matches!(c, 'e' | 'E')).any(|c| matches!(c, '1'..='9'));
    if is_zero {
        Ok(0.0)
    } else if weight.is_sign_negative() {
        refuse(&format!("is negative; {allowed}"))
    } else if weight == 0.0 {
        refuse("is too small to tell from zero; write `0` or a larger weight")
    } else if weight <= ROUNDED_ONE {
        Ok(weight.min(1.0))
    } else if unit == Unit::Fraction && weight < 2.0 {
        refuse("is above 1, which is the whole hand; write a fraction from 0 to 1")
    } else if unit == Unit::Fraction && weight <= 100.0 {
        refuse(&format!(
            "is above 1, and if it is per cent then `1` could mean 1% or all; write `{digits}%` or a fraction"
        ))
    } else {
        refuse(&format!("is too large; {allowed}"))
    }
}

/// Unlike [`str::parse`], it takes neither `inf` nor `NaN`.
pub(super) fn number(text: &str) -> Option<f64> {
    if text.contains(|c: char| c.is_ascii_digit()) { text.parse().ok() } else { None }
}
