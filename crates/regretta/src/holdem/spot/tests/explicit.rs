//! A spot as an ordinary game.

use super::*;
use crate::{ErrorKind, GameTree, Options, Solution, Stop, Target};

fn game(name: &str) -> GameTree {
    Spot::load(fixture(name), &limits()).unwrap().to_game_tree(&limits()).unwrap()
}

fn uniform(game: &GameTree) -> Solution {
    crate::solve(game, &Options::default(), &Stop { iterations: Some(0), ..Stop::NEVER }).unwrap()
}

#[test]
fn the_games_of_the_gpu_cfr_paper_have_its_sizes() {
    assert_eq!(game("paper_river").sizes().histories, 137_415 + 1);
    // The paper's figure is less by the five nodes that deal the river, for each of 131 pairs of hands.
    assert_eq!(game("paper_turn").sizes().histories, 433_610 + 5 * 131 + 1);
}

/// The figures for `paper_turn` are those of b-inary/postflop-solver, and the others those of a separate program.
#[test]
fn the_uniform_strategy_has_the_values_that_other_programs_give() {
    for (name, value, exploitability) in
        [("river_fractional", 4.828_233_9, 3.265_269_1), ("paper_turn", 12.569_503_3, 15.533_894)]
    {
        let solution = uniform(&game(name));
        assert!((solution.values()[0] - value).abs() < 1e-5, "{name}");
        assert!((solution.exploitability() - exploitability).abs() < 1e-5, "{name}");
    }
}

#[test]
fn a_polarised_range_gets_its_closed_form_value() {
    let stop = Stop::at_target(Target::Absolute(1e-4));
    let solution = crate::solve(&game("river_polar"), &Options::default(), &stop).unwrap();
    assert!((solution.values()[0] - 75.0).abs() < 1e-3);
}

#[test]
fn a_tie_splits_the_rake_however_faint_the_ranges() {
    let text = text("As Ks Qs Js Ts", 100.0, 100.0, "rake.rate = 0.1\n[river]");
    let text = text.replace("AA,33", "22:1e-200").replace("QQ", "33:1e-200");
    let solution = uniform(&parse(&text).to_game_tree(&limits()).unwrap());
    assert!(solution.values().iter().all(|value| (value - 45.0).abs() < 1e-9), "{:?}", solution.values());
}

#[test]
fn an_infoset_is_named_by_the_hand_and_the_line() {
    let game = spot(TURN, 100.0, 1000.0, "turn.bet = 66\nriver.bet = 50").to_game_tree(&limits()).unwrap();
    let solution = uniform(&game);
    let has = |name| solution.infosets().any(|infoset| infoset.name() == name);
    assert!(has("AsAh") && has("QdQc: check") && has("AsAh: check, bet 66, call, Qh"));
    assert!(!has("AsAh: check, check, As") && !has("AsAh: check, check, Ks"));
}

#[test]
fn a_large_spot_is_refused_with_its_number_of_histories() {
    let error = Spot::load(fixture("flop_3bet"), &limits()).unwrap().to_game_tree(&limits()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert_has(&error, &["histories", "narrow the ranges"]);
    let small = Spot::load(fixture("paper_turn"), &limits()).unwrap();
    assert_has(&small.to_game_tree(&Limits::with_memory(1_000_000)).unwrap_err(), &["memory limit"]);
}
