//! What the page is told of a hold'em spot.

use regretta::holdem::{Action, Combo, Draw, HandClass, MadeHand, Node, Range, Spot, Step, reach_in_words};
use regretta::{Cursor, NodeKind, Player, Solution};
use serde::{Deserialize, Serialize};

use super::answer::{Answer, Definition, NoQuery, Viewed, json};
use crate::show::Shown;
use crate::solve::command_for_subgame;
use crate::text::{Pairs, after, board, count, names};

/// A range's text leaves out the combos with less than this share of the greatest weight.
const LEAST_WEIGHT: f64 = 1e-4;
const OOP: Player = Player(0);
const IP: Player = Player(1);

type File = Viewed<Solution<Spot>>;

#[derive(Deserialize)]
pub(super) struct LineQuery {
    #[serde(default)]
    line: String,
    #[serde(default)]
    as_solved: bool,
}

#[derive(Deserialize)]
pub(super) struct ChoiceQuery {
    line: String,
    hand: String,
    action: String,
}

impl LineQuery {
    fn cursor(&self, file: &File) -> regretta::Result<Cursor> {
        let solution = if self.as_solved { &file.contents.as_solved() } else { &file.contents };
        solution.cursor().follow(&self.line)
    }
}

/// The end of a line, with both ranges.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Place<'a> {
    /// In a subgame, the line to its root.
    after: String,
    steps: Vec<Played>,
    board: Vec<String>,
    pot: f64,
    pot_value: f64,
    /// Only a tournament has them.
    risk_premiums: Option<[f64; 2]>,
    stack: f64,
    committed: [f64; 2],
    /// How often play comes here, in words.
    reach: String,
    /// The line to the subgame that was solved afresh to give this place.
    refined_from: Option<String>,
    /// The command that re-solves a decision which is too large to refine.
    resolve_with: Option<String>,
    solved_on_demand: bool,
    next: Next<'a>,
    ranges: [PlayerRange; 2],
    classes: Classes,
}

/// An action with its player, or a deal.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Played {
    #[cfg_attr(test, ts(type = "Maybe"))]
    player: Option<Player>,
    #[cfg_attr(test, ts(type = "string"))]
    name: Step,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "NextInSpot"))]
enum Next<'a> {
    Decision { node: Box<Shown<'a, Node>> },
    Flop { flops: Vec<String>, weights: Vec<f64> },
    Card { cards: Vec<String> },
    Fold,
    Showdown,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct PlayerRange {
    #[cfg_attr(test, ts(type = "Maybe"))]
    value: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional, type = "Maybe"))]
    chips: Option<f64>,
    #[cfg_attr(test, ts(type = "Maybe"))]
    equity: f64,
    text: String,
    /// They go from the highest cards down.
    #[cfg_attr(test, ts(as = "std::collections::HashMap<String, Holding>"))]
    hands: Pairs<Combo, Holding>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Holding {
    weight: f64,
    probability: f64,
    #[cfg_attr(test, ts(type = "Maybe"))]
    value: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional, type = "Maybe"))]
    chips: Option<f64>,
    #[cfg_attr(test, ts(type = "Maybe"))]
    equity: f64,
    /// Before the flop a hand has no class.
    #[cfg_attr(test, ts(type = "string | null"))]
    made: Option<MadeHand>,
    #[cfg_attr(test, ts(type = "string | null"))]
    draw: Option<Draw>,
}

/// The order in which the page lists the classes.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Classes {
    #[cfg_attr(test, ts(type = "string[]"))]
    made: &'static [MadeHand],
    #[cfg_attr(test, ts(type = "string[]"))]
    draw: &'static [Draw],
}

/// A decision in a few numbers, for comparing cards.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Outline {
    #[cfg_attr(test, ts(type = "number"))]
    player: Player,
    #[cfg_attr(test, ts(type = "string[]"))]
    actions: Vec<Action>,
    frequencies: Vec<f64>,
    joint_reach: f64,
    hands: usize,
    locked_hands: usize,
    street_has_locks: bool,
    refined: bool,
    solved_on_demand: bool,
    #[cfg_attr(test, ts(type = "Maybe[]"))]
    values: [f64; 2],
    #[cfg_attr(test, ts(type = "Maybe[]"))]
    equities: [f64; 2],
}

pub(super) fn place(file: &File, query: LineQuery) -> Answer {
    let cursor = query.cursor(file)?;
    let spot = file.contents.game();
    let next = match cursor.kind() {
        NodeKind::Decision(_) => {
            Next::Decision { node: Box::new(Shown { game: &file.name, fields: cursor.node()? }) }
        }
        NodeKind::Chance if cursor.board().is_empty() => {
            Next::Flop { flops: names(&cursor.flops()), weights: cursor.flop_weights() }
        }
        NodeKind::Chance => Next::Card { cards: names(&cursor.cards()) },
        NodeKind::Fold => Next::Fold,
        NodeKind::Showdown => Next::Showdown,
    };
    let ancestors: Vec<Cursor> = std::iter::successors(cursor.parent(), Cursor::parent).collect();
    let played = |(before, &name): (&Cursor, &Step)| Played { player: before.player(), name };
    Ok(json(&Place {
        after: spot.summary().after.to_string(),
        steps: ancestors.iter().rev().zip(cursor.line().steps()).map(played).collect(),
        board: names(cursor.board()),
        pot: cursor.pot(),
        pot_value: cursor.pot_value(),
        risk_premiums: spot.summary().risk_premiums,
        stack: spot.summary().stack,
        committed: cursor.committed(),
        reach: reach_in_words(cursor.reach()),
        refined_from: cursor.refined_from().map(ToString::to_string),
        resolve_with: cursor.needs_resolving().then(|| command_for_subgame(&file.name, cursor.line())),
        solved_on_demand: cursor.is_solved_on_demand(),
        next,
        ranges: [player_range(spot, &cursor, OOP)?, player_range(spot, &cursor, IP)?],
        classes: Classes { made: MadeHand::ALL, draw: Draw::ALL },
    }))
}

pub(super) fn outline(file: &File, query: LineQuery) -> Answer {
    let cursor = query.cursor(file)?;
    let node = cursor.node()?;
    let value = |player| cursor.mean(player, &cursor.values(player)?);
    let equity = |player| cursor.mean(player, &cursor.equity(player)?);
    Ok(json(&Outline {
        player: node.player,
        actions: node.actions,
        frequencies: node.frequencies,
        joint_reach: node.reach,
        hands: node.hands.len(),
        locked_hands: node.hands.iter().filter(|hand| hand.locked).count(),
        street_has_locks: cursor.street_has_locks(),
        refined: node.refined,
        solved_on_demand: node.solved_on_demand,
        values: [value(OOP)?, value(IP)?],
        equities: [equity(OOP)?, equity(IP)?],
    }))
}

pub(super) fn choice(file: &File, ChoiceQuery { line, hand, action }: ChoiceQuery) -> Answer {
    Ok(json(&file.contents.cursor().follow(&line)?.choice(hand.parse()?, action.parse::<Step>()?)?))
}

pub(super) fn definition(file: &File, _: NoQuery) -> Answer {
    let spot = file.contents.game();
    let summary = spot.summary();
    let [oop, ip] = summary.combos.map(|combos| count(combos as u64));
    let facts = vec![
        ("Board", board(spot.board()) + &after(&summary.after)),
        ("Pot", spot.pot().to_string()),
        ("Stack", summary.stack.to_string()),
        ("Combos", format!("{oop} OOP, {ip} IP")),
        (
            "Decision nodes",
            count(summary.preflop_decision_nodes + summary.decision_nodes.iter().sum::<u64>()),
        ),
    ];
    Ok(json(&Definition { facts, format: "toml", text: spot.to_toml(), whole: true }))
}

fn player_range(spot: &Spot, cursor: &Cursor, player: Player) -> regretta::Result<PlayerRange> {
    let weights = cursor.range(player)?;
    let probabilities = cursor.probabilities(player)?;
    let values = cursor.values(player)?;
    let equities = cursor.equity(player)?;
    let chips = |value: f64| (!spot.payout().is_in_chips()).then(|| spot.in_chips(player, value));
    let hand = |combo: Combo| {
        let class = HandClass::of(combo, cursor.board()).ok();
        let hand = Holding {
            weight: weights[combo.index()],
            probability: probabilities[combo.index()],
            value: values[combo.index()],
            chips: chips(values[combo.index()]),
            equity: equities[combo.index()],
            made: class.map(|class| class.made),
            draw: class.map(|class| class.draw),
        };
        (combo, hand)
    };
    let value = cursor.mean(player, &values)?;
    Ok(PlayerRange {
        value,
        chips: chips(value),
        equity: cursor.mean(player, &equities)?,
        text: rounded(&weights)?.to_string(),
        hands: Pairs(cursor.combos(player)?.into_iter().rev().map(hand).collect()),
    })
}

/// Rounds each weight to three digits. It goes through text, since scaling by a power of ten is inexact for a tiny
/// weight, which would then print with many digits.
fn rounded(weights: &[f64]) -> regretta::Result<Range> {
    let least = LEAST_WEIGHT * weights.iter().copied().fold(0.0, f64::max);
    let round =
        |&weight: &f64| if weight < least { 0.0 } else { format!("{weight:.2e}").parse().unwrap_or(weight) };
    Range::from_weights(&weights.iter().map(round).collect::<Vec<_>>())
}
