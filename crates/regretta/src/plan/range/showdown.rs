//! Terminals on one board, plainly and in `f64`. The time is linear in the hands.

use super::{Board, CARDS, Hand, RangePlan};

/// The opponent's reach over some of the opponent's hands: in all, and by card.
#[derive(Clone)]
struct Tally {
    total: f64,
    by_card: [f64; CARDS],
}

impl Tally {
    fn add(&mut self, hands: &[Hand], reach: &[f64]) {
        for (hand, reach) in hands.iter().zip(reach) {
            self.total += reach;
            hand.cards.iter().for_each(|&card| self.by_card[usize::from(card)] += reach);
        }
    }

    /// Without the hands that share a card with `hand`. Its twin is taken away twice.
    fn without(&self, hand: &Hand) -> f64 {
        self.total - self.by_card[usize::from(hand.cards[0])] - self.by_card[usize::from(hand.cards[1])]
    }
}

impl Board {
    /// For each of `hero`'s hands: the opponent's `reach` over the hands that share no card with it, and over
    /// the weaker of those less the stronger.
    pub(crate) fn settle(&self, hero: usize, reach: &[f64]) -> Vec<[f64; 2]> {
        let (own, other) = (&self.hands[hero], &self.hands[1 - hero]);
        let mut so_far = Tally { total: 0.0, by_card: [0.0; CARDS] };
        let mut all = so_far.clone();
        all.add(other, reach);
        let (mut results, mut start) = (Vec::with_capacity(own.len()), 0);
        for ends in &self.classes {
            let (weaker, end) = (so_far.clone(), usize::from(ends[1 - hero]));
            so_far.add(&other[start..end], &reach[start..end]);
            start = end;
            for hand in &own[results.len()..usize::from(ends[hero])] {
                let hand = &own[usize::from(hand.like)];
                let stronger = all.without(hand) - so_far.without(hand);
                let twin = reach.get(usize::from(hand.twin)).unwrap_or(&0.0);
                results.push([all.without(hand) + twin, weaker.without(hand) - stronger]);
            }
        }
        results
    }
}

impl RangePlan {
    /// Each player's chance to win plus half the chance to tie, if all cards are dealt and nobody folds. `others`
    /// has the [leads](Self::leads) of all later ranks, if this is the first of several.
    pub(crate) fn equity(&self, others: &[f64]) -> [f64; 2] {
        let lead = self.lead(0, self.root_board(), &self.weights, others) / self.mass;
        [(1.0 + lead) / 2.0, (1.0 - lead) / 2.0].map(|equity| equity.clamp(0.0, 1.0))
    }

    /// The first player's wins less losses after each of this rank's first cards.
    pub(crate) fn leads(&self) -> Vec<f64> {
        self.leads_after(0, self.root_board(), &self.root_board().weights(&self.weights)).collect()
    }

    /// The first player's wins less losses from this board on, given the weights on its parent.
    fn lead(&self, level: usize, board: &Board, above: &[Vec<f64>; 2], others: &[f64]) -> f64 {
        let weights = board.weights(above);
        let Some(below) = self.levels.get(level + 1) else {
            return board
                .settle(0, &weights[1])
                .iter()
                .zip(&weights[0])
                .map(|([_, lead], weight)| lead * weight)
                .sum();
        };
        below.chance * self.leads_after(level, board, &weights).chain(others.iter().copied()).sum::<f64>()
    }

    fn leads_after(&self, level: usize, board: &Board, weights: &[Vec<f64>; 2]) -> impl Iterator<Item = f64> {
        let children = self.levels[level + 1].boards[board.children.clone()].iter();
        children.map(move |child| child.copies as f64 * self.lead(level + 1, child, weights, &[]))
    }
}

impl Board {
    fn weights(&self, above: &[Vec<f64>; 2]) -> [Vec<f64>; 2] {
        [0, 1].map(|p| self.hands[p].iter().map(|hand| above[p][usize::from(hand.above)]).collect())
    }
}
