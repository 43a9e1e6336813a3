//! Judging a policy that comes from outside.

use regretta::holdem::Decision;
use regretta::{Device, Infoset, Limits, Precision};

use crate::{CUDA, TURN, assert_near, assert_refused, load, on, spot};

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
        lines.push(decision.line.clone());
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
