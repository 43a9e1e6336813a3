//! What an `.nfg` file may and may not contain.

use super::*;
use crate::ErrorKind;

/// The refusal of a game of two players, whose second line starts with `rest`.
#[track_caller]
fn refused(rest: &str) -> String {
    refusal(format!("NFG 1 R \"\" {{ \"A\" \"B\" }}\n{rest}"))
}

#[test]
fn players_move_in_order_at_one_infoset_each() {
    let tree = load(BY_PAYOFFS);
    assert_eq!(tree.sizes().infosets, [1, 1]);
    assert_eq!(outline(&tree)[..2], ["Row at #1: 1|2", "Column at #1: 1|2|3"]);
    assert_eq!(payoffs(&tree), [1.0, 3.0, 5.0, 2.0, 4.0, 6.0].map(|payoff| [payoff, -payoff]));
}

#[test]
fn the_first_of_many_players_changes_fastest_in_the_file() {
    let entries: String = (0..12).map(|profile| format!("{profile}, 0, 0, 0\n")).collect();
    let tree = load(format!(r#"nfg 1 r "" {{ "" "" "" "" }} {{ 2 1 3 2 }} {entries}"#));
    let firsts: Vec<_> = payoffs(&tree).iter().map(|payoffs| payoffs[0] as u8).collect();
    assert_eq!(firsts, [0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11]);
}

#[test]
fn profiles_may_name_outcomes_and_strategies_may_have_labels() {
    let column = "Column at #1: left|2";
    let expected =
        ["Row at #1: up|down", column, "[0.5, -4.0]", "[1.0, 2.0]", column, "[0.0, 0.0]", "[0.5, -4.0]"];
    assert_eq!(outline(&load(BY_OUTCOMES)), expected);
}

#[test]
fn too_few_or_too_many_entries_are_refused() {
    let payoffs = "expected 4 payoffs, 2 for each of 2 strategy profiles, found";
    assert_eq!(refused("{ 2 1 }\n1 2 3"), format!("game:3:6: {payoffs} 3"));
    assert_eq!(refused("{ 2 1 }\n1 2 3 4 5 6"), format!("game:3:9: {payoffs} 6"));
    assert_starts(&refused("{ 2 1 }\n1 2 3 4,5"), &format!("game:3:9: {payoffs} 5; a number has no comma"));
    assert_starts(&refused("{ 2 1 } { { \"\" 1 2 } }\n1"), "game:3:2: expected 2 outcome numbers");
    assert_starts(&refused("{ 1 1 } {\n{ \"\" 1 } } 1"), "game:3:6: expected one payoff for each player");
    assert_eq!(refused("{ 1 1 }\n1 2 end"), "game:3:5: expected a payoff, found `end`");
}

#[test]
fn an_outcome_past_the_list_is_refused() {
    assert_eq!(
        refused("{ 1 1 } { { \"\" 1 2 } }\n2"),
        "game:3:1: outcome 2 is not defined: the file lists 1"
    );
}

#[test]
fn each_player_needs_strategies() {
    assert_eq!(refused("{ 2 0 }"), "game:2:5: player 2 needs at least one strategy");
    assert_eq!(refused("{ { } { \"a\" } }"), "game:2:3: player 1 needs at least one strategy");
    assert_starts(&refused("{ 2 }"), "game:2:5: expected the strategies of player 2");
    assert_starts(&refused("{ -2 2 }"), "game:2:3: expected the strategies of player 1");
    assert_starts(&refused("{ 1 1 1 }"), "game:2:7: expected `}` after the strategies");
}

#[test]
fn absurd_strategy_counts_are_refused_before_any_payoff() {
    for counts in ["100000 100000", "18446744073709551615 18446744073709551615", "20000 20000"] {
        let file = format!("NFG 1 R \"\" {{ \"A\" \"B\" }}\n{{ {counts} }} 1 2");
        let error = parse(file.as_bytes(), "game", roomy()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Limit);
        assert_starts(&error.to_string(), "game:2:1: the game ");
    }
}

#[test]
fn a_payoff_that_the_builder_refuses_is_placed_at_its_profile() {
    assert_starts(&refused("{ 2 2 }\n1 1\n1e305 2\n3 3\n4 4"), "game:4:1: the payoff 1e305 is past");
}
