//! `regretta solve`. The numbers of the built-in games are OpenSpiel's.

use serde_json::json;

use crate::{Folder, PENNIES, assert_fields, assert_has, assert_near, assert_seconds, regretta};

#[test]
fn zero_iterations_report_the_uniform_strategy_in_every_field() {
    let ran = regretta("solve kuhn_poker --iterations 0 --rule cfr+ --json");
    let result = ran.json();
    assert_fields(
        &result,
        json!({
            "game": "kuhn_poker", "iterations": 0, "stopped_by": "iterations", "guarantees_equilibrium": true,
            "rule": "cfr+", "updates": "alternating", "strategy": "average", "device": "cpu", "precision": "f64",
        }),
    );
    assert_near(&result["values"], &[0.125, -0.125], 1e-12);
    assert_near(&result["best_response_values"], &[0.5, 5.0 / 12.0], 1e-12);
    assert_near(&result["nash_conv"], &[11.0 / 12.0], 1e-12);
    assert_near(&result["exploitability"], &[11.0 / 24.0], 1e-12);
    assert_seconds(&result, &["load", "compile", "solve"]);
    assert_eq!(ran.err, "");
}

#[test]
fn the_options_of_the_method_reach_the_solver() {
    for (options, nash_conv) in [
        ("--rule cfr", 0.137397587634),
        ("--rule cfr+ --device reference", 0.065374181337),
        ("--rule cfr+ --updates simultaneous", 0.142481589931),
        ("--rule dcfr --precision f32", 0.045557567852),
        // These parameters make it linear CFR.
        ("--rule dcfr(alpha=1,beta=1,gamma=1)", 0.042501461224),
    ] {
        let result = regretta(&format!("solve kuhn_poker --iterations 10 --json {options}")).json();
        assert_near(&result["nash_conv"], &[nash_conv], 1e-6);
        for (option, value) in options.split("--").filter_map(|setting| setting.trim().split_once(' ')) {
            assert_eq!(result[option], value);
        }
    }
}

#[test]
fn the_current_strategy_is_evaluated_on_request_with_a_warning() {
    // Heads is the better answer to a uniform guess, and one iteration puts all weight on it.
    let ran = Folder::with(&[("game.efg", PENNIES)])
        .regretta("solve game.efg --rule cfr --iterations 1 --strategy current --all-infosets --json");
    assert_near(&ran.json()["infosets"][0]["frequencies"], &[1.0, 0.0], 0.0);
    assert_has(&ran.err, &["warning: game.efg: ", "average"]);
}

#[test]
fn the_stop_option_that_holds_first_is_named() {
    for (options, stopped_by, most) in [
        ("", "target", 4e-4),
        ("--target 0.001%", "target", 4e-5),
        ("--target 1e-5 --iterations 1e7 --time-limit 1h", "target", 1e-5),
        ("--target 0 --iterations 5", "iterations", 1.0),
        ("--time-limit 10ms", "time", 1.0),
        ("--time-limit 0.01 --target 0", "time", 1.0),
    ] {
        let result = regretta(&format!("solve kuhn_poker --json {options}")).json();
        assert_eq!(result["stopped_by"], stopped_by, "{options}");
        assert_near(&result["exploitability"], &[0.0], most);
        assert_near(&result["values"], &[-1.0 / 18.0, 1.0 / 18.0], 2.0 * most);
    }
}

#[test]
fn iterations_alone_run_exactly_that_many_past_the_default_target_and_cap() {
    for spelling in ["120000", "120_000", "1.2e5"] {
        let result = regretta(&format!("solve kuhn_poker --json --iterations {spelling}")).json();
        assert_fields(&result, json!({ "iterations": 120_000, "stopped_by": "iterations" }));
    }
}

#[test]
fn the_text_names_players_infosets_and_actions() {
    let ran = Folder::with(&[("game.efg", PENNIES)]).regretta("solve game.efg --target 1e-6");
    let words = ran.text().split_whitespace().collect::<Vec<_>>().join(" ");
    assert_has(&words, &["game.efg: reached the target", "Exploitability", "NashConv"]);
    assert_has(&words, &["Even hide heads 40.0% tails 60.0%", "Odd guess heads 40.0% tails 60.0%"]);
}

#[test]
fn the_text_says_when_the_cap_came_before_the_target() {
    let ran = regretta("solve kuhn_poker --target 1e-9 --iterations 1");
    assert_has(ran.text(), &["short of the target after 1 iteration,"]);
}

#[test]
fn a_large_game_shows_its_first_moves_unless_all_infosets_are_asked_for() {
    let lines =
        |options| regretta(&format!("solve leduc_poker --iterations 1 {options}")).text().lines().count();
    assert!(lines("") < 50 && lines("--all-infosets") > 936);
    let result = regretta("solve leduc_poker --iterations 3 --all-infosets --json").json();
    let infosets = result["infosets"].as_array().unwrap();
    assert_eq!(infosets.len(), 936);
    assert_eq!(infosets.iter().filter(|infoset| infoset["player"] == 1).count(), 468);
    for infoset in infosets {
        let [actions, mix] = ["actions", "frequencies"].map(|field| infoset[field].as_array().unwrap());
        assert!(infoset["infoset"].is_string() && actions.len() == mix.len(), "{infoset}");
        assert_near(&mix.iter().filter_map(|p| p.as_f64()).sum::<f64>().into(), &[1.0], 1e-12);
    }
}

#[test]
fn three_players_get_a_warning_and_their_nash_conv() {
    let ran = regretta("solve kuhn_poker(players=3) --iterations 0 --json");
    assert_fields(&ran.json(), json!({ "guarantees_equilibrium": false }));
    assert_near(&ran.json()["nash_conv"], &[2.0625], 1e-12);
    assert_near(&ran.json()["exploitability"], &[0.6875], 1e-12);
    assert_has(&ran.err, &["warning: kuhn_poker(players=3): ", "no guarantee", "NashConv"]);
}

#[test]
fn a_game_that_fails_does_not_cost_the_others() {
    let ran = regretta("solve kuhn_poker chess leduc_poker --iterations 0 --json");
    let [kuhn, chess, leduc] = &ran.json_lines()[..] else { panic!("{ran:?}") };
    assert_eq!([&kuhn["game"], &chess["game"], &leduc["game"]], ["kuhn_poker", "chess", "leduc_poker"]);
    assert_has(chess["error"].as_str().unwrap(), &["unknown game"]);
    assert_near(&leduc["values"], &[-0.078125, 0.078125], 1e-12);
    assert!(ran.code == Some(2) && kuhn.get("error").is_none(), "{ran:?}");

    let ran = regretta("solve chess kuhn_poker --iterations 0");
    assert!(ran.code == Some(2) && ran.out.starts_with("kuhn_poker: "), "{ran:?}");
    assert_has(&ran.err, &["error: chess: "]);
}
