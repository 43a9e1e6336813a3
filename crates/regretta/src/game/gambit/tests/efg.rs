//! What an `.efg` file may contain.

use super::*;
use crate::game::tree::Lottery;

#[test]
fn nodes_come_in_prefix_order_and_may_omit_known_descriptions() {
    let tree = load(COIN);
    assert_eq!(tree.title, "Coin");
    assert_eq!(tree.sizes().infosets, [2, 1]);
    let expected = [
        "heads|tails by [0.25, 0.75]",
        "Ann at saw heads: go|stop",
        "Bob at guess: h|t",
        "[-1.0, 1.0]",
        "[2.0, -2.0]",
        "[0.0, 0.0]",
        "Ann at saw tails: go|stop",
        "Bob at guess: h|t",
        "[2.0, -2.0]",
        "[-1.0, 1.0]",
        "[0.0, 0.0]",
    ];
    assert_eq!(outline(&tree), expected);
}

#[test]
fn blanks_are_needed_only_between_words() {
    let tree = load(r#"efg 2 d""{"A","B"}P""1 1""{"l","r"}0 T""1""{1,2}t""2""{3 4,}"#);
    assert_eq!(outline(&tree), ["A at #1: l|r", "[1.0, 2.0]", "[3.0, 4.0]"]);
}

#[test]
fn numbers_are_integers_decimals_or_fractions() {
    let big = "10000000000000000000000";
    let cases = [
        ("+7", 7.0),
        ("-.5", -0.5),
        ("2.", 2.0),
        ("-3/4", -0.75),
        ("1e-05", 1e-5),
        ("2.5E+2", 250.0),
        (big, 1e22),
    ];
    for (word, value) in cases {
        assert_eq!(payoffs(&load_nodes(&format!(r#"t "" 1 "" {{ {word} 0 }}"#))), [[value, 0.0]]);
    }
}

#[test]
fn outcomes_add_up_along_a_path_and_no_further() {
    let tree = load_nodes(
        r#"p "" 1 1 "" { "l" "r" } 1 "" { 100 0 }
             c "" 1 "" { "x" 1/2 "y" 1/2 } 2 "" { 10 20 }
               t "" 3 "" { 1 2 }
               t "" 0
             p "" 2 1 "" { "x" "y" } 0
               t "" 3
               t "" 1"#,
    );
    assert_eq!(payoffs(&tree), [[111.0, 22.0], [110.0, 20.0], [101.0, 2.0], [200.0, 0.0]]);
}

#[test]
fn infoset_and_outcome_numbers_are_arbitrary() {
    let tree = load_nodes(
        r#"p "" 1 99999999999 "" { "a" "b" "c" "d" } 0
           p "" 2 2 "" { "x" } 0  t "" 2 "" { 2 2 }
           p "" 2 1 "" { "y" } 0  t "" 1 "" { 1 1 }
           p "" 2 2 0             t "" 2
           p "" 2 1 0             t "" 1"#,
    );
    let half = ["Bob at #2: x", "[2.0, 2.0]", "Bob at #1: y", "[1.0, 1.0]"];
    assert_eq!(outline(&tree)[1..], [half, half].concat());
}

#[test]
fn an_infoset_may_span_depths_and_a_player_need_not_move() {
    let tree = load_nodes(
        r#"c "" 1 "" { "a" 1 "b" 0 } 0
           p "" 2 1 "" { "x" } 0  t "" 0
           c "" 2 "" { "c" 1 } 0  p "" 2 1 0  t "" 0"#,
    );
    assert_eq!(tree.sizes().infosets, [0, 1]);
    assert_eq!(tree.probabilities(Lottery(0)), [1.0, 0.0]);
}

#[test]
fn a_repeated_description_may_be_spelled_differently_or_keep_only_its_label() {
    let tree = load_nodes(
        r#"p "" 1 1 "" { "l" "m" "r" } 0
           c "" 1 "coin" { "h" 1/2 "t" 1/2 } 0  t "" 1 "win" { 1 0 }  t "" 0
           c "" 1 ""{"h" .5 "t" 0.50} 0         t "" 1 "" { 2/2, 0 }  t "" 0
           c "" 1 "coin" 0                      t "" 1 "win"          t "" 0"#,
    );
    assert_eq!(outline(&tree)[1..], ["h|t by [0.5, 0.5]", "[1.0, 0.0]", "[0.0, 0.0]"].repeat(3));
}

#[test]
fn infoset_names_are_unique_for_each_player() {
    let tree = load_nodes(
        r##"p "" 1 1 "same" { "a" } 0  p "" 2 1 "same" { "a" } 0  p "" 1 7 "same" { "a" } 0
            p "" 1 2 "#3" { "a" } 0    p "" 1 3 "" { "a" } 0      p "" 1 4 "" { "a" } 0  t "" 0"##,
    );
    let names = ["Ann at same", "Bob at same", "Ann at same #7", "Ann at #3", "Ann at #3 #3", "Ann at #4"];
    assert_eq!(outline(&tree)[..6], names.map(|name| format!("{name}: a")));
}

#[test]
fn empty_labels_get_numbers_and_duplicates_stay() {
    let tree = load(r#"EFG 2 R "" { "A" "" } p "" 2 1 "" { "x" "" "x" } 0 t "" 0 t "" 0 t "" 0"#);
    assert_eq!(outline(&tree)[0], "Player 2 at #1: x|2|x");
}

#[test]
fn labels_keep_all_but_their_escapes() {
    let cases = [
        (r#"a \"b\" { c }, "#, r#"a "b" { c }, "#),
        (r"\neg x \under \ud800", r"\neg x \under \ud800"),
        (r"C:\\", r"C:\"),
        (r"caf\u00e9 \U0001f0a1 \é", r"café 🂡 \é"),
        ("a\r\nb\rc\nd", "a\nb\nc\nd"),
    ];
    for (written, label) in cases {
        assert_eq!(load(format!(r#"EFG 2 R "{written}" {{ "A" }} t "" 0"#)).title, label);
    }
}

#[test]
fn rounded_probabilities_are_scaled_to_a_sum_of_one() {
    let uniform = [("0.33", 3), (".333", 3), ("3.3e-1", 3), ("0.17", 6), ("0.1666666666666667", 6)];
    for (word, count) in uniform.into_iter().chain([("0.3333333432674408", 3)]) {
        let tree = load_nodes(&lottery(&vec![word; count]));
        assert!(
            tree.probabilities(Lottery(0)).iter().all(|p| (p * count as f64 - 1.0).abs() < 1e-15),
            "{word}"
        );
    }
    let tree = load_nodes(&lottery(&["0.333", "0.25", "0.083", "0.333"]));
    assert!((tree.probabilities(Lottery(0))[1] - 250.0 / 999.0).abs() < 1e-15);
}

#[test]
fn a_tree_100_000_levels_deep_is_read_and_written() {
    let level =
        |number| format!("p \"\" 1 {number} \"on\" {{ \"stop\" \"go\" }} 1 \"\" {{ 1 -1 }}\nt \"\" 0\n");
    let tree = load_nodes(&((1..=100_000).map(level).collect::<String>() + "t \"\" 0"));
    for tree in [&tree, &load(export(&tree))] {
        assert_eq!(tree.sizes().infosets, [100_000, 0]);
        assert_eq!(payoffs(tree).last().unwrap(), &[1e5, -1e5]);
    }
}
