use super::Case;
use crate::engine::gpu::{self, Gpu, Tuning};
use crate::engine::sequence::SequenceEngine;
use crate::engine::sequence::cuda;

/// What a Turing gaming card offers a block.
const SMALL_SHARED_BYTES: u32 = 64 * 1024;

impl Case {
    fn cuda(&self, gpu: &Gpu, tuning: Tuning) -> Box<dyn SequenceEngine> {
        cuda::engine(gpu, self.plan.clone(), self.algorithm, self.precision, tuning).unwrap()
    }
}

/// One block and several, in shared memory and streamed, fused and step by step.
fn tunings() -> [Tuning; 7] {
    let usual = Tuning::default();
    [
        usual,
        Tuning { blocks: Some(3), ..usual },
        Tuning { blocks: Some(13), max_shared_bytes: SMALL_SHARED_BYTES, ..usual },
        Tuning { blocks: Some(1), max_shared_bytes: 0, ..usual },
        Tuning { blocks: Some(7), max_shared_bytes: 0, ..usual },
        Tuning { fused: false, replayed: false, ..usual },
        Tuning { fused: false, blocks: Some(5), ..usual },
    ]
}

#[test]
#[ignore = "needs a GPU"]
fn the_gpu_steps_like_the_reference() {
    let gpu = gpu::open(0).unwrap();
    for (seed, tuning) in (0..168).zip(tunings().into_iter().cycle()) {
        let case = Case::random(seed);
        case.assert_steps_like_the_reference(&mut *case.cuda(&gpu, tuning));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn the_gpu_gives_the_bits_of_the_cpu_however_it_is_launched() {
    let gpu = gpu::open(0).unwrap();
    for case in (0..24).map(Case::random) {
        for tuning in tunings() {
            case.assert_same_bits_as_one_thread(&mut *case.cuda(&gpu, tuning));
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn real_games_give_the_bits_of_the_cpu_with_any_shared_memory() {
    let gpu = gpu::open(0).unwrap();
    let names = ["leduc_poker", "goofspiel(imp_info=True,num_cards=5,points_order=descending)", "liars_dice"];
    for (seed, name) in (0..9).zip(names.into_iter().cycle()) {
        let case = Case::named(seed, name);
        for max_shared_bytes in [u32::MAX, SMALL_SHARED_BYTES, 0] {
            case.assert_same_bits_as_one_thread(
                &mut *case.cuda(&gpu, Tuning { max_shared_bytes, ..Tuning::default() }),
            );
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn the_device_stops_at_the_check_where_the_host_would_also_after_many_batches() {
    let gpu = gpu::open(0).unwrap();
    let mut case = Case::named(0, "kuhn_poker");
    case.algorithm.rule = crate::Rule::CFR;
    case.algorithm.strategy = crate::Strategy::Average;
    case.algorithm.updates = crate::Updates::Alternating;
    for (target, at_least) in [(1e-2, 16), (1e-5, 20_000)] {
        let mut device = case.cuda(&gpu, Tuning::default());
        let mut host = case.cpu((fearless_simd::Level::new(), 1, u64::MAX));
        let mut check = device.evaluate().unwrap();
        let mut expected = host.evaluate().unwrap();
        device.iterate_to_target(target, 1_000_000, &mut check).unwrap();
        host.iterate_to_target(target, 1_000_000, &mut expected).unwrap();
        assert_eq!(check, expected);
        assert!(check.exploitability() <= target && check.iteration >= at_least);
        assert_eq!(device.state().unwrap(), host.state().unwrap());
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_dense_matrix_gives_the_bits_of_the_cpu() {
    let gpu = gpu::open(0).unwrap();
    for seed in 0..24 {
        let case = Case::matrix(seed);
        let tuning = Tuning { replayed: seed % 3 > 0, ..Tuning::default() };
        case.assert_steps_like_the_reference(&mut *case.cuda(&gpu, tuning));
        case.assert_same_bits_as_one_thread(&mut *case.cuda(&gpu, tuning));
    }
}

/// Short enough to run under compute-sanitizer.
#[test]
#[ignore = "needs a GPU"]
fn every_kernel_path_on_a_few_games() {
    let gpu = gpu::open(0).unwrap();
    for case in [
        Case::named(0, "leduc_poker"),
        Case::named(1, "kuhn_poker(players=3)"),
        Case::random(2),
        Case::random(9),
        Case::matrix(2),
    ] {
        for tuning in tunings().into_iter().flat_map(|tuning| [tuning, Tuning { replayed: false, ..tuning }])
        {
            let mut engine = case.cuda(&gpu, tuning);
            // The sanitizer cannot follow a WHILE node through several turns, so those are launched one by one.
            if !tuning.replayed {
                let mut check = engine.evaluate().unwrap();
                engine.iterate_to_target(-1.0, 5, &mut check).unwrap();
                assert_eq!((check.iteration, engine.iteration()), (4, 5));
            }
            case.assert_steps_like_the_reference(&mut *engine);
        }
    }
}
