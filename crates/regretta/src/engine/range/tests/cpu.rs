use fearless_simd::Level;

use super::Case;
use crate::engine::range::RangeEngine;
use crate::engine::range::cpu;
use crate::engine::workers::{Pool, levels};

impl Case {
    pub(super) fn cpu(&self, threads: usize, level: Level) -> Box<dyn RangeEngine> {
        cpu::engine(
            self.plan.clone(),
            self.algorithm,
            self.precision,
            Pool::new(threads, level).unwrap(),
            None,
        )
    }
}

#[test]
fn the_cpu_steps_like_the_reference() {
    for (seed, level) in (0..144).zip(levels().into_iter().cycle()) {
        let case = if seed % 4 < 2 { Case::random(seed) } else { Case::random(seed).with_any_payoffs() };
        case.assert_steps_like_the_reference(&mut *case.cpu(1 + seed as usize % 2, level));
    }
}

#[test]
fn threads_and_simd_width_change_no_bit() {
    for (seed, level) in (0..32).zip(levels().into_iter().cycle()) {
        let case = Case::random(seed);
        case.assert_same_bits(
            &mut *case.cpu([2, 3, 16, 1, 7][seed as usize % 5], level),
            &mut *case.cpu(1, Level::new()),
        );
    }
}

#[test]
fn hands_that_are_alike_stay_alike_on_the_cpu() {
    for case in (8..16).chain(24..32).map(Case::random) {
        case.assert_stays_symmetric_and_honest(&mut *case.cpu(2, Level::new()));
    }
}

#[test]
fn the_cpu_multiplies_by_matrices_like_the_reference_on_any_threads() {
    for case in (0..24).map(Case::with_matrices) {
        case.assert_steps_like_the_reference(&mut *case.cpu(2, Level::new()));
        if case.seed < 7 {
            case.assert_same_bits(&mut *case.cpu(3, Level::new()), &mut *case.cpu(1, Level::new()));
            case.assert_stays_symmetric_and_honest(&mut *case.cpu(2, Level::new()));
        }
    }
}
