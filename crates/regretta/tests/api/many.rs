//! `solve_many`, against a solve of each game by itself.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::time::Duration;

use regretta::holdem::Spot;
use regretta::{
    Device, ErrorKind, Limits, Options, Precision, Rule, SaveOptions, Solution, Solvable, Solver, Stop,
    StoppedBy, Strategy, Target, Updates, solve_many, solve_many_with,
};

use crate::{CUDA, FLOP, RIVER, TURN, assert_identical, assert_refused, load, on, reloaded, run, spot};

const RIVER_SRP: &str = include_str!("../spots/river_srp.toml");
/// So few of its pairs can be dealt that it needs `f64`.
const BLOCKED: &str = r#"
    board = "Ks 9s 7s 4s 2h"
    pot = 10
    stack = 20
    ranges = { oop = "AhAd, QhQd:0.0001", ip = "AhAc, JhJd:0.0001" }
    river = { bet = "50%" }
"#;

/// With the ranges and the betting of `text`, on different boards.
fn rivers(text: &str, count: usize) -> Vec<Spot> {
    let (own, cards) = (text.split('"').nth(1).unwrap(), |ranks: &str, suit| {
        ranks.chars().map(move |rank| format!("{rank}{suit}")).collect::<Vec<_>>()
    });
    let (turns, rivers) =
        (cards("AQJT8653", 'c'), [cards("AKQJT98765432", 'd'), cards("AKQJT9876543", 'h')].concat());
    let board = |index: usize| format!("Ks 9s 2h {} {}", turns[index % 8], rivers[index / 8 % rivers.len()]);
    (0..count).map(|index| spot(&text.replace(own, &board(index)))).collect()
}

fn mixed() -> Vec<Spot> {
    [vec![spot(TURN), spot(BLOCKED)], rivers(RIVER, 5), vec![spot(FLOP)]].concat()
}

fn stops() -> [Stop; 4] {
    let mut capped = Stop::at_target(Target::Percent(0.3));
    capped.iterations = Some(70);
    [Stop::at_target(Target::Percent(0.5)), capped, Stop::at_iterations(37), Stop::at_iterations(0)]
}

fn with_threads(device: Device, threads: usize) -> Options {
    let mut options = on(device);
    options.threads = NonZeroUsize::new(threads);
    options
}

fn all<G: Solvable>(games: &[G], options: &Options, stop: &Stop) -> Vec<Solution<G>> {
    solve_many(games, options, stop).into_iter().map(Result::unwrap).collect()
}

fn assert_like_single_solves<G: Solvable>(games: &[G], options: &Options, stop: &Stop) {
    let solutions = all(games, options, stop);
    assert_eq!(solutions.len(), games.len());
    for (index, (game, many)) in games.iter().zip(solutions).enumerate() {
        let (single, what) =
            (regretta::solve(game, options, stop).unwrap(), format!("game {index}, {stop:?}"));
        assert_eq!(many.history(), single.history(), "{what}");
        assert_eq!((many.stopped_by(), many.device()), (single.stopped_by(), single.device()), "{what}");
        assert_identical(&many, &single, &what);
    }
}

/// The spots are more than can be under way at once.
fn assert_a_break_keeps_what_is_under_way(device: Device, spots: &[Spot]) {
    let (caller, mut calls_after) = (std::thread::current().id(), 0);
    let results = solve_many_with(spots, &with_threads(device, 1), &Stop::NEVER, |progress| {
        assert_eq!((std::thread::current().id(), progress.solved, progress.total), (caller, 0, spots.len()));
        calls_after += usize::from(progress.elapsed > Duration::from_secs(2));
        if calls_after > 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    let (begun, others): (Vec<_>, Vec<_>) = results.into_iter().partition(Result::is_ok);
    assert!(calls_after == 1 && !begun.is_empty() && !others.is_empty());
    assert!(
        begun.iter().flatten().all(|one| one.stopped_by() == StoppedBy::Interrupt && one.iterations() > 0)
    );
    assert!(others.into_iter().all(|result| result.unwrap_err().kind() == ErrorKind::Interrupted));
}

fn assert_each_has_its_time(device: Device) {
    for solution in all(&rivers(RIVER, 3), &with_threads(device, 1), &Stop::after(Duration::from_millis(50)))
    {
        assert!(solution.stopped_by() == StoppedBy::Time && solution.iterations() > 0, "{solution:?}");
    }
}

fn assert_a_bad_game_loses_no_other(device: Device) {
    let mut options = on(device);
    options.precision = Some(Precision::F32);
    let mut results =
        solve_many(&[spot(RIVER), spot(BLOCKED), spot(RIVER)], &options, &Stop::at_iterations(5));
    assert_refused(results.remove(1), &["use f64"]);
    assert!(results.iter().all(Result::is_ok));
}

#[test]
fn each_solution_is_that_of_a_single_solve_with_any_threads() {
    for (stop, threads) in stops().iter().zip([3, 1, 20, 2]) {
        assert_like_single_solves(&mixed(), &with_threads(Device::Cpu, threads), stop);
    }
    let trees = ["kuhn_poker", "leduc_poker", "kuhn_poker(players=3)"].map(load);
    assert_like_single_solves(&trees, &on(Device::Auto), &stops()[1]);
    assert!(solve_many::<Spot>(&[], &on(CUDA), &Stop::default()).is_empty());
}

#[test]
fn a_bad_game_loses_no_other() {
    assert_a_bad_game_loses_no_other(Device::Cpu);
}

#[test]
fn a_bad_target_or_a_missing_gpu_is_every_games_error() {
    let spots = rivers(RIVER, 2);
    for result in solve_many(&spots, &on(Device::Cpu), &Stop::at_target(Target::Percent(-1.0))) {
        assert_refused(result, &["target"]);
    }
    for result in solve_many(&spots, &on(Device::Cuda(999)), &Stop::default()) {
        assert_eq!(result.unwrap_err().kind(), ErrorKind::Device);
    }
}

#[test]
fn the_solutions_together_keep_within_the_memory_limit() {
    let (spots, mut options) = (rivers(RIVER_SRP, 12), on(Device::Cpu));
    // Each keeps at least 8 bytes for each of some 45,000 entries.
    options.limits = Limits::with_memory(spots[0].memory_bytes(None, None) + 2_000_000);
    let mut results = solve_many(&spots, &options, &Stop::at_iterations(1));
    assert!((2..=6).contains(&results.iter().take_while(|result| result.is_ok()).count()));
    assert_refused(results.pop().unwrap(), &["memory limit", "fewer games"]);
}

#[test]
fn the_watcher_sees_the_start_and_the_end() {
    let mut seen = Vec::new();
    solve_many_with(&rivers(RIVER, 3), &on(Device::Cpu), &Stop::at_iterations(5), |progress| {
        seen.push(progress.solved);
        ControlFlow::Continue(())
    });
    assert!(seen.is_sorted() && seen.first() == Some(&0) && seen.last() == Some(&3), "{seen:?}");
}

#[test]
fn a_break_keeps_what_is_under_way() {
    assert_a_break_keeps_what_is_under_way(Device::Cpu, &rivers(RIVER, 3));
}

#[test]
fn the_time_limit_is_each_games_own() {
    assert_each_has_its_time(Device::Cpu);
}

#[test]
#[ignore = "needs a GPU"]
fn on_the_gpu_each_solution_is_that_of_a_single_solve() {
    // It keeps the GPU started.
    let _open = Solver::new(&spot(RIVER), &on(CUDA)).unwrap();
    let others = [include_str!("../spots/river_full_rake.toml"), include_str!("../spots/river_polar.toml")];
    let spots = [mixed(), rivers(RIVER_SRP, 3), others.map(spot).into()].concat();
    for (stop, threads) in stops().iter().zip([8, 1, 2, 3]) {
        assert_like_single_solves(&spots, &with_threads(CUDA, threads), stop);
    }
    let mut options = with_threads(CUDA, 1);
    assert_like_single_solves(&rivers(RIVER, 300), &options, &stops()[0]);
    assert_like_single_solves(&rivers(RIVER, 2), &options, &Stop::at_iterations(1100));
    (options.rule, options.updates, options.strategy) =
        (Some(Rule::PCFR_PLUS), Updates::Simultaneous, Strategy::Current);
    options.precision = Some(Precision::Bits16);
    assert_like_single_solves(&rivers(RIVER, 5), &options, &stops()[1]);
    assert_like_single_solves(&["kuhn_poker", "leduc_poker", "liars_dice"].map(load), &on(CUDA), &stops()[1]);
}

#[test]
#[ignore = "needs a GPU"]
fn a_large_spot_takes_its_turn_on_the_gpu() {
    let (mut options, stop) = (on(CUDA), Stop::at_iterations(3));
    options.precision = Some(Precision::F64);
    let spots = [spot(include_str!("../spots/turn_srp.toml")), spot(RIVER)];
    for (spot, many) in spots.iter().zip(all(&spots, &options, &stop)) {
        assert_eq!(many.history(), regretta::solve(spot, &options, &stop).unwrap().history());
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_solution_from_a_wave_is_saved_and_resumed_like_any_other() {
    let (spots, options) = (rivers(RIVER, 3), on(CUDA));
    let solution = all(&spots, &options, &Stop::at_iterations(20)).remove(1);
    let (saved, _folder) = reloaded(&solution, &SaveOptions::default());
    let whole = regretta::solve(&spots[1], &options, &Stop::at_iterations(50)).unwrap();
    for start in [solution, saved] {
        assert_identical(&run(&mut Solver::resume(&start, &options).unwrap(), 50), &whole, "resumed");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_wave_heeds_errors_breaks_and_the_clock() {
    assert_a_bad_game_loses_no_other(CUDA);
    assert_each_has_its_time(CUDA);
    assert_a_break_keeps_what_is_under_way(CUDA, &rivers(RIVER, 300));
}

#[test]
#[ignore = "needs a GPU"]
fn auto_takes_the_gpu_for_many_rivers_and_not_for_few() {
    for (count, device) in [(3, Device::Cpu), (400, CUDA)] {
        let solutions = all(&rivers(RIVER_SRP, count), &on(Device::Auto), &Stop::at_iterations(200));
        assert!(solutions.iter().all(|solution| solution.device() == device), "{count} rivers");
    }
}
