//! What an `.efg` file may not contain, and where the message points.

use super::*;

/// Checks the start of the refusal of these nodes, which begin on line 2.
#[track_caller]
fn check(nodes: &str, place_and_cause: &str) {
    assert_starts(&refusal(format!("{HEADER}{nodes}")), &format!("game:{place_and_cause}"));
}

#[test]
fn a_wrong_header_is_refused() {
    assert_starts(&refusal("#AGG"), "game:1:1: expected `EFG` or `NFG`");
    assert_starts(&refusal("EFG 3 R"), "game:1:5: expected the format's version, `2`, found `3`");
    assert_starts(&refusal("NFG 1 \"\""), "game:1:7: expected `R` or `D`");
    assert_starts(&refusal("EFG 2 R { }"), "game:1:9: expected the game's title");
    assert_starts(&refusal("EFG 2 R \"\" { }"), "game:1:12: a game needs at least one player");
}

#[test]
fn a_refusal_carries_its_place_as_data() {
    let error = parse(b"EFG 2 R \"\" { \"A\" }\n\n  t \"\" x", "game.efg", roomy()).unwrap_err();
    let location = error.location().unwrap();
    assert_eq!(location.file.as_deref(), Some("game.efg"));
    assert_eq!((location.line, location.column), (Some(3), Some(8)));
    assert_starts(error.message(), "expected an outcome number");

    let error = crate::GameTree::load("no/such/game.efg", &Limits::default()).unwrap_err();
    let location = error.location().unwrap();
    assert_eq!((location.file.as_deref(), location.line), (Some("no/such/game.efg"), None));
    assert_starts(&error.to_string(), "no/such/game.efg: cannot read the file");
}

#[test]
fn lines_end_in_any_convention_and_columns_count_characters() {
    for end in ["\n", "\r\n", "\r"] {
        let file = format!("\u{feff}EFG 2 R \"a{end}b\" {{ \"A\" }}{end}{end}t \"é🂡\" x");
        assert_starts(&refusal(file), "game:4:8: expected an outcome number");
    }
}

#[test]
fn forgetting_an_own_move_is_refused_and_names_the_infoset() {
    let nodes =
        "p \"\" 1 1 \"\" { \"l\" \"r\" } 0\np \"\" 1 2 \"later\" { \"x\" } 0 t \"\" 0\np \"\" 1 2 0 t \"\" 0";
    check(nodes, "4:1: the game does not have perfect recall: at infoset `later`, `Ann` forgets");
}

#[test]
fn absent_mindedness_is_refused() {
    check(
        "p \"\" 2 5 \"\" { \"on\" } 0\np \"\" 2 5 0",
        "3:1: the game does not have perfect recall: at infoset `#5`",
    );
}

#[test]
fn probabilities_may_not_miss_one_by_more_than_their_rounding() {
    let cases: [(&[&str], _); 8] = [
        (&["0.5", "0.4"], "0.9"),
        (&["0.50", "0.48"], "0.98"),
        (&["0.3"; 3], "0.9"),
        (&["0.330"; 3], "0.99"),
        (&["0.25", "0.25", "0.495"], "0.995"),
        (&["1/3", "1/3", "1/4"], "0.916666666667"),
        (&["0.01"; 90], "0.9"),
        (&["1", "1"], "2"),
    ];
    for (words, sum) in cases {
        check(&lottery(words), &format!("2:8: the chance probabilities add up to {sum}, not to 1"));
    }
    check(&lottery(&["-0.5", "1.5"]), "2:8: the chance probability -0.5 is not between 0 and 1");
}

#[test]
fn numbers_must_be_finite() {
    for word in ["nan", "inf", "-Infinity", "1e999", "1/0", "0/0", "1e308/1e309"] {
        check(&format!("t \"\" 1 \"\" {{ 0 {word} }}"), &format!("2:15: `{word}` is not a finite number"));
    }
    check("t \"\" 1 \"\" { 0 1e305 }", "2:1: the payoff 1e305 is past");
}

#[test]
fn malformed_numbers_are_not_split_or_cut() {
    for word in ["1-2", "1.2.3", "1/2/3", "1/", "50%", "0x10", "1;", "-", "1e"] {
        check(
            &format!("t \"\" 1 \"\" {{ {word} 0 }}"),
            &format!("2:13: expected a payoff or `}}`, found `{word}`"),
        );
    }
    check("t \"\" 1.5", "2:6: expected an outcome number");
}

#[test]
fn a_repeated_infoset_must_match() {
    let second = |first: &str, second: &str, difference: &str| {
        let nodes = format!("c \"\" 9 \"\" {{ \"\" .5 \"\" .5 }} 0\n{first} 0 t \"\" 0 t \"\" 0\n{second} 0");
        let column = if first.starts_with('p') { 10 } else { 8 };
        check(&nodes, &format!("4:{column}: mismatched infoset: {difference} on line 3"));
    };
    let first = r#"p "" 1 1 "i" { "a" "b" }"#;
    second(first, r#"p "" 1 1 "i" { "a" }"#, "the number of actions is 1 here and 2");
    second(first, r#"p "" 1 1 "i" { "b" "a" }"#, "action 1 is `b` here and `a`");
    second(first, r#"p "" 1 1 "j" { "a" "b" }"#, "the label is `j` here and `i`");
    let first = r#"c "" 1 "" { "a" 1/2 "b" 1/2 }"#;
    second(first, r#"c "" 1 "" { "a" 1/4 "b" 3/4 }"#, "probability 1 is `1/4` here and `1/2`");
}

#[test]
fn a_repeated_outcome_must_match() {
    let nodes = "p \"\" 1 1 \"\" { \"a\" } 1 \"\" { 1 2 }\nt \"\" 1 \"\" { 1 3 }";
    check(nodes, "3:6: mismatched outcome: outcome 1 pays [1.0, 3.0] here and [1.0, 2.0] earlier");
}

#[test]
fn an_outcome_has_one_payoff_for_each_player() {
    check("t \"\" 1 \"\" { 1 }", "2:13: expected one payoff for each player, so 2, found 1");
    check("t \"\" 1 \"\" { 1 2 3 }", "2:13: expected one payoff for each player, so 2, found 3");
    check("t \"\" 0 \"\" { 1 2 }", "2:6: outcome 0 means no outcome and takes no payoffs");
}

#[test]
fn what_is_used_must_be_defined() {
    check("p \"\" 2 4 0", "2:10: infoset 4 of player 2 is not defined");
    check("c \"\" 4 0", "2:8: infoset 4 of chance is not defined");
    check("t \"\" 4", "2:6: outcome 4 is not defined");
    check("p \"\" 3 1", "2:6: there is no player 3");
    check("p \"\" 0 1", "2:6: there is no player 0");
    check("p \"\" 1 1 \"\" { } 0", "2:10: a node that is not terminal needs at least one action");
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    for file in [COIN, BY_OUTCOMES, BY_PAYOFFS] {
        (0..file.trim_end().len()).for_each(|length| assert_starts(&refusal(&file[..length]), "game:"));
    }
    check(
        "p \"\" 1 1 \"\" { \"a\" \"b\" } 0 t \"\" 0\n",
        "3:1: expected a node (`p`, `c` or `t`) for each action, found the end",
    );
    check("t \"open", "2:3: the file ends before this label's closing quote");
}

#[test]
fn nothing_may_follow_the_last_node() {
    check("t \"\" 0\nt \"\" 0", "3:1: expected the end of the file");
}

#[test]
fn habits_of_word_processors_and_locales_get_advice() {
    let cases = [
        ("t \"\" 1 \"\" { 1,5 2 }", "write 0.5 for 0,5"),
        ("c \"\" 1 \"\" { \"a\" 0,5 \"b\" 0,5 } 0", "write 0.5 for 0,5"),
        ("t “end” 0", "straight double quotes"),
        ("t \"\" 1 \"\" { −1 1 }", "write a minus sign as `-`"),
        ("t \"\" 1 \"\" { 1\u{a0}000 1 }", r"found `1\u{a0}000`"),
        ("t \"the \"end\"\" 0", "a missing quote"),
    ];
    for (nodes, advice) in cases {
        let message = refusal(format!("{HEADER}{nodes}"));
        assert!(message.contains(advice), "{message}");
    }
}

#[test]
fn a_damaged_file_is_refused_with_a_place_or_else_exports_and_reads_back() {
    let pieces =
        ["\"", "\\", "{", "}", " ", ",", "0", "1", "2", "-", "/", ".", "e", "é", "\r", "t", "99999999999"];
    let mut random = fastrand::Rng::with_seed(7);
    let mut accepted = 0;
    for _ in 0..20_000 {
        let mut file = [COIN, BY_PAYOFFS, BY_OUTCOMES][random.usize(..3)].as_bytes().to_vec();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..file.len() - 4);
            let from = random.usize(..file.len() - 8);
            let new = match random.u8(..4) {
                0 => vec![random.u8(..)],
                1 => file[from..from + random.usize(..8)].to_vec(),
                _ => random.choice(pieces).unwrap().into(),
            };
            file.splice(at..at + random.usize(..4), new);
        }
        match parse(&file, "game", budget(1 << 20)) {
            Ok(tree) => {
                let again = load(export(&tree));
                assert_eq!((again.sizes(), payoffs(&again)), (tree.sizes(), payoffs(&tree)));
                accepted += 1;
            }
            Err(error) => {
                let message = error.to_string();
                assert!(
                    message.split(':').skip(1).take(2).all(|part| part.parse::<u32>().is_ok()),
                    "{message}"
                );
            }
        }
    }
    assert!((1_000..19_000).contains(&accepted), "{accepted}");
}
