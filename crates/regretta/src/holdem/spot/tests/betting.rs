//! The rules that hold for every spot.

use super::*;
use crate::Player;

#[track_caller]
fn payoffs(spot: &Spot, line: &str) -> [f64; 2] {
    match *node(spot, line) {
        Node::Fold { payoffs, .. } => payoffs,
        Node::Showdown { payoffs: [oop, _], .. } => [oop.win, oop.lose],
        _ => panic!("`{line}` does not end the hand"),
    }
}

#[test]
fn oop_opens_each_street_and_the_players_take_turns() {
    let spot = spot(TURN, 100.0, 1000.0, "turn.bet = 50\nriver.bet = 50");
    for (line, expected) in
        [("", 0), ("check", 1), ("bet 50", 1), ("check, bet 50", 0), ("check, bet 50, call, deal", 0)]
    {
        assert!(matches!(node(&spot, line), Node::Decision { player, .. } if *player == Player(expected)));
    }
    assert_eq!(actions(&spot, "check, check, deal"), "check, bet 50");
    assert_eq!(actions(&spot, "bet 50, call, deal"), "check, bet 100");
}

#[test]
fn a_raise_in_per_cent_is_of_the_pot_after_calling_and_a_multiple_is_of_the_bet() {
    let spot = river("river = { bet = 50, raise = ['60%', '2.5x'] }");
    assert_eq!(actions(&spot, "bet 50"), "fold, call, raise 125, raise 170");
    // 125 + 0.6 * 350, and 2.5 * 125.
    assert_eq!(actions(&spot, "bet 50, raise 125"), "fold, call, raise 312.5, raise 335");
}

#[test]
fn halves_round_up_where_floating_point_would_fall_short() {
    // In `f64` the first three products are a little below their halves.
    for (pot, chip, size, bet) in [
        (2.01, "0.01", "50%", "1.01"),
        (1.15, "0.1", "100%", "1.2"),
        (50.0, "1", "29%", "15"),
        (5.5, "0.01", "25%", "1.38"),
        (100.0, "5", "32.5%", "35"),
        (100.0, "5", "32.499%", "30"),
    ] {
        let spot = spot(RIVER, pot, 1000.0, &format!("chip = {chip}\nriver.bet = '{size}'"));
        assert_eq!(actions(&spot, ""), format!("check, bet {bet}"));
    }
}

#[test]
fn a_small_amount_is_lifted_to_a_chip_and_to_a_full_raise() {
    assert_eq!(actions(&river("chip = 5\nriver.bet = '1%'"), ""), "check, bet 5");
    let spot = river("river = { bet = 100, raise = '1.1x' }");
    assert_eq!(actions(&spot, "bet 100"), "fold, call, raise 200");
    assert_eq!(actions(&spot, "bet 100, raise 200"), "fold, call, raise 300");
}

#[test]
fn a_short_all_in_is_offered_and_cannot_be_raised() {
    let spot = spot(RIVER, 100.0, 120.5, "chip = 1\nriver = { bet = 100, raise = '1.1x' }");
    assert_eq!(actions(&spot, "bet 100"), "fold, call, allin 120.5");
    assert_eq!(actions(&spot, "bet 100, allin 120.5"), "fold, call");
}

#[test]
fn amounts_ascend_and_those_that_merge_at_the_root_are_reported() {
    let spot = spot(RIVER, 10.0, 20.0, "chip = 1\n[river]\nbet = ['allin', 33, 300, 25, 199, 10]");
    assert_eq!(actions(&spot, ""), "check, bet 1, bet 3, allin 20");
    assert_eq!(spot.warnings().len(), 3);
    assert_eq!(
        spot.warnings()[0],
        "line 7: `33%` and `25%` both come to `bet 3` at the root, and merge into one"
    );
    assert!(river("river.bet = [25, 33]").warnings().is_empty());
}

#[test]
fn a_called_all_in_deals_the_rest_without_decisions() {
    let spot = spot(FLOP, 100.0, 300.0, "flop.bet = 'allin'\nturn.bet = 50\n[river]");
    assert_eq!(payoffs(&spot, "allin 300, call, deal, deal"), [400.0, -300.0]);
    assert_eq!(actions(&spot, "check, check, deal, check, check, deal"), "check");
}

#[test]
fn the_all_in_of_a_later_street_is_what_is_left() {
    let spot = spot(TURN, 100.0, 300.0, "turn.bet = 50\nriver.bet = 'allin'");
    assert_eq!(actions(&spot, "bet 50, call, deal"), "check, allin 250");
    assert_eq!(payoffs(&spot, "bet 50, call, deal, allin 250, fold"), [150.0, -50.0]);
}

#[test]
fn a_key_of_one_player_replaces_only_that_key() {
    let spot = river("[river]\nbet = 50\nraise = '3x'\n[river.ip]\nbet = 75");
    assert_eq!(actions(&spot, ""), "check, bet 50");
    assert_eq!(actions(&spot, "check"), "check, bet 75");
    assert_eq!(actions(&spot, "bet 50"), "fold, call, raise 150");
}

#[test]
fn donk_sizes_apply_only_after_oop_has_called() {
    let spot =
        spot(TURN, 100.0, 1000.0, "turn = { bet = 50, raise = '3x' }\nriver = { bet = 50, donk = 10 }");
    assert_eq!(actions(&spot, "check, bet 50, call, deal"), "check, bet 20");
    assert_eq!(actions(&spot, "bet 50, raise 150, call, deal"), "check, bet 40");
    assert_eq!(actions(&spot, "check, bet 50, call, deal, check"), "check, bet 100");
    assert_eq!(actions(&spot, "bet 50, call, deal"), "check, bet 100");
    assert_eq!(actions(&spot, "check, check, deal"), "check, bet 50");
}

#[test]
fn an_empty_donk_list_leaves_a_check_and_a_checked_street_ends_it() {
    let spot = spot(
        FLOP,
        100.0,
        1000.0,
        "flop.bet = 50\nturn = { bet = 50, donk = [] }\nriver = { bet = 50, donk = [] }",
    );
    assert_eq!(actions(&spot, "check, bet 50, call, deal"), "check");
    assert_eq!(actions(&spot, "check, bet 50, call, deal, check, check, deal"), "check, bet 100");
}

#[test]
fn the_winner_pays_the_rake_on_the_matched_pot_up_to_the_cap() {
    let spot = river("rake = { rate = 0.0625, cap = 15 }\nriver = { bet = 50, raise = '3x' }");
    assert_eq!(payoffs(&spot, "check, check"), [93.75, 0.0]);
    assert_eq!(payoffs(&spot, "bet 50, fold"), [93.75, 0.0]);
    assert_eq!(payoffs(&spot, "bet 50, raise 150, fold"), [-50.0, 137.5]);
    assert_eq!(payoffs(&spot, "bet 50, raise 150, call"), [235.0, -150.0]);
    assert!(!spot.suits_cfr());
    assert_eq!(
        payoffs(&river("rake.rate = '12.5%'\nriver.bet = 'allin'"), "allin 1000, call"),
        [837.5, -1000.0]
    );
    assert!(river("rake = { rate = 0.05, cap = 0 }\n[river]").suits_cfr());
}

#[test]
fn the_largest_amounts_and_sizes_do_not_overflow() {
    let huge = 1e300;
    let sizes = format!("bet = ['50%', '{huge}%'], raise = '{huge}x'");
    let spot = spot(RIVER, 1e12, 1e12, &format!("chip = 1e-9\nriver = {{ {sizes} }}"));
    assert_eq!(actions(&spot, ""), "check, bet 500000000000, allin 1000000000000");
    assert_eq!(actions(&spot, "bet 500000000000"), "fold, call, allin 1000000000000");
}

#[test]
fn what_each_player_has_put_in_is_summed_in_decimals() {
    let spot = spot(TURN, 0.7, 9.0, "turn.bet = '0.1c'\nriver = { bet = '0.2c', raise = 'allin' }");
    for (line, committed, pot) in [
        ("check, bet 0.1", [0.0, 0.1], 0.8),
        ("bet 0.1, call", [0.1, 0.1], 0.9),
        ("bet 0.1, call, 2c, bet 0.2", [0.3, 0.1], 1.1),
        ("bet 0.1, call, 2c, bet 0.2, allin, fold", [0.3, 9.0], 10.0),
        ("bet 0.1, call, 2c, check, bet 0.2, call", [0.3, 0.3], 1.3),
    ] {
        let walker = spot.data.walker().follow(&line.parse().unwrap()).unwrap();
        assert_eq!((walker.committed(), walker.pot()), (committed, pot), "{line}");
    }
}
