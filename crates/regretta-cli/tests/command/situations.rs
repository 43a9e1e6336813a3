//! Tournaments and the preflop, from the command line.

use serde_json::json;

use crate::{Folder, assert_fields, assert_has};

const BUBBLE: &str = include_str!("../../../../examples/bubble.toml");
const PREFLOP: &str = "stack = 20\nposted = { oop = 1, ip = 0.5 }\nflops = { file = 'flops.txt' }\n\
    ranges = { oop = 'QQ, KJs', ip = 'JJ, AQs' }\npreflop.raise = '3x'\nflop.bet = '50%'\n[turn]\n[river]";

#[test]
fn a_tournament_is_in_prize_money_with_chips_beside_it_and_warns_once() {
    let folder = Folder::with(&[("bubble.toml", BUBBLE)]);
    assert_has(folder.regretta("info bubble.toml").text(), &["none yet", "2 on the preflop", "Risk premium"]);
    let ran = folder.regretta("solve bubble.toml --iterations 30 --out a.rgt");
    assert_has(ran.text(), &["prize money  in chips", "risk premium", "IP before the flop"]);
    assert_eq!([ran.text(), &ran.err].concat().matches("guarantee").count(), 1);
    assert_has(folder.regretta("show a.rgt --line allin").text(), &["EVs are prize money", "in chips"]);

    let node = folder.regretta("show a.rgt --line allin --json").json();
    assert!((node["hands"]["7s2h"]["chips"].as_f64().unwrap() + 200.0).abs() < 1.0);
    let solved = folder.regretta("solve a.rgt --iterations 40 --json").json();
    assert!(solved["risk_premiums"][0].as_f64() < solved["risk_premiums"][1].as_f64());
    assert!(solved["values_in_chips"][1].as_f64() > Some(0.0) && solved["pot_value"].is_number());
}

#[test]
fn one_step_gives_the_spot_of_any_flop() {
    let folder = Folder::with(&[("pre.toml", PREFLOP), ("flops.txt", "Ks9d4c: 2\r\nAh7h7d\r\n")]);
    folder.regretta("solve pre.toml --iterations 20 --out a.rgt").text();
    let line = "raise, call, Td9d6h";
    folder.regretta_with("export a.rgt --out flop.toml --line", line).text();
    let solved = folder.regretta_with("solve a.rgt --iterations 5 --json --from", line).json();
    assert_eq!(folder.regretta("solve flop.toml --iterations 5 --json").json()["values"], solved["values"]);
    let facts = folder.regretta("info flop.toml --json").json();
    assert_fields(&facts, json!({ "board": ["Td", "9d", "6h"], "pot": 6.0 }));

    folder.regretta("export a.rgt --out chart.csv --until preflop").text();
    folder.regretta("export a.rgt --out all.csv").text();
    assert!(folder.read("chart.csv").len() * 2 < folder.read("all.csv").len());
    folder.regretta("solve pre.toml --boards 10").assert_failed(2, &["before the flop"]);
}

#[test]
fn a_number_of_boards_is_a_built_in_subset() {
    let spot = "pot = 2\nstack = 2\nranges = { oop = 'AKs', ip = 'QQ' }\nflop.bet = 'allin'\n[turn]\n[river]";
    let folder = Folder::with(&[("flop.toml", spot)]);
    let report = folder.regretta("solve flop.toml --boards 10 --iterations 1 --json").json();
    assert_fields(&report, json!({ "boards": 10, "out": "flop-10.csv" }));
    folder.regretta("solve flop.toml --boards 11").assert_failed(2, &["10, 25, 50, 100, 200"]);
}

#[test]
fn other_flops_or_folded_ranges_are_another_game_and_are_not_resumed() {
    let river =
        "board = 'Ks9d7h4c2s'\npot = 9\nstack = 9\nriver.bet = 'allin'\n[ranges]\noop = 'AA, 33'\nip = 'QQ'";
    let listed = PREFLOP.replace("{ file = 'flops.txt' }", "['Ks9d4c: 2', 'Ah7h7d']");
    let bunched = format!("{river}\nfolded = ['A8']");
    for [old, new] in [
        [river, &bunched],
        [&bunched, &bunched.replace("A8", "A7")],
        [&listed, &listed.replace(": 2", ": 3")],
    ] {
        let folder = Folder::with(&[("old.toml", old), ("new.toml", new)]);
        folder.regretta("solve old.toml --iterations 2 --out a.rgt").text();
        folder.regretta("solve new.toml --iterations 4 --out a.rgt").assert_failed(2, &["another game"]);
        assert!(folder.regretta("solve old.toml --iterations 4 --out a.rgt").err.contains("resuming"));
    }
}
