//! A board with its real suits, and where the numbers of its hands are stored.

use crate::Result;
use crate::engine::normalise;
use crate::holdem::betting::NodeId;
use crate::holdem::cards::bits;
use crate::holdem::layout::Rows;
use crate::holdem::symmetry::{rename, rename_both};
use crate::holdem::{Card, Combo, Spot};
use crate::plan::range::Board;
use crate::solution::store::SpotReader;

/// Vectors over hands are in the order of `combos`.
pub(super) struct View {
    /// The cards since the root.
    pub dealt: Vec<Card>,
    /// The hands of the spot's scope that the board leaves. Before the river they are in order.
    pub combos: [Vec<Combo>; 2],
    pub board: Board,
    /// The board of its suit class that was solved, and each hand's place on that one.
    solved: usize,
    places: [Vec<usize>; 2],
}

impl View {
    pub(super) fn root(spot: &Spot) -> Self {
        Self::new(spot, &spot.0.scope.hands, Vec::new())
    }

    pub(super) fn after(&self, spot: &Spot, card: Card) -> Self {
        Self::new(spot, &self.combos, [&self.dealt[..], &[card]].concat())
    }

    fn new(spot: &Spot, above: &[Vec<Combo>; 2], dealt: Vec<Card>) -> Self {
        let (board, combos) = Board::alone(above, bits(spot.board()) | bits(&dealt));
        let suits = spot.0.scope.symmetry.to_solved(&dealt);
        let places = combos.each_ref().map(|combos| {
            let renamed: Vec<Combo> = combos.iter().map(|&combo| rename_both(suits, combo)).collect();
            let mut sorted = renamed.clone();
            sorted.sort_unstable();
            renamed.iter().map(|combo| sorted.partition_point(|other| other < combo)).collect()
        });
        let solved = spot.layout().board(&dealt.iter().map(|&card| rename(suits, card)).collect::<Vec<_>>());
        Self { dealt, combos, board, solved, places }
    }

    /// For each action of a decision, each hand's probability of it.
    pub(super) fn strategy(
        &self,
        reader: &SpotReader,
        node: NodeId,
        player: usize,
        actions: usize,
    ) -> Result<Vec<Vec<f64>>> {
        let (places, row) = (&self.places[player], reader.spot().layout().places[node.0 as usize].row);
        let mut strategy = vec![vec![1.0; places.len()]; actions];
        if actions > 1 {
            let weights = reader.rows(
                reader.store.judged(),
                &Rows { board: self.solved, player, rows: row..row + actions },
            )?;
            let mut own = vec![0.0; actions];
            for (hand, &place) in places.iter().enumerate() {
                own.iter_mut()
                    .zip(weights.chunks(places.len()))
                    .for_each(|(own, row)| *own = row[place].max(0.0));
                normalise(&mut own);
                strategy.iter_mut().zip(&own).for_each(|(row, &probability)| row[hand] = probability);
            }
        }
        Ok(strategy)
    }

    /// The value of each of a player's hands at a node of the flop or the turn.
    pub(super) fn stored_values(&self, reader: &SpotReader, node: NodeId, player: usize) -> Result<Vec<f64>> {
        let values = reader.values(reader.spot().layout().values_at(self.solved, player, node))?;
        Ok(self.places[player].iter().map(|&place| values[place]).collect())
    }

    /// For each of the hero's hands, the opponent's `reach` over the hands that it can meet.
    pub(super) fn met(&self, hero: usize, reach: &[f64]) -> Vec<f64> {
        self.board.settle(hero, reach).into_iter().map(|[met, _]| met).collect()
    }
}

/// A vector over a player's hands on the board before `board`, for those that it leaves.
pub(super) fn carried(board: &Board, player: usize, above: &[f64]) -> Vec<f64> {
    board.hands[player].iter().map(|hand| above[usize::from(hand.above)]).collect()
}

pub(super) fn times(one: &[f64], other: &[f64]) -> Vec<f64> {
    one.iter().zip(other).map(|(a, b)| a * b).collect()
}
