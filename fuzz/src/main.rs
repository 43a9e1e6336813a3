//! One libFuzzer binary for all targets, of which `FUZZ_TARGET` names one. A target panics where the code is wrong.

#![no_main]

mod foreign;
mod games;
mod holdem;
mod solutions;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::LazyLock;

use regretta::{Device, Limits, Options};

type Target = fn(&[u8]);

const TARGETS: [(&str, Target); 15] = [
    ("games", games::name),
    ("rules", games::settings),
    ("efg", games::gambit),
    ("nfg", games::gambit),
    ("ranges", holdem::range),
    ("sizes", holdem::sizes),
    ("spots", holdem::spot),
    ("lines", holdem::line),
    ("boards", holdem::boards),
    ("hands", holdem::hand),
    ("pio", foreign::pio),
    ("texas", foreign::texas),
    ("upi", foreign::upi),
    ("rgt", solutions::file),
    ("packets", regretta_net::fuzzing::packets),
];

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let name = std::env::var("FUZZ_TARGET").unwrap_or_default();
    TARGETS.iter().find(|(known, _)| *known == name).expect("FUZZ_TARGET should name a target").1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));

/// One CPU thread, and so many megabytes.
fn options(megabytes: u64) -> Options {
    let mut options = Options::with_limits(Limits::with_memory(megabytes * 1_000_000));
    (options.device, options.threads) = (Device::Cpu, NonZeroUsize::new(1));
    options
}

/// A file with these bytes, for a reader that takes a path.
fn file(name: &str, bytes: &[u8]) -> PathBuf {
    let path = PathBuf::from(std::env::var_os("FUZZ_SCRATCH").expect("FUZZ_SCRATCH should name a folder"))
        .join(name);
    std::fs::write(&path, bytes).unwrap();
    path
}
