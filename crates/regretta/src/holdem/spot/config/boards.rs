//! A config on other boards than its own.

use super::{SpotConfig, live_ranges};
use crate::holdem::Card;
use crate::holdem::lock::LockScope;
use crate::holdem::symmetry::{Symmetry, rename};

impl SpotConfig {
    /// The same config with another board. A lock whose line deals a card of that board is never reached, and is left
    /// out.
    #[must_use]
    pub fn on_board(&self, board: &[Card]) -> Self {
        let mut config = Self { board: board.into(), ..self.clone() };
        config.locks.retain(|lock| !lock.line.cards().flatten().any(|card| board.contains(&card)));
        config
    }

    /// Why the ranges rule this board out, if they do.
    pub(crate) fn rules_out(&self, board: &[Card]) -> Option<String> {
        live_ranges(board, self.ranges()).err().map(|(_, error)| error.to_string())
    }

    /// Groups all flops that differ only by suits which the ranges and locks treat alike, and gives each group's
    /// highest flop and its size. The highest flops and cards come first.
    pub fn flops(&self) -> Vec<(Vec<Card>, usize)> {
        let locks: Vec<_> = self.locks.iter().map(LockScope::of).collect();
        let keeps_locks = |suits| locks.iter().all(|lock| lock.is_kept_by(suits, &[]));
        let symmetry = Symmetry::of(&[], &self.ranges().map(Clone::clone)).only(keeps_locks);
        let mut flops = Vec::new();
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
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;
    use crate::holdem::cards::parse_board;

    fn template(oop: &str, locks: &str) -> SpotConfig {
        let start = "board = 'As Kd 7h'\npot = 1\nstack = 1\nflop = {}\nturn.bet = 'pot'\nriver = {}";
        let text = format!("{start}\nranges = {{ oop = '{oop}', ip = 'KK' }}\n{locks}");
        SpotConfig::from_toml(&text).unwrap()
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
        let on = |board| template.on_board(&parse_board(board).unwrap()).build(&Limits::default()).unwrap();
        let (with, without) = (on("Qs Jh 5c"), on("Qh Jh 5c"));
        assert_eq!([with.locks(), without.locks()], [2, 1]);
        assert_eq!((with.warnings().len(), without.warnings()), (2, &with.warnings()[1..]));
    }
}
