//! Reads sizes, times, rates, shares and switches as people write them. An error says how to write one.

use std::time::Duration;

use bytesize::ByteSize;

pub(crate) fn size(text: &str) -> Result<u64, &'static str> {
    let text = text.trim();
    // As an integer first, since the other way goes through a float.
    let size = text.parse().ok().or_else(|| text.parse::<ByteSize>().ok().map(|size| size.0));
    size.filter(|&size| size < 1 << 62).ok_or("write a size such as 4096, 100MB or 1GiB")
}

pub(crate) fn duration(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.trim().parse().map(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds
        .unwrap_or_else(|_| humantime::parse_duration(text).ok())
        .ok_or("write a time such as 8us, 500ms or 30s")
}

/// Bits a second.
pub(crate) fn rate(text: &str) -> Result<u64, &'static str> {
    let text = text.trim();
    if text.ends_with("B/s") || text.ends_with("Bps") {
        return Err("a capital B means bytes; write bits a second, such as 400G or 200Mbit");
    }
    let text = text.to_ascii_lowercase();
    let text =
        ["bit/s", "b/s", "bit", "bps"].iter().find_map(|unit| text.strip_suffix(unit)).unwrap_or(&text);
    let scaled = [('k', 1e3), ('m', 1e6), ('g', 1e9), ('t', 1e12)];
    let (number, scale) = scaled
        .iter()
        .find_map(|&(prefix, scale)| Some((text.strip_suffix(prefix)?, scale)))
        .unwrap_or((text, 1.0));
    let rate = number.trim().parse::<f64>().ok().filter(|rate| rate.is_finite() && *rate > 0.0);
    rate.map(|rate| (rate * scale) as u64).ok_or("write bits a second, such as 400G or 200Mbit")
}

pub(crate) fn share(text: &str) -> Result<f64, &'static str> {
    let number = |text: &str| text.trim().parse::<f64>().ok();
    let share = match (text.trim().strip_suffix('%'), text.split_once('/')) {
        (Some(per_cent), _) => number(per_cent).map(|per_cent| per_cent / 100.0),
        (_, Some((part, whole))) => number(part).zip(number(whole)).map(|(part, whole)| part / whole),
        _ => number(text),
    };
    share
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("write a share from 0 to 1, such as 0.01, 1% or 1/256")
}

pub(crate) fn switch(text: &str) -> Result<bool, &'static str> {
    match text.trim().to_ascii_lowercase().as_str() {
        "on" | "1" | "true" | "yes" => Ok(true),
        "off" | "0" | "false" | "no" => Ok(false),
        _ => Err("write on or off"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rates_and_shares_are_read_as_people_write_them() {
        for (text, bits) in [
            ("400G", 400e9),
            ("200mbit", 200e6),
            ("2.5 Gbit/s", 2.5e9),
            ("10Gbps", 10e9),
            ("25000Mb/s", 25e9),
            ("5000000", 5e6),
        ] {
            assert_eq!(rate(text), Ok(bits as u64), "{text}");
        }
        for (text, value) in [("0.25", 0.25), ("1%", 0.01), ("1/256", 0.00390625)] {
            assert_eq!(share(text), Ok(value), "{text}");
        }
        assert!(["10GB", "10GB/s", "10GBps", "-1G", "nan", ""].iter().all(|text| rate(text).is_err()));
        assert!(["2", "1/0", "-1%", "nan"].iter().all(|text| share(text).is_err()));
    }
}
