//! A board with its real suits, and where the numbers of its hands are stored.
//!
//! A solution stores one board of each suit class, with the hands in the order of their combos. If hearts and spades
//! are alike, `AsKs` after the turn `2s` has the numbers that are stored for `AhKh` after `2h`.

use std::sync::OnceLock;

use super::position::cached;
use crate::Result;
use crate::holdem::betting::NodeId;
use crate::holdem::cards::bits;
use crate::holdem::symmetry::{Renaming, rename_both, renamed};
use crate::holdem::{Card, Combo, ShowdownPayoffs, Spot};
use crate::plan::range::Board;
use crate::plan::range::matrices::{Matrices, Plane};
use crate::plan::range::showdown::Terminal;
use crate::solution::store::SpotReader;

/// Every vector over a player's hands is in the order of `combos`.
pub(in crate::solution) struct RealBoard {
    /// The cards since the root.
    pub dealt: Vec<Card>,
    /// The hands of the spot's scope that the board leaves: by strength on the river, and by combo before it.
    pub combos: [Vec<Combo>; 2],
    pub terminals: Board,
    /// The layout's board of the same suit class.
    pub stored_board: usize,
    /// Each hand's index on the stored board.
    pub stored_hands: [Vec<usize>; 2],
    /// The results of all pairs of hands over the cards to come.
    runouts: OnceLock<Matrices>,
    /// The same without the ties, which take as long again.
    leads: OnceLock<Matrices>,
}

impl RealBoard {
    pub(super) fn root(spot: &Spot) -> Self {
        Self::new(spot, &spot.data.scope.hands, Vec::new())
    }

    pub(super) fn after(&self, spot: &Spot, cards: &[Card]) -> Self {
        Self::new(spot, &self.combos, [&self.dealt[..], cards].concat())
    }

    fn new(spot: &Spot, above: &[Vec<Combo>; 2], dealt: Vec<Card>) -> Self {
        let (terminals, combos) = Board::in_spot(spot, above, bits(spot.board()) | bits(&dealt));
        let suits = spot.data.scope.symmetry.to_solved(&dealt);
        let stored_cards = renamed(suits, &dealt);
        let stored_hands = combos.each_ref().map(|combos| sorted_indices(combos, suits));
        let stored_board = spot.layout().board(&stored_cards);
        Self {
            dealt,
            combos,
            terminals,
            stored_board,
            stored_hands,
            runouts: OnceLock::new(),
            leads: OnceLock::new(),
        }
    }

    /// Gives the weights that the hands have in a spot's ranges.
    pub(super) fn weights(&self, spot: &Spot) -> [Vec<f64>; 2] {
        [0, 1].map(|player| {
            self.combos[player].iter().map(|&combo| spot.data.ranges[player].weight(combo)).collect()
        })
    }

    /// Reads the value of each of a player's hands at a node of the flop or the turn.
    pub(super) fn stored_values(&self, reader: &SpotReader, node: NodeId, player: usize) -> Result<Vec<f64>> {
        let values = reader.values(reader.spot().layout().values_at(self.stored_board, player, node))?;
        Ok(self.stored_hands[player].iter().map(|&hand| values[hand]).collect())
    }

    /// For each of the hero's hands, sums the opponent's `reach` over the hands that share no card with it.
    pub(super) fn compatible_reach(&self, hero: usize, reach: &[f64]) -> Vec<f64> {
        self.terminals.evaluate(Terminal::COMPATIBLE_REACH, hero, reach)
    }

    /// Gives the counterfactual values of a showdown after all cards to come. The board must be before the river, and without bunching.
    pub(super) fn check_down(
        &self,
        spot: &Spot,
        payoffs: ShowdownPayoffs,
        hero: usize,
        reach: &[f64],
    ) -> Vec<f64> {
        let cards = bits(spot.board()) | bits(&self.dealt);
        let runouts = self.runouts.get_or_init(|| Matrices::new(&self.terminals, cards, None, &Plane::ALL));
        runouts.evaluate(Plane::factors(payoffs, hero), hero, reach)
    }

    /// Gives what [`check_down`](Self::check_down) would for a win of 1 and a loss of -1.
    pub(super) fn leads(&self, spot: &Spot, hero: usize, reach: &[f64]) -> crate::Result<Vec<f64>> {
        let cards = bits(spot.board()) | bits(&self.dealt);
        let leads = cached(&self.leads, || Ok(Matrices::new(&self.terminals, cards, None, &[Plane::Lead])))?;
        Ok(leads.evaluate(Plane::factors(ShowdownPayoffs::split(1.0, -1.0), hero), hero, reach))
    }

    /// Spreads a vector over a player's hands to all 1,326 combos. The other combos get `absent`.
    pub(super) fn dense(&self, player: usize, numbers: &[f64], absent: f64) -> Vec<f64> {
        let mut dense = vec![absent; Combo::COUNT];
        for (combo, &number) in self.combos[player].iter().zip(numbers) {
            dense[combo.index()] = number;
        }
        dense
    }
}

/// Gives each combo the index that it would have if all were renamed and then sorted.
fn sorted_indices(combos: &[Combo], suits: Renaming) -> Vec<usize> {
    let renamed: Vec<usize> = combos.iter().map(|&combo| rename_both(suits, combo).index()).collect();
    let mut below = [0u16; Combo::COUNT];
    for &combo in &renamed {
        below[combo] = 1;
    }
    let mut count = 0;
    for entry in &mut below {
        count += std::mem::replace(entry, count);
    }
    renamed.into_iter().map(|combo| below[combo].into()).collect()
}

/// Takes a vector over a player's hands on the board before `board` to the hands that `board` leaves.
pub(super) fn carried(board: &Board, player: usize, above: &[f64]) -> Vec<f64> {
    board.hands[player].iter().map(|hand| above[usize::from(hand.above)]).collect()
}

/// Multiplies two vectors hand by hand.
pub(super) fn times(one: &[f64], other: &[f64]) -> Vec<f64> {
    one.iter().zip(other).map(|(a, b)| a * b).collect()
}

/// Adds a vector to `totals`, hand by hand.
pub(super) fn add(totals: &mut [f64], parts: &[f64]) {
    totals.iter_mut().zip(parts).for_each(|(total, part)| *total += part);
}

/// Adds the product of two vectors to `totals`, hand by hand.
pub(super) fn add_products(totals: &mut [f64], one: &[f64], other: &[f64]) {
    for (total, (a, b)) in totals.iter_mut().zip(one.iter().zip(other)) {
        *total += a * b;
    }
}
