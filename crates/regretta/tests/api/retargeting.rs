//! Compiling once and solving many times.

use regretta::holdem::{Range, Scope, Spot};
use regretta::{
    Device, GameTree, History, Limits, Options, Player, Precision, Retargeted, SaveOptions, Solvable, Solver,
    Stop, Target,
};

use crate::{
    CUDA, FLOP, RIVER, TURN, assert_identical, assert_near, assert_refused, load, on, reloaded, run, solve,
    spot,
};

const ITERATIONS: u64 = 20;

fn range(text: &str) -> Range {
    text.parse().unwrap()
}

fn with_ranges(spot: &Spot, oop: &str, ip: &str) -> Spot {
    spot.with_ranges(&range(oop), &range(ip)).unwrap()
}

fn with_payoffs(game: &GameTree, change: impl Fn(usize, f64) -> f64) -> GameTree {
    let terminals = game
        .histories()
        .filter_map(|history| if let History::Terminal(payoffs) = history { Some(payoffs) } else { None });
    let payoffs: Vec<f64> =
        terminals.flatten().enumerate().map(|(index, &payoff)| change(index, payoff)).collect();
    game.with_payoffs(&payoffs, &Limits::default()).unwrap()
}

/// `reason` is a word of why it had to compile again, if it had to.
#[track_caller]
fn assert_retargets<G: Solvable>(solver: &mut Solver<G>, game: &G, options: &Options, reason: Option<&str>) {
    match (solver.retarget(game).unwrap(), reason) {
        (Retargeted::Reused, None) => {}
        (Retargeted::Recompiled { reason, .. }, Some(word)) if reason.contains(word) => {}
        other => panic!("{other:?}"),
    }
    let (retargeted, fresh) = (run(solver, ITERATIONS), solve(game, options, ITERATIONS));
    assert_identical(&retargeted, &fresh, "retargeted");
    assert_eq!(retargeted.history(), fresh.history());
}

fn used<G: Solvable>(game: &G, options: &Options) -> Solver<G> {
    let mut solver = Solver::new(game, options).unwrap();
    solver.step(7).unwrap();
    solver
}

fn spots_equal_a_fresh_solver(options: &Options) {
    let turn = spot(TURN);
    let mut solver = used(&turn, options);
    solver.reset().unwrap();
    assert_identical(&run(&mut solver, ITERATIONS), &solve(&turn, options, ITERATIONS), "reset");
    assert_retargets(
        &mut solver,
        &with_ranges(&turn, "QQ, 99:0.1, AKs, 87s:0.7", "JJ:0.3, AQs, KJs"),
        options,
        None,
    );
    let richer = TURN.replace("pot = 20", "pot = 700\nrake = { rate = 0.1 }").replace("50.5", "1500");
    assert_retargets(&mut solver, &spot(&richer), options, None);

    let (oop, ip) = ("QQ, 99, AKs, 87s", "JJ, AQs, KJs");
    assert_retargets(&mut solver, &with_ranges(&turn, &format!("{oop}, 2c2d"), ip), options, Some("2d2c"));
    assert_retargets(
        &mut solver,
        &with_ranges(&turn, oop, "JJ, AQs, KhJh:0.5, KsJs"),
        options,
        Some("suits"),
    );
    assert_retargets(&mut solver, &spot(&TURN.replace("Qc", "2c")), options, Some("board"));
    assert_retargets(
        &mut solver,
        &spot(&TURN.replace("Qc", "2c").replace("\"75%\"", "[]")),
        options,
        Some("shape"),
    );

    let mut solver = used(&spot(RIVER), options);
    assert_retargets(
        &mut solver,
        &spot(&RIVER.replace("AKs:0.5", "AKs").replace("pot = 10", "pot = 10.01")),
        options,
        None,
    );
}

fn trees_equal_a_fresh_solver(options: &Options) {
    for name in ["leduc_poker", "kuhn_poker(players=3)", "liars_dice(numdice=2,dice_sides=2)"] {
        let game = load(name);
        let mut solver = used(&game, options);
        solver.reset().unwrap();
        assert_identical(&run(&mut solver, ITERATIONS), &solve(&game, options, ITERATIONS), name);
        let scaled = with_payoffs(&game, |index, payoff| 1000.0 * payoff * (1 + index % 7) as f64);
        assert_retargets(&mut solver, &scaled, options, None);
        let stop = Stop::at_target(Target::Percent(15.0));
        assert_eq!(solver.retarget(&game).unwrap(), Retargeted::Reused);
        assert_eq!(
            solver.run(&stop).unwrap().history(),
            regretta::solve(&game, options, &stop).unwrap().history()
        );
    }
    // A tie pays nothing in Leduc.
    let leduc = load("leduc_poker");
    let mut solver = used(&leduc, options);
    let tipped =
        with_payoffs(&leduc, |index, payoff| if payoff == 0.0 { [0.5, -0.5][index % 2] } else { payoff });
    assert_retargets(&mut solver, &tipped, options, Some("zero"));
    assert_retargets(
        &mut solver,
        &with_payoffs(&tipped, |index, payoff| 20.0 + payoff + (index % 3) as f64),
        options,
        None,
    );
    assert_retargets(&mut solver, &load("kuhn_poker"), options, Some("infosets"));
}

#[test]
fn a_solver_that_is_reset_or_retargeted_equals_a_fresh_one() {
    for device in [Device::Cpu, Device::Reference] {
        spots_equal_a_fresh_solver(&on(device));
        trees_equal_a_fresh_solver(&on(device));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_solver_that_is_reset_or_retargeted_equals_a_fresh_one_on_the_gpu() {
    spots_equal_a_fresh_solver(&on(CUDA));
    trees_equal_a_fresh_solver(&on(CUDA));
    a_declared_scope_takes_new_hands_and_suits(CUDA);
}

fn a_declared_scope_takes_new_hands_and_suits(device: Device) {
    let mut options = on(device);
    options.precision = Some(Precision::F64);
    let turn = spot(TURN);
    let scope = Scope::of(&turn).with_hands(Player(0), &range("22-55")).without_symmetry();
    let mut solver = Solver::with_scope(&turn, &options, &scope).unwrap();
    solver.step(7).unwrap();
    let other = with_ranges(&turn, "QQ, 2c2h:0.5, 55", "JJ, AhQh");
    assert_eq!(solver.retarget(&other).unwrap(), Retargeted::Reused);
    let retargeted = run(&mut solver, 5);
    assert_identical(
        &retargeted,
        &run(&mut Solver::with_scope(&other, &options, &scope).unwrap(), 5),
        "declared",
    );
    assert_eq!(retargeted.root_strategy().count(), other.range(Player(0)).combos().count());

    // Hands with no weight change only the rounding, which ties can turn into another path to the same value.
    let (saved, _folder) = reloaded(&retargeted, &SaveOptions::default());
    let (resumed, plain) =
        (run(&mut Solver::resume(&saved, &options).unwrap(), 300), solve(&other, &options, 300));
    assert_identical(&resumed, &run(&mut solver, 300), "resumed in its scope");
    assert_near(resumed.values(), plain.values(), resumed.nash_conv() + plain.nash_conv(), "values");
    assert!(resumed.exploitability_pct_pot() < 0.1);

    // The declaration outlasts a new board.
    let elsewhere = spot(&TURN.replace("Qc", "Kc"));
    assert!(matches!(solver.retarget(&elsewhere).unwrap(), Retargeted::Recompiled { .. }));
    assert_eq!(solver.retarget(&with_ranges(&elsewhere, "3h3s", "JJ")).unwrap(), Retargeted::Reused);
}

#[test]
fn a_declared_scope_takes_new_hands_and_suits_without_compiling() {
    a_declared_scope_takes_new_hands_and_suits(Device::Cpu);
}

#[test]
fn a_game_that_is_refused_leaves_the_solver_as_it_was() {
    let (river, mut options) = (spot(RIVER), on(Device::Cpu));
    options.limits = Limits::with_memory(river.memory_bytes(None, None));
    let mut solver = used(&river, &options);
    assert_refused(
        solver.retarget(&spot(&FLOP.replace("76s", "22+, A2+, K2+").replace("KK:0.5,", ""))),
        &["memory"],
    );
    assert_eq!(run(&mut solver, 20).values(), solve(&river, &options, 20).values());
    assert_refused(river.with_ranges(&range("AhAd"), &range("AhKd")), &["no deal"]);
    assert_refused(load("kuhn_poker").with_payoffs(&[1.0], &Limits::default()), &["30 terminals"]);
    assert_refused(load("kuhn_poker").with_payoffs(&[f64::NAN; 60], &Limits::default()), &["not a finite"]);
    assert_refused(Range::from_weights(&[1.5; 1326]), &["2d2c", "1.5"]);
}
