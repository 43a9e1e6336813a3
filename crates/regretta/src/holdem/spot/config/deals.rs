//! What decides the cards beside the board and the two ranges: the key `flops`, and the ranges of players who folded.

use std::fmt::{self, Formatter};

use super::lenient::{At, Shape};
use super::read::{NamedFile, Reader};
use super::{Part, SpotConfig, Warning};
use crate::Result;
use crate::holdem::bunching::MOST_FOLDED;
use crate::holdem::cards::bits;
use crate::holdem::flops::ALL_FLOPS;
use crate::holdem::{Flops, number};

impl Reader<'_> {
    pub(super) fn flops(&mut self, key: &At<Shape<Vec<String>, NamedFile>>) -> Result<Flops> {
        let flops = match self.note(Part::Flops, key) {
            Shape::Table(file) => Flops::load(self.named_file(key, file)?),
            Shape::Plain(words) => match &words[..] {
                [word] if word.trim().eq_ignore_ascii_case("all") => Ok(Flops::All),
                [word] if number::plain(word.trim()).is_some() => {
                    Flops::built_in(word.trim().parse().unwrap_or(0))
                }
                _ => Flops::parse(&words.join("\n")),
            },
        };
        flops.map_err(|error| self.place(key).locate(error))
    }
}

impl SpotConfig {
    pub(in crate::holdem::spot) fn check_deals(&self, warnings: &mut Vec<Warning>) -> Result<()> {
        if !self.folded.is_empty() && self.board.is_empty() {
            return self.refuse(
                Part::Folded(0),
                "folded ranges need a board; leave out `folded`, or start on the flop",
            );
        }
        if self.folded.len() > MOST_FOLDED {
            return self
                .refuse(Part::Folded(MOST_FOLDED), format!("at most {MOST_FOLDED} players can have folded"));
        }
        let board = bits(&self.board);
        if let Some(index) =
            self.folded.iter().position(|range| range.combos().all(|(combo, _)| combo.bits() & board != 0))
        {
            return self.refuse(
                Part::Folded(index),
                "the folded range leaves no deal: it has no hand beside the board",
            );
        }
        if self.flops.is_some() && !self.board.is_empty() {
            warnings
                .push((self.place(Part::Flops), "`flops` has no effect, since the spot has a board".into()));
        }
        let Some(Flops::Subset(flops)) = &self.flops else { return Ok(()) };
        if flops.is_empty() || flops.len() as f64 > ALL_FLOPS {
            return self.refuse(
                Part::Flops,
                format!("a subset has from 1 to {ALL_FLOPS} flops, not {}", flops.len()),
            );
        }
        match flops.iter().find(|(_, weight)| !(1e-12..=1e12).contains(weight)) {
            Some((flop, weight)) => {
                self.refuse(Part::Flops, format!("a weight is from 1e-12 to 1e12, and {flop} has {weight}"))
            }
            None => Ok(()),
        }
    }

    /// Checks the flops of a spot whose root is before them.
    pub(in crate::holdem::spot) fn check_flops(
        &self,
        has_later_bets: bool,
        warnings: &mut Vec<Warning>,
    ) -> Result<()> {
        match &self.flops {
            None if has_later_bets => self.refuse(
                Part::Flops,
                "there are bets after the flop, so say on which flops: add `flops = 25` for a subset, or `flops = \"all\"`",
            ),
            Some(_) if !has_later_bets && self.after.is_empty() => {
                let warning = "`flops` has no effect: with no bets after the flop, every value is exact";
                warnings.push((self.place(Part::Flops), warning.into()));
                Ok(())
            }
            _ => Ok(()),
        }
    }
}

pub(super) fn write_flops(f: &mut Formatter<'_>, flops: &Flops) -> fmt::Result {
    let Flops::Subset(flops) = flops else { return writeln!(f, "flops = \"all\"") };
    writeln!(f, "flops = [")?;
    flops.iter().try_for_each(|(flop, weight)| writeln!(f, "  \"{flop}: {weight}\","))?;
    writeln!(f, "]")
}
