//! What the page is told of a hold'em spot.

use regretta::Solution;
use regretta::holdem::{Combo, Range, Spot};
use regretta::internal::study::{self, Holding, Next};
use serde_json::{Value, json};

use super::query::Query;
use crate::failure::Failure;
use crate::show;
use crate::text::{count, names};

/// A range's text leaves out the combos with less than this share of the greatest weight.
const LEAST_WEIGHT: f64 = 1e-4;

/// The end of a line, with both ranges. A decision's `node` is what `show --json` prints.
pub(super) fn place(solution: &Solution<Spot>, name: &str, query: Query<'_>) -> Result<Value, Failure> {
    let place = study::place(solution, &query.text("line"))?;
    let steps =
        place.steps.iter().map(|step| json!({ "player": step.player.map(|p| p.0), "name": step.name }));
    let next = match &place.next {
        Next::Decision(node) => json!({ "kind": "decision", "node": show::spot::json(name, node, None) }),
        Next::Card(cards) => json!({ "kind": "card", "cards": names(cards) }),
        Next::Fold => json!({ "kind": "fold" }),
        Next::Showdown => json!({ "kind": "showdown" }),
    };
    Ok(json!({
        "steps": Value::from_iter(steps),
        "board": names(&place.board),
        "pot": place.pot,
        "stack": solution.game().summary().stack,
        "committed": place.committed,
        "solved_on_demand": place.solved_on_demand,
        "next": next,
        "ranges": [range(&place.hands[0])?, range(&place.hands[1])?],
    }))
}

/// A decision in a few numbers, for comparing cards.
pub(super) fn outline(solution: &Solution<Spot>, query: Query<'_>) -> Result<Value, Failure> {
    let line = query.text("line");
    let place = study::place(solution, &line)?;
    let node = match place.next {
        Next::Decision(node) => *node,
        // For its error, which says what comes instead.
        _ => solution.node(&line)?,
    };
    Ok(json!({
        "player": node.player.0,
        "actions": names(&node.actions),
        "frequencies": node.frequencies,
        "joint_reach": place.joint_reach,
        "hands": node.hands.len(),
        "locked_hands": node.hands.iter().filter(|hand| hand.locked).count(),
        "street_has_locks": place.street_has_locks,
        "solved_on_demand": place.solved_on_demand,
        "values": place.hands.each_ref().map(|hands| mean(hands, |hand| hand.value)),
        "equities": place.hands.each_ref().map(|hands| mean(hands, |hand| hand.equity)),
    }))
}

pub(super) fn definition(spot: &Spot) -> Value {
    let summary = spot.summary();
    let [oop, ip] = summary.combos.map(|combos| count(combos as u64));
    json!({
        "facts": [
            ["Board", names(spot.board()).join(" ")],
            ["Pot", spot.pot().to_string()],
            ["Stack", summary.stack.to_string()],
            ["Combos", format!("{oop} OOP, {ip} IP")],
            ["Decision nodes", count(summary.decision_nodes.iter().sum())],
        ],
        "format": "toml",
        "text": spot.to_toml(),
        "whole": true,
    })
}

fn range(hands: &[Holding]) -> Result<Value, Failure> {
    let listed = hands.iter().rev().map(|&Holding { combo, weight, probability, value, equity }| {
        let fields =
            json!({ "weight": weight, "probability": probability, "value": value, "equity": equity });
        (combo.to_string(), fields)
    });
    Ok(json!({
        "value": mean(hands, |hand| hand.value),
        "equity": mean(hands, |hand| hand.equity),
        "text": rounded(hands)?.to_string(),
        "hands": Value::from_iter(listed),
    }))
}

/// Over the hands by their probability. NaN if play never comes here.
fn mean(hands: &[Holding], of: fn(&Holding) -> f64) -> f64 {
    let known = || hands.iter().filter(|hand| !of(hand).is_nan());
    known().map(|hand| hand.probability * of(hand)).sum::<f64>()
        / known().map(|hand| hand.probability).sum::<f64>()
}

/// With three digits to a weight.
fn rounded(hands: &[Holding]) -> regretta::Result<Range> {
    let least = LEAST_WEIGHT * hands.iter().map(|hand| hand.weight).fold(0.0, f64::max);
    let weight = |combo| match hands.binary_search_by_key(&combo, |hand| hand.combo) {
        Ok(index) if hands[index].weight >= least => format!("{:.2e}", hands[index].weight).parse().ok(),
        _ => None,
    };
    Range::from_weights(&Combo::all().map(|combo| weight(combo).unwrap_or(0.0)).collect::<Vec<_>>())
}
