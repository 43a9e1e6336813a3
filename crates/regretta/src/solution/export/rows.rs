//! The columns and rows of each kind of table; `docs/solutions.md` explains them.

use super::ExportOptions;
use super::table::Cell::{Flag, Integer, Number, Text};
use super::table::{Cell, Column, Kind};
use crate::holdem::{Node, Street};
use crate::solution::spot::Position;
use crate::{AnySolution, Error, Result, Solution, Solvable};

type Visit<'a> = &'a mut dyn FnMut(&[Cell]) -> Result<()>;

const TREE: &[(&str, Kind)] = &[
    ("player", Kind::Integer),
    ("infoset", Kind::Text),
    ("action", Kind::Text),
    ("frequency", Kind::Number),
    ("action_value", Kind::Number),
    ("value", Kind::Number),
    ("reach", Kind::Number),
];

const SPOT: &[(&str, Kind)] = &[
    ("line", Kind::Text),
    ("board", Kind::Text),
    ("player", Kind::Integer),
    ("hand", Kind::Text),
    ("action", Kind::Text),
    ("frequency", Kind::Number),
    ("action_value", Kind::Number),
    ("value", Kind::Number),
    ("equity", Kind::Number),
    ("weight", Kind::Number),
    ("probability", Kind::Number),
    ("solved_on_demand", Kind::Flag),
];

const HISTORY: &[(&str, Kind)] =
    &[("iteration", Kind::Integer), ("nash_conv", Kind::Number), ("exploitability", Kind::Number)];

pub(super) fn columns<G: Solvable>(solution: &Solution<G>, export: &ExportOptions) -> Vec<Column> {
    let (fixed, for_each_player): (_, &[&str]) = match solution.to_any() {
        _ if export.history => (HISTORY, &["value", "best_response_value"]),
        AnySolution::Tree(_) => (TREE, &[]),
        AnySolution::Spot(_) => (SPOT, &[]),
    };
    let numbered = for_each_player.iter().flat_map(|name| {
        (0..solution.values().len())
            .map(move |player| Column { name: format!("{name}_{player}"), kind: Kind::Number })
    });
    fixed.iter().map(|&(name, kind)| Column { name: name.into(), kind }).chain(numbered).collect()
}

pub(super) fn visit<G: Solvable>(solution: &Solution<G>, export: &ExportOptions, visit: Visit) -> Result<()> {
    let ExportOptions { line, infoset, player, until, history, .. } = export;
    let refuse = |message: &str| Err(Error::input(message));
    match solution.to_any() {
        _ if *history && (line.is_some() || infoset.is_some() || player.is_some() || until.is_some()) => {
            refuse(
                "the history is that of the whole solve; export it without a line, an infoset, a player or a street",
            )
        }
        _ if *history => solution.history().iter().try_for_each(|point| {
            let numbers = [point.nash_conv, point.exploitability()]
                .into_iter()
                .chain([&point.values[..], &point.best_response_values].concat());
            visit(
                &[Integer(point.iteration as i64)].into_iter().chain(numbers.map(Number)).collect::<Vec<_>>(),
            )
        }),
        _ if player.is_some() && infoset.is_none() => {
            refuse("a player only says whose infoset is meant; name the infoset too")
        }
        AnySolution::Tree(_) if until.is_some() => refuse("only a hold'em spot has streets"),
        AnySolution::Spot(_) if infoset.is_some() => {
            refuse("a hold'em spot has no named infosets; give a line, such as `check, bet 66`")
        }
        AnySolution::Tree(solution) => {
            for infoset in
                solution.infosets_under(line.as_deref(), infoset.as_deref().map(|name| (*player, name)))?
            {
                let (player, name) = (Integer(infoset.player().0 as i64), Text(infoset.name()));
                let (value, reach) = (Number(infoset.value()), Number(infoset.reach()));
                for ((action, &frequency), &after) in
                    infoset.actions().zip(infoset.frequencies()).zip(infoset.action_values())
                {
                    visit(&[player, name, Text(action), Number(frequency), Number(after), value, reach])?;
                }
            }
            Ok(())
        }
        AnySolution::Spot(solution) => {
            let (start, mut is_empty) =
                (Position::root(&solution.store).follow(line.as_deref().unwrap_or_default())?, true);
            start.with_decisions()?.walk(until.unwrap_or(Street::River), &mut |node| {
                is_empty = false;
                node_rows(node, visit)
            })?;
            if is_empty {
                refuse("that street is over where the export would start; name a later one")
            } else {
                Ok(())
            }
        }
    }
}

fn node_rows(node: &Node, visit: Visit) -> Result<()> {
    let board = node.board.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
    let actions: Vec<_> = node.actions.iter().map(ToString::to_string).collect();
    for hand in &node.hands {
        let combo = hand.combo.to_string();
        for ((action, &frequency), &action_value) in
            actions.iter().zip(&hand.strategy).zip(&hand.action_values)
        {
            visit(&[
                Text(&node.line),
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
            ])?;
        }
    }
    Ok(())
}
