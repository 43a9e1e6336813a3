//! What the player has lost in training.

use serde::{Deserialize, Serialize};

use super::folder::{read_json, write_json};
use super::{App, lock};
use crate::failure::Failure;
use crate::view::answer::{Answer, NoQuery, from_json, json};

const FILE: &str = "tally.json";
const WORST_KEPT: usize = 25;
/// A decision that loses less, in per cent of the pot, is within what a solve leaves open.
const LEAST_MISTAKE: f64 = 1.0;
const LONGEST_DECISION: usize = 8 << 10;

#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Tally {
    decisions: u64,
    mistakes: u64,
    /// The sum of all losses.
    loss_pct_pot: f64,
    /// The greatest loss comes first.
    worst: Vec<Mistake>,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Mistake {
    /// The fields of the address of its node.
    link: String,
    file: String,
    board: Vec<String>,
    hand: String,
    taken: String,
    best: String,
    loss_pct_pot: f64,
}

pub(super) fn read(app: &App, _: NoQuery) -> Answer {
    Ok(json(&read_json::<Tally>(&app.folder.own(FILE)?)?))
}

/// Adds one decision, whether it is a mistake or not.
pub(super) fn count(app: &App, body: &[u8]) -> Answer {
    let decision: Mistake = from_json(body)?;
    if body.len() > LONGEST_DECISION || !(0.0..1e15).contains(&decision.loss_pct_pot) {
        return Err(Failure::bad_input("that is no decision of a hand"));
    }
    let path = app.folder.own(FILE)?;
    let _writing = lock(&app.writing);
    let mut tally: Tally = read_json(&path)?;
    tally.decisions += 1;
    tally.loss_pct_pot += decision.loss_pct_pot;
    if decision.loss_pct_pot >= LEAST_MISTAKE {
        tally.mistakes += 1;
        tally.worst.retain(|old| {
            (&old.link, &old.hand, &old.taken) != (&decision.link, &decision.hand, &decision.taken)
        });
        tally.worst.push(decision);
        tally.worst.sort_by(|one, other| other.loss_pct_pot.total_cmp(&one.loss_pct_pot));
        tally.worst.truncate(WORST_KEPT);
    }
    write_json(&path, &tally)?;
    Ok(json(&tally))
}

pub(super) fn reset(app: &App, _: &[u8]) -> Answer {
    let _writing = lock(&app.writing);
    write_json(&app.folder.own(FILE)?, &Tally::default())?;
    Ok(json(&Tally::default()))
}
