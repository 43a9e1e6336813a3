//! The size of a spot, its memory, and the limits on both.

use std::fs;

use super::*;
use crate::holdem::Summary;
use crate::{ErrorKind, Precision, Rule};

/// The combos and decisions are those of b-inary/postflop-solver, and the entries those of a separate program.
#[test]
fn the_counts_agree_with_other_programs() {
    for (name, combos, decision_nodes, entries) in [
        ("river_polar", [12, 6], [0, 0, 3], 36),
        ("river_full_rake", [1081, 1081], [0, 0, 120], 384_836),
        ("turn_weighted", [206, 194], [0, 10, 63], 1_486_676),
        ("turn_srp", [557, 474], [0, 18, 210], 10_019_684),
        ("flop_3bet", [111, 106], [10, 33, 72], 35_754_264),
        ("flop_monotone", [221, 206], [10, 38, 82], 24_007_129),
    ] {
        let spot = Spot::load(fixture(name), &limits()).unwrap();
        let summary = spot.summary();
        assert_eq!(
            (summary.combos, summary.decision_nodes, spot.entries()),
            (combos, decision_nodes, entries)
        );
        let built = spot.data.tree.nodes.iter().filter(|node| matches!(node, Node::Decision { .. })).count();
        assert_eq!(built as u64, decision_nodes.iter().sum::<u64>(), "{name}");
    }
}

#[test]
fn isomorphism_can_be_turned_off() {
    // On the river each player has four actions. With AA, 33 or QQ, a river of that rank blocks three combos.
    let entries =
        |option| spot("Ks 9s 7s 4s", 100.0, 1000.0, &format!("{option}\nriver.bet = 50\n[turn]")).entries();
    assert_eq!(entries("isomorphism = false"), 4 * (48 * 18 - 12 * 3));
    // The classes are nine spades and thirteen other cards.
    assert_eq!(entries(""), 4 * (22 * 18 - 6 * 3));
}

#[test]
fn the_memory_follows_the_numbers_stored() {
    let spot = Spot::load(fixture("flop_3bet"), &limits()).unwrap();
    let per_entry =
        |precision, rule| spot.memory_bytes_on(1, precision, Some(rule)) as f64 / spot.entries() as f64;
    for (precision, rule, stored) in [
        (Some(Precision::F64), Rule::DCFR, 16.0),
        (None, Rule::DCFR, 8.0),
        (Some(Precision::F32), Rule::PCFR_PLUS, 12.0),
        (Some(Precision::Bits16), Rule::DCFR, 4.0),
    ] {
        assert!((stored..1.45 * stored).contains(&per_entry(precision, rule)), "{precision:?} {rule}");
    }
}

#[test]
fn a_spot_past_the_memory_limit_is_told_what_to_cut() {
    let spot = Spot::load(fixture("flop_3bet"), &limits()).unwrap();
    let check = |bytes, precision| spot.check_memory(&Limits::with_memory(bytes), precision, Rule::DCFR, 1.0);
    let needed = spot.memory_bytes_on(1, Some(Precision::F32), Some(Rule::DCFR));
    check(needed, Precision::F32).unwrap();
    let error = check(needed - 1, Precision::F32).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert_has(
        &error,
        &["MB of memory", "the river takes 9", "sizes on the river", "precision 16 would fit"],
    );
    assert_has(&check(needed, Precision::F64).unwrap_err(), &["precision f32 would fit"]);
    assert_has(&check(1_000_000, Precision::F32).unwrap_err(), &["limit is 1.0 MB", "no narrower precision"]);
}

#[test]
fn a_tree_that_is_itself_past_the_memory_limit_is_not_built() {
    let error = Spot::load(fixture("flop_3bet"), &Limits::with_memory(1000)).unwrap_err();
    assert_has(&error, &["memory limit", "the river takes"]);
}

#[test]
fn the_longest_line_is_built_and_a_longer_one_is_refused() {
    // A check, the totals from 1 to the stack, and a call.
    let rest = "chip = 1\nriver = { bet = '1c', raise = '1c' }";
    assert_eq!(spot(RIVER, 10.0, 248.0, rest).summary().decision_nodes, [0, 0, 2 + 2 * 248]);
    for stack in [249.0, 1e12] {
        assert_refused(&text(RIVER, 10.0, stack, rest), 6, &["more than 250 actions", "river", "max_raises"]);
    }
}

#[test]
fn the_length_of_a_line_adds_up_over_the_streets() {
    let rest = |most| {
        format!(
            "chip = 1\nturn = {{ bet = '1c', raise = '1c', max_raises = {most} }}\nriver = {{ bet = '1c', raise = '1c', max_raises = 200 }}"
        )
    };
    // Each street has a check, a bet, its raises and a call.
    spot(TURN, 10.0, 1e6, &rest(44));
    assert_refused(&text(TURN, 10.0, 1e6, &rest(45)), 7, &["more than 250 actions"]);
}

#[test]
fn a_tree_too_large_to_build_can_still_be_measured() {
    let sizes = "{ bet = '10 25 33 50 75 100 150 allin', raise = '33 50 100 allin' }";
    let text = text(FLOP, 55.0, 975.0, &format!("chip = 1\nflop = {sizes}\nturn = {sizes}\nriver = {sizes}"));
    assert_refused(&text, 8, &["nodes, most of them on the river", "limit is 1000000", "GB of memory"]);
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    fs::write(&path, text).unwrap();
    assert!(Summary::load(&path, &limits()).unwrap().decision_nodes[2] > 500_000);
}

#[test]
fn a_tree_too_large_to_count_is_refused() {
    let rest = "river = { bet = '10 20 30', raise = '30 35 40 45 50 55 60 65' }";
    assert_refused(&text(RIVER, 1.0, 1e12, rest), 5, &["far past the limit", "river", "max_raises"]);
}
