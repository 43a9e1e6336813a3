//! `regretta show`

use serde_json::{Value, json};

use crate::{Folder, PENNIES, TURN, assert_fields, assert_has, assert_near};

#[test]
fn an_infoset_has_its_frequencies_and_values() {
    let folder = Folder::with(&[("pennies.efg", PENNIES)]);
    folder.regretta("solve pennies.efg --target 1e-9 --out a.rgt").text();
    assert_fields(&folder.regretta("show a.rgt --json").json(), json!({ "player": 0, "infoset": "hide" }));
    let guess = folder.regretta("show a.rgt --infoset guess --json").json();
    assert_eq!(guess, folder.regretta("show a.rgt --line tails --json").json());
    assert_fields(&guess, json!({ "player": 1, "actions": ["heads", "tails"] }));
    assert_near(&guess["frequencies"], &[0.4, 0.6], 1e-6);
    assert_near(&guess["action_values"], &[-0.2, -0.2], 1e-6);
    assert_has(folder.regretta("show a.rgt --infoset guess").text(), &["Odd at `guess`", "40.0%", "-0.2000"]);
    folder.regretta("show a.rgt --line edge").assert_failed(2, &["no `edge`", "`heads`, `tails`"]);
    folder.regretta("show a.rgt --infoset gues").assert_failed(2, &["`guess`"]);
    folder.regretta("show pennies.efg").assert_failed(2, &["solve --out"]);
}

#[test]
fn a_name_that_two_players_share_needs_the_player() {
    let folder = Folder::with(&[("twins.efg", &PENNIES.replace("guess", "hide"))]);
    folder.regretta("solve twins.efg --out a.rgt").text();
    folder.regretta("show a.rgt --infoset hide").assert_failed(2, &["players 0 and 1"]);
    assert_eq!(folder.regretta("show a.rgt --infoset hide --player 1 --json").json()["player"], 1);
}

#[test]
fn a_polar_river_has_its_closed_form() {
    let polar = "board = 'Ks 9d 7h 4c 2s'\npot = 100\nstack = 100\nranges = { oop = 'AA, 33', ip = 'QQ' }\n[river.oop]\nbet = 'allin'";
    let folder = Folder::with(&[("polar.toml", polar)]);
    folder.regretta("solve polar.toml --target 0.0001% --precision f64 --out a.rgt").text();
    // All aces and half the threes bet the pot, and the queens call half the time.
    let root = folder.regretta("show a.rgt --json").json();
    assert_fields(
        &root,
        json!({ "player": 0, "actions": ["check", "allin 100"], "pot": 100.0, "board": ["Ks", "9d", "7h", "4c", "2s"] }),
    );
    assert_near(&root["frequencies"], &[0.25, 0.75], 1e-3);
    assert_near(&root["hands"]["AsAh"]["action_values"], &[100.0, 150.0], 0.1);
    assert_near(&root["hands"]["3d3c"]["value"], &[0.0], 0.1);
    let call = folder.regretta("show a.rgt --line allin --hands QsQh --json").json();
    assert_fields(&call, json!({ "player": 1, "pot": 200.0, "committed": [100.0, 0.0] }));
    assert_eq!(call["hands"].as_object().unwrap().len(), 1);
    assert_near(&call["hands"]["QsQh"]["strategy"], &[0.5, 0.5], 1e-3);
    assert_near(&call["hands"]["QsQh"]["equity"], &[1.0 / 3.0], 1e-3);
    assert_has(
        folder.regretta("show a.rgt").text(),
        &["OOP on Ks 9d 7h 4c 2s", "allin 100: 75.0%", "AsAh", "150.0"],
    );
}

#[test]
fn a_card_of_a_suit_that_was_not_solved_has_its_own_hands() {
    let folder = Folder::with(&[("turn.toml", TURN)]);
    folder.regretta("solve turn.toml --iterations 30 --out a.rgt").text();
    let hands =
        |line| -> Value { folder.regretta_with("show a.rgt --json --line", line).json()["hands"].take() };
    let (hearts, spades) = (hands("check, bet 10, call, Ah"), hands("check, bet 10, call, As"));
    assert!(hearts.get("AhKh").is_none() && spades.get("AsKs").is_none() && hearts.get("TdTc").is_none());
    assert!(hearts["AsKs"].is_object() && hearts["AsKs"]["strategy"] == spades["AhKh"]["strategy"]);
    folder.regretta_with("show a.rgt --line", "check, bet 11").assert_failed(2, &["`check`, `bet 10`"]);
    folder.regretta("show a.rgt --infoset AhKh").assert_failed(2, &["--line"]);
}

#[test]
fn actions_of_one_name_are_told_apart_by_position() {
    let game = r#"EFG 2 R "" { "a" "b" }
        p "" 1 1 "top" { "go" "go" } 0
        p "" 2 1 "left" { "x" "y" } 0  t "" 1 "" { 1 -1 }  t "" 2 "" { -1 1 }
        p "" 2 2 "right" { "x" "y" } 0  t "" 1  t "" 2"#;
    let folder = Folder::with(&[("twins.efg", game)]);
    folder.regretta("solve twins.efg --out a.rgt").text();
    folder.regretta("show a.rgt --line go").assert_failed(2, &["more than one `go`", "`#1`, `#2`"]);
    assert_eq!(folder.regretta("show a.rgt --line #2 --json").json()["infoset"], "right");
}
