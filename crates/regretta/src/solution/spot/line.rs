//! Follows a line that a user wrote, such as `check, bet 66, call, Qh`.

use super::Position;
use crate::holdem::betting::Node;
use crate::holdem::line::{choose, steps};
use crate::holdem::{Card, Street};
use crate::message::place;
use crate::{Error, Result};

impl Position {
    pub(in crate::solution) fn follow(self, line: &str) -> Result<Self> {
        steps(line).iter().try_fold(self, |position, step| position.step(step))
    }

    fn step(&self, step: &str) -> Result<Self> {
        if let Node::Decision { player, actions } = self.here() {
            let index = choose(step, actions, &self.steps)?;
            return Ok(self.act(*player, actions[index], &self.strategy()?[index]));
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
