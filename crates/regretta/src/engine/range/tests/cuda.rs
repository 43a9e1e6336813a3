use regretta_graph::Gpu;

use super::Case;
use crate::engine::Engine;
use crate::engine::gpu::{self, Tuning};
use crate::engine::range::cuda;

impl Case {
    fn cuda(&self, gpu: &Gpu, tuning: Tuning) -> Box<dyn Engine> {
        cuda::engine(gpu, self.plan.clone(), self.algorithm, self.precision, tuning).unwrap()
    }
}

/// With all the shared memory, a gaming card's and none, and with many pieces and few.
fn tunings() -> [Tuning; 5] {
    let usual = Tuning::default();
    [
        usual,
        Tuning { max_shared_bytes: 64 * 1024, ..usual },
        Tuning { max_shared_bytes: 0, ..usual },
        Tuning { blocks: Some(1), ..usual },
        Tuning { blocks: Some(1), max_shared_bytes: 0, replayed: false, ..usual },
    ]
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
fn a_run_repeats_bit_for_bit_wherever_its_rows_are_and_however_it_is_launched() {
    let gpu = gpu::open(0).unwrap();
    for case in (0..16).map(Case::random) {
        let other = Tuning { max_shared_bytes: 0, replayed: false, ..Tuning::default() };
        case.assert_same_bits(&mut *case.cuda(&gpu, other), &mut *case.cuda(&gpu, Tuning::default()));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn hands_that_are_alike_stay_alike_on_the_gpu() {
    let gpu = gpu::open(0).unwrap();
    for case in (8..16).chain(24..32).map(Case::random) {
        case.assert_stays_symmetric_and_honest(&mut *case.cuda(&gpu, Tuning::default()));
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
