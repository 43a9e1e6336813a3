//! Folds chance and payoffs into sparse rows.

use super::{Row, Slot};
use crate::game::Tree;

/// Rows, each a run of entries in two shared arrays.
#[derive(Debug)]
pub(super) struct Rows {
    pub runs: Vec<Run>,
    pub columns: Vec<Slot>,
    payoffs: Vec<f64>,
    opponents: usize,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Run {
    pub start: usize,
    pub len: usize,
}

impl Rows {
    /// One row for each sequence of the game, with sequences for columns. `stand_ins` names the sequence
    /// that counts in place of each, and `value` turns a player's payoff into the plan's units.
    pub(super) fn collect(tree: &Tree, stand_ins: &[u32], value: impl Fn(usize, f64) -> f64) -> Self {
        let opponents = tree.players() - 1;
        let mut runs = vec![Run::default(); stand_ins.len()];
        tree.for_each_terminal(|chance, sequences, payoffs| {
            for (player, (own, &payoff)) in sequences.iter().zip(payoffs).enumerate() {
                runs[stand_ins[own.0 as usize] as usize].len +=
                    usize::from(chance * value(player, payoff) != 0.0);
            }
        });
        let mut entries = 0;
        for run in &mut runs {
            run.start = entries;
            entries += std::mem::take(&mut run.len);
        }
        let mut rows = Self {
            runs,
            columns: vec![Slot(0); entries * opponents],
            payoffs: vec![0.0; entries],
            opponents,
        };
        tree.for_each_terminal(|chance, sequences, payoffs| {
            for (player, (own, &payoff)) in sequences.iter().zip(payoffs).enumerate() {
                let payoff = chance * value(player, payoff);
                if payoff == 0.0 {
                    continue;
                }
                let run = &mut rows.runs[stand_ins[own.0 as usize] as usize];
                let entry = run.start + run.len;
                run.len += 1;
                rows.payoffs[entry] = payoff;
                let others = sequences[..player].iter().chain(&sequences[player + 1..]);
                for (column, other) in rows.columns[entry * opponents..].iter_mut().zip(others) {
                    *column = Slot(stand_ins[other.0 as usize]);
                }
            }
        });
        rows.merge_equal_columns();
        rows
    }

    pub(super) fn get(&self, row: usize) -> Row<'_> {
        let Run { start, len } = self.runs[row];
        let columns = &self.columns[start * self.opponents..][..len * self.opponents];
        Row { payoffs: &self.payoffs[start..][..len], columns }
    }

    /// Sorts each row, and adds up the entries that differ only by moves of chance that nobody saw.
    fn merge_equal_columns(&mut self) {
        let width = self.opponents;
        let (mut order, mut payoffs, mut columns) = (Vec::new(), Vec::new(), Vec::new());
        for index in 0..self.runs.len() {
            let row = self.get(index);
            let key = |entry: usize| &row.columns[entry * width..][..width];
            if (1..row.payoffs.len()).all(|entry| key(entry - 1) < key(entry)) {
                continue;
            }
            order.clear();
            order.extend(0..row.payoffs.len());
            order.sort_by_key(|&entry| key(entry));
            payoffs.clear();
            columns.clear();
            for equal in order.chunk_by(|&a, &b| key(a) == key(b)) {
                payoffs.push(equal.iter().map(|&entry| row.payoffs[entry]).sum());
                columns.extend_from_slice(key(equal[0]));
            }
            let run = &mut self.runs[index];
            run.len = payoffs.len();
            self.payoffs[run.start..][..run.len].copy_from_slice(&payoffs);
            self.columns[run.start * width..][..columns.len()].copy_from_slice(&columns);
        }
    }
}
