//! A spot file on other boards than its own.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::SpotFile;
use crate::holdem::spot::description::live_ranges;
use crate::holdem::symmetry::{Symmetry, rename};
use crate::holdem::{Card, Spot};
use crate::{Limits, Result};

/// All that a spot file says but its board. The ranges still have the combos that the board blocks.
pub struct Template(SpotFile);

impl Template {
    /// Reads a spot file.
    ///
    /// # Errors
    ///
    /// If it cannot be read or is misspelled. What it says is checked [on a board](Self::on).
    pub fn load(path: &Path) -> Result<Self> {
        SpotFile::load(path).map(Self::new)
    }

    fn new(mut file: SpotFile) -> Self {
        file.description.board.clear();
        Self(file)
    }

    /// The spot that the file would be with this board written in it.
    ///
    /// # Errors
    ///
    /// As for [`Spot::load`].
    pub fn on(&self, board: &[Card], limits: &Limits) -> Result<Spot> {
        let mut file = self.0.clone();
        file.description.board = board.into();
        Ok(Spot(Arc::new(file.build(limits)?)))
    }

    /// Why the ranges rule this board out, if they do.
    pub fn rules_out(&self, board: &[Card]) -> Option<String> {
        live_ranges(board, self.0.description.ranges.each_ref()).err().map(|(_, error)| error.to_string())
    }

    /// Of the flops that differ only by suits which the file treats alike, the highest and how many they are. The
    /// highest flops and cards come first.
    pub fn flops(&self) -> Vec<(Vec<Card>, usize)> {
        let (symmetry, mut flops) = (Symmetry::of(&[], &self.0.description.ranges), Vec::new());
        let below = |card: Card| Card::all().take(card.index());
        let pairs = Card::all().flat_map(|high| below(high).map(move |middle| [high, middle]));
        for flop in pairs.flat_map(|[high, middle]| below(middle).map(move |low| [high, middle, low])) {
            let renamed = |&suits| {
                let mut cards = flop.map(|card| rename(suits, card));
                cards.sort_unstable_by(|a, b| b.cmp(a));
                cards
            };
            let class = symmetry.renamings().iter().map(renamed);
            if class.clone().all(|other| other <= flop) {
                let size = class.len() / class.filter(|&other| other == flop).count();
                flops.push((flop.to_vec(), size));
            }
        }
        flops.sort_by_key(|(flop, _)| std::cmp::Reverse([0, 1, 2].map(|place| flop[place].rank())));
        flops
    }

    /// It changes with what the file and its range files mean, and not with their comments or layout.
    pub fn checksum(&self) -> u32 {
        crc32fast::hash(format!("{:?}", self.0.description).as_bytes())
    }
}

impl fmt::Debug for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Template").field(&self.0.origin).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many classes there are of each size.
    fn classes(oop: &str) -> Vec<(usize, usize)> {
        let text = format!("board = 'As Kd 7h'\npot = 1\nstack = 1\nranges = {{ oop = '{oop}', ip = 'KK' }}");
        let mut counts = std::collections::BTreeMap::new();
        for (_, size) in Template::new(SpotFile::parse(&text, "spot", Path::new("")).unwrap()).flops() {
            *counts.entry(size).or_default() += 1;
        }
        counts.into_iter().collect()
    }

    /// Monotone flops and trips have 4 forms, rainbows without a pair 24, and the rest 12.
    #[test]
    fn ranges_that_treat_all_suits_alike_have_1755_flops_whatever_the_file_s_board_blocks() {
        assert_eq!(classes("AA, AKs"), [(4, 286 + 13), (12, 3 * 286 + 2 * 156), (24, 286)]);
    }

    /// A swap of two suits keeps the flops with neither, and those with a pair in both and a card in neither.
    #[test]
    fn ranges_that_tell_suits_apart_have_more_flops() {
        let kept = 26 * 25 * 24 / 6 + 13 * 26;
        assert_eq!(classes("AsKh"), [(1, kept), (2, (22_100 - kept) / 2)]);
        assert_eq!(classes("AsKh, AdKd"), [(1, 22_100)]);
    }
}
