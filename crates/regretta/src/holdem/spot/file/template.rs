//! A spot file on other boards than its own.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::SpotFile;
use crate::holdem::spot::description::{Part, Wish, live_ranges};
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

    /// The spot that the file would be with this board written in it. A lock whose line deals a card of the
    /// board is never reached, and is left out.
    ///
    /// # Errors
    ///
    /// As for [`Spot::load`].
    pub fn on(&self, board: &[Card], limits: &Limits) -> Result<Spot> {
        let mut file = self.0.clone();
        file.description.board = board.into();
        let is_reached =
            |(_, wish): &(usize, Wish)| !wish.reach.cards.iter().flatten().any(|card| board.contains(card));
        let locks = std::mem::take(&mut file.description.locks);
        for (index, wish) in locks.into_iter().enumerate().filter(is_reached) {
            file.lines.insert(Part::Lock(file.description.locks.len()), self.0.line(Part::Lock(index)));
            file.description.locks.push(wish);
        }
        Ok(Spot(Arc::new(file.build(limits)?)))
    }

    /// Why the ranges rule this board out, if they do.
    pub fn rules_out(&self, board: &[Card]) -> Option<String> {
        live_ranges(board, self.0.description.ranges.each_ref()).err().map(|(_, error)| error.to_string())
    }

    /// Of the flops that differ only by suits which the file treats alike, the highest and how many they are. The
    /// highest flops and cards come first.
    pub fn flops(&self) -> Vec<(Vec<Card>, usize)> {
        let locks = &self.0.description.locks;
        let keeps_locks = |suits| locks.iter().all(|lock| lock.reach.is_kept_by(suits, &[]));
        let (symmetry, mut flops) =
            (Symmetry::of(&[], &self.0.description.ranges).only(keeps_locks), Vec::new());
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
    use crate::holdem::cards::parse_board;

    fn template(oop: &str, locks: &str) -> Template {
        let start = "board = 'As Kd 7h'\npot = 1\nstack = 1\nflop = {}\nturn.bet = 'pot'\nriver = {}";
        let text = format!("{start}\nranges = {{ oop = '{oop}', ip = 'KK' }}\n{locks}");
        Template::new(SpotFile::parse(&text, "spot", Path::new("")).unwrap())
    }

    /// How many classes there are of each size.
    fn classes(oop: &str, locks: &str) -> Vec<(usize, usize)> {
        let mut counts = std::collections::BTreeMap::new();
        template(oop, locks).flops().into_iter().for_each(|(_, size)| *counts.entry(size).or_default() += 1);
        counts.into_iter().collect()
    }

    /// Monotone flops and trips have 4 forms, rainbows without a pair 24, and the rest 12.
    #[test]
    fn ranges_that_treat_all_suits_alike_have_1755_flops_whatever_the_file_s_board_blocks() {
        assert_eq!(classes("AA, AKs", ""), [(4, 286 + 13), (12, 3 * 286 + 2 * 156), (24, 286)]);
    }

    /// A swap of two suits keeps the flops with neither, and those with a pair in both and a card in neither.
    #[test]
    fn ranges_or_locks_that_tell_suits_apart_have_more_flops() {
        let kept = 26 * 25 * 24 / 6 + 13 * 26;
        assert_eq!(classes("AsKh", ""), [(1, kept), (2, (22_100 - kept) / 2)]);
        assert_eq!(classes("AsKh, AdKd", ""), [(1, 22_100)]);
        let lock = "[[lock]]\nline = 'check, check, *'\nhands = { AsKh = 'check' }";
        assert_eq!(classes("AK", lock), classes("AsKh", ""));
    }

    #[test]
    fn a_lock_is_left_out_where_its_card_cannot_come_and_the_others_keep_their_lines() {
        let lock = |line| format!("[[lock]]\nline = 'check, check, {line}'\nhands = {{ 22 = 'check' }}\n");
        let template = template("AA", &[lock("Qh"), lock("*, check")].concat());
        let on = |board| template.on(&parse_board(board).unwrap(), &Limits::default()).unwrap();
        let (with, without) = (on("Qs Jh 5c"), on("Qh Jh 5c"));
        assert_eq!([with.locks(), without.locks()], [2, 1]);
        assert_eq!((with.warnings().len(), without.warnings()), (2, &with.warnings()[1..]));
    }
}
