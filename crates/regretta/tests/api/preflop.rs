//! Spots that start before the flop.

use std::collections::BTreeSet;

use regretta::holdem::{Card, Flop, Flops, Spot, SpotConfig};
use regretta::job::Job;
use regretta::report::BoardList;
use regretta::{Limits, NodeKind, Player, Solver, Stop, Target};

use crate::{assert_near, assert_refused, in_f64, solve, spot};

const BLINDS: &str = "stack = 20\nposted = { oop = 1, ip = 0.5 }";
const CHECKED: &str = "[flop]\n[turn]\n[river]";
const LATER: &str = "flop = { bet = '50%', raise = 'allin' }\nturn = {}\nriver = {}";

fn names(spot: &Spot, line: &str) -> String {
    let cursor = solve(spot, &in_f64(), 0).as_solved().cursor().follow(line).unwrap();
    let actions: Vec<_> = cursor.actions().iter().map(ToString::to_string).collect();
    format!("{}: {}", ["OOP", "IP"][cursor.player().unwrap().0], actions.join(", "))
}

#[test]
fn whoever_posted_less_is_first_and_the_other_has_the_option() {
    let with = |posted: &str, limp: bool| {
        let sizes = format!("preflop = {{ limp = {limp}, raise = ['1c', '3x'], reraise = 'allin' }}");
        spot(&format!(
            "stack = 20\nposted = {{ {posted} }}\nranges = {{ oop = 'AA', ip = 'KK' }}\n{sizes}\n{CHECKED}"
        ))
    };
    let usual = with("oop = 1, ip = 0.5", true);
    assert_eq!(names(&usual, ""), "IP: fold, call, raise 2, raise 3");
    assert_eq!(names(&usual, "call"), "OOP: check, raise 2, raise 3");
    assert_eq!(names(&usual, "raise 3"), "OOP: fold, call, allin 20");
    assert_eq!(names(&with("oop = 0.5, ip = 1", false), ""), "OOP: fold, raise 2, raise 3");
    assert_eq!(names(&with("oop = 1, ip = 1", true), ""), "OOP: check, raise 2, raise 3");
    let no_raise =
        spot(&format!("{BLINDS}\nranges = {{ oop = 'AA', ip = 'KK' }}\npreflop.limp = false\n{CHECKED}"));
    assert!(no_raise.warnings()[0].contains("`limp = false` has no effect"));
    let called = solve(&usual, &in_f64(), 0).cursor().follow("raise 3, call").unwrap();
    assert_eq!((called.kind(), called.pot()), (NodeKind::Showdown, 6.0));
}

/// A dense solver on the all-in results of girving/poker puts the big blind's value between 0.0453706 and 0.0453710.
#[test]
fn push_or_fold_at_ten_big_blinds_has_its_known_value() {
    let spot = spot(include_str!("../../../../examples/push_fold.toml"));
    let solution = regretta::solve(&spot, &in_f64(), &Stop::at_target(Target::Percent(0.001))).unwrap();
    assert_near(solution.values(), &[0.045_370_8, -0.045_370_8], 3e-5, "values");
    assert_near(&solution.node("").unwrap().frequencies, &[0.417, 0.583], 0.005, "the small blind");
}

/// Each flop's spot is solved by the plan for a board, which deals every turn and river.
#[test]
fn a_subset_adds_the_mean_of_what_betting_adds_to_the_exact_check_down() {
    let ranges = "ranges = { oop = 'AsKs', ip = 'QhQd' }\nrake = { rate = 0.1 }";
    let value = |text: String| solve(&spot(&text), &in_f64(), 0).values()[0];
    let limped = |later: &str| {
        value(format!(
            "{BLINDS}\n{ranges}\nremove_lines = ['fold']\nflops = ['Qs7s2s: 3', 'AsAdAh']\npreflop = {{}}\n{later}"
        ))
    };
    let added = |board: &str| {
        let on = |later: &str| value(format!("board = '{board}'\npot = 2\nstack = 19\n{ranges}\n{later}"));
        on(LATER) - on(CHECKED)
    };
    // Of each flop's four forms, the hands leave two of the first and one of the second.
    let mean = 0.75 * (added("Qs7s2s") + added("Qc7c2c")) / 4.0 + 0.25 * added("AcAdAh") / 4.0;
    assert_near(&[limped(LATER)], &[limped(CHECKED) + mean * 22_100.0 / 17_296.0], 1e-9, "OOP's value");
}

#[test]
fn all_flops_have_the_totals_of_a_report_less_a_big_blind() {
    let common = "ranges = { oop = 'AKs', ip = 'QQ' }\nflop.oop.bet = 'allin'\nturn = {}\nriver = {}";
    let limped = spot(&format!("{BLINDS}\nflops = 'all'\nremove_lines = ['fold']\npreflop = {{}}\n{common}"));
    let flop = SpotConfig::from_toml(&format!("pot = 2\nstack = 19\n{common}")).unwrap();
    // A report on all flops deals four million rivers, so this one has the flops with three ranks under a five.
    let low = |board: &&regretta::report::WeightedBoard| board.cards.iter().all(|card| card.rank() < 2);
    let boards = BoardList::all_flops(&flop);
    let boards =
        BoardList::new(boards.boards().iter().filter(low).map(|board| (board.cards.clone(), board.weight)))
            .unwrap();
    let mut job = Job::default();
    job.stop = Some(Stop::at_iterations(0));
    let report = job.solve_boards(&flop, &boards, |_| {}).unwrap().into_report().unwrap();

    let solution = solve(&limped, &in_f64(), 0).as_solved();
    let deal = solution.cursor().follow("call, check").unwrap();
    let value =
        |cursor: &regretta::Cursor| cursor.mean(Player(0), &cursor.values(Player(0)).unwrap()).unwrap();
    for row in report.rows() {
        let node = deal.play(Flop::new(&row.board).unwrap()).unwrap();
        assert_near(&[value(&node)], &[row.figures.values[0] - 1.0], 1e-4, "a flop");
    }
    let mut sums = [0.0; 2];
    for board in BoardList::all_flops(&flop).boards() {
        let Ok(node) = deal.play(Flop::new(&board.cards).unwrap()) else { continue };
        sums = [sums[0] + board.weight * node.reach(), sums[1] + board.weight * node.reach() * value(&node)];
    }
    assert_near(&sums, &[1.0, solution.values()[0]], 1e-9, "all flops");
}

#[test]
fn any_flop_gives_its_spot_with_the_ranges_that_reach_it() {
    let text = format!(
        "{BLINDS}\nflops = ['Ks9d4c']\nranges = {{ oop = 'JJ+, 32s', ip = 'AK, 76s' }}\npreflop.raise = '3x'\n{LATER}"
    );
    let solution = solve(&spot(&text), &in_f64(), 0).as_solved();
    assert_refused(solution.node("raise 3, call, Qh7h2d"), &["not among the flops", "subgame"]);
    assert_refused(solution.node("raise 3, call, Qh"), &["the flop comes"]);
    let mut locked = solution.game().clone();
    locked.lock("raise 3, call, Qh7h2d", None, &[("check", 1.0)]).unwrap();
    assert!(locked.warnings()[0].contains("has no effect"));
    let flop = solution.subgame("raise 3, call, 2d7hQh").unwrap();
    assert_eq!((flop.board(), flop.pot()), (&Card::parse_board("Qh 7h 2d").unwrap()[..], 6.0));
    assert_eq!(flop.summary().combos, [24, 19]);
    assert_eq!(names(&flop, ""), "OOP: check, bet 3");
}

#[test]
fn trees_of_other_depths_are_compared_and_other_flops_are_not() {
    let solved = |flops: &str, later: &str| {
        let text = format!(
            "{BLINDS}\nflops = ['{flops}']\nranges = {{ oop = 'JJ', ip = 'AKs' }}\npreflop.raise = '3x'\n{later}"
        );
        solve(&spot(&text), &in_f64(), 5)
    };
    let deep = solved("Ks9s4s", "turn.ip.bet = 'pot'\n[flop]\n[river]");
    for shallow in [solved("Ks9s4s", CHECKED), solved("Ks9s4s", LATER)] {
        assert!(!deep.compare(&shallow, &in_f64()).unwrap().same_game);
    }
    assert_refused(deep.compare(&solved("Qs9s4s", LATER), &in_f64()), &["the flops differ"]);
}

#[test]
fn the_built_in_subsets_have_distinct_flops_that_weigh_as_much_as_all() {
    for size in Flops::BUILT_IN_SIZES {
        let Flops::Subset(flops) = Flops::built_in(size).unwrap() else { panic!("{size} is no subset") };
        assert_eq!(flops.iter().map(|(flop, _)| flop).collect::<BTreeSet<_>>().len(), size);
        assert_near(&[flops.iter().map(|(_, weight)| weight).sum()], &[22_100.0], 10.0, "weights");
    }
}

#[test]
fn a_tree_that_does_not_fit_is_refused_with_one_that_does() {
    let text = |flops: &str, turn: &str| {
        format!(
            "{BLINDS}\nflops = {flops}\nranges = {{ oop = '22+, A2+', ip = '22+, K2+' }}\npreflop.raise = '3x'\nflop.bet = '50%'\nturn.bet = [{turn}]\n[river]"
        )
    };
    let mut options = in_f64();
    options.limits =
        Limits::with_memory(spot(&text("25", "'50%'")).memory_bytes_on(1, options.precision, None) * 3 / 2);
    let refusal = Solver::new(&spot(&text("100", "'50%'")), &options).map(drop);
    assert_refused(refusal, &["it would fit with `flops = 25`, or with no bets on the turn or the river"]);
    assert!(spot(&text("100", "")).memory_bytes_on(1, options.precision, None) < options.limits.memory_bytes);
}

#[test]
fn a_preflop_that_cannot_be_is_refused_at_its_line() {
    let rest = "[ranges]\noop = 'AA'\nip = 'KK'\n[preflop]\n[flop]\nbet = '50%'\n[turn]\n[river]";
    for (keys, words) in [
        ("flops = 10\nposted = { oop = 21 }", &["spot:3:", "above the stack"][..]),
        ("flops = 10\nposted = { oop = -1 }\npot = 1", &["spot:3:", "a post is 0"]),
        ("flops = 10\nposted = { oop = 20, ip = 20 }", &["spot:3:", "nothing behind"]),
        ("board = 'Ks9d4c'\nposted = { oop = 1 }\npot = 1", &["spot:3:", "count it in `pot`"]),
        ("flops = 26\nposted = { oop = 1 }", &["spot:2:", "10, 25, 50, 100, 200"]),
        ("flops = ['Ks9d4c2c']\nposted = { oop = 1 }", &["spot:2:", "is no flop"]),
        ("flops = { file = 'missing.txt' }\nposted = { oop = 1 }", &["spot:2:", "missing.txt"]),
        ("posted = { oop = 1 }", &["add `flops = 25`"]),
    ] {
        assert_refused(Spot::parse(&format!("stack = 20\n{keys}\n{rest}"), &Limits::default()), words);
    }
}
