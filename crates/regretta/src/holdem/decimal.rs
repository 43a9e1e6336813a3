//! Exact decimal numbers. In floating point 1.005 lies below its half, and a bet of it would round down.

use std::fmt;
use std::ops::{Add, Sub};

/// A number from 0 up with nine decimals, held as a whole number of billionths.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Decimal(u128);

const ONE: u128 = 1_000_000_000;

impl Decimal {
    pub(super) const ZERO: Self = Self(0);
    pub(super) const HUNDRED: Self = Self(100 * ONE);
    /// The bounds of an amount of chips. Within them no sum overflows, and a product does only if it is far
    /// past any stack.
    pub(super) const LEAST: f64 = 1e-9;
    pub(super) const MOST: f64 = 1e12;

    /// The number as it was written, which is the shortest decimal that reads as `number`.
    pub(super) fn new(number: f64) -> Self {
        // A decimal of at most 15 digits is the only one so short that reads as its `f64`.
        let billionths = (number * ONE as f64).round();
        if (0.0..1e15).contains(&billionths) && billionths / ONE as f64 == number {
            return Self(u128::from(billionths as u64));
        }
        let text = number.clamp(0.0, 1e24).abs().to_string();
        let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
        let tenths: u128 = format!("{whole}{fraction:0<10.10}").parse().unwrap_or(0);
        Self((tenths + 5) / 10)
    }

    /// Rounds a computed number, which has no written digits to keep.
    pub(super) fn near(number: f64) -> Self {
        Self((number * ONE as f64).round() as u128)
    }

    pub(super) fn to_f64(self) -> f64 {
        // One division of exact numbers rounds once; a larger number goes through its digits for that.
        match u64::try_from(self.0) {
            Ok(small) if small < 1 << f64::MANTISSA_DIGITS => small as f64 / ONE as f64,
            _ => format!("{}e-9", self.0).parse().unwrap_or(f64::MAX),
        }
    }

    /// The product, with further decimals dropped.
    pub(super) fn times(self, factor: Self) -> Self {
        Self(self.0.saturating_mul(factor.0) / ONE)
    }

    /// This many per cent of `whole`, with further decimals dropped.
    pub(super) fn per_cent_of(self, whole: Self) -> Self {
        Self(self.0.saturating_mul(whole.0) / Self::HUNDRED.0)
    }

    /// The nearest multiple of `unit`, with halves going up.
    pub(super) fn round_to(self, unit: Self) -> Self {
        Self((self.0 + unit.0 / 2) / unit.0 * unit.0)
    }

    /// The nearest whole number, with halves going to the even one.
    pub(super) fn round_ties_even(self) -> Self {
        let is_even = (self.0 / ONE).is_multiple_of(2);
        Self((self.0 + ONE / 2 - u128::from(is_even)) / ONE * ONE)
    }
}

impl Add for Decimal {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl Sub for Decimal {
    type Output = Self;

    /// Stops at zero, since the amounts of a stored tree need not follow the rules.
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_f64().fmt(f)
    }
}
