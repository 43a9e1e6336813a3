//! Waves of rivers, against a CUDA engine for each.

use std::sync::Arc;

use super::{Case, parse, read_arrays};
use crate::Precision;
use crate::engine::gpu::{self, Gpu, Tuning};
use crate::engine::range::cuda;
use crate::engine::range::cuda::wave::{self, Member, Waves};
use crate::plan::range::{Cut, RangePlan, Weights};

fn member(case: &Case, precision: Precision) -> Member {
    let spot = parse(&case.text);
    Member::new(Arc::new(RangePlan::compile(&spot, Weights::new(&spot), Cut::NEVER, None)), precision)
}

/// With the first one's algorithm and precision. One member after another leaves, until the last is alone.
fn assert_equal_to_single_engines(gpu: &Gpu, waves: &mut dyn Waves, first: &Case, cases: &[Case]) {
    let Case { algorithm, precision, .. } = *first;
    let members: Vec<_> = cases.iter().map(|case| member(case, precision)).collect();
    assert!(members.iter().map(|member| member.shape).reduce(wave::Shape::join).unwrap().fits(gpu));
    waves.begin(&members.iter().collect::<Vec<_>>()).unwrap();
    let mut left = Vec::from_iter(0..cases.len());
    let mut done = 0;
    while !left.is_empty() {
        let count = if done == 0 { 9 } else { 1 };
        waves.iterate(&left, count).unwrap();
        done += count;
        let place = left.len() / 2;
        let evaluations = waves.evaluate(&left).unwrap();
        let leaver = left.remove(place);
        let plan = members[leaver].plan.clone();
        let mut single = cuda::engine(gpu, plan, algorithm, precision, Tuning::default(), None).unwrap();
        single.iterate(done).unwrap();
        assert_eq!(evaluations[place], single.evaluate().unwrap(), "seed {}", cases[leaver].seed);
        let plan = &members[leaver].plan;
        let mut finished = waves.finish(leaver).unwrap();
        for (hero, hands) in plan.root_board().hands.iter().map(Vec::len).enumerate() {
            assert_eq!(
                finished.root_values(hero).unwrap()[..hands],
                single.root_values(hero).unwrap()[..hands]
            );
        }
        let state = read_arrays(plan, &algorithm.rule, &mut *finished);
        assert!(
            state == read_arrays(plan, &algorithm.rule, &mut *single),
            "seed {}: the states differ",
            cases[leaver].seed
        );
    }
}

/// Two waves in the same buffers, for each of some algorithms and precisions.
fn assert_random_waves_are_exact(methods: u64, sizes: [usize; 2]) {
    let gpu = gpu::open(0).unwrap();
    let mut rivers = (0..).filter(|seed| seed % 8 < 4).map(Case::random);
    for (seed, precision) in
        (0..methods).zip([Precision::F32, Precision::F64, Precision::Bits16].into_iter().cycle())
    {
        let first = Case { precision, ..Case::random(8 * seed) };
        let mut waves = wave::waves(&gpu, first.algorithm, precision).unwrap();
        for size in sizes {
            let cases: Vec<_> = rivers.by_ref().take(size).collect();
            assert_equal_to_single_engines(&gpu, &mut *waves, &first, &cases);
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_member_has_the_bits_of_a_single_engine_whoever_the_others_are() {
    assert_random_waves_are_exact(18, [19, 5]);
}

/// Short enough to run under compute-sanitizer.
#[test]
#[ignore = "needs a GPU"]
fn every_kernel_path_of_a_wave() {
    assert_random_waves_are_exact(3, [5, 2]);
}

#[test]
#[ignore = "needs a GPU"]
fn other_boards_instantiate_no_graph() {
    let river = |board: &str| {
        Case::new(0, include_str!("../../../../tests/spots/river_srp.toml").replace("Ks 9d 7h 4c 2s", board))
    };
    let gpu = gpu::open(0).unwrap();
    let first = river("Ks 9d 7h 4c 2s");
    let mut waves = wave::waves(&gpu, first.algorithm, first.precision).unwrap();
    for boards in [["Ks 9d 7h 4c 2s", "Qs 9d 6h 4c 3s"], ["Kh 9c 7d 4s 2s", "Qh 8d 7h 4c 2c"]] {
        assert_equal_to_single_engines(&gpu, &mut *waves, &first, &boards.map(river));
        // Eight iterations, one, and the evaluation.
        assert_eq!(waves.graphs_built(), 3);
    }
}
