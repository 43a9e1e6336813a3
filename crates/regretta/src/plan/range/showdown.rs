//! Evaluates terminals on one board, plainly and in `f64`. All code on the host does so through [`Board::evaluate`].
//!
//! The time is linear in the hands. A hand's compatible reach is the opponent's total, less the sums of its two cards,
//! plus the opponent's hand with both cards, which was taken away twice. The hands are in order of strength, so the
//! same running sums give the weaker part of that reach before a hand's class is added, and the part that is not
//! stronger after it. Against `AsKs` 0.5, `AsQs` 0.25 and `JhJd` 1, the compatible reach of `AsKs` is
//! 1.75 - 0.75 - 0.5 + 0.5 = 1.

use std::collections::HashMap;

use super::matrices::{Factors, Plane};
use super::{Board, Hand, RangePlan};
use crate::holdem::payout::ShowdownPayoffs;

/// What a terminal pays the hero.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Terminal {
    /// This is paid whatever the hands are.
    Fold(f64),
    Showdown(ShowdownPayoffs),
}

impl Terminal {
    /// Evaluates to the opponent's reach over the hands that share no card with the hero's.
    pub(crate) const COMPATIBLE_REACH: Self = Self::Fold(1.0);
    /// Evaluates to the weaker part of that reach less the stronger part.
    pub(crate) const LEAD: Self = Self::Showdown(ShowdownPayoffs { win: 1.0, tie: 0.0, lose: -1.0 });

    pub(crate) fn factors(self, hero: usize) -> Factors {
        match self {
            Self::Fold(payoff) => [payoff, 0.0, 0.0],
            Self::Showdown(payoffs) => Plane::factors(payoffs, hero),
        }
    }
}

/// Sums the opponent's reach over some hands: in all, and by card.
struct Sums {
    total: f64,
    /// It has room for any byte, so that a card needs no check of bounds.
    by_card: [f64; 256],
}

impl Sums {
    fn new() -> Self {
        Self { total: 0.0, by_card: [0.0; 256] }
    }

    fn add(&mut self, hands: &[Hand], reach: &[f64]) {
        let mut total = self.total;
        for (hand, &reach) in hands.iter().zip(reach) {
            total += reach;
            self.by_card[usize::from(hand.cards[0])] += reach;
            self.by_card[usize::from(hand.cards[1])] += reach;
        }
        self.total = total;
    }

    /// Takes away the hands that share a card with `hand`, and its twin twice.
    fn without(&self, hand: &Hand) -> f64 {
        self.total - self.by_card[usize::from(hand.cards[0])] - self.by_card[usize::from(hand.cards[1])]
    }
}

impl Board {
    /// Gives each of the hero's hands its payoffs at a terminal, summed over the opponent's hands by their `reach`.
    pub(crate) fn evaluate(&self, terminal: Terminal, hero: usize, reach: &[f64]) -> Vec<f64> {
        if let Some(matrices) = &self.matrices {
            return matrices.evaluate(terminal.factors(hero), hero, reach);
        }
        match terminal {
            Terminal::Fold(payoff) => {
                let mut sums = Sums::new();
                sums.add(&self.hands[1 - hero], reach);
                let hands = self.representatives(hero, 0..self.hands[hero].len());
                hands.map(|hand| (sums.without(hand) + twin_reach(hand, reach)) * payoff).collect()
            }
            Terminal::Showdown(payoffs) => self.showdown(payoffs, hero, reach),
        }
    }

    fn showdown(&self, payoffs: ShowdownPayoffs, hero: usize, reach: &[f64]) -> Vec<f64> {
        let opponent = 1 - hero;
        let count = self.hands[hero].len();
        let mut sums = Sums::new();
        let mut weaker = Vec::with_capacity(count);
        let mut not_stronger = Vec::with_capacity(count);
        let mut starts = [0; 2];
        for ends in &self.classes {
            let ends = ends.map(usize::from);
            let own = self.representatives(hero, starts[hero]..ends[hero]);
            let opposing = starts[opponent]..ends[opponent];
            weaker.extend(own.clone().map(|hand| sums.without(hand)));
            sums.add(&self.hands[opponent][opposing.clone()], &reach[opposing]);
            not_stronger.extend(own.map(|hand| sums.without(hand)));
            starts = ends;
        }

        let ShowdownPayoffs { win, lose, .. } = payoffs;
        let tie_above_split = payoffs.tie_above_split();
        let value = |((hand, weaker), not_stronger): ((&Hand, f64), f64)| {
            let all = sums.without(hand);
            let twin = twin_reach(hand, reach);
            let lead = weaker - (all - not_stronger);
            let if_split = ((all + twin) * (win + lose) + lead * (win - lose)) / 2.0;
            if tie_above_split == 0.0 {
                if_split
            } else {
                if_split + (not_stronger - weaker + twin) * tie_above_split
            }
        };
        self.representatives(hero, 0..count).zip(weaker).zip(not_stronger).map(value).collect()
    }

    /// Gives the hand that stands for each of some hands, so that hands which suits make alike round alike.
    fn representatives(
        &self,
        player: usize,
        hands: std::ops::Range<usize>,
    ) -> impl Iterator<Item = &Hand> + Clone {
        let all = &self.hands[player];
        all[hands].iter().map(|hand| &all[usize::from(hand.like)])
    }
}

/// Gives the reach of the opponent's hand with the same two cards.
fn twin_reach(hand: &Hand, reach: &[f64]) -> f64 {
    *reach.get(usize::from(hand.twin)).unwrap_or(&0.0)
}

impl RangePlan {
    /// Returns each player's chance to win plus half the chance to tie, if all cards are dealt and nobody folds.
    /// `others` has the [leads](Self::leads) of all later ranks, if this is the first of several.
    pub(crate) fn equity(&self, others: &[f64]) -> [f64; 2] {
        let lead = Leads::new(self).on(0, 0, &self.weights, others) / self.mass;
        [(1.0 + lead) / 2.0, (1.0 - lead) / 2.0].map(|equity| equity.clamp(0.0, 1.0))
    }

    /// Returns the first player's wins less losses after each of this rank's first cards.
    pub(crate) fn leads(&self) -> Vec<f64> {
        if self.is_from_preflop {
            // The root's matrix has it all.
            return Vec::new();
        }
        Leads::new(self).after(0, self.root_board(), &self.root_board().weights(&self.weights))
    }

    /// As [`Board::evaluate`] on one of the plan's boards. A showdown counts over all cards to come, but with bunching it must be
    /// on the river.
    pub(crate) fn evaluate(
        &self,
        level: usize,
        board: usize,
        terminal: Terminal,
        hero: usize,
        reach: &[f64],
    ) -> Vec<f64> {
        let factors = terminal.factors(hero);
        let is_dealt_out =
            matches!(terminal, Terminal::Fold(_)) || self.cards(level, board).count_ones() == 5;
        if self.bunching.is_none() && is_dealt_out {
            return self.levels[level].boards[board].evaluate(terminal, hero, reach);
        }
        let planes: Vec<_> = Plane::ALL.into_iter().filter(|&plane| factors[plane as usize] != 0.0).collect();
        self.matrices_with(level, board, &planes).evaluate(factors, hero, reach)
    }
}

/// Finds the first player's wins less losses on the boards of a plan.
struct Leads<'a> {
    plan: &'a RangePlan,
    /// Those of the rivers so far, by their [cards](RangePlan::cards).
    rivers: HashMap<u64, f64>,
}

impl<'a> Leads<'a> {
    fn new(plan: &'a RangePlan) -> Self {
        Self { plan, rivers: HashMap::new() }
    }

    /// Returns the lead from a board on, given the weights on its parent.
    fn on(&mut self, level: usize, index: usize, above: &[Vec<f64>; 2], others: &[f64]) -> f64 {
        let board = &self.plan.levels[level].boards[index];
        let Some(below) = self.plan.levels.get(level + 1).filter(|_| !self.plan.is_from_preflop) else {
            return *self.rivers.entry(self.plan.cards(level, index)).or_insert_with(|| {
                let weights = board.weights(above);
                let leads = self.plan.evaluate(level, index, Terminal::LEAD, 0, &weights[1]);
                leads.iter().zip(&weights[0]).map(|(lead, weight)| lead * weight).sum()
            });
        };
        below.chance * self.after(level, board, &board.weights(above)).iter().chain(others).sum::<f64>()
    }

    /// Returns the lead of each of a board's children, times its weight.
    fn after(&mut self, level: usize, board: &Board, weights: &[Vec<f64>; 2]) -> Vec<f64> {
        let below = &self.plan.levels[level + 1].boards;
        board
            .children
            .clone()
            .map(|child| below[child].weight * self.on(level + 1, child, weights, &[]))
            .collect()
    }
}

impl Board {
    /// Takes each player's weights on the parent board to the hands of this one.
    pub(crate) fn weights(&self, above: &[Vec<f64>; 2]) -> [Vec<f64>; 2] {
        [0, 1].map(|p| self.hands[p].iter().map(|hand| above[p][usize::from(hand.above)]).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::holdem::cards::{bits, parse_board};
    use crate::holdem::strength::strength;
    use crate::holdem::{Combo, Range};

    #[test]
    fn a_showdown_pays_each_pair_of_hands_its_win_its_tie_or_its_loss() {
        let cards = bits(&parse_board("Ks Qd Jh 4c 4s").unwrap());
        let combos = ["AT, KQ, A5s, 99, 32s", "AT, KJ, A6, 88"]
            .map(|range| range.parse::<Range>().unwrap().combos().map(|(combo, _)| combo).collect());
        let (board, combos) = Board::alone(&combos, cards);
        let payoffs = ShowdownPayoffs { win: 7.0, tie: 4.0, lose: -3.0 };
        for hero in 0..2 {
            let reach: Vec<f64> = (1..=combos[1 - hero].len()).map(|hand| hand as f64).collect();
            let pair_by_pair = |own: &Combo| -> f64 {
                let payoff =
                    |other: &Combo| match strength(cards | own.bits()).cmp(&strength(cards | other.bits())) {
                        _ if own.bits() & other.bits() != 0 => 0.0,
                        std::cmp::Ordering::Greater => 7.0,
                        std::cmp::Ordering::Equal => 4.0,
                        std::cmp::Ordering::Less => -3.0,
                    };
                combos[1 - hero].iter().zip(&reach).map(|(other, reach)| reach * payoff(other)).sum()
            };
            let expected: Vec<f64> = combos[hero].iter().map(pair_by_pair).collect();
            assert_eq!(board.evaluate(Terminal::Showdown(payoffs), hero, &reach), expected);
        }
    }
}
