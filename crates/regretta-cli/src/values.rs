//! Reads the values of options. The keywords of the Python package take the same.

use std::num::NonZeroUsize;
use std::time::Duration;

use bytesize::ByteSize;
use regretta::Rule;

/// `None` is `auto`.
pub fn rule(text: &str) -> regretta::Result<Option<Rule>> {
    (!text.trim().eq_ignore_ascii_case("auto")).then(|| text.parse()).transpose()
}

/// `1_000_000` and `1e6` will do too.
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

/// A bare number is seconds.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    if text.contains('M') {
        return Err("a capital M would mean months; write minutes as in 5m");
    }
    let parsed = match text.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    parsed.ok_or("write a time such as 90s, 5m or 2h")
}

/// A bare number is bytes.
pub fn size(text: &str) -> Result<u64, &'static str> {
    text.trim().parse::<ByteSize>().map(|size| size.0).map_err(|_| "write a size such as 8GB or 512MiB")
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
