//! Numbers as they are written: their values, and how much rounding their digits admit to.

/// A decimal with fewer places than this is taken as exact, or else 0.5 and 0.4 would pass for a distribution.
const FEWEST_ROUNDED_PLACES: i32 = 2;
/// Caps the slack, or else a long list of short decimals could miss whole actions. It lets a die be six times 0.17.
const MOST_SLACK: f64 = 0.02;
/// A decimal with many digits may still have been an `f32`.
const SINGLE_PRECISION_SLACK: f64 = 1e-6;

/// The value of an integer, a decimal or a fraction. It may be infinite or NaN.
pub(super) fn value(word: &str) -> Option<f64> {
    word.parse().ok().or_else(|| {
        let (numerator, denominator) = word.split_once('/')?;
        let numerator: f64 = numerator.parse().ok()?;
        let denominator: f64 = denominator.parse().ok()?;
        // A denominator that overflowed must not pass for a quotient of zero.
        Some(if denominator.is_finite() { numerator / denominator } else { f64::NAN })
    })
}

/// Returns how far probabilities written as `words` may miss a sum of 1: half a unit in the last place of each
/// decimal that may have been rounded. Three times 0.33 may miss it by 0.015.
pub(super) fn slack(words: &[&str]) -> f64 {
    let rounded =
        words.iter().filter_map(|word| Digits::of(word)).filter(|d| d.places >= FEWEST_ROUNDED_PLACES);
    // All are taken to be rounded as finely as the longest: beside 0.495, the number 0.25 stands for 0.250.
    let Some(finest) = rounded.clone().map(|digits| digits.significant).max() else { return 0.0 };
    let slack: f64 = rounded.map(|digits| 0.5 * 0.1f64.powi(digits.places.max(finest))).sum();
    slack.min(MOST_SLACK) + SINGLE_PRECISION_SLACK
}

struct Digits {
    places: i32,
    significant: i32,
}

impl Digits {
    /// Counts the digits of a decimal. Returns `None` for a fraction, which is exact.
    fn of(word: &str) -> Option<Self> {
        if word.contains('/') {
            return None;
        }
        let (mantissa, exponent) = word.split_once(['e', 'E']).unwrap_or((word, "0"));
        let places = mantissa.split_once('.').map_or(0, |(_, decimals)| decimals.len());
        let significant = mantissa.bytes().filter(u8::is_ascii_digit).skip_while(|&digit| digit == b'0');
        Some(Self {
            places: i32::try_from(places).ok()?.checked_sub(exponent.parse().ok()?)?,
            significant: significant.count().try_into().ok()?,
        })
    }
}
