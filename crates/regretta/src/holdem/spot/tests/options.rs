//! The options that are off by default.

use super::*;

#[test]
fn a_size_in_chips_is_the_total_on_the_street() {
    let spot = river("river = { bet = '40c', raise = ['130c', '60c'], max_raises = 1 }");
    assert_eq!(actions(&spot, ""), "check, bet 40");
    assert_eq!(actions(&spot, "bet 40"), "fold, call, raise 80, raise 130");
}

#[test]
fn a_geometric_size_gets_the_stacks_in_by_the_river() {
    // Bets of the pot triple it: 100, 300, 900 and 2,700, which is 100 + 2 * 1,300.
    let spot = spot(FLOP, 100.0, 1300.0, "flop.bet = 'e'\nturn.bet = 'e'\nriver.bet = 'e'");
    assert_eq!(actions(&spot, ""), "check, bet 100");
    assert_eq!(actions(&spot, "bet 100, call, deal"), "check, bet 300");
    assert_eq!(actions(&spot, "bet 100, call, deal, bet 300, call, deal"), "check, allin 900");
}

#[test]
fn a_geometric_raise_counts_from_the_pot_after_calling() {
    // After a call the pot is 200 with 800 behind, which two bets of the pot take.
    let spot = spot(RIVER, 100.0, 850.0, "river = { bet = 50, raise = '2e', max_raises = 1 }");
    assert_eq!(actions(&spot, "bet 50"), "fold, call, raise 250");
}

#[test]
fn reraise_sizes_apply_from_the_second_raise() {
    let spot = river("river = { bet = 50, raise = '3x', reraise = '2x' }");
    assert_eq!(actions(&spot, "bet 50"), "fold, call, raise 150");
    assert_eq!(actions(&spot, "bet 50, raise 150"), "fold, call, raise 300");
    assert_eq!(actions(&spot, "bet 50, raise 150, raise 300"), "fold, call, raise 600");
}

#[test]
fn the_cap_on_raises_counts_each_street_anew_and_a_table_may_change_it() {
    let streets = "turn = { bet = 10, raise = '2x' }\nriver = { bet = 10, raise = '2x', max_raises = 2 }";
    let spot = spot(TURN, 100.0, 1000.0, &format!("max_raises = 1\n{streets}"));
    assert_eq!(actions(&spot, "bet 10, raise 20"), "fold, call");
    let line = "bet 10, raise 20, call, deal, bet 14, raise 28";
    assert_eq!(actions(&spot, line), "fold, call, raise 56");
    assert_eq!(actions(&spot, &format!("{line}, raise 56")), "fold, call");
}

#[test]
fn an_all_in_is_added_up_to_its_threshold_and_only_beside_other_sizes() {
    let rest = "add_allin = '150%'\nriver = { bet = 50, raise = '2x', ip.bet = [] }";
    assert_eq!(actions(&spot(RIVER, 100.0, 150.0, rest), ""), "check, bet 50, allin 150");
    assert_eq!(actions(&spot(RIVER, 100.0, 150.0, rest), "check"), "check");
    assert_eq!(actions(&spot(RIVER, 100.0, 151.0, rest), ""), "check, bet 50");
    // A raise of 150% is to 50 + 300.
    assert_eq!(actions(&spot(RIVER, 100.0, 350.0, rest), "bet 50"), "fold, call, raise 100, allin 350");
    assert_eq!(actions(&spot(RIVER, 100.0, 351.0, rest), "bet 50"), "fold, call, raise 100");
}

#[test]
fn a_size_that_commits_enough_of_the_stack_becomes_an_all_in() {
    let spot = spot(TURN, 100.0, 250.0, "force_allin = 60\nturn.bet = 50\nriver.bet = [49, 50]");
    assert_eq!(actions(&spot, ""), "check, bet 50");
    assert_eq!(actions(&spot, "bet 50, call, deal"), "check, bet 98, allin 200");
}

#[test]
fn an_added_line_is_there_alone_and_goes_on_by_the_usual_sizes() {
    let lines = "add_lines = ['check, bet 20, ALL-IN', 'Check, bet 20']";
    let spot = river(&format!("{lines}\nriver = {{ bet = 50, raise = '3x' }}"));
    assert_eq!(actions(&spot, ""), "check, bet 50");
    assert_eq!(actions(&spot, "check"), "check, bet 20, bet 50");
    assert_eq!(actions(&spot, "check, bet 20"), "fold, call, raise 60, allin 1000");
    assert_eq!(actions(&spot, "check, bet 50"), "fold, call, raise 150");
}

#[test]
fn a_removed_line_leaves_others_with_the_same_pot() {
    let lines = "remove_lines = ['bet 50, call, bet 100', 'bet 50, call, bet 100, fold']";
    let spot = spot(TURN, 100.0, 1000.0, &format!("{lines}\nturn.bet = 50\nriver.bet = 50"));
    assert_eq!(actions(&spot, "bet 50, call, deal"), "check");
    assert_eq!(actions(&spot, "check, bet 50, call, deal"), "check, bet 100");
    assert_eq!(spot.summary().decision_nodes, [0, 4, 11]);
}

#[test]
fn an_edit_of_the_root_shows_in_its_actions() {
    let spot = river("add_lines = 'bet 20'\nremove_lines = 'check'\nriver.bet = 50");
    assert_eq!(spot.root_actions().iter().map(ToString::to_string).collect::<Vec<_>>(), ["bet 20", "bet 50"]);
    assert_eq!(
        river("add_lines = 'bet 50'\nriver.bet = 50").warnings(),
        ["line 5: `bet 50` is in the tree already"]
    );
}

#[test]
fn a_line_that_cannot_be_edited_says_what_is_possible() {
    for (key, line, words) in [
        ("remove", "check, bet 66", "no `bet 66` after `check`; the actions there are `check`, `bet 50`"),
        ("add", "raise 50, allin", "no `raise 50` at the root; the actions there are `check`, `bet 50`"),
        ("add", "call", "no `call` at the root"),
        ("add", "bet 50, raise 99", "from 100 to 1000"),
        ("add", "bet 1001", "from 0.01 to 1000"),
        ("add", "bet 20.005", "not a multiple of the chip"),
        ("add", "bet 50, fold, check", "nobody acts after `bet 50, fold`"),
        ("remove", "check, check, Qh", "nobody acts"),
        ("remove", "Qh, check", "leave out the cards"),
        ("remove", "bet", "total in chips"),
        ("remove", "bet 40%", "that size comes to `bet 40`"),
        ("remove", "", "1 to 250 actions"),
    ] {
        assert_river_refused(&format!("river.bet = 50\n{key}_lines = [\n'{line}']"), 7, &[words]);
    }
    assert_river_refused("remove_lines = 'check'\n[river]", 5, &["only action left"]);
    assert_river_refused("add_lines = 'allin, raise 2000'\nriver.bet = 'allin'", 5, &["cannot be raised"]);
}

#[test]
fn a_limit_with_no_sensible_value_is_refused() {
    assert_river_refused("river.max_raises = 1.5", 5, &["whole number"]);
    assert_river_refused("river.max_raises = -1", 5, &["whole number"]);
    assert_river_refused("river.force_allin = 0.67", 5, &["0.67%", "\"67%\""]);
    assert_river_refused("river.force_allin = '120%'", 5, &["up to 100"]);
    assert_river_refused("river.add_allin = 'yes'", 5, &["150%"]);
}
