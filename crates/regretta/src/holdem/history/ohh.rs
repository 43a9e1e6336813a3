//! Reads Open Hand History, which is JSON.

use serde::Deserialize;

use super::table::{Deed, Table, other_game};
use crate::message::quote;
use crate::{Error, Result};

#[derive(Deserialize)]
struct File {
    ohh: Hand,
}

#[derive(Deserialize)]
struct Hand {
    game_type: String,
    bet_limit: BetLimit,
    players: Vec<Player>,
    rounds: Vec<Round>,
}

#[derive(Deserialize)]
struct BetLimit {
    bet_type: String,
    /// The most that a player can put in, unless it is 0.
    bet_cap: Option<f64>,
}

#[derive(Deserialize)]
struct Player {
    id: i64,
    name: String,
    starting_stack: f64,
}

#[derive(Deserialize)]
struct Round {
    street: String,
    cards: Option<Cards>,
    #[serde(default)]
    actions: Vec<Action>,
}

#[derive(Deserialize)]
struct Action {
    player_id: i64,
    action: String,
    /// What the action adds to the pot.
    amount: Option<f64>,
    cards: Option<Cards>,
}

/// Some sites write an empty text for no cards.
#[derive(Deserialize)]
#[serde(untagged)]
enum Cards {
    List(Vec<String>),
    Text(String),
}

fn spelled(cards: Option<&Cards>) -> String {
    match cards {
        Some(Cards::List(cards)) => cards.concat(),
        Some(Cards::Text(cards)) => cards.clone(),
        None => String::new(),
    }
}

pub(super) fn read(text: &str) -> Result<Table> {
    let File { ohh: hand } = serde_json::from_str(text)
        .map_err(|error| Error::input(format!("this is not one hand as Open Hand History: {error}")))?;
    if hand.game_type != "Holdem" || hand.bet_limit.bet_type != "NL" {
        return Err(other_game(&format!("{} {}", hand.bet_limit.bet_type, hand.game_type)));
    }
    let cap = hand.bet_limit.bet_cap.filter(|&cap| cap > 0.0).unwrap_or(f64::INFINITY);
    let mut table = Table::default();
    hand.players.iter().try_for_each(|player| table.sit(&player.name, player.starting_stack.min(cap)))?;
    let mut streets = ["Flop", "Turn", "River"].into_iter().peekable();
    for round in &hand.rounds {
        // If the cards are run twice, a street comes again.
        if streets.next_if_eq(&round.street.as_str()).is_some() {
            table.deal(&spelled(round.cards.as_ref())).map_err(|error| error.at(&round.street))?;
        }
        for action in &round.actions {
            let seat = hand.players.iter().position(|player| player.id == action.player_id);
            take(&mut table, seat.unwrap_or(usize::MAX), action)
                .map_err(|error| error.at(quote(&round.street)))?;
        }
    }
    Ok(table)
}

fn take(table: &mut Table, seat: usize, action: &Action) -> Result<()> {
    table.show(seat, &spelled(action.cards.as_ref()));
    let amount =
        || action.amount.ok_or_else(|| Error::input(format!("{} has no amount", quote(&action.action))));
    let deed = match action.action.as_str() {
        "Post Ante" | "Post Dead" => Deed::Ante(amount()?),
        "Post SB" | "Post BB" | "Straddle" | "Post Extra Blind" => Deed::Blind(amount()?),
        "Fold" => Deed::Fold,
        "Check" | "Call" => Deed::CheckOrCall,
        "Bet" | "Raise" => Deed::By(amount()?),
        "Dealt Cards" | "Shows Cards" | "Mucks Cards" | "Added Chips" | "Sits Down" | "Stands Up" => {
            return Ok(());
        }
        other => return Err(Error::input(format!("the action {} is not understood", quote(other)))),
    };
    table.act(seat, deed)
}
