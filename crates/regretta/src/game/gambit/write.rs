//! Writes a tree as an `.efg` file: one node a line, each with its full description.

use std::io::{self, BufWriter, Write};

use super::exact::{self, Payoff};
use super::label::Quoted;
use crate::game::tree::{Node, Tree};

/// Writes `tree` in a form that Gambit reads. `out` needs no buffer of its own.
pub(crate) fn write_efg(tree: &Tree, out: impl Write) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    write!(out, "EFG 2 R {} {{", Quoted(&tree.title))?;
    for name in &tree.player_names {
        match name.as_str() {
            // Gambit keeps this name for itself, so its first letter is escaped.
            "Chance" => write!(out, r#" "\u0043hance""#)?,
            name => write!(out, " {}", Quoted(name))?,
        }
    }
    writeln!(out, " }} \"\"")?;

    let numbers = infoset_numbers(tree);
    // Each chance node is an infoset of its own: one that recurred along a path would look absent-minded.
    let mut chance_nodes = 0u64;
    for node in tree.nodes() {
        match node {
            Node::Decision(infoset) => {
                let data = tree.infoset(infoset);
                let number = numbers[infoset.0 as usize];
                let player = data.player().0 + 1;
                let name = Quoted(tree.infoset_name(infoset));
                write!(out, "p \"\" {player} {number} {name} {{")?;
                for action in tree.action_names(data.actions) {
                    write!(out, " {}", Quoted(action))?;
                }
                writeln!(out, " }} 0")?;
            }
            Node::Chance(lottery) => {
                chance_nodes += 1;
                write!(out, "c \"\" {chance_nodes} \"\" {{")?;
                let actions = tree.action_names(tree.lotteries[lottery.0 as usize].actions);
                for (action, probability) in actions.zip(exact::distribution(tree.probabilities(lottery))) {
                    write!(out, " {} {probability}", Quoted(action))?;
                }
                writeln!(out, " }} 0")?;
            }
            Node::Terminal(outcome) => {
                write!(out, "t \"\" {} \"\" {{", outcome.0 + 1)?;
                for &payoff in tree.payoffs(outcome) {
                    write!(out, " {}", Payoff(payoff))?;
                }
                writeln!(out, " }}")?;
            }
        }
    }
    out.flush()
}

/// Each infoset's number among those of its player, from 1.
fn infoset_numbers(tree: &Tree) -> Vec<u32> {
    let mut counts = vec![0; tree.players()];
    let numbers = tree.infosets.iter().map(|infoset| {
        let count = &mut counts[infoset.player().0];
        *count += 1;
        *count
    });
    numbers.collect()
}
