//! The flops that are distinct for a spot.

use std::cmp::Reverse;

use super::{BoardList, WeightedBoard};
use crate::holdem::lock::LockScope;
use crate::holdem::symmetry::{Symmetry, rename};
use crate::holdem::{Flop, SpotConfig};

impl BoardList {
    /// Lists every distinct flop, the highest first, with the number of flops that it stands for as its weight. There
    /// are 1,755 if the spot's ranges and locks treat all suits alike, and up to 22,100 if they do not.
    pub fn all_flops(spot: &SpotConfig) -> Self {
        let locks: Vec<_> = spot.locks.iter().map(LockScope::of).collect();
        let keeps_locks = |suits| locks.iter().all(|lock| lock.is_kept_by(suits, &[]));
        let ranges = spot.seats.each_ref().map(|seat| seat.range.clone());
        let symmetry = Symmetry::of(&[], &ranges).keeping_ranges(&spot.folded).only(keeps_locks);

        let mut boards = Vec::new();
        for flop in Flop::all().map(Flop::cards) {
            let images = symmetry.renamings().iter().map(|&suits| {
                let mut cards = flop.map(|card| rename(suits, card));
                cards.sort_unstable_by_key(|&card| Reverse(card));
                cards
            });
            // The highest flop stands for its class. Each member is the image under as many renamings as keep this
            // flop: of all 24, six keep `AsKsQs`, so its class has four flops.
            if images.clone().all(|image| image <= flop) {
                let size = images.len() / images.filter(|&image| image == flop).count();
                boards.push(WeightedBoard { cards: flop.to_vec(), weight: size as f64, line: None });
            }
        }
        boards.sort_by_key(|board| Reverse([0, 1, 2].map(|place| board.cards[place].rank())));
        Self::of_distinct("all", boards)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    /// Counts the classes of each size.
    fn classes(oop: &str, locks: &str) -> Vec<(usize, usize)> {
        let start = "board = 'As Kd 7h'\npot = 1\nstack = 1\nflop = {}\nturn.bet = 'pot'\nriver = {}";
        let text = format!("{start}\nranges = {{ oop = '{oop}', ip = 'KK' }}\n{locks}");
        let mut counts = BTreeMap::new();
        for board in BoardList::all_flops(&SpotConfig::from_toml(&text).unwrap()).boards() {
            *counts.entry(board.weight as usize).or_default() += 1;
        }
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
}
