//! What a solution says of one infoset, as plain data.

use std::path::Path;

use serde::Serialize;

use super::InfosetStrategy;
use crate::solution::file::peek;
use crate::{Limits, Player, Result};

/// What an [`InfosetStrategy`] says, apart from its solution. It serializes as `regretta show --json` prints it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct InfosetSummary {
    /// The infoset's name.
    #[serde(rename = "infoset")]
    pub name: String,
    /// Who moves here.
    #[cfg_attr(feature = "typescript", ts(type = "number"))]
    pub player: Player,
    /// That player's name.
    #[serde(skip)]
    pub player_name: String,
    /// The name of each action.
    pub actions: Vec<String>,
    /// The probability of each action.
    pub frequencies: Vec<f64>,
    /// As [`InfosetStrategy::action_values`].
    #[cfg_attr(feature = "typescript", ts(type = "Maybe[]"))]
    pub action_values: Vec<f64>,
    /// As [`InfosetStrategy::value`].
    #[cfg_attr(feature = "typescript", ts(type = "Maybe"))]
    pub value: f64,
    /// How likely play is to come here.
    pub reach: f64,
    /// Whether the strategy here was fixed, and not solved for.
    pub locked: bool,
}

impl InfosetSummary {
    /// Reads the infoset at the end of a line from a solution's file, without loading its game. That is quick however
    /// large the game is. It gives `None` for the file of a hold'em spot.
    ///
    /// # Errors
    ///
    /// As for [`Solution::load`](crate::Solution::load) and [`Solution::infoset_at`](crate::Solution::infoset_at).
    pub fn read_at(path: impl AsRef<Path>, line: &str, limits: &Limits) -> Result<Option<Self>> {
        peek::infoset(path.as_ref(), line, None, limits)
    }

    /// As [`read_at`](Self::read_at), for the infoset that has this name, among those of `player` or of all.
    ///
    /// # Errors
    ///
    /// As for [`Solution::load`](crate::Solution::load) and [`Solution::infoset`](crate::Solution::infoset).
    pub fn read_named(
        path: impl AsRef<Path>,
        name: &str,
        player: Option<Player>,
        limits: &Limits,
    ) -> Result<Option<Self>> {
        peek::infoset(path.as_ref(), "", Some((player, name)), limits)
    }
}

impl InfosetStrategy<'_> {
    /// All that it says, as plain data.
    pub fn summary(&self) -> InfosetSummary {
        InfosetSummary {
            name: self.name().into(),
            player: self.player(),
            player_name: self.solution.game.player_names()[self.player().0].clone(),
            actions: self.actions().map(String::from).collect(),
            frequencies: self.frequencies().into(),
            action_values: self.action_values().into(),
            value: self.value(),
            reach: self.reach(),
            locked: self.is_locked(),
        }
    }
}
