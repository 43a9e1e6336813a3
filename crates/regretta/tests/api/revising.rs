//! Changes to the strategy of a solver.

use regretta::holdem::{Card, Combo, HandStrength, Spot};
use regretta::{Device, Options, Player, Solution, Solver};

use crate::{CUDA, RIVER, TURN, assert_near, assert_refused, in_f64, on, run, solve, spot};

fn strategy(solution: &Solution<Spot>, line: &str) -> Vec<f64> {
    let cursor = solution.as_solved().cursor().play_line(&line.parse().unwrap()).unwrap();
    let held = cursor.combos(cursor.player().unwrap()).unwrap();
    cursor.strategy().unwrap().iter().flat_map(|row| held.iter().map(|combo| row[combo.index()])).collect()
}

fn a_strategy_is_set_on_one_card_alone(options: &Options) {
    let mut solver = Solver::new(&spot(TURN), options).unwrap();
    let before = run(&mut solver, 30);
    let betting = [[0.25; Combo::COUNT], [0.75; Combo::COUNT]];
    solver.set_strategy(&"check, check, 2h".parse().unwrap(), &betting).unwrap();
    let after = solver.solution().unwrap();
    let set = strategy(&after, "check, check, 2h");
    assert_near(&set, &[vec![0.25; set.len() / 2], vec![0.75; set.len() / 2]].concat(), 1e-6, "set");
    // The two of spades was solved as that of hearts.
    for line in ["", "check, check, 2s", "check, check, 2h, check"] {
        assert_near(&strategy(&after, line), &strategy(&before, line), 1e-6, line);
    }
    assert!(run(&mut solver, 400).exploitability() < before.exploitability());
}

fn a_best_response_gets_its_value(options: &Options) {
    for player in 0..2 {
        let mut solver = Solver::new(&spot(TURN), options).unwrap();
        let before = run(&mut solver, 3);
        solver.set_best_response(Player(player)).unwrap();
        let value = solver.solution().unwrap().values()[player];
        assert_near(&[value], &[before.best_response_values()[player]], 1e-4, "value");
        assert!(value > before.values()[player] + 0.01);
    }
}

fn a_subgame_replaces_its_part(options: &Options) {
    let mut solver = Solver::new(&spot(TURN), options).unwrap();
    let before = run(&mut solver, 3);
    let part = solve(&before.subgame("check, check, 2h").unwrap(), options, 200);
    solver.set_subgame(&part).unwrap();
    let after = solver.solution().unwrap();
    assert_near(&strategy(&after, "check, check, 2h, check"), &strategy(&part, "check"), 1e-6, "inside");
    assert_near(
        &strategy(&after, "check, check, 2s"),
        &strategy(&before, "check, check, 2s"),
        1e-6,
        "outside",
    );
    let again = Solver::with_strategy(part.game(), &after, options).unwrap().solution().unwrap();
    assert_near(&[again.exploitability()], &[part.exploitability()], 1e-4, "exploitability");
}

fn revise(device: Device) {
    a_strategy_is_set_on_one_card_alone(&on(device));
    a_best_response_gets_its_value(&on(device));
    a_subgame_replaces_its_part(&on(device));
}

#[test]
fn a_strategy_is_revised() {
    revise(Device::Cpu);
}

#[test]
#[ignore = "needs a GPU"]
fn a_strategy_is_revised_on_a_gpu() {
    revise(CUDA);
}

#[test]
fn a_strategy_outlasts_a_change_of_payoffs_but_not_of_the_betting() {
    let mut solver = Solver::new(&spot(RIVER), &in_f64()).unwrap();
    let before = run(&mut solver, 30);
    solver.change_spot(&spot(&format!("{RIVER}rake = {{ rate = 0.5, cap = 1 }}")), &in_f64()).unwrap();
    assert_refused(solver.change_spot(&spot(&RIVER.replace("\"30%\", ", "")), &in_f64()), &["other betting"]);
    let after = solver.solution().unwrap();
    assert_near(&strategy(&after, "check"), &strategy(&before, "check"), 1e-12, "strategy");
    assert_near(&[after.values().iter().sum()], &[9.0], 1e-9, "the pot less the rake");
}

#[test]
fn hands_compare_by_strength() {
    let board = Card::parse_board("Ks9d7h4c2s").unwrap();
    let [set, aces, other_aces] =
        ["2c2d", "AcAd", "AhAs"].map(|combo| HandStrength::of(combo.parse().unwrap(), &board).unwrap());
    assert!(set > aces && aces == other_aces);
    assert!(HandStrength::of("KsKd".parse().unwrap(), &board).is_err());
}
