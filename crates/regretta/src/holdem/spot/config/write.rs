//! Writes a config as the text of a spot file.

use std::fmt::{self, Display, Formatter};

use serde::{Serialize, Serializer, ser};

use super::{BetSizes, LockSpec, PLAYERS, SpotConfig, deals, leak_table, tournament, utility};
use crate::holdem::{Payout, Rake, Range, Street};

/// More added or removed lines than these get a row each.
const LINES_IN_A_ROW: usize = 3;

impl SpotConfig {
    /// The text of a spot file that names no other file. If the config is valid, the text reads back as an equal one,
    /// but that added lines come before removed ones and a lock's hands are in order. The config of a spot that does not
    /// [fit](crate::holdem::Spot::check_fits_toml) gives a text that is refused.
    pub fn to_toml(&self) -> String {
        self.betting() + &self.ranges_and_locks()
    }

    /// The text up to the ranges.
    pub(in crate::holdem::spot) fn betting(&self) -> String {
        Betting(self).to_string()
    }

    /// Checks that its text and its keys are the whole config.
    ///
    /// # Errors
    ///
    /// If its spot had strategies that were [taken from a solution](crate::leaks).
    pub fn check_fits_toml(&self) -> crate::Result<()> {
        if self.tables.is_some() {
            return Err(crate::Error::input(
                "the spot has strategies that were taken from a solution, and its keys have no place for them; save \
                 its solution as an .rgt file, or remove its locks",
            ));
        }
        Ok(())
    }

    /// The text from the ranges on.
    pub(in crate::holdem::spot) fn ranges_and_locks(&self) -> String {
        let [oop, ip] = self.ranges();
        let mut locks: String = self.locks.iter().map(lock_table).collect();
        if let Some(kept) = &self.tables {
            locks +=
                &format!("\n[[lock]]\nstrategies_of_a_solution = \"at {} decisions\"\n", kept.tables.len());
        }
        let folded: String = self.folded.iter().map(|range| format!("  \"{range}\",\n")).collect();
        let folded = if folded.is_empty() { folded } else { format!("folded = [\n{folded}]\n") };
        format!("\n[ranges]\noop = \"{oop}\"\nip = \"{ip}\"\n{folded}{locks}")
    }

    /// Drops the sizes that have no effect on its board, so that its text reads back without warnings.
    pub(in crate::holdem::spot) fn drop_unused_sizes(&mut self) {
        let first = Street::of(&self.board);
        if first > Street::Preflop {
            self.flops = None;
        }
        for seat in &mut self.seats {
            seat.sizes.retain(|&street, _| street >= first);
            seat.sizes.entry(first).and_modify(|sizes| sizes.donk = None);
        }
    }
}

impl Serialize for SpotConfig {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_toml().parse::<toml::Table>().map_err(ser::Error::custom)?.serialize(serializer)
    }
}

struct Betting<'a>(&'a SpotConfig);

impl Display for Betting<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let SpotConfig {
            board, pot, after, chip, seats: seats @ [oop, ip], payout, edits, isomorphism, ..
        } = self.0;
        if !board.is_empty() {
            let board: Vec<_> = board.iter().map(ToString::to_string).collect();
            writeln!(f, "board = \"{}\"", board.join(" "))?;
        }
        writeln!(f, "pot = {pot}")?;
        if oop.stack == ip.stack {
            writeln!(f, "stack = {}", oop.stack)?;
        } else {
            writeln!(f, "stack = {{ oop = {}, ip = {} }}", oop.stack, ip.stack)?;
        }
        if oop.posted != 0.0 || ip.posted != 0.0 {
            writeln!(f, "posted = {{ oop = {}, ip = {} }}", oop.posted, ip.posted)?;
        }
        if !after.is_empty() {
            writeln!(f, "after = \"{after}\"")?;
        }
        writeln!(f, "chip = {chip}")?;
        if let Some(flops) = &self.0.flops {
            deals::write_flops(f, flops)?;
        }
        match payout.rake() {
            None => {}
            Some(Rake { rate, cap: None }) => writeln!(f, "rake = {{ rate = {rate:?} }}")?,
            Some(Rake { rate, cap: Some(cap) }) => {
                writeln!(f, "rake = {{ rate = {rate:?}, cap = {cap:?} }}")?
            }
        }
        if !isomorphism {
            writeln!(f, "isomorphism = false")?;
        }
        for (key, adds) in [("add_lines", true), ("remove_lines", false)] {
            let lines: Vec<_> =
                edits.iter().filter(|edit| edit.adds == adds).map(|edit| &edit.line).collect();
            if lines.len() > LINES_IN_A_ROW {
                writeln!(f, "{key} = [")?;
                lines.iter().try_for_each(|line| writeln!(f, "  \"{line}\","))?;
                writeln!(f, "]")?;
            } else if !lines.is_empty() {
                write_list(f, key, &lines)?;
            }
        }
        match payout {
            Payout::Chips { .. } => {}
            Payout::Tournament(tournament) => tournament::write(f, tournament)?,
            Payout::Utility(utility) => utility::write(f, utility)?,
        }
        for street in Street::ALL {
            for (seat, player) in seats.iter().zip(PLAYERS) {
                if let Some(sizes) = seat.sizes.get(&street) {
                    writeln!(f, "\n[{street}.{player}]")?;
                    write_sizes(f, sizes)?;
                }
            }
        }
        self.0.leaks.iter().try_for_each(|leak| f.write_str(&leak_table(leak)))
    }
}

fn write_sizes(f: &mut Formatter<'_>, sizes: &BetSizes) -> fmt::Result {
    if !sizes.limp {
        writeln!(f, "limp = false")?;
    }
    for (key, list) in sizes.lists() {
        if let Some(list) = list {
            write_list(f, key, list)?;
        }
    }
    if let Some(most) = sizes.max_raises {
        writeln!(f, "max_raises = {most}")?;
    }
    for (key, share) in [("add_allin", sizes.add_allin), ("force_allin", sizes.force_allin)] {
        if let Some(share) = share {
            writeln!(f, "{key} = \"{share}%\"")?;
        }
    }
    Ok(())
}

fn write_list(f: &mut Formatter<'_>, key: &str, items: &[impl Display]) -> fmt::Result {
    let quoted: Vec<_> = items.iter().map(|item| format!("\"{item}\"")).collect();
    writeln!(f, "{key} = [{}]", quoted.join(", "))
}

fn lock_table(lock: &LockSpec) -> String {
    let key = match &lock.hands {
        Some(hands) => format!("hands.\"{}\"", Range::from_combos(hands.iter().map(|&combo| (combo, 1.0)))),
        None => "strategy".into(),
    };
    let shares: Vec<_> =
        lock.frequencies.iter().map(|(step, share)| format!("\"{step}\" = {share:?}")).collect();
    format!("\n[[lock]]\nline = \"{}\"\n{key} = {{ {} }}\n", lock.line, shares.join(", "))
}
