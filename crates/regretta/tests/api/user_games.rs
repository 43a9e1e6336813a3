//! Games through the [`regretta::Game`] trait whose answers can be worked out on paper.

#[expect(dead_code, reason = "the example's `main`")]
#[path = "../../examples/bluffing.rs"]
mod bluffing;

use regretta::{Device, GameTree, Limits, Player, Rule, Solution, Stop, StoppedBy, Target, Turn, solve};

use crate::sketch::{Prize, blind, choose, pay};
use crate::{CUDA, assert_near, on};

const HOST_ENGINES: [Device; 2] = [Device::Reference, Device::Cpu];

#[test]
fn the_example_bluffs_and_calls_by_the_pot_odds() {
    HOST_ENGINES.into_iter().for_each(bluffing);
}

#[test]
fn a_lone_player_takes_the_best_expectation() {
    HOST_ENGINES.into_iter().for_each(lone_player);
}

#[test]
fn the_prisoners_defect_though_there_is_no_guarantee() {
    HOST_ENGINES.into_iter().for_each(prisoners_dilemma);
}

#[test]
fn a_constant_sum_game_has_the_guarantee_and_its_mixed_equilibrium() {
    HOST_ENGINES.into_iter().for_each(constant_sum);
}

#[test]
fn a_game_in_which_nothing_matters_is_solved_before_the_first_iteration() {
    HOST_ENGINES.into_iter().for_each(constant_payoffs);
}

#[test]
fn a_tree_100_000_levels_deep_is_solved_on_a_small_stack() {
    HOST_ENGINES.into_iter().for_each(deep_tree);
}

#[test]
#[ignore = "needs a GPU"]
fn the_gpu_solves_the_same_games() {
    for check in [bluffing, lone_player, prisoners_dilemma, constant_sum, constant_payoffs, deep_tree] {
        check(CUDA);
    }
}

fn bluffing(device: Device) {
    for (bet, bluffs) in [(1.0, 1.0 / 3.0), (6.0, 0.75)] {
        let game = GameTree::build(&bluffing::Bluffing { bet }, &Limits::default()).unwrap();
        let solution = solved(&game, device);
        assert_near(solution.values(), &[bluffs, -bluffs], 1e-4, "values");
        assert_plays(&solution, 0, "holding a winner", &[0.0, 1.0]);
        assert_plays(&solution, 0, "holding a loser", &[1.0 - bluffs, bluffs]);
        assert_plays(&solution, 1, "facing a bet", &[bluffs, 1.0 - bluffs]);
        let facing = solution.infoset("facing a bet", Some(Player(1))).unwrap();
        assert!(facing.actions().eq(["fold", "call"]));
        assert!(solution.infoset("facing a bet", Some(Player(0))).is_err());
    }
}

fn lone_player(device: Device) {
    let game = blind(1, |moves| match moves {
        "" => Turn::Chance(vec![('h', 0.75), ('t', 0.25)]),
        "h" | "t" => choose(0, "ht"),
        "hh" => pay(&[1.0]),
        "tt" => pay(&[8.0]),
        _ => pay(&[0.0]),
    });
    let solution = solved(&game.unwrap(), device);
    assert!(solution.game().suits_cfr());
    assert_near(solution.values(), &[2.0], 1e-4, "value");
    assert_plays(&solution, 0, "move 2", &[0.0, 1.0]);
}

fn prisoners_dilemma(device: Device) {
    let game = matrix([[3.0, 3.0], [0.0, 5.0], [5.0, 0.0], [1.0, 1.0]]);
    assert!(!game.suits_cfr());
    let uniform = solve(&game, &on(device), &Stop::at_iterations(0)).unwrap();
    assert_near(uniform.values(), &[2.25, 2.25], 1e-12, "uniform values");
    assert_near(uniform.best_response_values(), &[3.0, 3.0], 1e-12, "best responses");
    assert_near(solved(&game, device).values(), &[1.0, 1.0], 1e-3, "values");
}

fn constant_sum(device: Device) {
    let solution = solved(&matrix([[3.0, 7.0], [0.0, 10.0], [1.0, 9.0], [2.0, 8.0]]), device);
    assert!(solution.game().suits_cfr());
    assert_near(solution.values(), &[1.5, 8.5], 1e-4, "values");
    assert_plays(&solution, 0, "move 1", &[0.25, 0.75]);
    assert_plays(&solution, 1, "move 2", &[0.5, 0.5]);
}

fn constant_payoffs(device: Device) {
    for payoffs in [[0.0, 0.0], [7.0, 7.0], [2.0, -3.0]] {
        for game in [matrix([payoffs; 4]), blind(2, |_| pay(&payoffs)).unwrap()] {
            let solution = solve(&game, &on(device), &Stop::default()).unwrap();
            assert_eq!((solution.stopped_by(), solution.iterations()), (StoppedBy::Target, 0));
            let iterated = solve(&game, &on(device), &Stop::at_iterations(5)).unwrap();
            assert_near(iterated.values(), &payoffs, 1e-12, "values");
            assert_near(&[iterated.nash_conv()], &[0.0], 1e-12, "NashConv");
        }
    }
}

fn deep_tree(device: Device) {
    let work = move || {
        let game = GameTree::build(&Prize { depth: 100_000 }, &Limits::default()).unwrap();
        assert_eq!(game.sizes().histories, 200_001);
        // Under uniform play the first player is the one to take it with 1/2 + 1/8 + ... = 2/3.
        let uniform = solve(&game, &on(device), &Stop::at_iterations(0)).unwrap();
        assert_near(uniform.values(), &[1.0 / 3.0, -1.0 / 3.0], 1e-12, "uniform values");
        // From the second iteration on they take it at once, and the first weighs 1/385 in the average.
        let mut options = on(device);
        options.rule = Some(Rule::DCFR);
        let solution = solve(&game, &options, &Stop::at_iterations(10)).unwrap();
        assert_near(solution.best_response_values(), &[1.0, -1.0], 1.01 / 385.0, "best responses");
    };
    // Not even a return address for each level fits.
    std::thread::Builder::new().stack_size(512 << 10).spawn(work).unwrap().join().unwrap();
}

/// A game of two rows and two columns, row by row.
fn matrix(cells: [[f64; 2]; 4]) -> GameTree {
    let turn = |moves: &str| match moves.len() {
        player @ (0 | 1) => choose(player, "01"),
        _ => pay(&cells[usize::from_str_radix(moves, 2).unwrap()]),
    };
    blind(2, turn).unwrap()
}

fn solved(game: &GameTree, device: Device) -> Solution {
    let mut stop = Stop::at_target(Target::Absolute(1e-5));
    stop.iterations = Some(1_000_000);
    let solution = solve(game, &on(device), &stop).unwrap();
    assert_eq!(solution.stopped_by(), StoppedBy::Target);
    solution
}

#[track_caller]
fn assert_plays(solution: &Solution, player: usize, infoset: &str, expected: &[f64]) {
    assert_near(
        solution.infoset(infoset, Some(Player(player))).unwrap().frequencies(),
        expected,
        1e-3,
        infoset,
    );
}
