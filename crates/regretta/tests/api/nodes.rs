//! What a solution says of its nodes, held against sums over the histories of the explicit game.

use std::collections::HashMap;

use regretta::holdem::{Action, Spot};
use regretta::{
    Device, GameTree, History, InfosetSummary, Limits, Player, Precision, SaveOptions, Solution, Strategy,
};

use crate::{CUDA, FLOP, RIVER, TURN, assert_near, assert_refused, load, on, reloaded, rows, solve, spot};

/// Plays out every history under a strategy for each infoset.
struct Tally {
    strategies: Vec<Vec<f64>>,
    /// For each infoset, weighed by chance and the others: how likely it is, and each action's payoff.
    sums: Vec<(f64, Vec<f64>)>,
    reach: Vec<f64>,
}

impl Tally {
    fn new(game: &GameTree, strategies: Vec<Vec<f64>>) -> Self {
        let sums = strategies.iter().map(|strategy| (0.0, vec![0.0; strategy.len()])).collect();
        let mut tally = Self { reach: vec![0.0; strategies.len()], strategies, sums };
        tally.play(&mut game.histories(), 1.0, &vec![1.0; game.sizes().players]);
        tally
    }

    fn play<'a>(
        &mut self,
        histories: &mut impl Iterator<Item = History<'a>>,
        chance: f64,
        reach: &[f64],
    ) -> Vec<f64> {
        let mut total = vec![0.0; reach.len()];
        let mut add = |share: f64, values: &[f64]| {
            total.iter_mut().zip(values).for_each(|(sum, value)| *sum += share * value)
        };
        match histories.next().unwrap() {
            History::Terminal(payoffs) => add(1.0, payoffs),
            History::Chance(shares) => {
                shares.iter().for_each(|&share| add(share, &self.play(histories, chance * share, reach)))
            }
            History::Decision(infoset) => {
                let (index, player) = (infoset.index(), infoset.player().0);
                let others = chance
                    * (0..reach.len())
                        .filter(|&other| other != player)
                        .map(|other| reach[other])
                        .product::<f64>();
                self.sums[index].0 += others;
                self.reach[index] += others * reach[player];
                for (action, share) in self.strategies[index].clone().into_iter().enumerate() {
                    let mut next = reach.to_vec();
                    next[player] *= share;
                    let values = self.play(histories, chance, &next);
                    self.sums[index].1[action] += others * values[player];
                    add(share, &values);
                }
            }
            _ => unreachable!(),
        }
        total
    }

    fn action_values(&self, infoset: usize) -> Vec<f64> {
        self.sums[infoset].1.iter().map(|sum| sum / self.sums[infoset].0).collect()
    }
}

#[test]
fn an_infoset_has_the_reach_and_the_values_of_its_histories() {
    for game in ["leduc_poker", "kuhn_poker(players=3)", "goofspiel(num_cards=3)"].map(load) {
        let solution = solve(&game, &on(Device::Cpu), 7);
        let tally =
            Tally::new(&game, solution.infosets().map(|infoset| infoset.frequencies().to_vec()).collect());
        for (index, infoset) in solution.infosets().enumerate() {
            assert_near(infoset.action_values(), &tally.action_values(index), 1e-9, infoset.name());
            assert_near(&[infoset.reach()], &[tally.reach[index]], 1e-12, infoset.name());
        }
    }
}

#[test]
fn an_infoset_read_from_a_file_is_what_its_solution_says() {
    let mut options = on(Device::Cpu);
    for (name, strategy) in [("liars_dice", Strategy::Average), ("goofspiel(num_cards=3)", Strategy::Current)]
    {
        options.strategy = strategy;
        let (solution, folder) = reloaded(&solve(&load(name), &options, 7), &SaveOptions::default());
        let path = folder.path().join("a.rgt");
        let limits = Limits::with_memory(1 << 30);
        let by_name = solution.infosets().step_by(solution.infosets().len() / 9).map(|infoset| {
            (infoset, InfosetSummary::read_named(&path, infoset.name(), Some(infoset.player()), &limits))
        });
        let by_line = ["", "#3, #2"]
            .map(|line| (solution.infoset_at(line).unwrap(), InfosetSummary::read_at(&path, line, &limits)));
        for (infoset, seen) in by_name.chain(by_line) {
            let seen = seen.unwrap().unwrap();
            assert_eq!(
                format!(
                    "{:?}",
                    (seen.name, seen.actions, seen.frequencies, seen.action_values, seen.value, seen.reach)
                ),
                format!(
                    "{:?}",
                    (
                        infoset.name(),
                        Vec::from_iter(infoset.actions()),
                        infoset.frequencies(),
                        infoset.action_values(),
                        infoset.value(),
                        infoset.reach()
                    )
                ),
            );
        }
    }
}

fn assert_true_of_the_explicit_game(solution: &Solution<Spot>, tolerance: f64) {
    let mut listed: HashMap<(usize, String), Vec<Vec<f64>>> = HashMap::new();
    let game = solution.game().to_game_tree(&Limits::default()).unwrap();
    for (labels, numbers) in rows(solution) {
        let [line, board, hand, _] = &labels[..] else { panic!("{labels:?}") };
        assert!(!board.contains(&hand[..2]) && !board.contains(&hand[2..]), "{labels:?}");
        let actions = line.split(", ").collect::<Vec<_>>();
        let player = actions.iter().rev().take_while(|step| step.len() > 2).count() % 2;
        listed
            .entry((player, if line.is_empty() { hand.clone() } else { format!("{hand}: {line}") }))
            .or_default()
            .push(numbers);
    }
    let column = |infoset: regretta::Infoset, column: usize| -> Vec<f64> {
        listed[&(infoset.player().0, infoset.name().into())].iter().map(|numbers| numbers[column]).collect()
    };
    let tally = Tally::new(&game, game.infosets().map(|infoset| column(infoset, 0)).collect());
    let mut by_line: HashMap<&str, f64> = HashMap::new();
    let line = |infoset: regretta::Infoset<'_>| infoset.name()[4..].to_string();
    let lines: Vec<String> = game.infosets().map(line).collect();
    lines.iter().zip(&tally.reach).for_each(|(line, reach)| *by_line.entry(line).or_default() += reach);
    for (infoset, line) in game.infosets().zip(&lines) {
        assert_near(&column(infoset, 1), &tally.action_values(infoset.index()), tolerance, infoset.name());
        assert_near(
            &column(infoset, 5)[..1],
            &[tally.reach[infoset.index()] / by_line[line.as_str()]],
            1e-9,
            infoset.name(),
        );
    }
    let evaluation = game.evaluate(|infoset| column(infoset, 0), &on(Device::Cpu)).unwrap();
    assert_near(
        &evaluation.best_response_values,
        solution.best_response_values(),
        tolerance,
        "best responses",
    );
}

fn every_hand_has_the_values_of_its_histories(device: Device) {
    for (text, precision, tolerance) in [
        (RIVER, Precision::F64, 1e-9),
        (TURN, Precision::F64, 1e-9),
        (TURN, Precision::Bits16, 2e-3),
        (
            &FLOP.replace("KK:0.5, 76s", "KhKs:0.5, 7c6c").replace("K7s, 44:0.25", "Kh7h, Ks7s, 4c4d:0.25"),
            Precision::F32,
            // The kings block all but a thousandth of what shoves, which leaves `f32` three or four digits.
            0.05,
        ),
        (
            &FLOP.replace("KK:0.5, 76s", "7c6c, 7h6h, 7s6s").replace("K7s, 44:0.25", "Kd7d, 5d4d"),
            Precision::F64,
            1e-9,
        ),
    ] {
        let mut options = on(device);
        options.precision = Some(precision);
        let (solution, _folder) = reloaded(&solve(&spot(text), &options, 6), &SaveOptions::default());
        assert_true_of_the_explicit_game(&solution, tolerance);
    }
}

#[test]
fn every_hand_on_every_real_board_has_the_values_of_its_histories() {
    every_hand_has_the_values_of_its_histories(Device::Cpu);
}

#[test]
#[ignore = "needs a GPU"]
fn every_hand_has_the_values_of_its_histories_on_the_gpu() {
    every_hand_has_the_values_of_its_histories(CUDA);
}

#[test]
fn the_equity_at_a_node_is_that_of_a_spot_with_its_board_and_ranges() {
    let solution = solve(&spot(FLOP), &on(Device::Cpu), 5);
    for line in ["", "bet 5", "check, check, Ks", "bet 5, call, 7h, check, check, 4s, bet 10"] {
        let node = solution.node(line).unwrap();
        let board: Vec<_> = node.board.iter().map(ToString::to_string).collect();
        let here = spot(&FLOP.replace("Ad 8d 3d", &board.join(" ")));
        for hand in node.hands.iter().step_by(3) {
            let mut ranges = node.ranges.clone();
            ranges[node.player.0] = hand.combo.to_string().parse().unwrap();
            let alone = solve(&here.with_ranges(&ranges[0], &ranges[1]).unwrap(), &on(Device::Cpu), 0);
            assert_near(&[hand.equity], &[alone.equity()[node.player.0]], 1e-9, line);
        }
    }
}

#[test]
fn a_node_has_its_pot_and_the_weights_that_reach_it() {
    let solution = solve(&spot(TURN), &on(Device::Cpu), 20);
    let (root, river) = (solution.node("").unwrap(), solution.node("BET, call, 2♠ ,check,bet 24.9").unwrap());
    assert_eq!(
        (river.line.to_string().as_str(), river.player),
        ("bet 6.6, call, 2s, check, bet 24.9", Player(0))
    );
    assert_eq!(
        (river.pot, river.committed, &river.actions[..]),
        (58.1, [6.6, 31.5], &[Action::Fold, Action::Call][..])
    );
    let checks = solution.node("bet 6.6, call, 2s").unwrap();
    for ((first, second), last) in root.hands.iter().zip(&checks.hands).zip(&river.hands) {
        let weight =
            solution.game().range(Player(0)).weight(first.combo) * first.strategy[1] * second.strategy[0];
        assert_near(&[last.weight, last.action_values[0]], &[weight, -6.6], 1e-9, "a weight and a fold");
    }
    let value: f64 = root.hands.iter().map(|hand| hand.probability * hand.value).sum();
    assert_near(&[value, root.frequencies.iter().sum()], &[solution.values()[0], 1.0], 1e-4, "the root");
}

#[test]
fn a_wrong_line_says_what_could_come_next() {
    let solution = solve(&spot(TURN), &on(Device::Cpu), 1);
    assert_refused(solution.node("check, bet 7"), &["no `bet 7` after `check`", "`check`, `bet 6.6`"]);
    assert_refused(solution.node("check, check"), &["the river comes", "`2c`"]);
    assert_refused(solution.node("check, check, bet 15"), &["the river comes"]);
    assert_refused(solution.node("check, check, Td"), &["`Td`", "on the board"]);
    assert_refused(solution.node("bet, fold"), &["nobody acts after `bet 6.6, fold`"]);
    assert_refused(solution.node("bet, all-in, call, 2c"), &["the betting is over"]);

    let kuhn = solve(&load("kuhn_poker"), &on(Device::Cpu), 1);
    assert_eq!(kuhn.infoset_at("K, J, bet").unwrap().player(), Player(1));
    assert_eq!(kuhn.infoset_at("#3, #1, #2").unwrap().name(), kuhn.infoset_at("K,J,bet").unwrap().name());
    assert_refused(kuhn.infoset_at("K"), &["chance moves after `K`", "`J`, `Q`"]);
    assert_refused(kuhn.infoset_at("K, J, raise"), &["no `raise`", "`check`, `bet`"]);
    assert_refused(kuhn.infoset_at("K, J, check, check"), &["the game is over"]);
    assert_refused(kuhn.infoset("X", None), &["no infoset `X`", "nearest", "`K`"]);
}

#[test]
fn a_spot_written_as_text_reads_back_as_the_same_spot() {
    let edited = TURN.replace("pot = 20", "pot = 20\nisomorphism = false\nmax_raises = 1\nadd_lines = ['Check,\tbet 9']\nremove_lines = ['bet 6.6, allin']");
    let rich = edited.replace("bet = \"75%\"", "bet = ['e', '3c'], raise = '2.5x', reraise = [], force_allin = 90, add_allin = 400, oop = { donk = '10%' }");
    for text in [FLOP, RIVER, &rich] {
        let original = spot(text);
        let (solution, _folder) = reloaded(&solve(&original, &on(Device::Cpu), 3), &SaveOptions::default());
        let copy = spot(&solution.game().to_toml());
        assert!(copy.warnings().is_empty() && copy.entries() == original.entries());
        assert_eq!(solve(&copy, &on(Device::Cpu), 3).history(), solution.history());
    }
}
