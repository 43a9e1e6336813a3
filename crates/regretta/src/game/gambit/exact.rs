//! Spells `f64` values for Gambit, which takes every number as an exact rational.

use std::fmt::{self, Display};

use num_bigint::BigUint;
use num_integer::Integer;

/// Integers up to this are exact in an `f64`, so a reader's division rounds only once.
const MAX_EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
/// Past this denominator, a fraction that fits a payoff is a coincidence and no easier to read.
const MAX_PAYOFF_DENOMINATOR: u64 = 100_000;

/// Displays a payoff as a decimal without an exponent, or as a fraction such as 1/3 where no decimal is
/// exact, so that a constant sum stays constant.
pub(super) struct Payoff(pub f64);

impl Display for Payoff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(payoff) = *self;
        // A fraction has a finite decimal if its denominator divides a power of ten.
        let repeats =
            |denominator: u64| !10u128.pow(u64::ilog2(denominator)).is_multiple_of(denominator.into());
        match Fraction::of(payoff.abs()) {
            Some(fraction)
                if fraction.denominator <= MAX_PAYOFF_DENOMINATOR && repeats(fraction.denominator) =>
            {
                write!(f, "{}{fraction}", if payoff < 0.0 { "-" } else { "" })
            }
            // Adding zero drops the sign of -0.
            _ => write!(f, "{}", payoff + 0.0),
        }
    }
}

/// Spells probabilities so that they add up to exactly 1. All read back as they were, except that the
/// largest may move by the rounding error of the sum.
pub(super) fn distribution(probabilities: &[f64]) -> Vec<String> {
    fractions(probabilities).unwrap_or_else(|| decimals(probabilities))
}

/// Spells the probabilities as fractions, if each is one and they add up to exactly 1.
fn fractions(probabilities: &[f64]) -> Option<Vec<String>> {
    let fractions: Vec<_> = probabilities.iter().map(|&p| Fraction::of(p)).collect::<Option<_>>()?;
    let common = fractions.iter().try_fold(1u64, |common, fraction| {
        common.checked_mul(fraction.denominator / common.gcd(&fraction.denominator))
    })?;
    let shares =
        fractions.iter().map(|part| u128::from(part.numerator) * u128::from(common / part.denominator));
    (shares.sum::<u128>() == common.into()).then(|| fractions.iter().map(Fraction::to_string).collect())
}

/// Spells the probabilities as decimals. The largest becomes what the others leave.
fn decimals(probabilities: &[f64]) -> Vec<String> {
    let mut words: Vec<_> = probabilities.iter().map(|p| p.abs().to_string()).collect();
    let largest = (0..words.len()).max_by(|&a, &b| probabilities[a].total_cmp(&probabilities[b]));
    let Some(largest) = largest else { return words };
    words[largest].clear();
    // The others are at most a half, so all their digits follow the point.
    let others = words.iter().filter_map(|word| word.strip_prefix("0."));
    let places = others.clone().map(str::len).max().unwrap_or(0);
    let taken: BigUint =
        others.filter_map(|digits| format!("{digits:0<places$}").parse::<BigUint>().ok()).sum();
    let left = BigUint::from(10u8).pow(places as u32) - taken;
    words[largest] = if places == 0 { "1".into() } else { format!("0.{left:0places$}") };
    words
}

struct Fraction {
    numerator: u64,
    denominator: u64,
}

impl Fraction {
    /// Finds the first convergent of the continued fraction of `value` that rounds to it. `value` must not be negative.
    ///
    /// Each term a of the continued fraction gives the next numerator and denominator as a times the last plus the one
    /// before. For 0.4 the terms are 0, 2 and 2, and the convergents 0/1, 1/2 and 2/5.
    fn of(value: f64) -> Option<Self> {
        let mut numerators = [0.0, 1.0];
        let mut denominators = [1.0, 0.0];
        let mut rest = value;
        loop {
            let term = rest.floor();
            let numerator = term * numerators[1] + numerators[0];
            let denominator = term * denominators[1] + denominators[0];
            if !(numerator < MAX_EXACT && denominator < MAX_EXACT) {
                return None;
            }
            if numerator / denominator == value {
                return Some(Self { numerator: numerator as u64, denominator: denominator as u64 });
            }
            numerators = [numerators[1], numerator];
            denominators = [denominators[1], denominator];
            rest = 1.0 / (rest - term);
        }
    }
}

impl Display for Fraction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.denominator {
            1 => write!(f, "{}", self.numerator),
            denominator => write!(f, "{}/{denominator}", self.numerator),
        }
    }
}
