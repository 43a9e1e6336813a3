//! `regretta compare`

use serde_json::json;

use crate::{Folder, PENNIES, assert_fields, assert_has, assert_near};

/// With both sizes OOP's value is 50, and with the small one 400 / 9. The kings then get 150 and 400 / 3.
fn polar() -> Folder {
    let situation =
        "board = 'Ks 9d 7h 4c 2s'\npot = 100\nstack = 100\nranges = { oop = 'KK, 33', ip = 'QQ' }";
    let folder = Folder::with(&[
        ("a.toml", &format!("{situation}\nriver.oop.bet = ['50%', 'allin']")),
        ("b.toml", &format!("{situation}\nriver.oop.bet = '50%'")),
    ]);
    folder.regretta("solve a.toml --target 0.0001% --precision f64 --out a.rgt").text();
    folder.regretta("solve b.toml --target 0.0001% --precision f64 --out b.rgt --strategy-only").text();
    folder
}

#[test]
fn a_smaller_tree_has_its_loss_in_all_and_by_hand() {
    let folder = polar();
    let answer = folder.regretta("compare a.rgt b.rgt --hands KK --json").json();
    assert_fields(&answer, json!({ "a": "a.rgt", "b": "b.rgt", "same_game": false }));
    let oop = &answer["players"][0];
    assert_near(&oop["own"]["difference_pct"], &[-50.0 / 9.0], 1e-3);
    assert_near(&oop["exact_difference"], &[-50.0 / 9.0; 2], 1e-3);
    assert_near(&oop["against_best_response"]["b"], &[400.0 / 9.0], 1e-3);
    assert_near(&oop["hands"]["KhKd"]["own"]["difference"], &[-50.0 / 3.0], 1e-2);
    assert!(oop["against_b"]["a"].is_null() && oop["hands"].as_object().unwrap().len() == 3);

    assert_has(
        folder.regretta("compare a.rgt b.rgt").text(),
        &["50.00  44.44  -5.56", "-5.56%", "B's game is worse for OOP", "KhKd", "no answer to `allin 100`"],
    );
}

#[test]
fn a_rounded_strategy_has_its_cost_and_can_be_saved() {
    let folder = polar();
    // Rounded to halves the threes never bluff, so IP can always fold.
    let answer = folder.regretta("compare b.rgt --round 1/2 --player oop --out r.rgt --json").json();
    assert_near(&answer["rounding_costs"], &[100.0 / 9.0, 0.0], 1e-3);
    assert_near(&folder.regretta("show r.rgt --json").json()["hands"]["3h3d"]["strategy"], &[1.0, 0.0], 0.0);
    assert_eq!(folder.regretta("compare b.rgt r.rgt --json").json()["players"], answer["players"]);
    assert_has(
        folder.regretta("compare b.rgt --round 50%").text(),
        &["Rounding OOP's strategy gives the best response to it 11.11 more (11.11% of the pot)"],
    );
    folder.regretta("compare b.rgt --round 1/2 --out a.rgt").assert_failed(2, &["--overwrite"]);
}

#[test]
fn a_game_tree_has_its_match() {
    let folder = Folder::with(&[("pennies.efg", PENNIES)]);
    folder.regretta("solve pennies.efg --target 1e-9 --out a.rgt").text();
    folder.regretta("solve pennies.efg --iterations 0 --out b.rgt").text();
    // An even mix gets the value of 1/5 from the equilibrium, and nothing from one who always guesses tails.
    let even = &folder.regretta("compare a.rgt b.rgt --json").json()["players"][0];
    assert_near(&even["against_a"]["b"], &[0.2], 1e-6);
    assert_near(&even["against_best_response"]["difference"], &[-0.2], 1e-6);
    assert_has(
        folder.regretta("compare a.rgt b.rgt").text(),
        &["Even's EV", "against B's Odd", "the same game"],
    );
    folder.regretta("compare a.rgt b.rgt --hands AA").assert_failed(2, &["hold'em"]);
}

#[test]
fn what_cannot_be_compared_is_refused() {
    let folder = polar();
    folder.regretta("solve kuhn_poker --out kuhn.rgt").text();
    for (arguments, words) in [
        ("a.rgt kuhn.rgt", "cannot be compared"),
        ("a.rgt b.toml", "solve --out"),
        ("a.rgt", "B.rgt"),
        ("a.rgt b.rgt --round 1/2", "--round"),
        ("a.rgt b.rgt --out r.rgt", "--out"),
        ("a.rgt --round 4", "no step"),
        ("a.rgt --round 1/2 --player 2", "no player 2"),
    ] {
        folder.regretta(&format!("compare {arguments}")).assert_failed(2, &[words]);
    }
}
