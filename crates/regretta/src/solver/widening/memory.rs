//! The memory of widening a spot, during which its state exists in both precisions.

use bytesize::ByteSize;

use crate::holdem::Spot;
use crate::{Error, Limits, Precision, Result, Rule};

/// What widening `spot` on so many `threads` takes beyond its solve in `f32`: a state twice as large. Half of that is
/// given back afterwards.
pub(in crate::solver) fn extra_bytes(spot: &Spot, rule: Option<Rule>, threads: usize) -> u64 {
    let narrow = spot.memory_bytes_on(threads, Some(Precision::F32), rule);
    let wide = spot.memory_bytes_on(threads, Some(Precision::F64), rule);
    (wide - narrow).saturating_mul(2)
}

/// Whether one solve has the memory to widen.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct WideningMemory {
    /// This solve's part of the [`extra_bytes`].
    pub extra_bytes: u64,
    limit: u64,
    fits: bool,
}

impl WideningMemory {
    /// For a solve that holds `fraction` of the later streets, with the most of its `threads` that leave it room to
    /// widen. So whether it can widen does not depend on the threads: it can if it could on one.
    pub(in crate::solver) fn reserve(
        spot: &Spot,
        rule: Rule,
        fraction: f64,
        threads: usize,
        limits: &Limits,
    ) -> (Self, usize) {
        let narrow_bytes = |threads| spot.memory_bytes_on(threads, Some(Precision::F32), Some(rule));
        let on = |threads| {
            let extra_bytes = (fraction * extra_bytes(spot, Some(rule), threads) as f64) as u64;
            // The spot's own check counts one thread.
            let other_threads = narrow_bytes(threads) - narrow_bytes(1);
            let rest = limits.memory_bytes.saturating_sub(extra_bytes).saturating_sub(other_threads);
            let fits = spot.check_memory(&Limits::with_memory(rest), Precision::F32, rule, fraction).is_ok();
            Self { extra_bytes, limit: limits.memory_bytes, fits }
        };
        let alone = on(1);
        if !alone.fits {
            return (alone, threads);
        }
        // The last count that fits lies between these.
        let (mut fitting, mut most) = (1, threads);
        while fitting < most {
            let middle = most - (most - fitting) / 2;
            if on(middle).fits {
                fitting = middle;
            } else {
                most = middle - 1;
            }
        }
        (on(fitting), fitting)
    }

    pub(in crate::solver) fn check(self) -> Result<()> {
        if self.fits {
            return Ok(());
        }
        let [extra, limit] = [self.extra_bytes, self.limit].map(|bytes| ByteSize(bytes).display().si());
        Err(Error::limit(format!("that takes {extra} more memory, which is past the limit of {limit}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_solve_gives_up_the_threads_that_would_keep_it_from_widening() {
        let text = include_str!("../../../tests/spots/flop_3bet.toml");
        let spot = Spot::parse(text, &Limits::with_memory(u64::MAX)).unwrap();
        let peak = |threads| spot.memory_bytes_on(threads, None, None) + extra_bytes(&spot, None, threads);
        let reserve = |limit| {
            let (memory, threads) =
                WideningMemory::reserve(&spot, Rule::LADCFR, 1.0, 128, &Limits::with_memory(limit));
            (memory.check().is_ok(), threads)
        };
        assert_eq!(reserve(peak(128)), (true, 128));
        assert_eq!(reserve(peak(60)), (true, 60));
        assert_eq!(reserve(peak(1) - 1), (false, 128));
    }
}
