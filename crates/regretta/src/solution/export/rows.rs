//! The columns and rows of each kind of table; `docs/solutions.md` explains them.

use super::ExportOptions;
use super::table::TableValue::{Flag, Integer, Number, Text};
use super::table::{Column, ColumnKind, TableValue};
use crate::holdem::cards::spaced;
use crate::holdem::{Node, Spot, Street};
use crate::solution::GameKind;
use crate::{AnySolution, Error, Evaluation, GameTree, Result, Solution};

type Visit<'a> = &'a mut dyn FnMut(&[TableValue]) -> Result<()>;

const TREE: &[(&str, ColumnKind)] = &[
    ("player", ColumnKind::Integer),
    ("infoset", ColumnKind::Text),
    ("action", ColumnKind::Text),
    ("frequency", ColumnKind::Number),
    ("action_value", ColumnKind::Number),
    ("value", ColumnKind::Number),
    ("reach", ColumnKind::Number),
];

const SPOT: &[(&str, ColumnKind)] = &[
    ("line", ColumnKind::Text),
    ("board", ColumnKind::Text),
    ("player", ColumnKind::Integer),
    ("hand", ColumnKind::Text),
    ("action", ColumnKind::Text),
    ("frequency", ColumnKind::Number),
    ("action_value", ColumnKind::Number),
    ("value", ColumnKind::Number),
    ("equity", ColumnKind::Number),
    ("weight", ColumnKind::Number),
    ("probability", ColumnKind::Number),
    ("solved_on_demand", ColumnKind::Flag),
    ("reach", ColumnKind::Number),
    ("local_loss_pct_pot", ColumnKind::Number),
];

const HISTORY: &[(&str, ColumnKind)] = &[
    ("iteration", ColumnKind::Integer),
    ("nash_conv", ColumnKind::Number),
    ("exploitability", ColumnKind::Number),
];

pub(super) fn columns<G: GameKind>(solution: &Solution<G>, export: &ExportOptions) -> Vec<Column> {
    let (fixed, for_each_player): (_, &[&str]) = match solution.to_any() {
        _ if export.history => (HISTORY, &["value", "best_response_value"]),
        AnySolution::Tree(_) => (TREE, &[]),
        AnySolution::Spot(_) => (SPOT, &[]),
    };
    let numbered = for_each_player.iter().flat_map(|name| {
        (0..solution.values().len())
            .map(move |player| Column { name: format!("{name}_{player}"), kind: ColumnKind::Number })
    });
    fixed.iter().map(|&(name, kind)| Column { name: name.into(), kind }).chain(numbered).collect()
}

pub(super) fn visit<G: GameKind>(solution: &Solution<G>, export: &ExportOptions, visit: Visit) -> Result<()> {
    if export.history {
        return history_rows(solution.history(), export, visit);
    }
    if export.player.is_some() && export.infoset.is_none() {
        return Err(Error::input("a player only says whose infoset is meant; name the infoset too"));
    }
    match solution.to_any() {
        AnySolution::Tree(solution) => tree_rows(&solution, export, visit),
        AnySolution::Spot(solution) => spot_rows(&solution, export, visit),
    }
}

/// Returns the texts with which the first cells of every row begin: for a spot, its line and its board.
pub(super) fn prefixes<G: GameKind>(solution: &Solution<G>, export: &ExportOptions) -> Result<Vec<String>> {
    match solution.to_any() {
        AnySolution::Spot(solution) if !export.history => {
            let start = solution.as_solved().cursor().follow(export.line.as_deref().unwrap_or_default())?;
            Ok(vec![start.line().to_string(), spaced(start.board())])
        }
        _ => Ok(Vec::new()),
    }
}

fn history_rows(history: &[Evaluation], export: &ExportOptions, visit: Visit) -> Result<()> {
    let ExportOptions { line, infoset, player, until, .. } = export;
    if line.is_some() || infoset.is_some() || player.is_some() || until.is_some() {
        return Err(Error::input(
            "the history is that of the whole solve; export it without a line, an infoset, a player or a street",
        ));
    }
    for point in history {
        let mut row =
            vec![Integer(point.iteration as i64), Number(point.nash_conv), Number(point.exploitability())];
        row.extend(point.values.iter().chain(&point.best_response_values).copied().map(Number));
        visit(&row)?;
    }
    Ok(())
}

fn tree_rows(solution: &Solution<GameTree>, export: &ExportOptions, visit: Visit) -> Result<()> {
    if export.until.is_some() {
        return Err(Error::input("only a hold'em spot has streets"));
    }
    for infoset in solution.exported_infosets(export)? {
        let value = infoset.value();
        for ((action, &frequency), &action_value) in
            infoset.actions().zip(infoset.frequencies()).zip(infoset.action_values())
        {
            visit(&[
                Integer(infoset.player().0 as i64),
                Text(infoset.name()),
                Text(action),
                Number(frequency),
                Number(action_value),
                Number(value),
                Number(infoset.reach()),
            ])?;
        }
    }
    Ok(())
}

fn spot_rows(solution: &Solution<Spot>, export: &ExportOptions, visit: Visit) -> Result<()> {
    if export.infoset.is_some() {
        return Err(Error::input(
            "a hold'em spot has no named infosets; give a line, such as `check, bet 66`",
        ));
    }
    let start = solution.as_solved().cursor().follow(export.line.as_deref().unwrap_or_default())?;
    let mut decisions = start.decisions_until(export.until.unwrap_or(Street::River))?;
    decisions.try_for_each(|cursor| node_rows(&cursor?.node()?, visit))
}

fn node_rows(node: &Node, visit: Visit) -> Result<()> {
    let line = node.line.to_string();
    let board = spaced(&node.board);
    let actions: Vec<_> = node.actions.iter().map(ToString::to_string).collect();
    for hand in &node.hands {
        let combo = hand.combo.to_string();
        for ((action, &frequency), &action_value) in
            actions.iter().zip(&hand.strategy).zip(&hand.action_values)
        {
            visit(&[
                Text(&line),
                Text(&board),
                Integer(node.player.0 as i64),
                Text(&combo),
                Text(action),
                Number(frequency),
                Number(action_value),
                Number(hand.value),
                Number(hand.equity),
                Number(hand.weight),
                Number(hand.probability),
                Flag(node.solved_on_demand),
                Number(node.reach),
                Number(node.local_loss_pct_pot),
            ])?;
        }
    }
    Ok(())
}
