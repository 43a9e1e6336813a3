//! Reads the values of a job's options as users write them. An error is advice, to follow the text that it is about.

use std::time::Duration;

use bytesize::ByteSize;

use crate::{Error, Result, Rule};

/// Reads an update rule, or `auto`, which is `None`.
///
/// # Errors
///
/// If the text is no [`Rule`].
pub fn parse_rule(text: &str) -> Result<Option<Rule>> {
    if text.trim().eq_ignore_ascii_case("auto") { Ok(None) } else { text.parse().map(Some) }
}

/// Reads a time such as `90s` or `1h 5m`. A bare number is seconds.
///
/// # Errors
///
/// If the text is no finite time from 0 up, or has a capital `M`, which would mean months.
pub fn parse_duration(text: &str) -> Result<Duration> {
    if text.contains('M') {
        return Err(Error::input("a capital M would mean months; write minutes as in 5m"));
    }
    let parsed = match text.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    parsed.ok_or_else(|| Error::input("write a time such as 90s, 5m or 2h"))
}

/// Reads a size of memory such as `8GB` or `512MiB`, in bytes. A bare number is bytes.
///
/// # Errors
///
/// If the text is no finite size from 0 up.
pub fn parse_size(text: &str) -> Result<u64> {
    match text.trim().parse::<ByteSize>() {
        Ok(size) => Ok(size.0),
        Err(_) => Err(Error::input("write a size such as 8GB or 512MiB")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn minutes_are_never_read_as_months() {
        assert_eq!(parse_duration("1h 5m").unwrap(), Duration::from_secs(3900));
        assert!(parse_duration("5M").unwrap_err().to_string().contains("months"));
    }

    #[test]
    fn a_time_and_a_size_are_finite_and_not_negative() {
        for text in ["inf", "nan", "-1", "1e999", "1,5"] {
            assert!(parse_duration(text).is_err() && parse_size(text).is_err(), "{text}");
        }
    }
}
