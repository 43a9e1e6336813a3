use fearless_simd::Level;

use super::Case;
use super::waves::river_of_1326_hands;
use crate::engine::gpu::{self, Gpu, Tuning};
use crate::engine::range::{RangeEngine, cuda, shared};
use crate::engine::workers::Pool;

impl Case {
    fn cuda(&self, gpu: &Gpu, tuning: Tuning) -> Box<dyn RangeEngine> {
        cuda::engine(gpu, self.plan.clone(), self.algorithm, self.precision, tuning, None).unwrap()
    }
}

/// Programs for every spot, rivers too.
fn programs() -> Tuning {
    Tuning { river_kernels: false, ..Tuning::default() }
}

/// With all the shared memory, a gaming card's and none, and with many pieces and few.
fn tunings() -> [Tuning; 5] {
    let usual = Tuning::default();
    [
        programs(),
        Tuning { max_shared_bytes: 64 * 1024, ..usual },
        Tuning { max_shared_bytes: 0, ..usual },
        Tuning { blocks: Some(1), ..programs() },
        Tuning { blocks: Some(1), max_shared_bytes: 0, replayed: false, ..usual },
    ]
}

/// It has more sequences than a block takes at once, long paths, rake and every hand.
fn wide_river(seed: u64) -> Case {
    Case::new(seed, include_str!("../../../../tests/spots/river_full_rake.toml").into())
}

#[test]
#[ignore = "needs a GPU"]
fn a_restart_with_other_payoffs_equals_a_new_engine() {
    let gpu = gpu::open(0).unwrap();
    let raked = wide_river(0);
    let free = Case::new(0, raked.text.replace("rake = {", "# {"));
    assert!(raked.plan.nodes != free.plan.nodes);
    for tuning in [Tuning::default(), programs()] {
        let mut engine = raked.cuda(&gpu, tuning);
        engine.iterate(5).unwrap();
        engine.restart(&free.plan).unwrap();
        free.assert_same_bits(&mut *engine, &mut *free.cuda(&gpu, tuning));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_long_run_is_the_same_however_it_is_divided() {
    let gpu = gpu::open(0).unwrap();
    let case = Case::random(2);
    let [mut whole, mut divided] = [(); 2].map(|()| case.cuda(&gpu, Tuning::default()));
    whole.iterate(1300).unwrap();
    for counts in [&[700][..], &[5], &[512, 1, 500]] {
        divided.restart(&case.plan).unwrap();
        counts.iter().for_each(|&count| divided.iterate(count).unwrap());
    }
    let mut resumed = case.cuda(&gpu, Tuning::default());
    case.set_state(&mut *resumed, &case.state(&mut *divided));
    resumed.iterate(287).unwrap();
    assert!(case.state(&mut *resumed) == case.state(&mut *whole));
}

#[test]
#[ignore = "needs a GPU"]
fn the_gpu_steps_like_the_reference() {
    let gpu = gpu::open(0).unwrap();
    for (seed, tuning) in (0..120).zip(tunings().into_iter().cycle()) {
        let case = Case::random(seed);
        case.assert_steps_like_the_reference(&mut *case.cuda(&gpu, tuning));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn each_seat_may_have_any_win_tie_and_loss_and_1326_hands() {
    let gpu = gpu::open(0).unwrap();
    for case in (0..48).map(Case::random).chain((0..8).map(river_of_1326_hands)) {
        let case = case.with_any_payoffs();
        case.assert_steps_like_the_reference(&mut *case.cuda(&gpu, programs()));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_spot_that_is_shared_with_the_cpu_steps_like_the_reference_and_repeats() {
    let gpu = gpu::open(0).unwrap();
    for case in (0..32).filter(|seed| seed % 8 >= 4).map(Case::random) {
        let cards = 1 + case.seed as usize * 5 % (case.plan.levels[1].boards.len() - 1);
        let engine = |threads| {
            let pool = Pool::new(threads, Level::new()).unwrap();
            shared::engine(&gpu, case.plan.clone(), case.algorithm, case.precision, cards, pool).unwrap()
        };
        let mut restarted = engine(3);
        case.assert_steps_like_the_reference(&mut *restarted);
        restarted.restart(&case.plan).unwrap();
        case.assert_same_bits(&mut *restarted, &mut *engine(1));
        case.assert_stays_symmetric_and_honest(&mut *engine(2));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_run_repeats_bit_for_bit_wherever_its_rows_are_and_however_it_is_cut_and_launched() {
    let gpu = gpu::open(0).unwrap();
    for case in (0..16).map(Case::random) {
        let other = Tuning { blocks: Some(1), max_shared_bytes: 0, replayed: false, ..programs() };
        case.assert_same_bits(&mut *case.cuda(&gpu, other), &mut *case.cuda(&gpu, programs()));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn hands_that_are_alike_stay_alike_on_the_gpu() {
    let gpu = gpu::open(0).unwrap();
    for case in (8..16).chain(24..32).map(Case::random) {
        for tuning in [Tuning::default(), programs()] {
            case.assert_stays_symmetric_and_honest(&mut *case.cuda(&gpu, tuning));
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn the_gpu_multiplies_by_matrices_like_the_reference_and_repeats() {
    let gpu = gpu::open(0).unwrap();
    for (case, tuning) in (0..40).map(Case::with_matrices).zip(tunings().into_iter().cycle()) {
        case.assert_steps_like_the_reference(&mut *case.cuda(&gpu, tuning));
        if case.seed < 8 {
            let stepped = Tuning { replayed: false, ..programs() };
            case.assert_same_bits(&mut *case.cuda(&gpu, stepped), &mut *case.cuda(&gpu, programs()));
            case.assert_stays_symmetric_and_honest(&mut *case.cuda(&gpu, tuning));
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn matrices_are_shared_with_the_cpu() {
    let gpu = gpu::open(0).unwrap();
    for case in [1, 2, 4, 5, 6, 7, 9, 14].map(Case::with_matrices) {
        let pool = Pool::new(2, Level::new()).unwrap();
        let mut engine =
            shared::engine(&gpu, case.plan.clone(), case.algorithm, case.precision, 1, pool).unwrap();
        case.assert_steps_like_the_reference(&mut *engine);
    }
}

/// Short enough to run under compute-sanitizer.
#[test]
#[ignore = "needs a GPU"]
fn every_kernel_path_on_a_few_spots() {
    let gpu = gpu::open(0).unwrap();
    for (seed, tuning) in [1, 2, 3, 4, 5, 10, 12, 13, 14, 18].into_iter().zip(tunings().into_iter().cycle()) {
        let case = Case::random(seed);
        case.assert_steps_like_the_reference(&mut *case.cuda(&gpu, tuning));
    }
}
