use fearless_simd::Level;

use super::Case;
use crate::engine::sequence::cpu::TILE_WORK;
use crate::engine::workers::levels;

/// Threads and tiles even for the smallest game, at each SIMD width that this machine has.
fn tunings() -> Vec<(Level, usize, u64)> {
    let shapes = [(1, 40), (2, 700), (5, 5000), (2, TILE_WORK)].into_iter().zip(levels().into_iter().cycle());
    shapes.map(|((threads, tile_work), level)| (level, threads, tile_work)).collect()
}

#[test]
fn the_cpu_steps_like_the_reference() {
    for (seed, tuning) in (0..400).zip(tunings().into_iter().cycle()) {
        let case = Case::random(seed);
        case.assert_steps_like_the_reference(&mut *case.cpu(tuning));
    }
}

#[test]
fn threads_tiles_and_simd_width_change_no_bit() {
    for case in (0..48).map(Case::random).chain([Case::named(1, "leduc_poker")]) {
        for tuning in tunings() {
            case.assert_same_bits_as_one_thread(&mut *case.cpu(tuning));
        }
    }
}

#[test]
fn a_dense_matrix_steps_like_the_reference_and_keeps_its_bits() {
    for (seed, tuning) in (0..16).zip(tunings().into_iter().cycle()) {
        let case = Case::matrix(seed);
        case.assert_steps_like_the_reference(&mut *case.cpu(tuning));
        case.assert_same_bits_as_one_thread(&mut *case.cpu(tuning));
    }
}
