//! What is written.

use super::*;
use crate::game::gambit::exact::{Payoff, distribution};
use crate::game::gambit::label::Quoted;

#[test]
fn each_node_is_one_line_with_its_full_description() {
    let expected = r#"EFG 2 R "Coin" { "Ann" "Bob" } ""
c "" 1 "" { "heads" 1/4 "tails" 3/4 } 0
p "" 1 1 "saw heads" { "go" "stop" } 0
p "" 2 1 "guess" { "h" "t" } 0
t "" 1 "" { -1 1 }
t "" 2 "" { 2 -2 }
t "" 3 "" { 0 0 }
p "" 1 2 "saw tails" { "go" "stop" } 0
p "" 2 1 "guess" { "h" "t" } 0
t "" 2 "" { 2 -2 }
t "" 1 "" { -1 1 }
t "" 3 "" { 0 0 }
"#;
    assert_eq!(export(&load(COIN)), expected);
}

#[test]
fn an_export_reads_back_as_the_same_tree() {
    let awkward = COIN.replace("guess", " a  \\\"b\\\"\n\té🂡 \\neg \\\\u0041\\\\").replace("Bob", "Chance");
    for file in [COIN, BY_PAYOFFS, BY_OUTCOMES, &awkward] {
        let tree = load(file);
        assert_eq!(outline(&load(export(&tree))), outline(&tree));
    }
}

#[test]
fn labels_become_printable_ascii_with_single_inner_spaces() {
    assert_eq!(Quoted(r#"say "a b""#).to_string(), r#""say \"a b\"""#);
    assert_eq!(Quoted(" a  b ").to_string(), r#""\u0020a\u0020 b\u0020""#);
    assert_eq!(Quoted("é\n\\🂡").to_string(), r#""\u00e9\u000a\u005c\U0001f0a1""#);
}

#[test]
fn no_player_is_written_under_the_name_of_chance() {
    assert_starts(&export(&load(COIN.replace("Ann", "Chance"))), r#"EFG 2 R "Coin" { "\u0043hance" "Bob" }"#);
}

#[test]
fn chance_nodes_never_share_an_infoset() {
    let file = export(&load_nodes(r#"c "" 1 "" { "a" 1 } 0 c "" 1 0 t "" 0"#));
    assert!(file.contains("c \"\" 1 \"\" { \"a\" 1 } 0\nc \"\" 2 \"\" { \"a\" 1 } 0\n"), "{file}");
}

#[test]
fn payoffs_are_plain_decimals_or_simple_fractions() {
    let cases = [
        (-0.0, "0"),
        (-2.5, "-2.5"),
        (0.1, "0.1"),
        (-2.0 / 3.0, "-2/3"),
        (1e21, "1000000000000000000000"),
        (1.5e-10, "0.00000000015"),
        (std::f64::consts::PI, "3.141592653589793"),
    ];
    for (payoff, word) in cases {
        assert_eq!(Payoff(payoff).to_string(), word);
    }
}

#[test]
fn probabilities_are_fractions_where_those_add_up_to_one() {
    assert_eq!(distribution(&[1.0 / 3.0, 0.0, 1.0 / 6.0, 0.5]), ["1/3", "0", "1/6", "1/2"]);
    assert_eq!(distribution(&[4.0 / 2_598_960.0, 2_598_956.0 / 2_598_960.0]), ["1/649740", "649739/649740"]);
}

#[test]
fn otherwise_the_largest_probability_is_what_the_others_leave() {
    assert_eq!(distribution(&[0.5000000000000001, 0.25, 0.25]), ["0.50", "0.25", "0.25"]);
    assert_eq!(
        distribution(&[1.0, 1e-50]),
        [format!("0.{}", "9".repeat(50)), format!("0.{}1", "0".repeat(49))]
    );
    assert_eq!(distribution(&[0.9999999999999999, 0.0]), ["1", "0"]);
    let mut flat = [0.05; 20];
    flat[0] = 0.05000000000000001;
    assert_eq!(distribution(&flat), ["0.05"; 20]);
}

#[test]
fn a_failed_write_is_reported() {
    assert!(write_efg(&load(COIN), [0; 16].as_mut_slice()).is_err());
}
