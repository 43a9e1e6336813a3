//! How sizes may be spelled.

use super::*;

#[test]
fn the_spellings_of_a_list_agree() {
    for list in [
        "['33%', '75%']",
        "[33, '75%']",
        "[33.0, 75]",
        "'33, 75'",
        "'33,75'",
        "'33,75%'",
        "'33 75'",
        "' 33 % ; 75% pot, '",
        "['33 chips', '75 C']",
    ] {
        let spot = river(&format!("river.bet = {list}"));
        assert_eq!(
            (actions(&spot, "").as_str(), spot.warnings()),
            ("check, bet 33, bet 75", &[][..]),
            "{list}"
        );
    }
    assert_eq!(actions(&river("river.bet = 33"), ""), "check, bet 33");
    assert_eq!(actions(&river("river.bet = '50,100'"), ""), "check, bet 50, bet 100");
    assert_eq!(actions(&river("river.bet = ''"), ""), "check");
}

#[test]
fn words_and_multiples_have_their_usual_spellings() {
    for word in ["allin", "All-In", "all in", "a", "jam"] {
        assert_eq!(actions(&river(&format!("river.bet = 'pot, {word}'")), ""), "check, bet 100, allin 1000");
    }
    for raises in ["50,3x", "50%, 3 X", "50 3×"] {
        let spot = river(&format!("river = {{ bet = 100, raise = '{raises}' }}"));
        assert_eq!(actions(&spot, "bet 100"), "fold, call, raise 250, raise 300");
    }
}

/// Two bets of (√21 − 1) / 2 pots each put in ten pots.
#[test]
fn a_geometric_size_is_at_most_its_cap() {
    for (size, bet) in [
        ("2e200%", "bet 179.13"),
        ("e200%", "bet 179.13"),
        ("2E150 %", "bet 150"),
        ("e62.5%", "bet 62.5"),
        ("1e200%", "bet 200"),
        ("1e1000%", "allin 1000"),
    ] {
        let turn = spot(TURN, 100.0, 1000.0, &format!("turn.bet = '{size}'\n[river]"));
        assert_eq!(actions(&turn, ""), format!("check, {bet}"), "{size}");
        assert_eq!(actions(&parse(&turn.to_toml()), ""), format!("check, {bet}"), "{size}");
    }
    // The cap of a raise counts from the pot after the call, which is 300.
    let spot = river("river = { bet = 100, raise = '2e50%, 2e100%', max_raises = 1 }");
    assert_eq!(actions(&spot, "bet 100"), "fold, call, raise 250, raise 346.86");
}

#[test]
fn a_threshold_or_an_amount_has_no_sign_and_is_finite() {
    for value in ["'2e200%'", "inf", "nan", "'+50%'", "'50%%'"] {
        assert_river_refused(&format!("add_allin = {value}\n[river]"), 5, &["write per cent above 0"]);
    }
    for amount in ["+40", "-40", "inf", "nan", "1e999"] {
        assert_river_refused(&format!("add_lines = 'bet {amount}'\n[river]"), 5, &["is not an action"]);
    }
}

#[test]
fn an_ambiguous_size_is_refused_with_both_readings() {
    for (sizes, readings) in [
        ("bet = '33,5'", ["`33.5`", "`33, 5`"]),
        ("bet = '66,67%'", ["`66.67%`", "`66%, 67%`"]),
        ("bet = '0,75'", ["`0.75`", "`0, 75`"]),
        ("bet = '1,000c'", ["`1000c`", "`1c, 000c`"]),
        ("raise = '2,5x'", ["`2.5x`", "`2x, 5x`"]),
        ("bet = 0.5", ["`0.5%`", "`50%`"]),
        ("bet = [1.5]", ["`1.5%`", "`150%`"]),
        ("raise = 2.5", ["`2.5%`", "`2.5x`"]),
        ("bet = '2x'", ["`200%`", "earlier bet"]),
    ] {
        assert_river_refused(&format!("[river]\n{sizes}"), 6, &readings);
    }
}

#[test]
fn a_small_whole_number_is_per_cent_with_a_warning() {
    let spot = river("[river]\nbet = 100\nraise = 3");
    assert_eq!(actions(&spot, "bet 100"), "fold, call, raise 200");
    assert_eq!(spot.warnings(), ["line 7: `3` is 3% of the pot; for 3 times the bet write `3x`"]);
}

#[test]
fn what_is_no_size_is_refused_at_its_own_line() {
    for (size, words) in [
        ("'half'", "`half` is not a size"),
        ("'2x pot'", "in `2x pot`, `pot` can be a unit or a size"),
        ("'2 pot'", "`200%` for 2 pots"),
        ("'nan%'", "not a size"),
        ("inf", "not a size"),
        ("-50", "not above 0"),
        ("'0%'", "not above 0"),
        ("'2.5e'", "whole number of bets"),
        ("'0e'", "from 1 to 255"),
        ("'1.5e2%'", "whole number of bets"),
        ("'2e200'", "a cap, or a number with an exponent"),
        ("1e2", "a cap, or a number with an exponent"),
        ("'2e3x'", "a cap, or a number with an exponent"),
        ("'1e3c'", "a cap, or a number with an exponent"),
        ("'5e-1%'", "a cap, or a number with an exponent"),
        ("'2e0%'", "above 0"),
        ("'2e+200%'", "a cap, or a number with an exponent"),
        ("'2einf%'", "not a size"),
        ("'infinity%'", "not a size"),
        ("'+40c'", "not a size"),
        ("'+2e'", "not a size"),
        ("true", "not this boolean"),
        ("[50]", "not this array"),
    ] {
        assert_river_refused(&format!("[river]\nraise = [\n50,\n{size}]"), 8, &[words]);
    }
    assert_river_refused(&format!("river.bet = '{}'", "50 ".repeat(65)), 5, &["more than 64"]);
}
