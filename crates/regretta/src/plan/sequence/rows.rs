//! Folds chance and payoffs into sparse rows.

use super::{Row, Slot};
use crate::game::{GameTree, Sequence};
use crate::plan::Units;

/// Rows, each a run of entries in two shared arrays.
#[derive(Debug, Clone)]
pub(crate) struct Rows {
    pub(super) runs: Vec<RowRun>,
    pub columns: Vec<Slot>,
    pub payoffs: Vec<f64>,
    opponents: usize,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct RowRun {
    pub start: usize,
    pub len: usize,
}

/// Calls `visit` for each payoff that is not zero and that chance can lead to: with its owner's sequence, those of
/// the players before and after the owner, and the payoff in `units` times the probability of chance.
pub(super) fn for_each_entry(
    GameTree { tree, locks, .. }: &GameTree,
    units: &Units,
    mut visit: impl FnMut(Sequence, [&[Sequence]; 2], f64),
) {
    tree.for_each_terminal(locks, |chance, sequences, payoffs| {
        for (player, &payoff) in
            payoffs.iter().enumerate().filter(|&(_, &payoff)| payoff != 0.0 && chance != 0.0)
        {
            let others = [&sequences[..player], &sequences[player + 1..]];
            visit(sequences[player], others, chance * units.value(player, payoff));
        }
    });
}

impl Rows {
    /// Returns one row for each sequence of the game, with sequences for columns. `stand_ins` names the sequence
    /// that counts in place of each.
    pub(crate) fn collect(game: &GameTree, stand_ins: &[u32], units: &Units) -> Self {
        let opponents = game.tree.players() - 1;
        let mut runs = vec![RowRun::default(); stand_ins.len()];
        for_each_entry(game, units, |own, _, _| runs[stand_ins[own.0 as usize] as usize].len += 1);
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
        for_each_entry(game, units, |own, [before, after], payoff| {
            let run = &mut rows.runs[stand_ins[own.0 as usize] as usize];
            let entry = run.start + run.len;
            run.len += 1;
            rows.payoffs[entry] = payoff;
            for (column, other) in
                rows.columns[entry * opponents..].iter_mut().zip(before.iter().chain(after))
            {
                *column = Slot(stand_ins[other.0 as usize]);
            }
        });
        rows.merge_equal_columns();
        rows
    }

    pub(super) fn empty(game: &GameTree) -> Self {
        let runs = vec![RowRun::default(); game.tree.sequences as usize];
        Self { runs, columns: Vec::new(), payoffs: Vec::new(), opponents: game.tree.players() - 1 }
    }

    pub(crate) fn get(&self, row: usize) -> Row<'_> {
        let RowRun { start, len } = self.runs[row];
        let columns = &self.columns[start * self.opponents..][..len * self.opponents];
        Row { payoffs: &self.payoffs[start..][..len], columns }
    }

    /// Sorts each row, and adds up the entries that differ only by moves of chance that nobody saw.
    fn merge_equal_columns(&mut self) {
        let width = self.opponents;
        let mut order = Vec::new();
        let mut payoffs = Vec::new();
        let mut columns = Vec::new();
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
