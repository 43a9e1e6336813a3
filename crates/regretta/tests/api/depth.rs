//! Depth-limited solves.

use regretta::depth::{self, Cut, CutSolution, GpuLeaves, GpuValues, Leaves};
use regretta::holdem::{BetSizes, Card, Combo, Decision, Range, Spot, Street};
use regretta::training::{self, Situation};
use regretta::{
    Device, Error, Evaluation, Limits, NodeKind, Options, Precision, Result, Rule, Stop, StoppedBy, Strategy,
    Target, Updates,
};

use crate::training::compatible;
use crate::{RIVER, TURN, assert_near, assert_refused, on, spot};

type Values = Vec<[Vec<f64>; 2]>;

/// The river is checked through, so a leaf is worth its equity whatever the strategy.
const CHECKED_RIVER: &str = r#"
    board = "Td 9d 6c Qc"
    pot = 20
    stack = 50.5
    rake = { rate = 0.05, cap = 2 }
    ranges = { oop = "QQ:0.25, 99, AKs, 87s", ip = "JJ, AQs:0.5, KJs" }
    turn = { oop.bet = "33%", ip.raise = "allin" }
    river = {}
"#;

/// The leaf function that solves each leaf with the river's betting of `spot`. Before the card, nobody bets.
fn solving(spot: &Spot, stop: Stop) -> impl FnMut(&Leaves) -> Result<Values> + use<> {
    let mut betting = spot.config();
    betting.locks.clear();
    for seat in &mut betting.seats {
        seat.sizes.insert(Street::Turn, BetSizes::default());
    }
    let options = on(Device::Cpu);
    move |leaves| {
        let solved = training::counterfactual_values(&betting, &leaves.situations, &options, &stop)?;
        solved.into_iter().map(|leaf| Ok(leaf?.values)).collect()
    }
}

fn constant(value: f64) -> impl FnMut(&Leaves) -> Result<Values> {
    move |leaves| Ok(vec![[vec![value; Combo::COUNT], vec![value; Combo::COUNT]]; leaves.lines.len()])
}

fn no_leaves(leaves: &Leaves) -> Result<Values> {
    assert!(leaves.situations.is_empty());
    Ok(Vec::new())
}

/// Has an engine evaluate the strategy of a spot whose later streets have no choice.
fn evaluate(spot: &Spot, solution: &CutSolution) -> Evaluation {
    let policy = |decision: &Decision| {
        let rows = &solution.node(&decision.line.to_string()).unwrap().strategy;
        decision.combos.iter().flat_map(|combo| rows.iter().map(|row| row[combo.index()])).collect()
    };
    let mut options = on(Device::Cpu);
    options.precision = Some(Precision::F64);
    spot.evaluate(policy, &options).unwrap()
}

#[track_caller]
fn assert_evaluates_as_an_engine_does(spot: &Spot, solution: &CutSolution) {
    let expected = evaluate(spot, solution);
    assert_near(&solution.values, &expected.values, 1e-9, "the values");
    assert_near(
        &[solution.cut_game_exploitability],
        &[expected.exploitability()],
        1e-9,
        "the exploitability",
    );
}

#[test]
fn a_turn_whose_leaves_are_solved_rivers_has_the_value_of_the_full_solve() {
    let turn = spot(&TURN.replace("turn = { bet = \"33%\"", "turn = { oop.bet = \"50%\""));
    let options = Options::default();
    let full = regretta::solve(&turn, &options, &Stop::at_target(Target::Percent(0.005))).unwrap();
    let rivers = solving(&turn, Stop::at_target(Target::Percent(0.1)));
    let cut = depth::solve(&turn, Cut::AfterCard, &options, &Stop::at_target(Target::Percent(0.02)), rivers)
        .unwrap();
    assert_eq!(cut.stopped_by, StoppedBy::Target);
    assert_near(&cut.values, full.values(), 0.003 * turn.pot(), "the values");
    assert!((cut.values[0] + cut.values[1] - turn.pot()).abs() < 1e-9);
    assert!(0.0 < cut.excess && cut.excess < 0.006 * turn.pot(), "{}", cut.excess);
}

#[test]
fn with_leaves_that_are_checked_down_the_cut_game_is_the_whole_game() {
    let mut turn = spot(CHECKED_RIVER);
    turn.lock("bet", Some(&"JJ".parse().unwrap()), &[("fold", 0.25), ("call", 0.75)]).unwrap();
    for (cut, updates) in [(Cut::AfterCard, Updates::Alternating), (Cut::BeforeCard, Updates::Simultaneous)] {
        let mut options = Options::default();
        options.updates = updates;
        let leaf_values = solving(&turn, Stop::at_iterations(0));
        let solution = depth::solve(&turn, cut, &options, &Stop::at_iterations(4), leaf_values).unwrap();
        assert_evaluates_as_an_engine_does(&turn, &solution);

        let jacks = "JsJh".parse::<Combo>().unwrap().index();
        let held: Vec<_> = solution.node("bet").unwrap().strategy.iter().map(|row| row[jacks]).collect();
        assert_eq!(held, [0.25, 0.75, 0.0]);
    }
}

#[test]
fn a_subgame_may_start_in_the_middle_of_its_street_and_not_at_a_card() {
    let solve = |subgame: &Spot| {
        let leaf_values = solving(&spot(CHECKED_RIVER), Stop::at_iterations(0));
        depth::solve(subgame, Cut::BeforeCard, &Options::default(), &Stop::at_iterations(4), leaf_values)
    };
    let facing_a_bet = spot(&format!("after = 'bet 33%'\n{CHECKED_RIVER}"));
    let solution = solve(&facing_a_bet).unwrap();
    assert_evaluates_as_an_engine_does(&facing_a_bet, &solution);
    assert_eq!((solution.nodes[0].pot, solution.nodes[0].stacks), (26.6, [43.9, 50.5]));
    assert_refused(solve(&spot(&format!("after = 'check, check'\n{CHECKED_RIVER}"))), &["a card comes"]);
}

#[test]
fn an_all_in_on_the_flop_is_no_leaf_and_is_exact() {
    let flop = spot(
        "board = 'Ad 8d 3c'\npot = 10\nstack = 20\nranges = { oop = 'KK:0.5, 76s', ip = 'A7s, 44' }\n\
         remove_lines = ['check']\nflop.oop.bet = 'allin'\nturn = {}\nriver = {}",
    );
    let solution =
        depth::solve(&flop, Cut::AfterCard, &Options::default(), &Stop::at_iterations(3), no_leaves).unwrap();
    assert_evaluates_as_an_engine_does(&flop, &solution);
}

#[test]
fn a_river_has_no_leaves_and_is_solved_by_any_rule() {
    let river =
        spot(&RIVER.replace("[\"30%\", \"100%\"]", "\"100%\"").replace("[\"50%\", \"allin\"]", "\"allin\""));
    for rule in [Rule::SPOT_DEFAULT, Rule::DCFR, Rule::PCFR_PLUS] {
        let mut options = Options::default();
        options.rule = Some(rule);
        let mut stop = Stop::at_target(Target::Percent(0.3));
        stop.iterations = Some(500);
        let solution = depth::solve(&river, Cut::AfterCard, &options, &stop, no_leaves).unwrap();
        assert_eq!(solution.stopped_by, StoppedBy::Target, "{rule}");
        assert!(solution.cut_game_exploitability_pct_pot <= 0.3);
        assert_evaluates_as_an_engine_does(&river, &solution);
    }
}

#[test]
fn a_nodes_values_count_from_that_node_on() {
    let turn = spot(CHECKED_RIVER);
    let mut checked_down = solving(&turn, Stop::at_iterations(0));
    let stop = Stop::at_iterations(3);
    let solution =
        depth::solve(&turn, Cut::BeforeCard, &Options::default(), &stop, &mut checked_down).unwrap();

    let called = solution.node("bet 33%, call").unwrap();
    assert_eq!((called.kind, called.pot, called.stacks), (NodeKind::Chance, 33.2, [43.9; 2]));
    let ranges = called.ranges.each_ref().map(|range| Range::from_weights(range).unwrap());
    let mut leaves = Leaves::default();
    leaves.situations.push(Situation::new(turn.board().into(), called.pot, called.stacks, ranges));
    let expected = checked_down(&leaves).unwrap().remove(0);
    assert_near(&called.values.concat(), &expected.concat(), 1e-9, "a leaf");
    assert_eq!(called.best_response_values, called.values);

    // Whoever folds neither takes nor puts in any more.
    let folded = solution.node("bet 33%, fold").unwrap();
    assert_near(&folded.values[1], &[0.0; Combo::COUNT], 1e-12, "a fold");
    assert_refused(solution.node("check, check, 2h"), &["goes past the street"]);
    assert_refused(solution.node("bet 50"), &["the actions there are"]);
}

#[test]
fn each_sweep_asks_once_for_leaves_whose_ranges_can_be_dealt() {
    // OOP never bets, and the ace of spades empties its range.
    let mut turn = spot(&CHECKED_RIVER.replace("QQ:0.25, 99, AKs, 87s", "AsKs:0.5"));
    turn.lock("", None, &[("check", 1.0)]).unwrap();
    let mut asked = Vec::new();
    let record = |leaves: &Leaves| {
        asked.push(leaves.clone());
        constant(0.0)(leaves)
    };
    depth::solve(&turn, Cut::AfterCard, &Options::default(), &Stop::at_iterations(2), record).unwrap();
    assert_eq!(asked.len(), 4);

    let Leaves { lines, situations, .. } = &asked[3];
    assert_eq!([&lines[0], &lines[95]].map(ToString::to_string), ["check, check, 2c", "bet 6.6, call, As"]);
    assert_eq!((lines.len(), situations[95].board.len(), situations[95].pot), (96, 5, 33.2));
    assert_eq!(situations[0].ranges[0], "AsKs".parse().unwrap());
    for situation in [0, 47, 95].map(|leaf| &situations[leaf]) {
        let [oop, ip] = situation.ranges.each_ref().map(Range::weights);
        assert_near(&[oop.iter().sum(), ip.iter().sum()], &[1.0; 2], 1e-12, "the sums");
        assert!(oop.iter().zip(compatible(ip)).map(|(own, other)| own * other).sum::<f64>() > 0.5);
        let mut combos = situation.ranges.iter().flat_map(Range::combos);
        assert!(combos.all(|(combo, _)| combo.cards().iter().all(|card| !situation.board.contains(card))));
    }
}

#[test]
fn a_faulty_answer_is_refused_and_the_functions_own_error_comes_through() {
    #[derive(Debug, PartialEq)]
    enum Failure {
        Own,
        Library,
    }
    impl From<Error> for Failure {
        fn from(_: Error) -> Self {
            Self::Library
        }
    }

    let turn = spot(CHECKED_RIVER);
    let solve = |leaf_values: &mut dyn FnMut(&Leaves) -> Result<Values>| {
        depth::solve(&turn, Cut::BeforeCard, &Options::default(), &Stop::NEVER, leaf_values)
    };
    assert_refused(solve(&mut constant(f64::NAN)), &["leaf 0, after `check, check`", "NaN for OOP's 2d2c"]);
    assert_refused(solve(&mut |_| Ok(Vec::new())), &["given 2 leaves", "values for 0"]);
    assert_refused(solve(&mut |_| Ok(vec![[vec![0.0; 1326], vec![0.0; 169]]; 2])), &["169 values for IP"]);
    let failed =
        depth::solve(&turn, Cut::BeforeCard, &Options::default(), &Stop::NEVER, |_| Err(Failure::Own));
    assert_eq!(failed.unwrap_err(), Failure::Own);
}

#[test]
fn options_that_it_cannot_keep_are_refused() {
    let solve =
        |options| depth::solve(&spot(TURN), Cut::AfterCard, &options, &Stop::at_iterations(1), constant(0.0));
    assert_refused(solve(Options::with_limits(Limits::with_memory(1 << 20))), &["memory limit"]);
    let mut options = Options::default();
    options.strategy = Strategy::Current;
    assert_refused(solve(options), &["only the average strategy"]);
}

/// Has a leaf function of the host answer a GPU.
fn through_the_host(
    mut leaf_values: impl FnMut(&Leaves) -> Result<Values>,
) -> impl FnMut(&GpuLeaves) -> Result<GpuValues> {
    move |on_gpu| {
        let mut leaves = Leaves::default();
        leaves.lines.clone_from(&on_gpu.lines);
        let cards = on_gpu.cards.to_vec()?;
        let [pots, stacks, weights] = [&on_gpu.pots, &on_gpu.stacks, &on_gpu.ranges]
            .map(|buffer| buffer.to_vec().unwrap().into_iter().map(f64::from).collect::<Vec<_>>());
        for (leaf, &pot) in pots.iter().enumerate() {
            let name = |&card: &i64| {
                format!("{}{}", &"23456789TJQKA"[card as usize / 4..][..1], &"cdhs"[card as usize % 4..][..1])
            };
            let board: String =
                cards.chunks(cards.len() / pots.len()).nth(leaf).unwrap().iter().map(name).collect();
            let range =
                |player| Range::from_weights(&weights[(2 * leaf + player) * Combo::COUNT..][..Combo::COUNT]);
            let stacks = [stacks[2 * leaf], stacks[2 * leaf + 1]];
            leaves.situations.push(Situation::new(
                Card::parse_board(&board)?,
                pot,
                stacks,
                [range(0)?, range(1)?],
            ));
        }
        let values: Vec<f32> =
            leaf_values(&leaves)?.concat().concat().into_iter().map(|value| value as f32).collect();
        Ok(GpuValues::new(on_gpu.gpu.upload(&values)?))
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_gpu_learns_what_the_cpu_learns_and_evaluates_it_as_an_engine_does() {
    let mut turn = spot(CHECKED_RIVER);
    turn.lock("bet", Some(&"JJ".parse().unwrap()), &[("fold", 0.25), ("call", 0.75)]).unwrap();
    let stop = Stop::at_iterations(5);
    for (cut, updates, rule) in [
        (Cut::AfterCard, Updates::Alternating, Rule::SPOT_DEFAULT),
        (Cut::BeforeCard, Updates::Simultaneous, Rule::PCFR_PLUS),
    ] {
        let mut options = Options::default();
        options.updates = updates;
        options.rule = Some(rule);
        let checked_down = || solving(&turn, Stop::at_iterations(0));
        let on_cpu = depth::solve(&turn, cut, &options, &stop, checked_down()).unwrap();
        let on_gpu =
            depth::solve_on_gpu(&turn, cut, &options, &stop, through_the_host(checked_down())).unwrap();
        assert_near(&on_gpu.values, &evaluate(&turn, &on_gpu).values, 1e-5, "the values");
        for (got, expected) in on_gpu.nodes.iter().zip(&on_cpu.nodes) {
            let what = got.line.to_string();
            assert_near(&got.ranges.concat(), &expected.ranges.concat(), 1e-4, &what);
            assert_near(
                &got.best_response_values.concat(),
                &expected.best_response_values.concat(),
                1e-2,
                &what,
            );
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_gpu_stops_at_its_target_and_has_exact_all_ins_on_every_street() {
    let flop = "board = 'Ad 8d 3c'\npot = 10\nstack = 20\nranges = { oop = 'KK:0.5, 76s, 88', ip = 'A7s, 44' }\n\
                remove_lines = ['check']\nrake = { rate = 0.05, cap = 2 }\nflop.oop.bet = 'allin'\nturn = {}\nriver = {}";
    for spot in [flop, RIVER].map(spot) {
        let solve = |stop| {
            depth::solve_on_gpu(
                &spot,
                Cut::AfterCard,
                &Options::default(),
                &stop,
                through_the_host(no_leaves),
            )
            .unwrap()
        };
        let solution = solve(Stop::at_target(Target::Percent(0.2)));
        assert!(solution.stopped_by == StoppedBy::Target && solution.cut_game_exploitability_pct_pot <= 0.2);
        assert_evaluates_as_an_engine_does(&spot, &solution);
        assert!(solve(Stop::at_iterations(solution.iterations - 1)).cut_game_exploitability_pct_pot > 0.2);
        assert_eq!(solve(Stop::at_iterations(solution.iterations)).nodes, solution.nodes);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_gpu_asks_what_the_cpu_asks_and_refuses_a_faulty_answer() {
    // OOP never bets, and the ace of spades empties its range.
    let mut turn = spot(&CHECKED_RIVER.replace("QQ:0.25, 99, AKs, 87s", "AsKs:0.5"));
    turn.lock("", None, &[("check", 1.0)]).unwrap();
    let (options, stop) = (Options::default(), Stop::at_iterations(1));
    let mut asked = Vec::new();
    let mut record = |leaves: &Leaves| {
        asked.push(leaves.clone());
        constant(0.0)(leaves)
    };
    depth::solve(&turn, Cut::AfterCard, &options, &stop, &mut record).unwrap();
    depth::solve_on_gpu(&turn, Cut::AfterCard, &options, &stop, through_the_host(&mut record)).unwrap();
    assert_eq!((asked.len(), &asked[3].lines), (4, &asked[1].lines));
    for (got, expected) in asked[3].situations.iter().zip(&asked[1].situations) {
        let numbers = |leaf: &Situation| {
            [&[leaf.pot], &leaf.stacks[..], leaf.ranges[0].weights(), leaf.ranges[1].weights()].concat()
        };
        assert_eq!(got.board, expected.board);
        assert_near(&numbers(got), &numbers(expected), 1e-5, "a leaf");
    }

    let solve = |options: &Options, leaf_values: &mut dyn FnMut(&Leaves) -> Result<Values>| {
        depth::solve_on_gpu(&turn, Cut::BeforeCard, options, &Stop::NEVER, through_the_host(leaf_values))
    };
    assert_refused(
        solve(&options, &mut constant(f64::NAN)),
        &["leaf 0, after `check, check`", "NaN for OOP's 2d2c"],
    );
    assert_refused(solve(&options, &mut |_| Ok(Vec::new())), &["given 2 leaves", "returned 0 values"]);
    let mut capped = Options::default();
    capped.limits.gpu_memory_bytes = Some(1_000_000);
    assert_refused(solve(&capped, &mut constant(0.0)), &["on the GPU, and may take 1.0 MB"]);
}
