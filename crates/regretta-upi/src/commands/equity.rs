//! Commands that compare hands at a showdown.

use regretta::holdem::{BetSizes, Card, Combo, HandStrength, Range, Seat, SpotConfig, Street};
use regretta::{Cursor, Player, Stop};

use super::reading::ByHand;
use super::{Arguments, Command, Needs};
use crate::reply::{Refusal, Reply, Result, number, vector};
use crate::session::Session;

const RANKS: &str = "AKQJT98765432";
/// In PioSOLVER's order of the 169 classes these come offsuit before suited, and all others the other way round.
const OFFSUIT_FIRST: &str = "KQ KJ QJ AT A9 T8 98 A7 T7 87 A6 T6 96 86 76 A5 T5 85 65 A4 T4 84 64 54 Q3 J3 T3 93 73 63 43 Q2 J2 T2 92 72 62 52 42 32";

pub(super) const COMMANDS: &[Command] = &[
    ("calc_eq_node", Needs::Strategy, calc_eq_node),
    ("calc_eq", Needs::Nothing, calc_eq),
    ("calc_eq_pp", Needs::StrategyIfAny, calc_eq_pp),
    ("calc_eq_preflop", Needs::Nothing, calc_eq_preflop),
    ("show_preflop_order", Needs::Nothing, |_, _| Ok(Reply::line(classes().join(" ")))),
    ("show_nuts", Needs::Nothing, show_nuts),
];

/// Names the 169 classes, by their lower card from the ace down.
fn classes() -> Vec<String> {
    let mut names = Vec::new();
    for (index, low) in RANKS.char_indices() {
        for high in RANKS[..index].chars() {
            let kinds = if OFFSUIT_FIRST.contains(&format!("{high}{low}")) { "os" } else { "so" };
            names.extend(kinds.chars().map(|kind| format!("{high}{low}{kind}")));
        }
        names.push(format!("{low}{low}"));
    }
    names
}

/// The matchups count once for each order in which the cards to come can fall.
fn equities(cursor: &Cursor, player: Player) -> Result<ByHand> {
    let mut equities = ByHand::new(cursor, player, cursor.equity(player)?)?;
    let runouts: f64 = (cursor.board().len()..5).map(|dealt| (48 - dealt) as f64).product();
    equities.matchups.iter_mut().for_each(|matchups| *matchups *= runouts);
    Ok(equities)
}

fn at_node(session: &mut Session, arguments: &Arguments) -> Result<ByHand> {
    let player = arguments.player(0)?;
    let node = arguments.node(1, session)?;
    equities(&session.tree()?.strategy_cursor(&node)?, player)
}

/// Returns the equities of the ranges that were set. They come from a tree in which nobody bets.
fn without_tree(session: &Session, board: &[Card], player: Player) -> Result<ByHand> {
    let seats = [0, 1].map(|seat| {
        let mut seat = Seat::new(1.0, session.setup.range(Player(seat)));
        let streets = [Street::Preflop, Street::Flop, Street::Turn, Street::River];
        seat.sizes.extend(streets.map(|street| (street, BetSizes::default())));
        seat
    });
    let spot = SpotConfig::new(board.into(), 1.0, seats).build(&session.options.limits)?;
    equities(&regretta::solve(&spot, &session.options, &Stop::at_iterations(0))?.cursor(), player)
}

fn on_set_board(session: &Session, arguments: &Arguments) -> Result<ByHand> {
    let player = arguments.player(0)?;
    if session.setup.board().is_empty() {
        return Err("the board must be set first".into());
    }
    without_tree(session, session.setup.board(), player)
}

fn calc_eq_node(session: &mut Session, arguments: &Arguments) -> Result {
    let ByHand { figures, matchups, mean } = at_node(session, arguments)?;
    Ok(Reply::lines([vector(&figures), vector(&matchups), number(mean)]))
}

fn calc_eq(session: &mut Session, arguments: &Arguments) -> Result {
    let ByHand { figures, matchups, .. } = on_set_board(session, arguments)?;
    Ok(Reply::lines([vector(&figures), vector(&matchups)]))
}

fn calc_eq_pp(session: &mut Session, arguments: &Arguments) -> Result {
    let equities = if arguments.words.len() > 1 {
        at_node(session, arguments)
    } else {
        on_set_board(session, arguments)
    };
    Ok(equities?.pretty())
}

fn calc_eq_preflop(session: &mut Session, arguments: &Arguments) -> Result {
    let ByHand { figures, matchups, mean } = without_tree(session, &[], arguments.player(0)?)?;
    let mut equities = Vec::new();
    let mut totals = Vec::new();
    for class in classes() {
        let class: Range = class.parse()?;
        let held = || class.combos().map(|(combo, _)| combo.index()).filter(|&combo| matchups[combo] > 0.0);
        let total = held().fold(0.0, |total, combo| total + matchups[combo]);
        equities.push(held().map(|combo| matchups[combo] * figures[combo]).sum::<f64>() / total);
        totals.push(total);
    }
    Ok(Reply::lines([vector(&equities), vector(&totals), number(mean)]))
}

/// Lists a player's hands from the strongest down, each with how many of the hands that it leaves beat it on a board.
fn show_nuts(session: &mut Session, arguments: &Arguments) -> Result {
    let range = session.setup.range(arguments.player(0)?);
    let board = Card::parse_board(arguments.text_from(1)).map_err(Refusal::argument)?;
    let all: Vec<(Combo, HandStrength)> =
        Combo::all().filter_map(|combo| Some((combo, HandStrength::of(combo, &board).ok()?))).collect();
    let beaten_by = |&(own, strength): &(Combo, HandStrength)| {
        let is_apart = |other: Combo| !other.cards().iter().any(|card| own.cards().contains(card));
        (all.iter().filter(|&&(other, theirs)| theirs > strength && is_apart(other)).count(), own)
    };
    let mut hands: Vec<_> =
        all.iter().filter(|(combo, _)| range.weight(*combo) > 0.0).map(beaten_by).collect();
    hands.sort_unstable();
    Ok(Reply::lines(hands.into_iter().map(|(count, combo)| format!("{combo} - {count}"))))
}
