//! Terminals that running sums cannot settle, as matrices over both players' hands on one board.
//!
//! There are two kinds. With bunching every pair of hands has a weight of its own. And a spot that starts before the flop has
//! too many run-outs to visit, so where the betting is over a matrix holds their mean.
//!
//! A terminal's values are a sum of products, each of a [`Plane`] and the opponent's reach. Hands that the board's symmetry makes
//! alike are one *class*, which has one row or column, so they get the same numbers.

use fearless_simd::{Level as Simd, dispatch};

use super::Board;
use crate::holdem::all_in::{AllIns, RunoutStrengths};
use crate::holdem::bunching::Bunching;
use crate::holdem::strength::strength;
use crate::holdem::{Combo, ShowdownPayoffs};

/// So many of OOP's hands meet each of IP's in turn, while their strengths stay in the cache.
const ROWS_AT_ONCE: usize = 8;

/// What a matrix says of a pair of hands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Plane {
    /// Its weight in the deal, beside those of the ranges.
    Dealt,
    /// That weight times OOP's chance to win less the chance to lose.
    Lead,
    /// That weight times the chance to tie.
    Ties,
}

/// What a terminal pays a hero for each [`Plane`], in their order.
pub(crate) type Factors = [f64; 3];

impl Plane {
    pub(crate) const ALL: [Self; 3] = [Self::Dealt, Self::Lead, Self::Ties];

    pub(crate) fn factors(payoffs: ShowdownPayoffs, hero: usize) -> Factors {
        let ShowdownPayoffs { win, lose, .. } = payoffs;
        let sign = if hero == 0 { 1.0 } else { -1.0 };
        [(win + lose) / 2.0, sign * (win - lose) / 2.0, payoffs.tie_above_split()]
    }
}

/// The classes of one player's hands on a board.
#[derive(Debug)]
pub(crate) struct Classes {
    /// The hand that stands for each, and how many it has.
    pub firsts: Vec<usize>,
    pub sizes: Vec<u8>,
    /// Each hand's class.
    pub of: Vec<usize>,
}

impl Classes {
    pub(crate) fn new(board: &Board, player: usize) -> Self {
        let hands = &board.hands[player];
        let firsts: Vec<usize> =
            (0..hands.len()).filter(|&hand| usize::from(hands[hand].like) == hand).collect();
        let of: Vec<usize> = hands
            .iter()
            .map(|hand| firsts.partition_point(|&first| first < usize::from(hand.like)))
            .collect();
        let mut sizes = vec![0; firsts.len()];
        of.iter().for_each(|&class| sizes[class] += 1);
        Self { firsts, sizes, of }
    }
}

#[derive(Debug)]
pub(crate) struct Matrices<T = f64> {
    pub classes: [Classes; 2],
    pub planes: Vec<Plane>,
    /// By plane, by OOP's class and by IP's. Each is the sum over the pairs of those classes' hands.
    pub numbers: Vec<T>,
}

impl Matrices {
    /// `cards` are those of the `board`. With `bunching`, only a river has more than the first plane.
    pub(crate) fn new(board: &Board, cards: u64, bunching: Option<&Bunching>, planes: &[Plane]) -> Self {
        let classes = [0, 1].map(|player| Classes::new(board, player));
        let len = planes.len() * classes[0].firsts.len() * classes[1].firsts.len();
        let mut matrices = Self { classes, planes: planes.into(), numbers: vec![0.0; len] };
        let combos =
            board.hands.each_ref().map(|hands| hands.iter().map(|hand| hand.combo()).collect::<Vec<_>>());
        let [oop, ip] = &combos;
        if let Some(bunching) = bunching {
            let weights = bunching.weights();
            let of = |combo: &Combo| if cards.count_ones() == 5 { strength(cards | combo.bits()) } else { 0 };
            let strengths = combos.each_ref().map(|combos| combos.iter().map(of).collect::<Vec<_>>());
            matrices.fill(&combos, |own, other| {
                let weight = weights.of(cards | oop[own].bits() | ip[other].bits());
                let order = strengths[0][own].cmp(&strengths[1][other]);
                [weight, weight * f64::from(order as i8), weight * f64::from(order.is_eq())]
            });
        } else if cards == 0 {
            let all_ins = AllIns::new();
            matrices.fill(&combos, |own, other| {
                let [wins, losses] = [all_ins.wins(oop[own], ip[other]), all_ins.wins(ip[other], oop[own])];
                [1.0, wins - losses, 1.0 - wins - losses]
            });
        } else {
            let strengths = RunoutStrengths::new(cards, oop.iter().chain(ip).copied());
            let has_ties = planes.contains(&Plane::Ties);
            dispatch!(Simd::new(), _ => matrices.fill(&combos, #[inline(always)] |own, other| {
                let ties = if has_ties { strengths.ties(oop[own], ip[other]) } else { 0.0 };
                [1.0, strengths.lead(oop[own], ip[other]), ties]
            }));
        }
        matrices
    }

    /// `pair` gives every plane's number for two hands that share no card.
    #[inline(always)]
    fn fill(&mut self, [oop, ip]: &[Vec<Combo>; 2], pair: impl Fn(usize, usize) -> [f64; 3]) {
        let [rows, columns] = &self.classes;
        let [height, width] = [rows.firsts.len(), columns.firsts.len()];
        // If both players have the same hands, the lower half follows from the upper.
        let is_mirrored = oop == ip;
        for first_row in (0..height).step_by(ROWS_AT_ONCE) {
            for (other, &column) in columns.of.iter().enumerate() {
                for row in first_row..height.min(first_row + ROWS_AT_ONCE) {
                    let own = rows.firsts[row];
                    if oop[own].bits() & ip[other].bits() != 0 || is_mirrored && column < row {
                        continue;
                    }
                    let numbers = pair(own, other);
                    for (index, &plane) in self.planes.iter().enumerate() {
                        self.numbers[(index * height + row) * width + column] +=
                            f64::from(rows.sizes[row]) * numbers[plane as usize];
                    }
                }
            }
        }
        if is_mirrored {
            self.mirror();
        }
    }

    fn mirror(&mut self) {
        let width = self.classes[0].firsts.len();
        for (&plane, matrix) in self.planes.iter().zip(self.numbers.chunks_mut((width * width).max(1))) {
            let sign = if plane == Plane::Lead { -1.0 } else { 1.0 };
            for (row, column) in (0..width).flat_map(|row| (0..row).map(move |column| (row, column))) {
                matrix[row * width + column] = sign * matrix[column * width + row];
            }
        }
    }

    /// Gives each of the hero's hands its payoffs, summed over the opponent's hands by their `reach`.
    pub(crate) fn evaluate(&self, factors: Factors, hero: usize, reach: &[f64]) -> Vec<f64> {
        let own = &self.classes[hero];
        let reach: Vec<f64> = self.classes[1 - hero].firsts.iter().map(|&hand| reach[hand]).collect();
        let mut values = vec![0.0; own.firsts.len()];
        for (plane, matrix) in self.each() {
            let factor = factors[plane as usize];
            let rows = matrix.chunks(self.classes[1].firsts.len().max(1)).filter(|_| factor != 0.0);
            for (index, row) in rows.enumerate() {
                if hero == 0 {
                    values[index] +=
                        factor * row.iter().zip(&reach).map(|(number, reach)| number * reach).sum::<f64>();
                } else {
                    values
                        .iter_mut()
                        .zip(row)
                        .for_each(|(value, number)| *value += factor * reach[index] * number);
                }
            }
        }
        own.of.iter().map(|&class| values[class] / f64::from(own.sizes[class])).collect()
    }

    pub(crate) fn narrowed<T>(self, narrow: impl Fn(f64) -> T) -> Matrices<T> {
        let numbers = self.numbers.iter().map(|&number| narrow(number)).collect();
        Matrices { classes: self.classes, planes: self.planes, numbers }
    }
}

impl<T> Matrices<T> {
    pub(crate) fn each(&self) -> impl Iterator<Item = (Plane, &[T])> {
        let len = self.classes[0].firsts.len() * self.classes[1].firsts.len();
        self.planes.iter().copied().zip(self.numbers.chunks(len.max(1)))
    }
}

/// What a port adds to the values that come up through it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Product {
    pub port: usize,
    /// By hero.
    pub factors: [Factors; 2],
}

impl super::RangePlan {
    pub(crate) fn has_matrices(&self) -> bool {
        self.levels.iter().any(|level| !level.planes.is_empty())
    }

    /// Makes the matrices of a board, with the planes of its level.
    pub(crate) fn matrices(&self, level: usize, board: usize) -> Matrices {
        self.matrices_with(level, board, &self.levels[level].planes)
    }

    pub(super) fn matrices_with(&self, level: usize, board: usize, planes: &[Plane]) -> Matrices {
        Matrices::new(
            &self.levels[level].boards[board],
            self.cards(level, board),
            self.bunching.as_deref(),
            planes,
        )
    }

    /// Returns the boards of a level whose matrices differ, and for each board its place among those. A river has the same
    /// whichever of its last cards came first.
    pub(crate) fn distinct_matrices(&self, level: usize) -> (Vec<usize>, Vec<usize>) {
        let boards = if self.levels[level].planes.is_empty() { 0 } else { self.levels[level].boards.len() };
        let mut distinct = Vec::new();
        let mut by_cards = std::collections::HashMap::new();
        let place = |board: usize| {
            *by_cards.entry(self.likeness(level, board)).or_insert_with(|| {
                distinct.push(board);
                distinct.len() - 1
            })
        };
        let places = (0..boards).map(place).collect();
        (distinct, places)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::holdem::cards::{bits, parse_board};

    #[test]
    fn a_mirrored_matrix_is_the_one_that_is_filled_whole() {
        let cards = bits(&parse_board("Ks 9s 9d").unwrap());
        let hands: Vec<Combo> = Combo::all().step_by(29).collect();
        let numbers = |ip: Vec<Combo>| {
            let (board, _) = Board::alone(&[hands.clone(), ip], cards);
            let matrices = Matrices::new(&board, cards, None, &Plane::ALL);
            let rows = matrices.numbers.chunks(board.hands[1].len());
            rows.flat_map(|row| row[..board.hands[0].len()].to_vec()).collect::<Vec<_>>()
        };
        let with_one_more = [hands.clone(), vec!["AsAh".parse().unwrap()]].concat();
        assert_eq!(numbers(hands.clone()), numbers(with_one_more));
    }
}
