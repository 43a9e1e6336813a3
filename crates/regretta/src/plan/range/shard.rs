//! One rank's part of a plan: the trunk, and all that lies below its share of the first cards to be dealt.

use std::ops::Range;

use super::{Board, Hand, Level, RangePlan};
use crate::holdem::Spot;

/// How the cards of the first deal are shared out. They go in runs, so that the order of ranks is that of cards.
#[derive(Debug, Clone)]
pub(crate) struct Shares {
    /// For each rank, its places among the cards that are solved. There are no more ranks than cards.
    pub runs: Vec<Range<usize>>,
    sizes: Vec<u64>,
}

impl Shares {
    /// The spot must have a card to deal.
    pub(crate) fn new(spot: &Spot, ranks: usize) -> Self {
        let runouts = spot.runouts();
        let mut sizes = vec![0; runouts.layers[1].runouts.len()];
        for rows in spot.layout().blocks(true) {
            if let Some(deal) = runouts.first_deal(rows.board) {
                let entries = spot.layout().entries(&rows);
                // A board costs something even where nobody has a choice.
                sizes[deal] += 1 + entries.end - entries.start;
            }
        }
        Self { runs: balanced(&sizes, ranks.min(sizes.len())), sizes }
    }

    /// Returns how much of what lies below the first deal a rank holds.
    pub(crate) fn fraction(&self, rank: usize) -> f64 {
        self.sizes[self.runs[rank].clone()].iter().sum::<u64>() as f64 / self.sizes.iter().sum::<u64>() as f64
    }
}

/// Cuts `sizes` into `count` runs, none empty, whose largest sum is as small as can be.
fn balanced(sizes: &[u64], count: usize) -> Vec<Range<usize>> {
    #[derive(Clone, Default)]
    struct Split {
        largest: u64,
        runs: Vec<Range<usize>>,
    }

    let mut sums = vec![0_u64];
    sizes.iter().for_each(|size| sums.push(sums[sums.len() - 1] + size));
    // `best[end]` is the best split of `sizes[..end]` into the runs so far, if there is one. Each round adds a run.
    let mut best = vec![Some(Split::default())];
    for _ in 0..count {
        let with_last_run_to = |end: usize| {
            let candidates = best.iter().take(end).enumerate().filter_map(|(start, before)| {
                let before = before.as_ref()?;
                Some(((sums[end] - sums[start]).max(before.largest), start, before))
            });
            // Of equal splits, the one with the shortest last run wins.
            let (largest, start, before) =
                candidates.min_by_key(|&(largest, start, _)| (largest, end - start))?;
            let mut runs = before.runs.clone();
            runs.push(start..end);
            Some(Split { largest, runs })
        };
        best = (0..=sizes.len()).map(with_last_run_to).collect();
    }
    best.pop().flatten().unwrap_or_default().runs
}

/// What a rank's plan knows of the others'. Its own levels have only its own boards.
///
/// The values that come up through the first deal are gathered in *slots*, of which every rank has as many. All
/// ranks then sum them in the order of the cards, so their trunks stay equal, and equal to that of one process.
#[derive(Debug)]
pub(crate) struct Shard {
    pub rank: usize,
    /// The slots of each rank.
    pub width: usize,
    /// The board in each slot. One that is spare has no hands and no weight.
    pub slots: Vec<Board>,
    /// As [`Shares::runs`].
    runs: Vec<Range<usize>>,
}

impl Shard {
    /// Takes the other ranks' boards out of the first deal, before any is dealt below it.
    pub(super) fn cut(shares: &Shares, rank: usize, root: &mut Board, deal: &mut Level) -> Self {
        let width = shares.runs.iter().map(Range::len).max().unwrap_or(0);
        let spare = std::iter::repeat(Board::default());
        let slots =
            |run: &Range<usize>| deal.boards[run.clone()].iter().cloned().chain(spare.clone()).take(width);
        let slots: Vec<_> = shares.runs.iter().flat_map(slots).collect();
        deal.boards = deal.boards[shares.runs[rank].clone()].to_vec();
        deal.first_runout += shares.runs[rank].start;
        root.children = 0..deal.boards.len();
        Self { rank, width, slots, runs: shares.runs.clone() }
    }

    /// Returns the rank that holds the boards below one of the [first
    /// deals](crate::holdem::runouts::Runouts::first_deal).
    pub(crate) fn owner(&self, first_deal: usize) -> usize {
        self.runs.partition_point(|run| run.end <= first_deal)
    }
}

impl Level {
    fn with_boards(&self, boards: Vec<Board>) -> Self {
        Self {
            boards,
            subtrees: self.subtrees.clone(),
            ports: self.ports.clone(),
            planes: self.planes.clone(),
            ..*self
        }
    }
}

impl RangePlan {
    /// Divides a whole plan into one with so many of the first deal's `cards` and one with the rest. The first has a slot for
    /// each of its own cards, and then one for the weighted sum over all the others, in the order of the root's hands.
    pub(crate) fn divide(&self, cards: usize) -> [Self; 2] {
        let all = self.levels[1].boards.len();
        let mut first = self.with_cards(0..cards);
        let hands = self
            .root_board()
            .hands
            .each_ref()
            .map(|hands| hands.iter().zip(0..).map(|(&hand, above)| Hand { above, ..hand }).collect());
        let mut slots = first.levels[1].boards.clone();
        slots.push(Board { hands, weight: 1.0, ..Board::default() });
        first.shard =
            Some(Shard { rank: 0, width: slots.len(), slots, runs: vec![0..cards, cards..all] }.into());
        [first, self.with_cards(cards..all)]
    }

    /// Returns the plan with only the first card of each deal, which is a sample for checking an engine.
    pub(crate) fn first_runout(&self) -> Self {
        let mut levels = Vec::new();
        for level in self.levels.iter() {
            let children = 0..level.boards[0].children.len().min(1);
            let boards = vec![Board { children, ..level.boards[0].clone() }];
            levels.push(level.with_boards(boards));
        }
        Self { levels: levels.into(), ..self.clone() }
    }

    /// Returns the plan with only some `cards` of the first deal, and the boards below those.
    fn with_cards(&self, cards: Range<usize>) -> Self {
        let mut levels = vec![self.levels[0].clone()];
        levels[0].boards[0].children = 0..cards.len();
        let mut first_parent = 0;
        let mut kept = cards;
        for level in &self.levels[1..] {
            let mut boards = level.boards[kept.clone()].to_vec();
            let children = boards[0].children.start..boards[boards.len() - 1].children.end;
            for board in &mut boards {
                board.parent -= first_parent;
                board.children = board.children.start - children.start..board.children.end - children.start;
            }
            let first_runout = level.first_runout + kept.start;
            levels.push(Level { first_runout, ..level.with_boards(boards) });
            first_parent = kept.start;
            kept = children;
        }
        Self { levels: levels.into(), ..self.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_are_balanced_by_size_and_not_by_count() {
        assert_eq!(balanced(&[9, 1, 1, 1, 2, 2, 2], 2), [0..1, 1..7]);
        assert_eq!(balanced(&[1, 1, 1, 3, 2, 1], 3), [0..3, 3..4, 4..6]);
        assert_eq!(balanced(&[5, 1, 1], 3), [0..1, 1..2, 2..3]);
        assert_eq!(balanced(&[1; 49], 4).iter().map(Range::len).max(), Some(13));
    }
}
