//! Follows a line that a user wrote, such as `check, bet 66, call, Qh`.

use super::Position;
use crate::holdem::betting::{Node, place, steps};
use crate::holdem::cards::quote;
use crate::holdem::{Action, Card, Street};
use crate::{Error, Result};

impl Position {
    pub(in crate::solution) fn follow(self, line: &str) -> Result<Self> {
        steps(line).iter().try_fold(self, |position, step| position.step(step))
    }

    fn step(&self, step: &str) -> Result<Self> {
        if let Node::Decision { player, actions } = self.here() {
            let named: Vec<usize> =
                (0..actions.len()).filter(|&index| names(step, actions[index].0)).collect();
            if let [index] = named[..] {
                return Ok(self.act(*player, actions[index], &self.strategy()?[index]));
            }
            let all: Vec<_> = actions.iter().map(|(action, _)| format!("`{action}`")).collect();
            let fault = if named.is_empty() { "there is no" } else { "there is more than one" };
            let (step, place) = (quote(step), place(&self.steps));
            return Err(Error::input(format!(
                "{fault} {step} {place}; the actions there are {}",
                all.join(", ")
            )));
        }
        let (Some(next), Ok(card)) = (self.after_deal(), step.parse::<Card>()) else {
            return Err(self.nobody_acts());
        };
        if self.can_deal(card) {
            return self.deal(next, card);
        }
        let why = if self.board.contains(&card) {
            "it is on the board already"
        } else {
            "every deal has it in a hand"
        };
        Err(Error::input(format!("`{card}` cannot come {}: {why}", place(&self.steps))))
    }

    /// The error for a place that is no decision.
    pub(super) fn nobody_acts(&self) -> Error {
        let (place, card) = (place(&self.steps), Card::all().find(|&card| self.can_deal(card)));
        Error::input(match (self.after_deal().and(Street::of(&self.board).next()), card) {
            (Some(street), Some(card)) => {
                format!("the {street} comes {place}; name its card next, such as `{card}`")
            }
            _ => format!("nobody acts {place}: the betting is over"),
        })
    }

    /// Refuses a place under which nobody acts.
    pub(in crate::solution) fn with_decisions(self) -> Result<Self> {
        if matches!(self.here(), Node::Decision { .. }) || self.after_deal().is_some() {
            Ok(self)
        } else {
            Err(self.nobody_acts())
        }
    }
}

/// An amount may be left out, and an all-in may be called a bet or a raise of its amount.
fn names(step: &str, action: Action) -> bool {
    let (verb, amount) = step.split_at(step.find(|c: char| !c.is_alphabetic()).unwrap_or(step.len()));
    let is = |total: f64| amount.trim().parse() == Ok(total);
    match (verb, action) {
        ("fold", Action::Fold) | ("check", Action::Check) | ("call", Action::Call) => amount.is_empty(),
        ("bet", Action::Bet(total)) | ("raise", Action::Raise(total)) | ("allin", Action::AllIn(total)) => {
            amount.is_empty() || is(total)
        }
        ("bet" | "raise", Action::AllIn(total)) => is(total),
        _ => false,
    }
}
