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
    let whole = |number: &f64| number.fract() == 0.0 && (0.0..u64::MAX as f64).contains(number);
    let number = text.parse().ok().or_else(|| text.parse().ok().filter(whole).map(|number| number as u64));
    number.ok_or("write a whole number from 0 up, such as 5000 or 1e6")
}

pub(crate) fn threads(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.trim().parse().map_err(|_| "write a whole number from 1 up, or leave the option out for all cores")
}

/// A bare number is seconds.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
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
