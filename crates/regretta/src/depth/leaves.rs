//! What the leaf function is asked, and how its answer becomes the values of the trunk's nodes.
//!
//! The function sees ranges that add up to 1, and counts chips from the leaf on. A counterfactual value is linear in the
//! opponent's range, so the answer is scaled back by that range's real sum. Then the chips that the hero has put in on the
//! way are taken off. If IP comes to a leaf with a range that sums to 0.2, and a combo that has put in 30 and blocks none of
//! it is said to be worth 80, its value in the trunk is 0.2 × 80 − 0.2 × 30.

use super::terminals::FullBoard;
use super::trunk::{Kind, Trunk};
use super::{Pair, add_scaled, dot, times};
use crate::holdem::cards::bits;
use crate::holdem::spot::Walker;
use crate::holdem::{Card, Combo, Line, Range};
use crate::training::Situation;
use crate::{Error, Result};

/// Two ranges that add up to 1 as good as never meet, if the weights of the pairs that can be dealt add up to less.
const LEAST_MASS: f64 = 1e-7;
/// Every combo then gets this much more weight, so that the leaf is a game that can be solved.
const ADDED_WEIGHT: f64 = 1e-9;

/// No sum or product of a solve overflows with values up to this size.
const LARGEST_VALUE: f64 = 1e30;

/// On which side of the next card the leaves lie.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cut {
    /// Each line has a leaf for every card that can come, which is the start of the next street.
    #[default]
    AfterCard,
    /// Each line has one leaf, whose values are those of the mean over the cards.
    BeforeCard,
}

/// All leaves of a street. From one sweep to the next only their ranges change.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Leaves {
    /// The steps from the root to each leaf, with its card if it has one.
    pub lines: Vec<Line>,
    /// The board, the pot, the stacks and the ranges at each.
    ///
    /// A range adds up to 1, and is 0 where the board blocks a combo. The two can always be dealt together: where play
    /// would leave no such pair, every combo gets a little weight. So a player who never comes here has any two cards.
    pub situations: Vec<Situation>,
}

/// The leaves of a trunk, line by line and then card by card.
pub(super) struct Frontier {
    /// The nodes of the trunk at which the betting goes on after a card.
    nodes: Vec<usize>,
    deals: Vec<Deal>,
    /// The probability of each deal, given both hands.
    pub chance: f64,
}

/// What takes such a node to one of its leaves.
pub(super) struct Deal {
    /// There is none if the cut lies before the card.
    card: Option<Card>,
    pub board: Vec<Card>,
    /// It is 1 for each combo that the board leaves, and 0 for the others.
    live: Vec<f64>,
}

impl Deal {
    fn new(before: &[Card], card: Option<Card>) -> Self {
        let board = [before, card.as_slice()].concat();
        let cards = bits(&board);
        Self { card, board, live: Combo::all().map(|combo| f64::from(combo.bits() & cards == 0)).collect() }
    }

    /// Returns the line to the leaf, from the node at which the `walker` stands.
    pub(super) fn line_after(&self, walker: &Walker) -> Line {
        let mut line = walker.line().clone();
        if let Some(card) = self.card {
            line.push(card);
        }
        line
    }
}

/// One sweep's question to the leaf function.
pub(super) struct Question {
    pub leaves: Leaves,
    /// What each range of each leaf added up to before it was normalised.
    totals: Vec<[f64; 2]>,
}

impl Frontier {
    pub(super) fn new(trunk: &Trunk, cut: Cut) -> Self {
        let nodes =
            (0..trunk.nodes.len()).filter(|&node| matches!(trunk.nodes[node].kind, Kind::Leaf)).collect();
        let board = trunk.spot.board();
        if cut == Cut::BeforeCard {
            return Self { nodes, deals: vec![Deal::new(board, None)], chance: 1.0 };
        }
        let cards = Card::all().filter(|card| !board.contains(card));
        let deals: Vec<_> = cards.map(|card| Deal::new(board, Some(card))).collect();
        Self { nodes, chance: 1.0 / (deals.len() - 4) as f64, deals }
    }

    pub(super) fn len(&self) -> usize {
        self.nodes.len() * self.deals.len()
    }

    /// Returns how many leaves each line has.
    pub(super) fn deals(&self) -> usize {
        self.deals.len()
    }

    /// Gives each leaf's node of the trunk, and its deal.
    pub(super) fn leaves(&self) -> impl Iterator<Item = (usize, &Deal)> {
        self.nodes.iter().flat_map(|&node| self.deals.iter().map(move |deal| (node, deal)))
    }

    /// `ranges` has both players' at each node of the trunk.
    pub(super) fn question(&self, trunk: &Trunk, board: &FullBoard, ranges: &[Pair]) -> Question {
        let mut question = Question { leaves: Leaves::default(), totals: Vec::new() };
        for (node, deal) in self.leaves() {
            let walker = &trunk.nodes[node].walker;
            let (ranges, totals) = normalised(&ranges[node], &deal.live, board);
            let situation = Situation::new(deal.board.clone(), walker.pot(), trunk.stacks(node), ranges);
            question.leaves.lines.push(deal.line_after(walker));
            question.leaves.situations.push(situation);
            question.totals.push(totals);
        }
        question
    }

    /// Adds what a checked `answer` gives the hero to the `values` of the trunk's nodes.
    pub(super) fn add_values(
        &self,
        values: &mut [Vec<f64>],
        hero: usize,
        question: &Question,
        answer: &[Pair],
    ) {
        for ((node, deal), (pair, totals)) in self.leaves().zip(answer.iter().zip(&question.totals)) {
            add_scaled(&mut values[node], self.chance * totals[1 - hero], &times(&pair[hero], &deal.live));
        }
    }
}

/// Refuses an answer that has no usable value for each combo at each of the leaves with these `lines`.
pub(super) fn check_answer(lines: &[Line], answer: &[Pair]) -> Result<()> {
    if answer.len() != lines.len() {
        let message = format!(
            "the leaf function was given {} leaves, and returned values for {}",
            lines.len(),
            answer.len()
        );
        return Err(Error::input(message));
    }
    for (leaf, pair) in answer.iter().enumerate() {
        for (values, player) in pair.iter().zip(["OOP", "IP"]) {
            let fault = if values.len() != Combo::COUNT {
                format!("{} values for {player}, and not 1,326", values.len())
            } else if let Some(at) =
                values.iter().position(|value| value.is_nan() || value.abs() > LARGEST_VALUE)
            {
                let combos: Vec<_> = Combo::all().collect();
                format!(
                    "{:?} for {player}'s {}; every value must be a number within ±{LARGEST_VALUE:e}",
                    values[at], combos[at]
                )
            } else {
                continue;
            };
            return Err(Error::input(format!(
                "at leaf {leaf}, after `{}`, the leaf function returned {fault}",
                lines[leaf]
            )));
        }
    }
    Ok(())
}

/// Returns the ranges as [`Leaves`] has them for the combos that are `live`, and the sums by which they were divided.
fn normalised(ranges: &Pair, live: &[f64], board: &FullBoard) -> ([Range; 2], [f64; 2]) {
    let mut ranges = ranges.each_ref().map(|range| times(range, live));
    let totals = ranges.each_mut().map(|range| divide_by_sum(range));
    if dot(&ranges[0], &board.compatible(&ranges[1])) < LEAST_MASS {
        for range in &mut ranges {
            add_scaled(range, ADDED_WEIGHT, live);
            divide_by_sum(range);
        }
    }
    (ranges.map(Range::from_valid), totals)
}

/// Returns the sum. Weights that are all 0 stay so.
fn divide_by_sum(weights: &mut [f64]) -> f64 {
    let total = weights.iter().sum();
    if total > 0.0 {
        weights.iter_mut().for_each(|weight| *weight /= total);
    }
    total
}
