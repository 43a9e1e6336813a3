//! A faulty game is an error that names the fault and its place, and never a panic.

use regretta::{ErrorKind, GameTree, Limits, Result, Turn};

use crate::sketch::{Prize, blind, choose, pay};

#[test]
fn probabilities_that_are_no_distribution_are_refused() {
    for (heads, tails, cause) in
        [(0.5, 0.4, "add up to 0.9"), (0.0, 0.0, "add up to 0"), (-0.5, 1.5, "-0.5"), (f64::NAN, 1.0, "NaN")]
    {
        assert_refused(toss(heads, tails), &["probabilit", cause, "root"]);
    }
}

#[test]
fn probabilities_may_carry_the_rounding_of_f32() {
    toss(f64::from(1.0_f32 / 3.0), f64::from(2.0_f32 / 3.0)).unwrap();
}

#[test]
fn a_payoff_that_is_not_finite_is_refused_with_the_way_there() {
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        let game = blind(2, |moves| match moves {
            "" => choose(0, "ab"),
            "a" | "b" => choose(1, "xy"),
            "by" => pay(&[0.0, bad]),
            _ => pay(&[0.0, 0.0]),
        });
        assert_refused(game, &["finite", "after b, y"]);
    }
}

#[test]
fn a_terminal_needs_one_payoff_for_each_player() {
    assert_refused(blind(2, |_| pay(&[1.0, 2.0, 3.0])), &["3 payoffs", "2 players"]);
    assert_refused(blind(2, |_| pay(&[])), &["0 payoffs", "2 players"]);
}

#[test]
fn an_infoset_whose_histories_offer_different_actions_is_refused() {
    for others in ["xyz", "xz", "yx"] {
        let game = blind(2, |moves| match moves {
            "" => choose(0, "ab"),
            "a" => choose(1, "xy"),
            "b" => choose(1, others),
            _ => pay(&[0.0, 0.0]),
        });
        assert_refused(game, &["mismatched infoset", "`move 2`"]);
    }
}

#[test]
fn a_turn_with_no_actions_is_refused() {
    assert_refused(blind(2, |_| choose(0, "")), &["at least one action"]);
    assert_refused(blind(2, |_| Turn::uniform([])), &["at least one action"]);
}

#[test]
fn a_player_who_is_not_in_the_game_is_refused() {
    assert_refused(blind(2, |_| choose(2, "ab")), &["Player(2)"]);
    assert_refused(blind(0, |_| pay(&[])), &["at least one player"]);
}

#[test]
fn a_game_that_never_ends_meets_the_memory_limit() {
    let error = GameTree::build(&Prize { depth: u64::MAX }, &Limits::with_memory(10_000_000)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert!(error.to_string().contains("10.0 MB"), "{error}");
}

fn toss(heads: f64, tails: f64) -> Result<GameTree> {
    blind(
        1,
        |moves| if moves.is_empty() { Turn::Chance(vec![('h', heads), ('t', tails)]) } else { pay(&[1.0]) },
    )
}

#[track_caller]
fn assert_refused(game: Result<GameTree>, words: &[&str]) {
    let error = game.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Input, "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "no {words:?} in: {error}");
}
