//! What the page is told of a game tree.

use regretta::internal::peek::Glimpse;
use regretta::internal::study::{self, Mover, Stage};
use regretta::{GameTree, InfosetStrategy, Player, Solution};
use serde_json::{Value, json};

use super::query::Query;
use crate::failure::Failure;
use crate::show;
use crate::text::{count, digits};

/// How many infosets a search lists at once.
const PAGE: usize = 50;
/// How many bytes of a game's `.efg` text are shown.
const SHOWN_BYTES: usize = 1 << 16;

/// The history at the end of `path`, or the first of `infoset`. Its `infoset` is what `show --json` prints.
pub(super) fn history(solution: &Solution, name: &str, query: Query<'_>) -> Result<Value, Failure> {
    let path = match query.number("infoset")? {
        Some(infoset) => study::first_path(solution, infoset)?,
        None => query.numbers("path")?,
    };
    let stages = study::stages(solution, &path)?;
    let steps = stages.iter().zip(&path).map(|(stage, &action)| {
        let (player, probability) = match &stage.mover {
            Mover::Player(infoset) => (Some(infoset.player().0), infoset.frequencies()[action]),
            Mover::Chance(probabilities) => (None, probabilities[action]),
            Mover::Nobody(_) => unreachable!("no action follows the end of a game"),
        };
        json!({ "player": player, "name": stage.actions[action], "position": action, "probability": probability })
    });
    let Stage { mover, actions } = &stages[path.len()];
    let next = match mover {
        Mover::Player(infoset) => json!({ "kind": "decision", "infoset": shown(solution, name, infoset) }),
        Mover::Chance(shares) => json!({ "kind": "chance", "actions": actions, "frequencies": shares }),
        Mover::Nobody(payoffs) => json!({ "kind": "end", "payoffs": payoffs }),
    };
    Ok(json!({ "steps": Value::from_iter(steps), "next": next }))
}

/// One page of the infosets whose names hold `search`, in any case. Those that have just that name come first.
pub(super) fn search(solution: &Solution, name: &str, query: Query<'_>) -> Result<Value, Failure> {
    let (search, player) = (query.text("search"), query.number("player")?.map(Player));
    let (first, part) = (query.number("from")?.unwrap_or(0), search.to_lowercase());
    let owned = || {
        solution.infosets().enumerate().filter(|(_, infoset)| player.is_none_or(|p| p == infoset.player()))
    };
    let holds = |name: &str| name != search && (part.is_empty() || name.to_lowercase().contains(&part));
    let found = owned()
        .filter(|(_, infoset)| infoset.name() == search)
        .chain(owned().filter(|(_, infoset)| holds(infoset.name())));
    let (mut total, mut listed) = (0, Vec::new());
    for (index, infoset) in found {
        if total >= first && listed.len() < PAGE {
            let mut fields = shown(solution, name, &infoset);
            fields["index"] = index.into();
            listed.push(fields);
        }
        total += 1;
    }
    Ok(json!({ "total": total, "page": PAGE, "infosets": listed }))
}

pub(super) fn definition(game: &GameTree) -> Value {
    let (sizes, mut text) = (game.sizes(), vec![0; SHOWN_BYTES]);
    // A slice that is full refuses the rest, which ends the walk over a large game.
    let mut room = &mut text[..];
    let whole = game.write_efg(&mut room).is_ok();
    let written = SHOWN_BYTES - room.len();
    let end = text[..written].iter().rposition(|&byte| !whole && byte == b'\n').unwrap_or(written);
    json!({
        "facts": [
            ["Title", game.title()],
            ["Players", game.player_names().join(", ")],
            ["Histories", count(sizes.histories)],
            ["Terminals", count(sizes.terminals)],
            ["Infosets", count(sizes.infosets.iter().sum())],
            ["Payoff span", digits(game.payoff_span(), 4)],
        ],
        "format": "efg",
        "text": String::from_utf8_lossy(&text[..end]),
        "whole": whole,
    })
}

fn shown(solution: &Solution, name: &str, infoset: &InfosetStrategy<'_>) -> Value {
    let glimpse = Glimpse {
        player: infoset.player(),
        player_name: solution.game().player_names()[infoset.player().0].clone(),
        name: infoset.name().into(),
        actions: infoset.actions().map(String::from).collect(),
        frequencies: infoset.frequencies().into(),
        action_values: infoset.action_values().into(),
        value: infoset.value(),
        reach: infoset.reach(),
        locked: infoset.is_locked(),
    };
    show::tree::json(name, &glimpse)
}
