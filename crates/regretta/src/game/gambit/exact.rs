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

fn fractions(probabilities: &[f64]) -> Option<Vec<String>> {
    let fractions: Vec<_> = probabilities.iter().map(|&p| Fraction::of(p)).collect::<Option<_>>()?;
    let common = fractions.iter().try_fold(1u64, |common, fraction| {
        common.checked_mul(fraction.denominator / common.gcd(&fraction.denominator))
    })?;
    let shares =
        fractions.iter().map(|part| u128::from(part.numerator) * u128::from(common / part.denominator));
    (shares.sum::<u128>() == common.into()).then(|| fractions.iter().map(Fraction::to_string).collect())
}

/// The largest probability becomes what the others leave.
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
    /// The first convergent of the continued fraction of `value`, which is not negative, that rounds to it.
    fn of(value: f64) -> Option<Self> {
        let (mut before, mut last, mut rest) = ((0.0, 1.0), (1.0, 0.0), value);
        loop {
            let term = rest.floor();
            (before, last) = (last, (term * last.0 + before.0, term * last.1 + before.1));
            if !(last.0 < MAX_EXACT && last.1 < MAX_EXACT) {
                return None;
            }
            if last.0 / last.1 == value {
                return Some(Self { numerator: last.0 as u64, denominator: last.1 as u64 });
            }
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
