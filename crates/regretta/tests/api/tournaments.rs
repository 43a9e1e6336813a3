//! Spots that are played for prizes.

use regretta::holdem::Spot;
use regretta::{Limits, Player};

use crate::{assert_near, assert_refused, in_f64, solve, spot};

/// OOP always wins, and nobody has a choice.
fn checked_down(icm: &str) -> String {
    format!(
        "board = 'Ks 9d 7h 4c 2s'\npot = 100\nstack = {{ oop = 1800, ip = 4400 }}\nranges = {{ oop = 'AA', ip = 'QQ' }}\n\
         [river]\n[icm]\n{icm}"
    )
}

/// The figures are those of `calculate_icm` in pokerkit 0.7.7, for the stacks 1900, 4400 and the others.
#[test]
fn values_are_the_malmuth_harville_shares_of_the_prizes() {
    let final_table = "payouts = [4000, 2500, 1600, 1200, 900, 700, 550]\nothers = [2100, 600, 12000, 300, 7500, 5100, 950]";
    for (icm, want) in [
        ("payouts = [50, 30, 20]\nothers = [2100, 600]", [25.808_005_521_049, 37.072_403_353_603_6]),
        (final_table, [1_037.769_755_754_208, 1_622.257_271_487_746]),
    ] {
        let spot = spot(&checked_down(icm));
        assert_near(solve(&spot, &in_f64(), 0).values(), &want, 1e-9, icm);
        assert_near(
            &[0, 1].map(|player| spot.in_chips(Player(player), want[player])),
            &[100.0, 0.0],
            0.01,
            "chips",
        );
    }
}

#[test]
fn a_winner_who_takes_all_plays_for_chips_and_a_bubble_has_a_risk_premium() {
    let premiums = |icm| spot(&checked_down(icm)).summary().risk_premiums.unwrap();
    assert_near(&premiums("payouts = [1]\nothers = [700]"), &[0.0; 2], 1e-12, "no premium");
    let [covered, covering] = premiums("payouts = [50, 30, 20]\nothers = [2100, 600]");
    assert!(covered > 0.15 && covering > 0.0 && covering < 0.1, "{covered} and {covering}");
}

#[test]
fn a_bounty_goes_to_whoever_takes_the_last_chip() {
    let text = checked_down("payouts = [0.001]\nbounty = { oop = 60, ip = 125 }")
        .replace("[river]", "river.bet = 'allin'");
    let value = |text: &str, player| {
        let showdown = solve(&spot(text), &in_f64(), 0).cursor().follow("allin, call").unwrap();
        showdown.mean(Player(player), &showdown.values(Player(player)).unwrap()).unwrap()
    };
    assert_near(&[value(&text, 0), value(&text.replace("AA", "33"), 1)], &[0.0, 60.0], 0.002, "bounties");
}

#[test]
fn another_tournament_is_not_compared() {
    let icm = "payouts = [50, 30, 20]\nothers = [2100, 600]\n";
    let text = checked_down(icm);
    let a = solve(&spot(&text), &in_f64(), 0);
    for (old, new, words) in [
        (&*format!("[icm]\n{icm}"), "", "played for is prize money in A, and chips in B"),
        ("30, 20", "30, 10", "the prizes differ"),
        ("4400", "4500", "the stacks of OOP and IP differ"),
        ("600", "700", "the stacks of the other players differ"),
        ("[icm]", "[icm]\nbounty = { ip = 5 }", "the bounties differ"),
    ] {
        assert_refused(a.compare(&solve(&spot(&text.replace(old, new)), &in_f64(), 0), &in_f64()), &[words]);
    }
}

#[test]
fn a_tournament_that_cannot_be_is_refused_at_its_line() {
    let many = format!("payouts = [1]\nothers = {:?}", [1; 2000]);
    for (icm, words) in [
        ("payouts = [\n20,\n30]", ["9", "the prizes rise from 20 to 30"]),
        ("others = [1]", ["6", "no prizes"]),
        ("payouts = [5, -1]", ["7", "a prize is from 0"]),
        ("payouts = [5]\nothers = [0]", ["8", "leave out a player who has no chips"]),
        ("payouts = [5]\nbounty = { ip = nan }", ["8", "`nan`"]),
        ("payouts = [5, 5]", ["6", "the pot is worth nothing"]),
        ("payouts = [5]\n[rake]\nrate = 0.05", ["8", "rake"]),
        (&many, ["8", "at most 2000 players"]),
    ] {
        assert_refused(
            Spot::parse(&checked_down(icm), &Limits::default()),
            &[&format!("spot:{}:", words[0]), words[1]],
        );
    }
}

#[test]
fn a_comma_that_may_be_within_a_number_gets_a_warning() {
    let warnings = |lists: &str| spot(&checked_down(lists)).warnings().join("\n");
    assert!(
        warnings("payouts = [5, 3]\nothers = [120,500, 8300]").contains("line 8: `120,500` is read as two")
    );
    assert!(warnings("payouts = [5, 3]\nothers = [12,500]").contains("`12,500`"));
    assert!(warnings("payouts = [50, 30, 20,5]\nothers = [900]").contains("line 7: `20,5`"));
    assert_eq!(warnings("payouts = [500,300,200]\nothers = [900,12500]"), "");
}
