//! A result depends on the game and the algorithm, and not on how or where it was run.

use std::num::NonZeroUsize;

use regretta::{Device, Options, Precision, Rule, Solver, Stop, Strategy, Target, Updates, solve};

use crate::{CUDA, assert_same_bits, load, on};

#[test]
fn two_runs_equal_one_on_the_cpu() {
    two_runs_equal_one_on_cpu(Device::Cpu);
}

#[test]
#[ignore = "needs a GPU"]
fn two_runs_on_the_gpu_equal_one_on_the_cpu() {
    two_runs_equal_one_on_cpu(CUDA);
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    // Smaller games stay on one thread, however many are allowed.
    let game = load("liars_dice");
    for precision in [Precision::F64, Precision::F32] {
        let with = |threads| {
            let mut options = on(Device::Cpu);
            (options.threads, options.precision) = (NonZeroUsize::new(threads), Some(precision));
            solve(&game, &options, &Stop::at_iterations(12)).unwrap()
        };
        let alone = with(1);
        for threads in [2, 3, 1000] {
            assert_same_bits(&alone, &with(threads), &format!("{threads} threads in {precision}"));
        }
    }
}

#[test]
fn a_target_is_met_at_the_same_iteration_however_the_run_is_split() {
    let (game, options) = (load("leduc_poker"), on(Device::Cpu));
    let stop = Stop::at_target(Target::Absolute(0.005));
    let mut solver = Solver::new(&game, &options).unwrap();
    solver.run(&Stop::at_iterations(13)).unwrap();
    assert_same_bits(&solver.run(&stop).unwrap(), &solve(&game, &options, &stop).unwrap(), "a split run");
}

fn two_runs_equal_one_on_cpu(device: Device) {
    for name in ["leduc_poker", "kuhn_poker(players=3)"] {
        let game = load(name);
        for mut options in every_algorithm() {
            let whole = solve(&game, &options, &Stop::at_iterations(30)).unwrap();
            options.device = device;
            let mut solver = Solver::new(&game, &options).unwrap();
            solver.run(&Stop::at_iterations(7)).unwrap();
            let split = solver.run(&Stop::at_iterations(30)).unwrap();
            assert_same_bits(&whole, &split, &format!("{name}, {options:?}"));
        }
    }
}

fn every_algorithm() -> Vec<Options> {
    let (mut all, mut options) = (Vec::new(), on(Device::Cpu));
    for &rule in Rule::ALL {
        for updates in [Updates::Alternating, Updates::Simultaneous] {
            for (precision, strategy) in
                [(Precision::F64, Strategy::Average), (Precision::F32, Strategy::Current)]
            {
                (options.rule, options.updates) = (Some(rule), updates);
                (options.precision, options.strategy) = (Some(precision), strategy);
                all.push(options.clone());
            }
        }
    }
    all
}
