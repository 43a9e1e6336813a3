//! A decision of a hold'em spot, as `show` prints it.

use std::io::{self, Write};

use regretta::Solution;
use regretta::holdem::{HandStrategy, Node, Range, Spot, reach_in_words};
use serde::Serialize;

use super::percent;
use crate::text::{self, row};
use crate::{grid, print};

/// The JSON of `show` for a spot.
#[derive(Serialize)]
pub(super) struct Answer {
    #[serde(flatten)]
    pub node: Node,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub compact: bool,
}

/// Keeps only the hands of a range, if one is given.
pub(super) fn listed(mut node: Node, only: Option<&Range>) -> Node {
    if let Some(range) = only {
        node.hands.retain(|hand| range.weight(hand.combo) > 0.0);
    }
    node
}

pub(super) fn write(
    out: &mut dyn Write,
    file: &str,
    solution: &Solution<Spot>,
    node: &Node,
    only: Option<&Range>,
) -> io::Result<()> {
    let player = ["OOP", "IP"][node.player.0];
    let after = text::after(&node.line);
    writeln!(out, "{}{after}; the pot is {}", text::actor(node.player, &node.board), node.pot)?;
    let premiums = solution.game().summary().risk_premiums;
    if let Some(premiums) = premiums {
        let worth = text::digits(node.pot_value, 4);
        let premiums = text::per_cents(premiums);
        writeln!(
            out,
            "Tournament: EVs are prize money, in which the pot is worth {worth}. The risk premium is {premiums}."
        )?;
    }
    let start = &solution.game().summary().after;
    if !start.is_empty() {
        writeln!(out, "Subgame: it starts after `{start}`, and lines and reach count from there.")?;
    }
    write_soundness(out, file, node)?;
    if solution.is_compact() {
        let exploitability = print::exploitability(&solution.to_any());
        writeln!(out, "Compact: the strategy is rounded, and its exploitability is {exploitability}.")?;
    }
    print::write_incentives(out, solution.game())?;
    print::write_derivation(out, &solution.to_any())?;
    if node.solved_on_demand {
        writeln!(
            out,
            "Solved on demand: the file has no rivers, so this one was re-solved safely, from the values before it."
        )?;
    }
    if node.locked {
        let locked = node.hands.iter().filter(|hand| hand.locked).count();
        writeln!(
            out,
            "Locked: {locked} of {} hands play as they were told, and are marked with *.",
            node.hands.len()
        )?;
    }
    let hands: Vec<_> = node
        .hands
        .iter()
        .map(|hand| grid::Hand { combo: hand.combo, weight: hand.share, strategy: &hand.strategy })
        .collect();
    writeln!(out)?;
    grid::write_strategy(out, &node.actions, &hands)?;

    let ev = |value: f64| fixed(value, node.pot_value);
    let mut rows = vec![row!["", "weight", "equity", "EV"]];
    rows[0].extend(premiums.map(|_| "in chips".into()));
    rows[0].extend(node.actions.iter().flat_map(|action| row![format!("  {action}"), "EV"]));
    for hand in listed(node.clone(), only).hands.iter().rev() {
        let combo = format!("{}{}", hand.combo, mark(hand));
        let mut row = row![combo, format!("{:.3}", hand.weight), percent(hand.equity), ev(hand.value)];
        row.extend(hand.chips.map(|chips| fixed(chips, node.pot)));
        row.extend(
            hand.strategy.iter().zip(&hand.action_values).flat_map(|(&p, &value)| [percent(p), ev(value)]),
        );
        rows.push(row);
    }
    writeln!(out)?;
    text::table(out, 1, &rows)?;
    let start = match (start.is_empty(), solution.game().board()) {
        (true, []) => "before the blinds",
        (true, _) => "the root",
        (false, _) => "the parent's root",
    };
    let values = if premiums.is_some() { "Chips" } else { "EVs" };
    match node.committed[node.player.0] {
        0.0 => Ok(()),
        sunk => writeln!(
            out,
            "\n{values} count from {start}; add the {sunk} that {player} has put in to count from here."
        ),
    }
}

/// Writes a value with as many decimals as four digits of a `pot` take.
fn fixed(value: f64, pot: f64) -> String {
    let decimals = (3.0 - pot.log10().floor()).clamp(1.0, 30.0) as usize;
    if value.is_nan() { "-".into() } else { format!("{value:.decimals$}") }
}

/// Says how often play comes to a node, and how far its strategy can be trusted.
fn write_soundness(out: &mut dyn Write, file: &str, node: &Node) -> io::Result<()> {
    let reach = reach_in_words(node.reach);
    let loss = node.local_loss_pct_pot;
    if loss.is_nan() {
        writeln!(out, "Play never comes here, so the strategy is not a solved one.")?;
    } else {
        writeln!(out, "Play comes here in {reach}, and this decision loses {loss:.2}% of its pot.")?;
    }
    if let Some(start) = &node.refined_from {
        let place = if *start == node.line { "here".into() } else { format!("after `{start}`") };
        writeln!(
            out,
            "Refined: the solve was badly trained {place}, so that subgame was solved afresh. --as-solved shows the solve's own."
        )?;
    }
    let untrained = node.hands.iter().filter(|hand| hand.untrained).count();
    if untrained > 0 {
        let hands = node.hands.len();
        writeln!(
            out,
            "Untrained: {untrained} of {hands} hands lose over 5% of the pot, and are marked with !. Go by their EVs."
        )?;
    }
    if node.needs_resolving {
        writeln!(
            out,
            "Unsound: this node is badly trained, and too large to refine while it is read. To re-solve it:"
        )?;
        writeln!(out, "  {}", text::printable(&crate::solve::command_for_subgame(file, &node.line)))?;
    }
    Ok(())
}

fn mark(hand: &HandStrategy) -> &'static str {
    match (hand.locked, hand.untrained) {
        (true, _) => "*",
        (_, true) => "!",
        _ => "",
    }
}
