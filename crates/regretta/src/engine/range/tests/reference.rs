//! Holds the range plan to the game written out in full, with a history for every pair of hands and every card.

use super::{Case, parse, random_spot};
use crate::{Device, GameTree, Limits, Options, Precision, Rule, Solvable, Stop, Updates, solve};

/// The values, then the best-response values.
fn outcome(game: &impl Solvable, options: &Options, iterations: u64) -> Vec<f64> {
    let solution = solve(game, options, &Stop::at_iterations(iterations)).unwrap();
    [solution.values(), solution.best_response_values()].concat()
}

fn assert_close(got: &[f64], want: &[f64], tolerance: f64, text: &str) {
    assert!(
        got.iter().zip(want).all(|(got, want)| (got - want).abs() <= tolerance),
        "{got:?} for {want:?}\n{text}"
    );
}

#[test]
fn the_uniform_strategy_is_evaluated_as_by_brute_force_over_pairs_of_hands() {
    for seed in 0..48 {
        let (cards, hands) = [(5, 1), (5, 25), (5, 60), (4, 8), (4, 8), (3, 3)][seed as usize % 6];
        let text = random_spot::text(seed, cards, hands, seed / 6 % 2 == 1 && cards > 3);
        let spot = parse(&text);
        let options = Options { precision: Some(Precision::F64), ..Options::default() };
        let want = outcome(&spot.to_game_tree(&options.limits).unwrap(), &options, 0);
        for device in [Device::Reference, Device::Cpu] {
            assert_close(&outcome(&spot, &Options { device, ..options.clone() }, 0), &want, 1e-8, &text);
        }
    }
}

#[test]
fn bunching_and_prizes_are_evaluated_as_by_brute_force() {
    for seed in 0..24 {
        let (cards, hands, folded) =
            [(5, 25, 4), (5, 60, 1), (5, 25, 0), (4, 8, 3), (4, 8, 0), (3, 3, 2)][seed as usize % 6];
        let text = random_spot::text(seed, cards, hands, seed / 6 % 2 == 1 && cards > 3);
        let text = random_spot::with_folded(seed, &text, folded);
        let text = if folded == 0 || seed >= 12 { random_spot::in_tournament(&text) } else { text };
        let spot = parse(&text);
        let options = Options { precision: Some(Precision::F64), ..Options::default() };
        let want = outcome(&spot.to_game_tree(&options.limits).unwrap(), &options, 0);
        for device in [Device::Reference, Device::Cpu] {
            assert_close(&outcome(&spot, &Options { device, ..options.clone() }, 0), &want, 1e-8, &text);
        }
    }
}

/// Exact ties would send the two plans different ways, so the weights differ and no card can pair the board.
const TURN: &str = "board = 'Ks Js Th 7d'\npot = 20\nstack = 60\n\
    ranges = { oop = 'AhQc:0.9,Kh9h:0.7,5s4s:0.6,3s3h:0.45,Qd8c:0.3', ip = 'AhAd:0.8,KdJc:0.55,9s8s:0.35,4h3s:0.95' }\n\
    turn = { bet = ['50%'], raise = ['allin'] }\nriver = { bet = ['75%'], raise = ['allin'] }";

#[test]
fn the_export_solved_on_the_sequence_plan_has_the_same_value() {
    let spot = parse(TURN);
    let mut file = tempfile::Builder::new().suffix(".efg").tempfile().unwrap();
    spot.to_game_tree(&Limits::default()).unwrap().write_efg(&mut file).unwrap();
    let game = GameTree::load(file.path(), &Limits::default()).unwrap();
    let got = outcome(&spot, &Options::default(), 2000);
    let want = outcome(&game, &Options::default(), 2000);
    assert_close(&got, &want, 2e-3, TURN);
    assert_close(&got[..2], &got[2..], 2e-3, TURN);
}

#[test]
fn every_rule_and_order_takes_the_first_steps_of_the_sequence_plan() {
    let text = "board = 'Ks Js Th 7d 2c'\npot = 21\nstack = 97\n\
        ranges = { oop = 'AhQc:0.9,Kh9h:0.7,5s4s:0.6,3d3h:0.45', ip = 'AcAd:0.8,KdJc:0.55,9s8s:0.35,4h3s:0.95,6c5c:0.2' }\n\
        river = { bet = ['37%', '113%'], raise = [] }";
    let spot = parse(text);
    let game = spot.to_game_tree(&Limits::default()).unwrap();
    for (&rule, updates) in
        Rule::ALL.iter().flat_map(|rule| [(rule, Updates::Alternating), (rule, Updates::Simultaneous)])
    {
        let options = Options { rule: Some(rule), updates, device: Device::Reference, ..Options::default() };
        assert_close(
            &outcome(&spot, &options, 4),
            &outcome(&game, &options, 4),
            1e-8,
            &format!("{rule} {updates}"),
        );
    }
}

#[test]
fn the_rule_for_spots_needs_fewer_iterations_than_dcfr_and_refuses_a_game_tree() {
    let spot = parse(include_str!("../../../../tests/spots/paper_turn.toml"));
    let with = |rule| Options { rule: Some(rule), device: Device::Cpu, ..Options::default() };
    let [ours, dcfr] = [Rule::LADCFR, Rule::DCFR]
        .map(|rule| solve(&spot, &with(rule), &Stop::at_iterations(60)).unwrap().nash_conv());
    assert!(ours < 0.7 * dcfr, "{ours} against {dcfr}");
    let game = parse(TURN).to_game_tree(&Limits::default()).unwrap();
    let error = solve(&game, &with(Rule::LADCFR), &Stop::at_iterations(1)).err().unwrap();
    assert!(error.to_string().contains("for hold'em spots only"), "{error}");
}

#[test]
fn the_rule_for_spots_does_not_stall_where_few_hands_cycle() {
    let spot = parse(
        "board = 'Td Ks 6h Ac 3c'\npot = 100\nstack = 1000\nriver = { bet = ['33%', '60%'], raise = ['allin'] }\n\
        ranges = { oop = 'Jc4c:0.234,8d4d:0.985,8h4d:0.73,8c7s:0.282,Ah9c:0.402', ip = '7c5d:0.381,QhJs:0.09' }",
    );
    let [faded, unfaded] = [Rule::LADCFR, Rule::LADCFR.with("fade", f64::INFINITY).unwrap()].map(|rule| {
        let options = Options { rule: Some(rule), device: Device::Cpu, ..Options::default() };
        solve(&spot, &options, &Stop::at_iterations(5000)).unwrap().nash_conv()
    });
    assert!(faded < unfaded / 4.0, "{faded} against {unfaded}");
}

#[test]
fn a_solve_with_isomorphism_is_a_solve_of_the_whole_game() {
    for seed in 0..9 {
        let text = random_spot::text(seed, [4, 4, 3][seed as usize % 3], 24, true);
        let mut folded = Case::new(seed, text.clone());
        let mut whole = Case::new(seed, format!("isomorphism = false\n{text}"));
        assert!(folded.plan.levels[1].boards.len() < whole.plan.levels[1].boards.len());
        assert_close(&folded.plan.equity(&[]), &whole.plan.equity(&[]), 1e-12, &text);
        let [folded, whole] = [&mut folded, &mut whole].map(|case| {
            case.algorithm.rule = Rule::DCFR;
            case.algorithm.strategy = crate::Strategy::Average;
            case.algorithm.updates = Updates::Alternating;
            case.precision = Precision::F64;
            let mut engine = case.cpu(1, fearless_simd::Level::new());
            let uniform = engine.evaluate().unwrap();
            engine.iterate(150).unwrap();
            (uniform, engine.evaluate().unwrap())
        });
        assert_close(&folded.0.best_response_values, &whole.0.best_response_values, 1e-9, &text);
        assert!(folded.1.nash_conv < 1.0 && whole.1.nash_conv < 1.0, "{text}");
        if !text.contains("rake") {
            assert_close(
                &folded.1.values,
                &whole.1.values,
                folded.1.nash_conv + whole.1.nash_conv + 1e-9,
                &text,
            );
        }
    }
}

#[test]
fn one_weight_that_differs_by_suit_turns_isomorphism_off() {
    let boards = |ip: &str| {
        let text = format!(
            "board = 'Ks Js Th 7h'\npot = 20\nstack = 60\nranges = {{ oop = 'AA', ip = '{ip}' }}\nturn = {{}}\nriver = {{}}"
        );
        Case::new(0, text).plan.levels[1].boards.len()
    };
    assert_eq!([boards("AdQd,AcQc"), boards("AdQd,AcQc:0.999")], [35, 48]);
}
