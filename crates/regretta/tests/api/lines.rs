//! Lines as a type.

use regretta::holdem::{Action, Line, LockSpec, Size, Spot, Step};
use regretta::{Device, Limits, SaveOptions};

use crate::{assert_refused, on, reloaded, solve, spot};

/// A turn with a chip of 5, on which a size that commits 60% of the stack is an all-in.
const SIZED: &str = "
    board = 'Ks 9d 7h 4c'
    pot = 100
    stack = 400
    chip = 5
    force_allin = 60
    ranges = { oop = 'AhAd', ip = 'QsQh' }
    turn = { bet = '33%, e, 250%', raise = '3x, 40c', max_raises = 1 }
    river = { bet = '50%, e' }
";

/// Where a line leads, as a lock there spells it.
fn followed(spot: &Spot, line: &str, action: &str) -> regretta::Result<String> {
    let mut spot = spot.clone();
    spot.lock(line, None, &[(action, 1.0)])?;
    let lock = &spot.config().locks[0];
    Ok(lock.line.steps().iter().chain([&lock.frequencies[0].0]).copied().collect::<Line>().to_string())
}

#[test]
fn a_line_is_text_only_at_the_edge() {
    let line: Line = " Check,BET 33 % pot, raise 2.5x, call 66, q♥, bet, All in,* ".parse().unwrap();
    let expected = [
        Step::Action(Action::Check),
        Step::Bet(Some(Size::PerCent(33.0))),
        Step::Raise(Some(Size::Times(2.5))),
        Step::Call(66.0),
        Step::Card("Qh".parse().unwrap()),
        Step::Bet(None),
        Step::AllIn,
        Step::AnyCard,
    ];
    assert_eq!(line.steps(), expected);
    let json = serde_json::to_value(&line).unwrap();
    assert_eq!(json, "check, bet 33%, raise 2.5x, call 66, Qh, bet, allin, *");
    assert_eq!(serde_json::from_value::<Line>(json).unwrap(), line);
    assert_eq!("bet 33".parse::<Step>().unwrap(), Step::Action(Action::Bet(33.0)));
}

#[test]
fn what_is_no_line_is_refused_with_its_step() {
    for (line, words) in [
        ("check, limp", "`limp` is not an action or a card"),
        ("fold 1", "`fold 1` is not"),
        ("raise +3", "`raise +3` is not"),
        ("bet 40,5", "write 0.5 for 0,5"),
        ("bet 2x", "a first bet has none"),
        ("bet 33% 75%", "not one size"),
        (&"check, ".repeat(254), "at most 250 actions"),
    ] {
        assert_refused(line.parse::<Line>(), &[words]);
    }
}

#[test]
fn a_size_names_the_action_that_it_built_also_in_a_saved_spot() {
    let built = spot(SIZED);
    let (saved, _folder) = reloaded(&solve(&built, &on(Device::Cpu), 1), &SaveOptions::default());
    for spot in [&built, saved.game()] {
        for (line, action, expected) in [
            // 33 rounds to the chip, and a raise to 40 is lifted to the least one.
            ("bet 33%", "raise 40c", "bet 35, raise 70"),
            ("check, bet 34%", "raise 3x", "check, bet 35, raise 105"),
            // Two bets of the pot take a pot of 100 to 900.
            ("bet e", "call", "bet 100, call"),
            ("bet 2e, call, *", "bet e", "bet 100, call, *, allin 300"),
            ("bet 33%, call, Qd", "bet 50%", "bet 35, call, Qd, bet 85"),
            // These commit 250, 300 and 250 of the 400.
            ("", "bet 250%", "allin 400"),
            ("bet pot", "raise 3x", "bet 100, allin 400"),
            ("bet 100, call, *", "bet 50%", "bet 100, call, *, allin 300"),
        ] {
            assert_eq!(followed(spot, line, action).unwrap(), expected);
        }
        assert_refused(followed(spot, "", "bet 75%"), &["no `bet 75%` at the root", "comes to `bet 75`"]);
        assert_refused(followed(spot, "", "raise 33%"), &["no `raise 33%` at the root"]);
        assert_refused(followed(spot, "bet 35", "bet 70c"), &["no `bet 70c` after `bet 35`"]);
    }
}

#[test]
fn a_step_names_an_action_with_or_without_its_amount() {
    let river = |sizes: &str| {
        spot(&format!(
            "board = 'Ks 9d 7h 4c 2s'\npot = 1\nstack = 9\nranges = {{ oop = 'AA', ip = 'QQ' }}\nriver = {{ {sizes} }}"
        ))
    };
    let small = river("bet = '0.1c', raise = '0.3c', reraise = 'allin'");
    let short = river("bet = '1c', raise = 'allin', ip.bet = 'allin'");
    let deep = river("bet = '1c, 2c, allin', raise = '3c, allin'");
    for (spot, line, step, expected) in [
        (&small, "bet 0.1, raise 0.3", "call", Some("call")),
        (&small, "bet 0.1, raise 0.3", "call 0.3", Some("call")),
        (&small, "bet 0.1, raise 0.3", "Call\u{a0}0.2", Some("call")),
        (&small, "bet 0.1, raise 0.3", "call 0.1", None),
        (&spot(SIZED), "bet 35, call, 9h, bet 85", "call 35", None),
        (&short, "bet 1", "raise", Some("allin 9")),
        (&short, "bet 1", "bet", None),
        (&deep, "bet 1", "raise", Some("raise 3")),
        (&deep, "bet 1", "raise 9", Some("allin 9")),
        (&deep, "bet 1", "All  in", Some("allin 9")),
        (&deep, "bet 1", "fold 1", None),
        (&deep, "bet 1", "raise +3", None),
        (&short, "check", "bet", Some("allin 9")),
        (&short, "check", "raise", None),
        (&deep, "", "bet", None),
    ] {
        match expected {
            Some(action) => assert_eq!(followed(spot, line, step).unwrap(), format!("{line}, {action}")),
            None => assert_refused(followed(spot, line, step), &["the actions there are"]),
        }
    }
}

#[test]
fn a_size_that_no_text_could_give_names_nothing() {
    for size in [Size::PerCent(f64::NAN), Size::Times(3.0), Size::Geometric { bets: Some(0), cap: None }] {
        let lock = LockSpec::new(Line::default(), None, vec![(Step::Bet(Some(size)), 1.0)]);
        assert_refused(spot(SIZED).add_lock(&lock), &["there is no `bet "]);
    }
}

#[test]
fn lines_are_added_and_removed_by_their_sizes() {
    let edited =
        spot(&format!("add_lines = ['bet 62%', 'bet 62%, raise 2.5x']\nremove_lines = 'bet e'\n{SIZED}"));
    assert_eq!(
        edited.root_actions(),
        [Action::Check, Action::Bet(35.0), Action::Bet(60.0), Action::AllIn(400.0)]
    );
    assert_eq!(followed(&edited, "bet 60", "raise 150").unwrap(), "bet 60, raise 150");
    assert_eq!(spot(&edited.to_toml()).root_actions(), edited.root_actions());
    let missing = format!("remove_lines = 'bet 75%'\n{SIZED}");
    assert_refused(Spot::parse(&missing, &Limits::default()), &["spot:1: cannot remove `bet 75%`"]);
}
