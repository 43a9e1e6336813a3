//! Rounds a spot's whole strategy and evaluates the result, reading each river once and keeping none.
//!
//! The betting tree is cut at its deals into subtrees, each known by its *top* node. A *task* is a run of one street's
//! subtrees on one board. The pass goes down the streets before the river to find both players' reach at every deal, and
//! then up from the river to find their values. A river's task does it all at once: it reads, rounds and sweeps. Sums
//! over cards are taken in the order of the boards, so nothing depends on the threads.

use std::ops::Range;

use super::Coding;
use super::sweep::{Sweep, Values};
use crate::engine::Evaluation;
use crate::holdem::betting::{Node, NodeId};
use crate::holdem::symmetry::deals;
use crate::holdem::{Combo, Spot, Street};
use crate::plan::range::Weights;
use crate::solution::spot::board::{RealBoard, carried};
use crate::solution::spot::strategies::{Decision, Strategies};
use crate::solution::spot::values::{expected_values, reach_after_deals};
use crate::solution::store::SpotReader;
use crate::solution::threads::{Threads, piece_len};
use crate::{Error, Precision, Result};

/// A subtree costs about as much as this many rows, even if it has no decision.
const ROWS_OF_A_TOP: usize = 4;

/// What holds of a strategy once it is rounded.
pub(in crate::solution) struct Rounded {
    pub evaluation: Evaluation,
    /// Each hand's expected value at each node before the river, in the order of the layout.
    pub values: Vec<f32>,
}

/// Gives `put` the coded strategy of all boards in order, and evaluates what those bytes decode to.
pub(in crate::solution) fn round(
    reader: &SpotReader,
    coding: &Coding,
    iteration: u64,
    threads: &Threads,
    put: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<Rounded> {
    let mut pass = Pass::new(reader, coding, threads);
    let last = pass.tops.len() - 1;
    for layer in 0..last {
        let reach = pass.down(layer, put)?;
        pass.reach.extend(reach);
    }
    let mut values = vec![f32::NAN; pass.spot.layout().values.iter().sum::<u64>() as usize];
    let mut sums = pass.up(last, &[], &mut values, put)?;
    for layer in (0..last).rev() {
        sums = pass.up(layer, &sums, &mut values, &mut |_| Ok(()))?;
    }
    Ok(Rounded { evaluation: pass.evaluation(iteration, &sums[0][0]), values })
}

/// Something for each player, at each top of the next street, on each board. A board's is at its index in the layout.
type AtDeals<T> = Vec<Vec<[T; 2]>>;

struct Pass<'a> {
    reader: &'a SpotReader<'a>,
    spot: &'a Spot,
    coding: &'a Coding,
    threads: &'a Threads,
    weights: Weights,
    /// For each layer of the run-outs, the tops of its street in the tree's order.
    tops: Vec<Vec<NodeId>>,
    /// The boards before the last street that is solved.
    early_boards: Vec<RealBoard>,
    /// It has the boards that the pass has gone down through.
    reach: AtDeals<Vec<f64>>,
}

struct Task {
    layer: usize,
    board: usize,
    /// Indices into the layer's tops.
    tops: Range<usize>,
}

/// One subtree of a task, with its strategies rounded.
struct Subtree<'a> {
    top: NodeId,
    board: &'a RealBoard,
    strategies: Strategies,
    /// Each player's reach at the top, by the hands of the board before.
    reach_above: &'a [Vec<f64>; 2],
}

/// What a task finds on the way up.
#[derive(Default)]
struct Found {
    /// Each player's values at each of its tops, by the hands of the board before and times the board's weight.
    at_tops: Vec<[Values; 2]>,
    /// Rows of [`Rounded::values`], each with its first index there.
    expected: Vec<(usize, Vec<f32>)>,
}

impl<'a> Pass<'a> {
    fn new(reader: &'a SpotReader<'a>, coding: &'a Coding, threads: &'a Threads) -> Self {
        let spot = reader.spot();
        let mut pass = Self {
            reader,
            spot,
            coding,
            threads,
            weights: Weights::new(spot),
            tops: tops_by_street(spot),
            early_boards: Vec::new(),
            reach: Vec::new(),
        };
        for index in 0..spot.runouts().layers[pass.tops.len() - 1].runouts.start {
            let board = pass.board(index);
            pass.early_boards.push(board);
        }
        pass
    }

    fn board(&self, index: usize) -> RealBoard {
        let runouts = self.spot.runouts();
        match deals(&runouts.dealt(index)).last() {
            None => RealBoard::root(self.spot),
            Some(cards) => self.early_boards[runouts.all[index].parent].after(self.spot, cards),
        }
    }

    /// Codes the boards of a layer, and returns the reach at their deals.
    fn down(&self, layer: usize, put: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<AtDeals<Vec<f64>>> {
        let boards = self.spot.runouts().layers[layer].runouts.clone();
        let mut all = vec![vec![[Vec::new(), Vec::new()]; self.tops[layer + 1].len()]; boards.len()];
        let work = |task: Task| {
            let mut at_deals = Vec::new();
            let bytes = self.visit(&task, |Subtree { top, board, strategies, reach_above }| {
                for (player, above) in reach_above.iter().enumerate() {
                    let reach = carried(&board.terminals, player, above);
                    let found = reach_after_deals(self.spot, &strategies, player, top, reach);
                    at_deals.extend(found.into_iter().map(|(next, reach)| (next, player, reach)));
                }
            })?;
            Ok((task, bytes, at_deals))
        };
        self.threads.map_in_order(self.tasks(layer), work, |(task, bytes, at_deals)| {
            for (next, player, reach) in at_deals {
                all[task.board - boards.start][self.top_index(layer + 1, next)][player] = reach;
            }
            put(&bytes)
        })?;
        Ok(all)
    }

    /// Codes and sweeps the boards of a layer, given the sums that the layer `below` has returned. It fills in their
    /// `expected` values, and returns the sums of their values for the boards before them.
    fn up(
        &self,
        layer: usize,
        below: &[Vec<[Values; 2]>],
        expected: &mut [f32],
        put: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<AtDeals<Values>> {
        let mut sums: AtDeals<Values> = vec![Vec::new(); self.early_boards.len().max(1)];
        let work = |task: Task| {
            let mut found = Found::default();
            let bytes = self.visit(&task, |subtree| {
                let values = [0, 1].map(|hero| self.sweep(&task, &subtree, hero, below, &mut found.expected));
                found.at_tops.push(values);
            })?;
            Ok((task, bytes, found))
        };
        self.threads.map_in_order(self.tasks(layer), work, |(task, bytes, found)| {
            let sums = &mut sums[self.spot.runouts().all[task.board].parent];
            for (top, values) in task.tops.zip(found.at_tops) {
                match sums.get_mut(top) {
                    Some(sums) => sums.iter_mut().zip(&values).for_each(|(sum, values)| sum.add(values)),
                    None => sums.push(values),
                }
            }
            for (first, row) in found.expected {
                expected[first..][..row.len()].copy_from_slice(&row);
            }
            put(&bytes)
        })?;
        Ok(sums)
    }

    /// Returns the hero's part of [`Found::at_tops`] for one subtree.
    fn sweep(
        &self,
        task: &Task,
        subtree: &Subtree,
        hero: usize,
        below: &[Vec<[Values; 2]>],
        expected: &mut Vec<(usize, Vec<f32>)>,
    ) -> Values {
        let &Subtree { top, board, ref strategies, reach_above } = subtree;
        let at_deal = |next| {
            let sums = &below[task.board][self.top_index(task.layer + 1, next)][hero];
            sums.map(|sums| self.mean_over_cards(task, &board.combos[hero], sums))
        };
        let mut record = |id, values: &[f64], reach: &[f64]| {
            if self.spot.runouts().layers[task.layer].street < Street::River {
                let row = expected_values(board, hero, values, reach, Precision::F64);
                let first = self.spot.layout().values_at(task.board, hero, id).start as usize;
                expected.push((first, row.into_iter().map(|value| value as f32).collect()));
            }
        };
        let mut sweep =
            Sweep { spot: self.spot, board, strategies, hero, at_deal: &at_deal, record: &mut record };
        let values = sweep.at_top(top, &carried(&board.terminals, 1 - hero, &reach_above[1 - hero]));

        let weight = self.spot.runouts().all[task.board].weight;
        values.map(|values| {
            let mut above = vec![0.0; reach_above[hero].len()];
            for (hand, value) in board.terminals.hands[hero].iter().zip(values) {
                above[usize::from(hand.above)] = weight * value;
            }
            above
        })
    }

    /// Turns the weighted `sums` over the boards after a task's into the mean over all cards. A board that is left out
    /// is a copy with other suits, so a hand gets the mean of the hands that are like it.
    fn mean_over_cards(&self, task: &Task, combos: &[Combo], sums: &[f64]) -> Vec<f64> {
        let runouts = self.spot.runouts();
        let symmetry = &runouts.all[task.board].symmetry;
        let classes: Vec<usize> =
            combos.iter().map(|&combo| symmetry.representative(combo).index()).collect();
        let mut totals = vec![0.0; Combo::COUNT];
        let mut sizes = [0_u8; Combo::COUNT];
        for (&class, sum) in classes.iter().zip(sums) {
            totals[class] += sum;
            sizes[class] += 1;
        }
        let chance = runouts.layers[task.layer + 1].chance;
        classes.into_iter().map(|class| chance * totals[class] / f64::from(sizes[class])).collect()
    }

    /// Reads and codes the strategies of a task, and returns the bytes. `each` gets every subtree as they decode.
    fn visit(&self, task: &Task, mut each: impl FnMut(Subtree)) -> Result<Vec<u8>> {
        let layout = self.spot.layout();
        let read = |player| {
            let rows = layout.rows_among(task.board, player, self.nodes(task.layer, task.tops.clone()));
            self.reader.rows(self.reader.store.strategy_array(), &rows)
        };
        let weights = [read(0)?, read(1)?];
        let mut unread = weights.each_ref().map(Vec::as_slice);
        let board = &self.board(task.board);
        let mut bytes = Vec::with_capacity(weights[0].len() + weights[1].len());
        for index in task.tops.clone() {
            let top = self.tops[task.layer][index];
            let mut strategies = Strategies::default();
            for Decision { id, player, actions } in Decision::of_street(&self.spot.data.tree, top) {
                let hands = &board.stored_hands[player];
                if actions == 1 {
                    strategies.insert(id, vec![vec![1.0; hands.len()]]);
                    continue;
                }
                let (own, rest) = unread[player].split_at(actions * hands.len());
                unread[player] = rest;
                let first = bytes.len();
                self.coding.encode(task.board, own, hands.len(), &mut bytes);
                let rounded = self.coding.decode(task.board, id, &bytes[first..]).ok_or_else(not_finite)?;
                let row = |action: usize| {
                    let stored = &rounded[action * hands.len()..][..hands.len()];
                    hands.iter().map(|&hand| stored[hand]).collect()
                };
                strategies.insert(id, (0..actions).map(row).collect());
            }
            let reach_above = match task.board {
                0 => &self.weights.hands,
                board => &self.reach[self.spot.runouts().all[board].parent][index],
            };
            each(Subtree { top, board, strategies, reach_above });
        }
        Ok(bytes)
    }

    /// Lists the tasks of a layer, in the order of their bytes.
    fn tasks(&self, layer: usize) -> impl Iterator<Item = Task> {
        let layout = self.spot.layout();
        let boards = self.spot.runouts().layers[layer].runouts.clone();
        let entries = |tops: Range<usize>| {
            let of_player = |player| {
                let rows = layout.rows_among(boards.start, player, self.nodes(layer, tops.clone())).rows;
                (rows.len() + ROWS_OF_A_TOP * tops.len()) * layout.boards[boards.start].hands[player]
            };
            of_player(0) + of_player(1)
        };
        let mut runs = Vec::new();
        let mut start = 0;
        for end in 1..=self.tops[layer].len() {
            if end == self.tops[layer].len() || entries(start..end) >= piece_len(layout.len(true)) {
                runs.push(start..end);
                start = end;
            }
        }
        boards.flat_map(move |board| runs.clone().into_iter().map(move |tops| Task { layer, board, tops }))
    }

    /// Returns a range of the tree's nodes that has these subtrees of a layer, and no other of that layer.
    fn nodes(&self, layer: usize, tops: Range<usize>) -> Range<NodeId> {
        let all = &self.tops[layer];
        all[tops.start]..all.get(tops.end).copied().unwrap_or(NodeId(u32::MAX))
    }

    fn top_index(&self, layer: usize, top: NodeId) -> usize {
        self.tops[layer].partition_point(|&other| other < top)
    }

    /// Weighs each player's values at the root.
    fn evaluation(&self, iteration: u64, at_root: &[Values; 2]) -> Evaluation {
        let mean = |player: usize, values: &[f64]| {
            let weighted =
                self.weights.hands[player].iter().zip(values).map(|(weight, value)| weight * value);
            weighted.sum::<f64>() / self.weights.mass
        };
        let values = [0, 1].map(|player| mean(player, &at_root[player].played));
        // Rounding can put a best response a hair below the strategy that it cannot lose to.
        let best = [0, 1].map(|player| mean(player, &at_root[player].best).max(values[player]));
        let nash_conv = (best[0] - values[0]) + (best[1] - values[1]);
        Evaluation { iteration, values: values.into(), best_response_values: best.into(), nash_conv }
    }
}

/// Returns the first nodes of each street from the root's on, in the tree's order.
fn tops_by_street(spot: &Spot) -> Vec<Vec<NodeId>> {
    let mut tops = vec![Vec::new(); spot.runouts().layers.len()];
    tops[0].push(NodeId(0));
    let mut open = vec![(NodeId(0), 0)];
    while let Some((id, layer)) = open.pop() {
        match spot.data.tree.node(id) {
            &Node::Deal { next } if spot.data.solves_boards_after(id) => {
                tops[layer + 1].push(next);
                open.push((next, layer + 1));
            }
            node => open.extend(node.actions().iter().rev().map(|&(_, child)| (child, layer))),
        }
    }
    tops
}

fn not_finite() -> Error {
    Error::input("the strategy has weights that are not finite, so it cannot be rounded")
}
