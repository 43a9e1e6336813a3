//! Evaluating a policy, be it a user's or a solution's.

use regretta::holdem::Decision;
use regretta::{Device, Infoset, Limits, Player, Precision, SaveOptions, Solvable};

use crate::{CUDA, TURN, assert_near, assert_refused, load, on, reloaded, solve, spot};

/// Far from uniform, and blind to no suit.
fn arbitrary(name: &str, actions: usize) -> Vec<f64> {
    let seed = name.bytes().fold(7usize, |hash, byte| (hash * 31 + usize::from(byte)) % 1009);
    let weights: Vec<f64> =
        (0..actions).map(|action| ((seed + 1) * (action + 2) % 5 + action % 2) as f64).collect();
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| if total > 0.0 { weight / total } else { 1.0 / actions as f64 }).collect()
}

#[test]
fn kuhn_s_policies_have_their_known_values() {
    let game = load("kuhn_poker");
    let uniform = game.evaluate(|_| vec![0.5, 0.5], &on(Device::Cpu)).unwrap();
    assert_near(&[uniform.nash_conv], &[11.0 / 12.0], 1e-12, "OpenSpiel's figure");
    // Against one who always bets and calls, a king wins 2, a queen breaks even and a jack gives up 1.
    let bold = game.evaluate(|_| vec![0.0, 1.0], &on(Device::Cpu)).unwrap();
    assert_near(
        &[bold.values, bold.best_response_values].concat(),
        &[0.0, 0.0, 1.0 / 3.0, 1.0 / 3.0],
        1e-12,
        "bold play",
    );
}

fn a_spot_judges_as_its_explicit_game(device: Device) {
    let (game, mut options) = (spot(TURN), on(device));
    options.precision = Some(Precision::F64);
    let by_decision = |decision: &Decision| {
        let name = |combo| {
            if decision.line.is_empty() { format!("{combo}") } else { format!("{combo}: {}", decision.line) }
        };
        decision.combos.iter().flat_map(|combo| arbitrary(&name(combo), decision.actions.len())).collect()
    };
    let by_infoset = |infoset: Infoset| arbitrary(infoset.name(), infoset.actions().len());
    let got = game.evaluate(by_decision, &options).unwrap();
    let expected = game.to_game_tree(&Limits::default()).unwrap().evaluate(by_infoset, &options).unwrap();
    assert_near(
        &[got.values, got.best_response_values].concat(),
        &[expected.values, expected.best_response_values].concat(),
        1e-9,
        "values",
    );
}

#[test]
fn a_policy_for_a_spot_is_worth_what_it_is_in_the_explicit_game() {
    a_spot_judges_as_its_explicit_game(Device::Cpu);
}

#[test]
fn a_policy_is_not_asked_where_every_hand_is_locked() {
    let (mut game, mut lines) = (spot(TURN), Vec::new());
    game.lock("", None, &[("check", 0.25), ("bet", 0.75)]).unwrap();
    game.lock("check", Some(&"JJ".parse().unwrap()), &[("check", 1.0)]).unwrap();
    let uniform = |decision: &Decision| {
        lines.push(decision.line.to_string());
        vec![1.0 / decision.actions.len() as f64; decision.actions.len() * decision.combos.len()]
    };
    let got = game.evaluate(uniform, &on(Device::Cpu)).unwrap();
    assert_eq!(lines[0], "check");
    assert_near(&got.values, crate::solve(&game, &on(Device::Cpu), 0).values(), 1e-4, "values");
}

#[test]
#[ignore = "needs a GPU"]
fn a_policy_is_judged_alike_on_the_gpu() {
    a_spot_judges_as_its_explicit_game(CUDA);
}

#[test]
fn a_policy_that_is_no_distribution_is_refused_with_its_place() {
    let (game, options) = (load("kuhn_poker"), on(Device::Cpu));
    assert_refused(game.evaluate(|_| vec![1.0], &options), &["the policy at `J`", "1 probabilities for 2"]);
    assert_refused(game.evaluate(|_| vec![0.5, 0.4], &options), &["add up to 0.9"]);
    assert_refused(game.evaluate(|_| vec![f64::NAN, 1.0], &options), &["NaN"]);
    assert_refused(spot(TURN).evaluate(|_| vec![], &options), &["at the root", "combos and 2 actions"]);
    assert_refused(
        spot(TURN).evaluate(|decision| vec![1.0; 2 * decision.combos.len()], &options),
        &["the policy of 8c7c"],
    );
}

#[test]
fn a_solution_s_policy_has_the_solution_s_values() {
    let options = on(Device::Cpu);
    let tree = solve(&load("leduc_poker"), &options, 30);
    let got = tree.game().evaluate_policy(tree.policy(), &options).unwrap();
    assert_near(&got.best_response_values, tree.best_response_values(), 1e-12, "a game tree");

    let turn = solve(&spot(TURN), &options, 30);
    let got = turn.game().evaluate_policy(turn.policy(), &options).unwrap();
    assert_near(&got.values, turn.values(), 1e-4, "a spot's values");
    assert_near(&got.best_response_values, turn.best_response_values(), 1e-4, "a spot's best responses");
}

#[test]
fn the_policy_of_a_file_without_rivers_plays_the_rivers_that_it_solves() {
    let options = on(Device::Cpu);
    let whole = solve(&spot(TURN), &options, 300);
    let mut no_rivers = SaveOptions::default();
    no_rivers.no_rivers = true;
    let (partial, _folder) = reloaded(&whole, &no_rivers);
    let got = whole.game().evaluate_policy(partial.policy(), &options).unwrap();
    assert_near(&got.values, whole.values(), 0.01 * whole.game().pot(), "values");
}

#[test]
fn a_solution_s_policy_is_refused_in_a_game_with_other_choices() {
    let options = on(Device::Cpu);
    let kuhn = solve(&load("kuhn_poker"), &options, 5);
    assert_refused(
        load("leduc_poker").evaluate_policy(kuhn.policy(), &options),
        &["the policy at", "the solution has"],
    );

    let turn = solve(&spot(TURN), &options, 5);
    let wider = turn.game().with_ranges(&"55".parse().unwrap(), turn.game().range(Player(1))).unwrap();
    assert_refused(wider.evaluate_policy(turn.policy(), &options), &["at the root", "no strategy for 5"]);
    let other_sizes = spot(&TURN.replace("75%", "60%"));
    assert_refused(other_sizes.evaluate_policy(turn.policy(), &options), &["other actions"]);
}
