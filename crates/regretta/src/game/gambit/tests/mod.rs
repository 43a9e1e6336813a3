//! Sample files, and the views of a tree that the tests compare.

mod efg;
mod export;
mod files;
mod nfg;
mod refusals;

use super::{parse, write_efg};
use crate::Limits;
use crate::game::budget::Budget;
use crate::game::tree::{Node, Tree};

const HEADER: &str = "EFG 2 R \"test\" { \"Ann\" \"Bob\" }\n";

/// Ann sees a coin and may stop. Bob sees only that she went on.
const COIN: &str = r#"EFG 2 R "Coin" { "Ann" "Bob" }
"A comment
on two lines"
c "" 1 "toss" { "heads" 1/4 "tails" 0.75 } 0
p "" 1 1 "saw heads" { "go" "stop" } 0
p "" 2 1 "guess" { "h" "t" } 0
t "" 1 "caught" { -1, 1 }
t "" 2 "missed" { 2, -2 }
t "" 0
p "" 1 2 "saw tails" { "go" "stop" } 0
p "" 2 1 0
t "" 2
t "" 1 "caught" { -1, 1 }
t "" 0
"#;

const BY_PAYOFFS: &str = r#"NFG 1 R "Table" { "Row" "Column" } { 2 3 }
1 -1  2 -2  3 -3  4 -4  5 -5  6 -6
"#;

const BY_OUTCOMES: &str = r#"NFG 1 D "Table" { "Row" "Column" }
{ { "up" "down" } { "left" "" } } "A comment"
{ { "first" 1, 2 } { "" 1/2, -4 } { "unused" 9, 9 } }
2 0 1 2
"#;

fn budget(memory_bytes: u64) -> Budget {
    Budget::to_solve(&Limits::with_memory(memory_bytes))
}

fn roomy() -> Budget {
    budget(1 << 30)
}

#[track_caller]
fn load(file: impl AsRef<[u8]>) -> Tree {
    parse(file.as_ref(), "game", roomy()).unwrap()
}

/// The game of Ann and Bob with these nodes.
#[track_caller]
fn load_nodes(nodes: &str) -> Tree {
    load(format!("{HEADER}{nodes}"))
}

#[track_caller]
fn refusal(file: impl AsRef<[u8]>) -> String {
    parse(file.as_ref(), "game", roomy()).unwrap_err().to_string()
}

#[track_caller]
fn assert_starts(message: &str, start: &str) {
    assert!(message.starts_with(start), "`{message}` does not start with `{start}`");
}

/// A chance node with these probabilities, and its terminals.
fn lottery(probabilities: &[&str]) -> String {
    let actions: String = probabilities.iter().map(|probability| format!("\"\" {probability} ")).collect();
    format!("c \"\" 1 \"\" {{ {actions}}} 0\n{}", "t \"\" 0\n".repeat(probabilities.len()))
}

fn export(tree: &Tree) -> String {
    let mut file = Vec::new();
    write_efg(tree, &mut file).unwrap();
    String::from_utf8(file).unwrap()
}

/// Each node in prefix order.
fn outline(tree: &Tree) -> Vec<String> {
    let names = |actions| tree.action_names(actions).collect::<Vec<_>>().join("|");
    let line = |node| match node {
        Node::Decision(infoset) => {
            let data = tree.infoset(infoset);
            let player = &tree.player_names[data.player().0];
            format!("{player} at {}: {}", tree.infoset_name(infoset), names(data.actions))
        }
        Node::Chance(lottery) => {
            format!(
                "{} by {:?}",
                names(tree.lotteries[lottery.0 as usize].actions),
                tree.probabilities(lottery)
            )
        }
        Node::Terminal(outcome) => format!("{:?}", tree.payoffs(outcome)),
    };
    tree.nodes().map(line).collect()
}

/// The payoffs of each terminal in prefix order.
fn payoffs(tree: &Tree) -> Vec<&[f64]> {
    let of_terminal =
        |node| if let Node::Terminal(outcome) = node { Some(tree.payoffs(outcome)) } else { None };
    tree.nodes().filter_map(of_terminal).collect()
}
