//! When a run ends, and what it says of that.

use std::ops::ControlFlow;
use std::time::Duration;

use regretta::{Device, ErrorKind, Limits, Solution, Solver, Stop, StoppedBy, Target, solve};

use crate::{CUDA, assert_same_bits, load, on};

#[test]
fn the_first_condition_that_holds_ends_a_run() {
    the_first_condition_ends(Device::Reference);
    the_first_condition_ends(Device::Cpu);
}

#[test]
#[ignore = "needs a GPU"]
fn the_first_condition_that_holds_ends_a_run_on_the_gpu() {
    the_first_condition_ends(CUDA);
}

#[test]
fn an_interrupt_gives_the_result_so_far_and_the_solve_can_go_on() {
    survives_an_interrupt(Device::Cpu);
}

#[test]
#[ignore = "needs a GPU"]
fn an_interrupt_gives_the_result_so_far_and_the_solve_can_go_on_on_the_gpu() {
    survives_an_interrupt(CUDA);
}

#[test]
fn the_default_stop_is_a_hundredth_of_a_per_cent_of_the_payoff_span() {
    let solution = solve(&load("kuhn_poker"), &on(Device::Auto), &Stop::default()).unwrap();
    assert_eq!((solution.stopped_by(), solution.device()), (StoppedBy::Target, Device::Cpu));
    assert!(solution.exploitability() <= 4e-4);
}

#[test]
fn a_count_that_is_already_past_runs_nothing() {
    let mut solver = Solver::new(&load("kuhn_poker"), &on(Device::Cpu)).unwrap();
    let first = solver.run(&Stop::at_iterations(20)).unwrap();
    assert_same_bits(&first, &solver.run(&Stop::at_iterations(5)).unwrap(), "a lower count");
}

#[test]
fn a_target_that_is_negative_or_not_finite_is_refused() {
    let mut solver = Solver::new(&load("kuhn_poker"), &on(Device::Cpu)).unwrap();
    for target in [Target::Absolute(-1.0), Target::Absolute(f64::NAN), Target::Percent(f64::INFINITY)] {
        assert_eq!(solver.run(&both(target, 10)).unwrap_err().kind(), ErrorKind::Input, "{target}");
    }
}

#[test]
fn a_solver_does_not_start_past_its_memory_limit_or_without_its_gpu() {
    let (game, mut options) = (load("leduc_poker"), on(Device::Cpu));
    options.limits = Limits::with_memory(10_000);
    assert_eq!(Solver::new(&game, &options).unwrap_err().kind(), ErrorKind::Limit);
    assert_eq!(Solver::new(&game, &on(Device::Cuda(999))).unwrap_err().kind(), ErrorKind::Device);
}

fn both(target: Target, iterations: u64) -> Stop {
    let mut stop = Stop::at_target(target);
    stop.iterations = Some(iterations);
    stop
}

fn the_first_condition_ends(device: Device) {
    let game = load("leduc_poker");
    let run = |stop: Stop| solve(&game, &on(device), &stop).unwrap();
    let ending = |solution: Solution| (solution.stopped_by(), solution.iterations());

    for count in [0, 1, 77] {
        assert_eq!(ending(run(Stop::at_iterations(count))), (StoppedBy::Iterations, count));
    }
    assert_eq!(ending(run(both(Target::Absolute(0.0), 77))), (StoppedBy::Iterations, 77));
    // The uniform strategy's exploitability is 2.37.
    assert_eq!(ending(run(both(Target::Absolute(2.4), 77))), (StoppedBy::Target, 0));
    assert_eq!(ending(run(Stop::after(Duration::ZERO))), (StoppedBy::Time, 0));
    assert_eq!(run(Stop::after(Duration::from_millis(20))).stopped_by(), StoppedBy::Time);

    // The payoffs span 26 chips.
    let by_share = run(both(Target::Percent(0.1), 10_000));
    assert_eq!(by_share.stopped_by(), StoppedBy::Target);
    assert!(by_share.exploitability() <= 0.026 && by_share.iterations() < 10_000, "{by_share:?}");
    assert_same_bits(&by_share, &run(both(Target::Absolute(0.026), 10_000)), "the same target in chips");
    assert_same_bits(&by_share, &run(Stop::at_iterations(by_share.iterations())), "no checks");
}

fn survives_an_interrupt(device: Device) {
    let (game, options) = (load("leduc_poker"), on(device));
    let straight = |iterations| solve(&game, &options, &Stop::at_iterations(iterations)).unwrap();
    let (mut solver, mut seen) = (Solver::new(&game, &options).unwrap(), Vec::new());
    let interrupted = solver.run_with(&Stop::NEVER, |progress| {
        assert_eq!(progress.device, device);
        seen.push(progress.iterations);
        if seen.len() < 3 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    let interrupted = interrupted.unwrap();

    assert_eq!(interrupted.stopped_by(), StoppedBy::Interrupt);
    assert!(seen.len() == 3 && seen.is_sorted_by(|a, b| a < b), "{seen:?}");
    assert_same_bits(&interrupted, &straight(seen[2]), "at the interrupt");
    let later = seen[2] + 10;
    assert_same_bits(&solver.run(&Stop::at_iterations(later)).unwrap(), &straight(later), "after it");
}

#[test]
fn a_view_reads_a_run_where_there_is_no_memory_for_a_copy() {
    let game = crate::spot(crate::TURN);
    let mut options = crate::on(regretta::Device::Cpu);
    options.precision = Some(regretta::Precision::F32);
    options.limits.memory_bytes = game.memory_bytes(options.precision, None);
    let mut solver = Solver::new(&game, &options).unwrap();
    let mut run = solver.start(&Stop::at_iterations(40)).unwrap();
    let iterations = run.advance().unwrap().unwrap().iterations;
    let expected = crate::solve(&game, &options, iterations).node("check").unwrap();

    let view = run.view().unwrap();
    assert_eq!(view.node("check").unwrap().frequencies, expected.frequencies);
    let clone = regretta::Solution::clone(&view);
    drop(view);
    crate::assert_refused(clone.node("check"), &["the view is gone"]);
    run.advance().unwrap();

    let kept = run.solution().unwrap();
    crate::assert_refused(run.advance(), &["needs its own copy"]);
    drop(kept);
}
