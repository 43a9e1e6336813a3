//! Saving a solve and going on with it.

use std::fs;
use std::num::NonZeroUsize;

use regretta::holdem::Spot;
use regretta::{
    Device, ErrorKind, Limits, Options, Precision, Rule, SaveOptions, Solution, Solvable, Solver, Stop,
    StoppedBy, Strategy, Target, Updates,
};

use crate::{
    CUDA, FLOP, RIVER, TURN, assert_identical, assert_near, assert_refused, load, on, reloaded, rows, run,
    solve, spot,
};

/// Every rule, with the other choices taking turns.
fn methods(device: Device, rules: &[Rule], precisions: &[Precision]) -> impl Iterator<Item = Options> {
    rules.iter().enumerate().flat_map(move |(index, &rule)| {
        precisions.iter().enumerate().map(move |(turn, &precision)| {
            let mut options = on(device);
            (options.rule, options.precision) = (Some(rule), Some(precision));
            options.updates = [Updates::Alternating, Updates::Simultaneous][(index + turn) % 2];
            options.strategy = if (index + turn) % 3 == 0 { Strategy::Current } else { Strategy::Average };
            options
        })
    })
}

fn bytes<G: Solvable>(solution: &Solution<G>) -> Vec<u8> {
    fs::read(reloaded(solution, &SaveOptions::default()).1.path().join("a.rgt")).unwrap()
}

/// The two files then differ at most in their histories.
fn assert_a_save_changes_nothing<G: Solvable>(game: &G, options: &Options, half: u64) {
    let (saved, _folder) = reloaded(&solve(game, options, half), &SaveOptions::default());
    let resumed = run(&mut Solver::resume(&saved, options).unwrap(), 2 * half);
    let straight = solve(game, options, 2 * half);
    assert_eq!(resumed.history().last(), straight.history().last(), "{options:?}");
    let [resumed, straight] = [bytes(&resumed), bytes(&straight)];
    let [resumed, straight] =
        [&resumed, &straight].map(|bytes| safetensors::SafeTensors::deserialize(bytes).unwrap());
    for (name, tensor) in
        straight.iter().filter(|(name, _)| name.starts_with("state.") || name.starts_with("values."))
    {
        assert!(resumed.tensor(name).unwrap() == tensor, "`{name}` with {options:?}");
    }
}

fn a_save_changes_nothing(device: Device) {
    // Goofspiel has forced moves, and Liar's Dice rows that are long enough to be cut.
    let games = [
        "leduc_poker",
        "kuhn_poker(players=3)",
        "goofspiel(num_cards=3)",
        "liars_dice(numdice=2,dice_sides=2)",
    ]
    .map(load);
    for options in methods(device, Rule::ALL, &[Precision::F64, Precision::F32]) {
        games.iter().for_each(|game| assert_a_save_changes_nothing(game, &options, 100));
    }
    let rules = [Rule::ALL, &[Rule::LADCFR]].concat();
    for options in methods(device, &rules, &[Precision::F64, Precision::F32, Precision::Bits16]) {
        [RIVER, TURN].iter().for_each(|text| assert_a_save_changes_nothing(&spot(text), &options, 100));
    }
    assert_a_save_changes_nothing(&spot(FLOP), &on(device), 10);
}

#[test]
fn a_hundred_iterations_a_save_and_a_hundred_more_equal_two_hundred_with_every_rule() {
    a_save_changes_nothing(Device::Cpu);
    assert_a_save_changes_nothing(&load("kuhn_poker"), &on(Device::Reference), 100);
    assert_a_save_changes_nothing(&spot(TURN), &on(Device::Reference), 5);
}

#[test]
#[ignore = "needs a GPU"]
fn a_save_changes_nothing_on_the_gpu() {
    a_save_changes_nothing(CUDA);
}

fn a_solve_moves_between(one: Device, other: Device, precision: Precision) {
    let [one, other] = [one, other].map(|device| {
        let mut options = on(device);
        options.precision = Some(precision);
        options
    });
    for (text, from, to) in
        [(RIVER, &one, &other), (RIVER, &other, &one), (TURN, &one, &other), (FLOP, &other, &one)]
    {
        let (saved, _folder) = reloaded(&solve(&spot(text), from, 20), &SaveOptions::default());
        let mut solver = Solver::resume(&saved, to).unwrap();
        let moved = solver.solution().unwrap();
        assert_near(moved.best_response_values(), saved.best_response_values(), 1e-4, "best responses");
        for (moved, saved) in rows(&moved).iter().zip(rows(&saved)) {
            assert_eq!((&moved.0, moved.1[0]), (&saved.0, saved.1[0]));
            assert!(
                (moved.1[1] - saved.1[1]).abs() < 0.05 || saved.1[1].is_nan() || moved.1[1].is_nan(),
                "{moved:?} and {saved:?}"
            );
        }
        assert!(run(&mut solver, 80).nash_conv() < saved.nash_conv() / 2.0);
    }
}

#[test]
fn a_solve_goes_on_in_an_engine_with_another_layout() {
    a_solve_moves_between(Device::Cpu, Device::Reference, Precision::F64);
}

#[test]
#[ignore = "needs a GPU"]
fn a_solve_on_the_gpu_goes_on_on_the_cpu_and_back() {
    [Precision::F32, Precision::Bits16]
        .into_iter()
        .for_each(|precision| a_solve_moves_between(Device::Cpu, CUDA, precision));
    let game = load("leduc_poker");
    let (saved, _folder) = reloaded(&solve(&game, &on(CUDA), 50), &SaveOptions::default());
    let (saved, _folder) =
        reloaded(&run(&mut Solver::resume(&saved, &on(Device::Cpu)).unwrap(), 100), &SaveOptions::default());
    assert_identical(
        &run(&mut Solver::resume(&saved, &on(CUDA)).unwrap(), 150),
        &solve(&game, &on(Device::Cpu), 150),
        "Leduc",
    );
}

#[test]
fn a_file_has_the_same_bytes_whatever_the_threads_and_however_the_run_is_watched() {
    let game = spot(include_str!("../spots/turn_weighted.toml"));
    let [one, several] = [1, 3].map(|threads| {
        let mut options = on(Device::Cpu);
        options.threads = NonZeroUsize::new(threads);
        let mut solver = Solver::new(&game, &options).unwrap();
        let mut run = solver.start(&Stop::at_target(Target::Percent(4.0))).unwrap();
        while run.advance().unwrap().is_some() {
            drop((threads > 1).then(|| run.solution().unwrap()));
        }
        bytes(&run.finish().unwrap())
    });
    assert!(one == several);
}

#[test]
fn a_file_gives_back_all_that_the_solution_said() {
    fn check<G: Solvable>(game: &G) {
        let mut options = on(Device::Cpu);
        options.rule = Some("dcfr(beta=-inf,gamma=0.1)".parse().unwrap());
        let mut solver = Solver::new(game, &options).unwrap();
        let solution = run(&mut solver, 40);
        let (loaded, _folder) = reloaded(&solution, &SaveOptions::default());
        assert_identical(&loaded, &solution, "reloaded");
        assert_eq!((loaded.history(), loaded.rule()), (solution.history(), solution.rule()));
        assert_eq!(loaded.history().iter().map(|point| point.iteration).collect::<Vec<_>>(), [4, 16, 36, 40]);
        assert!(bytes(&loaded) == bytes(&solution));
    }
    check(&load("kuhn_poker(players=3)"));
    [RIVER, TURN].iter().for_each(|text| check(&spot(text)));
}

#[test]
fn a_solution_stays_as_it_was_when_its_solver_goes_on() {
    let game = spot(TURN);
    let mut solver = Solver::new(&game, &on(Device::Cpu)).unwrap();
    let (early, same) = (run(&mut solver, 10), solver.solution().unwrap());
    let late = run(&mut solver, 20);
    solver.reset().unwrap();
    for (solution, iterations) in [(&early, 10), (&same, 10), (&late, 20)] {
        assert_identical(solution, &solve(&game, &on(Device::Cpu), iterations), "kept");
    }
}

#[test]
fn a_copy_for_an_earlier_solution_is_held_to_the_memory_limit() {
    let (game, mut options) = (spot(TURN), on(Device::Cpu));
    options.limits = Limits::with_memory(game.memory_bytes(None, None) + 1000);
    let mut solver = Solver::new(&game, &options).unwrap();
    let early = run(&mut solver, 2);
    assert_eq!(solver.step(1).unwrap_err().kind(), ErrorKind::Limit);
    drop(early);
    assert_eq!(run(&mut solver, 3).iterations(), 3);
}

#[test]
fn a_run_that_was_cut_short_remembers_its_goal() {
    let mut solver = Solver::new(&load("leduc_poker"), &on(Device::Cpu)).unwrap();
    let goal = Stop::at_target(Target::Percent(0.125));
    let (cut, _folder) = reloaded(
        &solver.run_with(&goal, |_| std::ops::ControlFlow::Break(())).unwrap(),
        &SaveOptions::default(),
    );
    assert_eq!((cut.stopped_by(), cut.remaining()), (StoppedBy::Interrupt, Some(goal)));
    assert_eq!(solver.run(&goal).unwrap().remaining(), None);
}

#[test]
fn a_solve_goes_on_at_another_precision_but_not_with_another_rule() {
    let mut options = on(Device::Cpu);
    options.precision = Some(Precision::Bits16);
    let (saved, _folder) = reloaded(&solve(&spot(RIVER), &options, 100), &SaveOptions::default());
    options.precision = Some(Precision::F64);
    let mut solver = Solver::resume(&saved, &options).unwrap();
    assert_near(solver.solution().unwrap().values(), saved.values(), 1e-4, "values");
    assert!(run(&mut solver, 1000).nash_conv() < saved.nash_conv() / 10.0);
    options.rule = Some(Rule::CFR);
    assert_refused(Solver::resume(&saved, &options), &["a.rgt", "`ladcfr(tremble=1)`"]);
}

fn trimmed(strategy_only: bool, no_rivers: bool) -> SaveOptions {
    let mut options = SaveOptions::default();
    (options.strategy_only, options.no_rivers) = (strategy_only, no_rivers);
    options
}

#[test]
fn the_strategy_alone_answers_as_the_whole_does_and_cannot_be_resumed() {
    fn check<G: Solvable>(game: &G, strategy: Strategy) {
        let mut options = on(Device::Cpu);
        options.strategy = strategy;
        let solution = solve(game, &options, 30);
        let (alone, _folder) = reloaded(&solution, &trimmed(true, false));
        assert_identical(&alone, &solution, "the strategy alone");
        assert!(bytes(&alone).len() < bytes(&solution).len() && !alone.can_resume());
        assert_refused(Solver::resume(&alone, &options), &["a.rgt", "cannot be resumed"]);
    }
    for strategy in [Strategy::Average, Strategy::Current] {
        check(&load("leduc_poker"), strategy);
        check(&spot(TURN), strategy);
    }
}

#[test]
fn a_river_that_was_left_out_is_solved_on_demand_and_says_so() {
    let whole = solve(&spot(TURN), &on(Device::Cpu), 1000);
    let (small, _folder) = reloaded(&whole, &trimmed(false, true));
    assert!(!small.has_rivers() && bytes(&small).len() < bytes(&whole).len() / 2);
    let mean = |solution: &Solution<Spot>, line, on_demand| {
        let node = solution.node(line).unwrap();
        assert_eq!((node.solved_on_demand, node.line.to_string().as_str()), (on_demand, line));
        node.hands
            .iter()
            .filter(|hand| hand.probability > 0.0)
            .map(|hand| hand.probability * hand.value)
            .sum::<f64>()
    };
    assert_eq!(mean(&small, "check", false), mean(&whole, "check", false));
    for line in ["check, check, 2s", "check, bet 6.6, call, Jd"] {
        // Both are near an equilibrium of the same river, and all of those have one value.
        assert_near(&[mean(&small, line, true)], &[mean(&whole, line, false)], 0.1, line);
    }
    assert_eq!(rows(&small).len(), rows(&whole).len());
    assert_refused(trimmed(false, true).check(&spot(RIVER), "a.rgt"), &["flop or the turn"]);
}
