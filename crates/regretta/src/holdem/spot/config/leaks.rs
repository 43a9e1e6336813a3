//! The `[[leak]]` tables of a spot file.

use std::fmt::Write;
use std::str::FromStr;

use serde::Deserialize;

use super::lenient::At;
use super::read::{Joined, Key, Reader};
use super::{PLAYERS, Part};
use crate::holdem::leak::{Change, Leak};
use crate::holdem::{Step, lock};
use crate::{Error, Player, Result};

#[derive(Deserialize)]
pub(super) struct LeakKeys {
    player: Key<String>,
    action: Key<String>,
    street: Key<String>,
    facing: Key<String>,
    line: Key<Joined>,
    only_there: Option<bool>,
    never: Option<bool>,
    incentive: Option<f64>,
}

impl Reader<'_> {
    pub(super) fn leak(&mut self, index: usize, table: &At<LeakKeys>) -> Result<Leak> {
        let LeakKeys { player, action, street, facing, line, only_there, never, incentive } =
            self.note(Part::Leak(index), table);
        let (Some(player), Some(action)) = (player, action) else {
            let message =
                "a leak needs `player` and `action`, as in `player = \"ip\"` and `action = \"fold\"`";
            return Err(self.place(table).refusal(message));
        };
        let Some(seat) = PLAYERS.iter().position(|name| name.eq_ignore_ascii_case(player.value.trim()))
        else {
            return Err(self.place(player).refusal("the player is \"oop\" or \"ip\""));
        };
        let change = match (never, incentive) {
            (Some(true), None) => Change::Never,
            (None | Some(false), &Some(chips)) => Change::Incentive(chips),
            _ => {
                let message = "a leak has either `never = true` or an `incentive` in chips";
                return Err(self.place(table).refusal(message));
            }
        };
        let mut leak = Leak::new(Player(seat), self.parsed::<Step>(action)?, change);
        leak.only_there = only_there.unwrap_or(false);
        leak.street = street.as_ref().map(|street| self.parsed(street)).transpose()?;
        leak.facing = facing.as_ref().map(|facing| self.parsed(facing)).transpose()?;
        if let Some(line) = line {
            leak.line =
                lock::parse_line(&line.value.join(", ")).map_err(|error| self.place(line).locate(error))?;
        }
        Ok(leak)
    }

    fn parsed<T: FromStr<Err = Error>>(&self, word: &At<String>) -> Result<T> {
        word.value.parse().map_err(|error| self.place(word).locate(error))
    }
}

/// Writes a leak. One that no spot can have gets keys that are refused when they are read.
pub(in crate::holdem::spot) fn leak_table(leak: &Leak) -> String {
    let Leak { player, action, change, street, facing, line, only_there, hands, classes } = leak;
    let texts = [
        ("player", PLAYERS.get(player.0).map(ToString::to_string)),
        ("action", Some(action.to_string())),
        ("street", street.map(|street| street.to_string())),
        ("facing", facing.map(|facing| facing.to_string())),
        ("line", (!line.is_empty()).then(|| line.to_string())),
        ("hands", hands.as_ref().map(ToString::to_string)),
        ("classes", (!classes.is_empty()).then(|| format!("{classes:?}"))),
    ];
    let mut table = String::from("\n[[leak]]\n");
    for (key, text) in texts {
        if let Some(text) = text {
            let _ = writeln!(table, "{key} = \"{text}\"");
        }
    }
    if *only_there {
        table += "only_there = true\n";
    }
    table
        + &match change {
            Change::Never => "never = true\n".into(),
            Change::Frequency(share) => format!("frequency = {share:?}\n"),
            Change::Times(factor) => format!("times = {factor:?}\n"),
            Change::Plus(share) => format!("plus = {share:?}\n"),
            Change::Incentive(chips) => format!("incentive = {chips:?}\n"),
        }
}
