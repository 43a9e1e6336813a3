//! What one decision with one hand costs.

use serde::Serialize;

use super::Cursor;
use crate::holdem::{Action, Combo, Line, Step};
use crate::{Error, Player, Result};

/// An action that was taken with a hand, beside the others that it had.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Choice {
    /// The line to the decision.
    #[cfg_attr(feature = "typescript", ts(type = "string"))]
    pub line: Line,
    /// Who acts.
    #[cfg_attr(feature = "typescript", ts(type = "number"))]
    pub player: Player,
    /// The player's cards.
    #[cfg_attr(feature = "typescript", ts(type = "string"))]
    pub hand: Combo,
    /// What the player could do.
    #[cfg_attr(feature = "typescript", ts(type = "string[]"))]
    pub actions: Vec<Action>,
    /// The index of the one that was taken.
    pub taken: usize,
    /// How often the solution takes each with this hand.
    pub strategy: Vec<f64>,
    /// What each is worth to this hand. They are NaN if the opponent never comes here with a hand that it leaves.
    #[cfg_attr(feature = "typescript", ts(type = "Maybe[]"))]
    pub values: Vec<f64>,
    /// The best of those less that of the action taken.
    #[cfg_attr(feature = "typescript", ts(type = "Maybe"))]
    pub loss: f64,
    /// The same in per cent of what the pot is worth there.
    #[cfg_attr(feature = "typescript", ts(type = "Maybe"))]
    pub loss_pct_pot: f64,
}

impl Cursor {
    /// Says what it costs to take an action here with a hand.
    ///
    /// # Errors
    ///
    /// If nobody acts here, that player cannot hold the hand, or there is no such action.
    pub fn choice(&self, hand: Combo, action: impl Into<Step>) -> Result<Choice> {
        let player = self.player().ok_or_else(|| self.nobody_acts())?;
        if !self.combos(player)?.contains(&hand) {
            return Err(Error::input(format!("{hand} is not in the range {}", self.line().place())));
        }
        let taken = self.0.walker.choose(action.into())?;
        let of_hand = |rows: Vec<Vec<f64>>| rows.iter().map(|row| row[hand.index()]).collect::<Vec<_>>();
        let values = of_hand(self.action_values(player)?);
        let loss = values.iter().copied().fold(f64::NAN, f64::max) - values[taken];
        Ok(Choice {
            line: self.line().clone(),
            player,
            hand,
            actions: self.actions(),
            taken,
            strategy: of_hand(self.strategy()?),
            values,
            loss,
            loss_pct_pot: 100.0 * loss / self.pot_value(),
        })
    }
}
