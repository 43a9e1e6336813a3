//! Commands about lines, each of which stands for all its run-outs.

use std::collections::HashMap;

use regretta::holdem::{Step, Street};
use regretta::{Cursor, NodeKind};

use super::{Arguments, Command, Needs};
use crate::names::Node;
use crate::reply::{INCORRECT_ARGUMENT, Reply, Result, number};
use crate::session::Session;

const NO_FLOP_FREQUENCIES: &str =
    "has no answer after the flop of a preflop tree, which is not played on every flop";

pub(super) const COMMANDS: &[Command] = &[
    ("show_all_lines", Needs::Tree, show_all_lines),
    ("node_count", Needs::Tree, node_count),
    ("calc_line_freq", Needs::Strategy, calc_line_freq),
    ("calc_matchups_line", Needs::Strategy, calc_matchups_line),
    ("show_all_freqs", Needs::Strategy, show_all_freqs),
];

/// Calls `visit` with each line at and under `top`, depth first, and with the line before it.
fn for_each_line(
    top: &Node,
    before: Option<&Node>,
    visit: &mut dyn FnMut(&Node, Option<&Node>),
) -> Result<()> {
    visit(top, before);
    top.next_lines()?.iter().try_for_each(|next| for_each_line(next, Some(top), visit))
}

fn show_all_lines(session: &mut Session, _: &Arguments) -> Result {
    // Older versions of PioSOLVER had no `?`. The clients that were written for them, and cannot read it, load all nodes first.
    let card = if session.has_loaded_all_nodes { "" } else { ":?" };
    let mut lines = Vec::new();
    for_each_line(&Node::root(session.tree()?.spot()), None, &mut |line, _| {
        lines.push(line.name.replace(":?", card))
    })?;
    Ok(Reply::lines(lines))
}

/// It counts a node once for each run-out, whatever the suits.
fn node_count(session: &mut Session, _: &Arguments) -> Result {
    const KINDS: [(&str, &str); 5] = [
        ("OOP_DEC", "H_DEC"),
        ("IP_DEC", "V_DEC"),
        ("SPLIT_NODE", "SPLIT"),
        ("END_NODE", "END"),
        ("ROOT", "ROOT"),
    ];
    fn count(node: &Node, copies: u64, stack: f64, counts: &mut HashMap<(&str, Street), u64>) -> Result<()> {
        *counts.entry((node.kind(stack), node.betting.street())).or_default() += copies;
        if node.betting.kind() != NodeKind::Chance || node.is_root() {
            return node.children()?.iter().try_for_each(|child| count(child, copies, stack, counts));
        }
        let cards = match node.betting.street() {
            Street::Preflop => node.betting.flops().len() as u64,
            Street::Flop => 49,
            _ => 48,
        };
        count(&node.play(Step::AnyCard)?, copies * cards, stack, counts)
    }
    let spot = session.tree()?.spot();
    let mut counts = HashMap::new();
    count(&Node::root(spot), 1, spot.summary().stack, &mut counts)?;
    let preflop = spot.board().is_empty().then_some(Street::Preflop);
    let mut lines = Vec::new();
    for (kind, title) in KINDS {
        lines.push(format!("{title}:"));
        for street in preflop.into_iter().chain([Street::Flop, Street::Turn, Street::River]) {
            lines.push(format!(
                "{}: {}",
                street.to_string().to_uppercase(),
                counts.get(&(kind, street)).unwrap_or(&0)
            ));
        }
    }
    lines.push(format!("TOTAL: {}", counts.values().sum::<u64>()));
    Ok(Reply::lines(lines))
}

/// Returns the probability that play follows some `steps` from a cursor on, over all cards.
fn frequency(cursor: &Cursor, steps: &[Step]) -> Result<f64> {
    match steps {
        [] | [Step::AnyCard] => Ok(cursor.reach()),
        [Step::AnyFlop, ..] => Err(NO_FLOP_FREQUENCIES.into()),
        [Step::AnyCard, later @ ..] => cursor.children().map(|child| frequency(&child?, later)).sum(),
        [step, later @ ..] => frequency(&cursor.play(*step)?, later),
    }
}

/// Returns the frequency of a line, and the matchups at the root.
fn line_frequency(session: &mut Session, arguments: &Arguments) -> Result<[f64; 2]> {
    let line = arguments.line(0, session)?;
    let root = root_cursor(session)?;
    Ok([frequency(&root, line.line().steps())?, root.matchups()])
}

fn root_cursor(session: &mut Session) -> Result<Cursor> {
    let tree = session.tree()?;
    tree.cursor(&Node::root(tree.spot()))
}

fn calc_line_freq(session: &mut Session, arguments: &Arguments) -> Result {
    let [frequency, _] = line_frequency(session, arguments)?;
    Ok(Reply::line(number(frequency)))
}

fn calc_matchups_line(session: &mut Session, arguments: &Arguments) -> Result {
    let [frequency, at_the_root] = line_frequency(session, arguments)?;
    Ok(Reply::line(number(frequency * at_the_root)))
}

/// Adds the reach of each node at and under a cursor to the frequency of its line.
fn add_frequencies(line: &Node, cursor: &Cursor, frequencies: &mut HashMap<String, f64>) -> Result<()> {
    *frequencies.entry(line.name.clone()).or_default() += cursor.reach();
    if !cursor.flops().is_empty() {
        return Err(NO_FLOP_FREQUENCIES.into());
    }
    let next_lines = line.next_lines()?;
    let mut add_actions = |decision: &Cursor| {
        next_lines
            .iter()
            .zip(decision.children())
            .try_for_each(|(next, child)| add_frequencies(next, &child?, frequencies))
    };
    match cursor.kind() {
        NodeKind::Chance => cursor.children().try_for_each(|card| add_actions(&card?)),
        _ => add_actions(cursor),
    }
}

fn show_all_freqs(session: &mut Session, arguments: &Arguments) -> Result {
    let (is_local, is_pretty) = match arguments.words {
        [kind @ ("global" | "local")] => (*kind == "local", false),
        [kind @ ("global" | "local"), "pp"] => (*kind == "local", true),
        _ => return Err(INCORRECT_ARGUMENT.into()),
    };
    let root = Node::root(session.tree()?.spot());
    let mut frequencies = HashMap::from([(root.name.clone(), 1.0)]);
    add_frequencies(&Node::find(session.tree()?.spot(), "r:0")?, &root_cursor(session)?, &mut frequencies)?;
    let of = |line: &Node| frequencies.get(&line.name).copied().unwrap_or(0.0);
    let mut lines = Vec::new();
    for_each_line(&root, None, &mut |line, before| {
        let frequency = of(line) / before.filter(|_| is_local).map_or(1.0, of);
        let shown = if is_pretty { format!("{:.3}%", 100.0 * frequency) } else { number(frequency) };
        lines.push(format!("{} - {shown}", line.name));
    })?;
    Ok(Reply::lines(lines))
}
