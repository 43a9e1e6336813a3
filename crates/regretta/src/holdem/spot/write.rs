//! Writes a description as the text of a spot file, without its ranges.

use std::fmt::{self, Display, Formatter};

use super::description::{Description, Menu, PLAYERS, Rake};
use crate::holdem::Street;
use crate::holdem::line::steps;

impl Display for Description {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let board: Vec<_> = self.board.iter().map(ToString::to_string).collect();
        writeln!(f, "board = \"{}\"", board.join(" "))?;
        writeln!(f, "pot = {}\nstack = {}\nchip = {}", self.pot, self.stack, self.chip)?;
        match self.rake {
            Rake { rate: 0.0, .. } => {}
            Rake { rate, cap: None } => writeln!(f, "rake = {{ rate = {rate:?} }}")?,
            Rake { rate, cap: Some(cap) } => writeln!(f, "rake = {{ rate = {rate:?}, cap = {cap:?} }}")?,
        }
        if !self.isomorphism {
            writeln!(f, "isomorphism = false")?;
        }
        for (key, adds) in [("add_lines", true), ("remove_lines", false)] {
            let edits = self.edits.iter().filter(|edit| edit.adds == adds);
            let lines: Vec<_> = edits.map(|edit| steps(&edit.line).join(", ")).collect();
            list(f, key, Some(&lines[..]).filter(|lines| !lines.is_empty()))?;
        }
        let first = Street::of(&self.board);
        for street in first.onwards() {
            for (player, menu) in self.menus[street.index()].iter().flatten().enumerate() {
                writeln!(f, "\n[{street}.{}]", PLAYERS[player])?;
                write_menu(f, menu, player == 0 && street > first)?;
            }
        }
        Ok(())
    }
}

fn write_menu(f: &mut Formatter<'_>, menu: &Menu, can_donk: bool) -> fmt::Result {
    list(f, "bet", Some(&menu.bet))?;
    list(f, "raise", Some(&menu.raise))?;
    list(f, "reraise", menu.reraise.as_deref())?;
    list(f, "donk", menu.donk.as_deref().filter(|_| can_donk))?;
    menu.max_raises.iter().try_for_each(|most| writeln!(f, "max_raises = {most}"))?;
    menu.add_allin.iter().try_for_each(|share| writeln!(f, "add_allin = \"{share}%\""))?;
    menu.force_allin.iter().try_for_each(|share| writeln!(f, "force_allin = \"{share}%\""))
}

fn list(f: &mut Formatter<'_>, key: &str, items: Option<&[impl Display]>) -> fmt::Result {
    let Some(items) = items else { return Ok(()) };
    let quoted: Vec<_> = items.iter().map(|item| format!("\"{item}\"")).collect();
    writeln!(f, "{key} = [{}]", quoted.join(", "))
}
