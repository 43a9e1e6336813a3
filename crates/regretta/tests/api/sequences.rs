//! Rules of the user's own, mirror descent, and what goes with them.

use regretta::sequences::{Learner, SequenceForm, Visit};
use regretta::{
    Derivation, Device, GameTree, Infoset, Limits, Options, Player, Rule, SaveOptions, Solvable, Solver,
    Strategy,
};

use crate::{RIVER, assert_near, assert_refused, assert_same_bits, load, on, reloaded, run, solve, spot};

fn form(game: &GameTree) -> SequenceForm {
    SequenceForm::new(game, &Limits::default()).unwrap()
}

fn by(rule: &str, strategy: Strategy) -> Options {
    let mut options = on(Device::Cpu);
    options.rule = Some(rule.parse().unwrap());
    options.strategy = strategy;
    options
}

struct Linear;

impl Learner for Linear {
    fn learn(&mut self, visit: &Visit, regrets: &mut [f64], weights: &mut [f64]) {
        let t = visit.iteration as f64;
        for (regret, value) in regrets.iter_mut().zip(visit.action_values) {
            *regret = (*regret + value - visit.value) * t / (t + 1.0);
        }
        weights.copy_from_slice(regrets);
    }

    fn weight(&self, iteration: u64) -> f64 {
        iteration as f64
    }
}

#[test]
fn a_learner_has_the_state_of_the_built_in_rule_that_it_restates() {
    let mut locked = load("kuhn_poker");
    locked.lock("Q", Some(Player(0)), &[("check", 0.3), ("bet", 0.7)]).unwrap();
    for (game, is_locked) in
        [(load("leduc_poker"), false), (load("kuhn_poker(players=3)"), false), (locked, true)]
    {
        let form = form(&game);
        let mut own = form.start();
        form.iterate(&mut Linear, &mut own, 7);
        let solution = solve(&game, &by("lcfr", Strategy::Average), 7);
        let built_in = form.arrays(&solution).unwrap();
        assert_near(&own.strategy, &built_in.strategy, 1e-12, "the strategy");
        if !is_locked {
            assert_near(&own.regrets, &built_in.regrets, 1e-12, "regrets");
        }
        let average = form.normalise(&own.sums, None);
        assert_near(
            &[form.evaluate(&average).unwrap().nash_conv],
            &[solution.nash_conv()],
            1e-12,
            "NashConv",
        );
    }
}

#[test]
fn the_arrays_agree_with_a_solution_and_with_each_other() {
    // Its payoffs are all on one side of zero, and it has forced moves.
    let game = load("goofspiel(imp_info=True,num_cards=3,returns_type=total_points)");
    let (form, solution) = (form(&game), solve(&game, &by("cfr", Strategy::Average), 3));
    let strategy = form.strategy(solution.policy()).unwrap();
    let (reach, gradient, parents) =
        (form.reach(&strategy, None), form.gradient(&strategy, None), form.parents());
    let totals = form.totals(&reach, None);
    for player in [0, 1] {
        let own = form.sequences_of(Player(player));
        let value: f64 = own.clone().map(|sequence| reach[sequence] * gradient[sequence]).sum();
        assert_near(
            &[value, form.values(&strategy, Player(player))[0]],
            &[solution.values()[player]; 2],
            1e-12,
            "value",
        );
        own.skip(1).for_each(|sequence| {
            assert_near(&[totals[sequence]], &[reach[parents[sequence].unwrap()]], 1e-12, "flow")
        });
    }
    let (again, _folder) =
        reloaded(&form.solution(&strategy, &Options::default()).unwrap(), &SaveOptions::default());
    assert_eq!(again.derivation(), Some(Derivation::Given));
    assert_near(again.best_response_values(), solution.best_response_values(), 1e-12, "best responses");
    assert_refused(form.evaluate(&vec![0.9; form.size()]), &["add up to"]);
    assert_refused(form.arrays(&solve(&load("kuhn_poker"), &Options::default(), 1)), &["same game"]);
}

#[test]
fn a_best_response_is_pure_keeps_to_locks_and_gets_its_value() {
    let mut game = load("leduc_poker");
    game.lock("Kh", Some(Player(0)), &[("check", 0.5), ("bet", 0.5)]).unwrap();
    let solution = solve(&game, &Options::default(), 5);
    for player in [0, 1] {
        let response = game.best_response(solution.policy(), Player(player), &Options::default()).unwrap();
        assert_near(&[response.values()[player]], &[solution.best_response_values()[player]], 1e-12, "value");
        let mut own = response.infosets().filter(|infoset| infoset.player().0 == player);
        assert!(own.all(|infoset| infoset.frequencies().contains(&if infoset.is_locked() {
            0.5
        } else {
            1.0
        })));
    }
    assert_refused(game.best_response(solution.policy(), Player(2), &Options::default()), &["no player 2"]);
}

#[test]
fn a_solve_starts_from_a_policy() {
    let game = load("kuhn_poker");
    let timid =
        |infoset: Infoset<'_>| if infoset.name().starts_with('K') { vec![0.2, 0.8] } else { vec![0.9, 0.1] };
    let form = form(&game);
    let strategy = form.strategy(timid).unwrap();
    for rule in ["cfr", "sapcfr+(tremble=1)", "mmd"] {
        let mut solver = Solver::new(&game, &by(rule, Strategy::Average)).unwrap();
        solver.step(5).unwrap();
        solver.start_from(timid).unwrap();
        assert_near(
            &solver.evaluate().unwrap().values,
            &form.evaluate(&strategy).unwrap().values,
            1e-12,
            rule,
        );
        assert_refused(solver.start_from(|_: Infoset<'_>| vec![1.0, 1.0]), &["add up to 2"]);
        if rule == "cfr" {
            let regrets = form.arrays(&run(&mut solver, 1)).unwrap().regrets;
            assert_near(
                &regrets[form.sequences_of(Player(0))],
                &form.regrets(&strategy, Player(0)),
                1e-12,
                "the first regrets",
            );
        }
    }
}

#[test]
fn a_record_has_the_iterations_that_were_chosen() {
    let game = load("leduc_poker");
    let mut solver = Solver::new(&game, &Options::default()).unwrap();
    let records = solver.record(&[0, 1, 2, 7]).unwrap();
    for (record, iterations) in records.iter().zip([0, 1, 2, 7]) {
        assert_eq!(Some(&record.evaluation), solve(&game, &Options::default(), iterations).history().last());
    }
    assert!(records.is_sorted_by(|a, b| a.seconds <= b.seconds) && records[3].seconds > 0.0);
    assert_refused(solver.record(&[3]), &["ascend, from 7"]);
}

#[test]
fn mmd_comes_to_the_quantal_response_equilibrium() {
    // There each player's strategy is the softmax of the values over the temperature.
    let payoffs = [3.0, -1.0, 0.5, -2.0, 1.0, 0.0];
    let game = regretta::NormalForm::new(&[2, 3], &[&payoffs]).build(&Limits::default()).unwrap();
    let form = form(&game);
    let solution = solve(&game, &by("mmd(alpha=0.5,eta=0.1)", Strategy::Current), 1000);
    let strategy = form.strategy(solution.policy()).unwrap();
    let weights: Vec<f64> = form.values(&strategy, None).iter().map(|value| (value / 0.5).exp()).collect();
    assert_near(&strategy, &form.normalise(&weights, None), 1e-9, "the fixed point");
    assert!(!solution.guarantees_equilibrium());
}

#[test]
fn the_last_iterate_of_domwu_converges_and_resumes() {
    let game = load("kuhn_poker");
    let options = by("domwu", Strategy::Current);
    let (loaded, _folder) = reloaded(&solve(&game, &options, 100), &SaveOptions::default());
    let resumed = run(&mut Solver::resume(&loaded, &options).unwrap(), 3000);
    assert_same_bits(&resumed, &solve(&game, &options, 3000), "resumed");
    assert!(resumed.exploitability() < 1e-6, "{resumed:?}");
    // Without the optimism it circles.
    assert!(
        game.evaluate_policy(solve(&game, &by("mmd(alpha=0)", Strategy::Current), 3000).policy(), &options)
            .unwrap()
            .nash_conv
            > 0.01
    );
    assert_refused(Solver::new(&spot(RIVER), &options), &["`domwu` is not for hold'em"]);
    assert_refused(Rule::MMD.with("tremble", 1.0), &["no parameter"]);
}
