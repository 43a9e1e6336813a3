//! One piece on one board: its state, and the interpreter that runs a program on it.

use std::ops::Range;

use fearless_simd::dispatch;

use super::aligned::Aligned;
use super::decisions::{self, DecisionState, ScratchRows, UpdateRows};
use super::prefetch::Prefetcher;
use super::terminals::{self, Columns, Probes};
use crate::engine::range::cell::{Cell, MOST_LANES};
use crate::engine::range::{Array, Factors};
use crate::engine::real::Real;
use crate::plan::range::program::{Operation, Piece, Program, REACH_CHANNELS, Row, VALUE_CHANNELS};
use crate::plan::range::{Board, Level};

/// Returns the length of a row of this many hands.
pub(super) fn padded(hands: usize) -> usize {
    hands.next_multiple_of(MOST_LANES)
}

pub(super) struct Task<C> {
    pub board: usize,
    pub piece: usize,
    /// For each array, the first player's rows and then the second's.
    state: Aligned<C>,
    rows: [Range<usize>; 2],
    lens: [usize; 2],
}

/// What a thread needs to run any program.
pub(super) struct Scratch<T> {
    rows: [Aligned<T>; 2],
    strides: [usize; 2],
    columns: Columns<T>,
    pub orbits: Vec<[T; 2]>,
}

impl<T: Real> Scratch<T> {
    pub(super) fn new<'a>(programs: impl Iterator<Item = &'a Program> + Clone, hands: [usize; 2]) -> Self {
        let rows =
            [0, 1].map(|player| programs.clone().map(|program| program.rows[player]).max().unwrap_or(0));
        let terms = programs.flat_map(|program| &program.operations).map(|operation| match operation {
            Operation::Terminals { probes, .. } => probes.iter().map(|probe| probe.terms.len()).sum(),
            _ => 0,
        });
        // An odd number of cache lines keeps the rows from all falling into a few sets of the cache.
        let strides = hands.map(|hands| padded(hands) | MOST_LANES);
        let most = strides[0].max(strides[1]);
        let rows = [0, 1].map(|player| Aligned::zeroed(rows[player] * strides[player]));
        Self {
            rows,
            strides,
            columns: Columns::new(most, terms.max().unwrap_or(0)),
            orbits: vec![[T::ZERO; 2]; most],
        }
    }

    #[inline(always)]
    fn row(&mut self, row: Row, len: usize) -> &mut [T] {
        &mut self.rows[row.player][row.index * self.strides[row.player]..][..len]
    }

    #[inline(always)]
    fn rows(&mut self, player: usize, lens: [usize; 2]) -> ScratchRows<'_, T> {
        ScratchRows { items: &mut self.rows[player], stride: self.strides[player], len: lens[player] }
    }
}

/// What a task runs in one half of a sweep.
pub(super) struct Job<'a> {
    pub board: &'a Board,
    pub piece: &'a Piece,
    pub program: &'a Program,
}

/// What a program reads and writes beyond its task. Each channel of a port is a row of `stride`.
pub(super) struct Ports<'a, T> {
    pub stride: usize,
    /// The reach of each subtree, on the parent board.
    pub above: &'a [T],
    /// The values of each port, on this board.
    pub below: &'a [T],
    /// For the piece's own ports on the way down, and its subtrees on the way up.
    pub out: &'a mut [T],
}

/// What a sweep plays from, and the factors of its updates.
#[derive(Clone, Copy)]
pub(super) struct Play {
    pub from: Array,
    pub factors: Factors,
}

impl<C: Cell> Task<C> {
    pub(super) fn new(level: &Level, pieces: &[Piece], board: usize, piece: usize, arrays: usize) -> Self {
        let rows = pieces[piece].rows.clone();
        let lens = [0, 1].map(|player| padded(level.boards[board].hands[player].len()));
        let state = Aligned::zeroed(arrays * (rows[0].len() * lens[0] + rows[1].len() * lens[1]));
        Self { board, piece, state, rows, lens }
    }

    #[inline(always)]
    fn array_len(&self) -> usize {
        self.rows[0].len() * self.lens[0] + self.rows[1].len() * self.lens[1]
    }

    /// Returns where some of a player's rows of state lie in each array.
    #[inline(always)]
    fn span(&self, player: usize, first: usize, count: usize) -> Range<usize> {
        let start = player * self.rows[0].len() * self.lens[0]
            + (first - self.rows[player].start) * self.lens[player];
        start..start + count * self.lens[player]
    }

    #[inline(always)]
    fn weights(&self, array: Array, player: usize, first: usize, count: usize) -> &[C] {
        &self.state[array as usize * self.array_len()..][self.span(player, first, count)]
    }

    pub(super) fn clear(&mut self) {
        self.state.fill(C::zeroed());
    }

    /// Returns those of a player's `wanted` rows of one array that this task holds, and their numbers.
    pub(super) fn cells(
        &mut self,
        array: Array,
        player: usize,
        wanted: &Range<usize>,
    ) -> (&mut [C], Range<usize>) {
        let own = &self.rows[player];
        let rows = wanted.start.clamp(own.start, own.end)..wanted.end.clamp(own.start, own.end);
        let start = array as usize * self.array_len();
        let span = self.span(player, rows.start, rows.len());
        (&mut self.state[start..][span], rows)
    }

    #[inline(always)]
    fn decision_state(&mut self, player: usize, first: usize, count: usize) -> DecisionState<'_, C> {
        let span = self.span(player, first, count);
        let len = self.array_len();
        let (regrets, rest) = self.state.split_at_mut(len);
        let (sums, predictions) = rest.split_at_mut(len);
        let predictions = predictions.get_mut(span.clone()).unwrap_or_default();
        DecisionState { regrets: &mut regrets[span.clone()], sums: &mut sums[span], predictions }
    }

    pub(super) fn run(
        &mut self,
        simd_level: fearless_simd::Level,
        Job { board, piece, program }: Job,
        Ports { stride, above, below, out }: Ports<C::Real>,
        play: &Play,
        scratch: &mut Scratch<C::Real>,
    ) {
        let lens = self.lens;
        let mut prefetcher = Prefetcher::default();
        for operation in &program.operations {
            match *operation {
                Operation::Import { subtree, channel, to } => {
                    let from = &above[(subtree * REACH_CHANNELS + channel) * stride..][..stride];
                    let hands = &board.hands[to.row.player];
                    let to = scratch.row(to.row, lens[to.row.player]);
                    to[hands.len()..].fill(C::Real::ZERO);
                    to.iter_mut().zip(hands).for_each(|(reach, hand)| *reach = from[usize::from(hand.above)]);
                }
                Operation::Export { port, channel, from } => {
                    let start = ((port - piece.ports.start) * REACH_CHANNELS + channel) * stride;
                    let len = lens[from.player];
                    out[start..][..len].copy_from_slice(scratch.row(from, len));
                }
                Operation::Send { subtree, channel, from } => {
                    let start = ((subtree - piece.subtrees.start) * VALUE_CHANNELS + channel) * stride;
                    let len = lens[from.player];
                    out[start..][..len].copy_from_slice(scratch.row(from, len));
                }
                Operation::Fetch { port, channel, to } => {
                    let from = &below[(port * VALUE_CHANNELS + channel) * stride..][..stride];
                    for (value, &more) in scratch.row(to.row, lens[to.row.player]).iter_mut().zip(from) {
                        *value = if to.fresh { more } else { *value + more };
                    }
                }
                Operation::Prefetch { ref rows, updates } => {
                    prefetcher = self.prefetcher(rows, updates, play.from)
                }
                Operation::Terminals { hero, ref probes } => {
                    let probes = Probes { board, hero, all: probes };
                    let Scratch { rows, strides, columns, .. } = scratch;
                    terminals::evaluate(
                        simd_level,
                        probes,
                        rows,
                        *strides,
                        columns,
                        std::mem::take(&mut prefetcher),
                    );
                }
                Operation::Descend { state, from, ref to } => {
                    let weights = self.weights(play.from, from.player, state, to.len());
                    let rows = scratch.rows(from.player, lens);
                    dispatch!(simd_level, simd => decisions::descend(simd, weights, rows, from, to, &play.factors));
                }
                Operation::Update { state, reach, ref values, to } => {
                    let state = self.decision_state(reach.player, state, values.len());
                    let rows = scratch.rows(reach.player, lens);
                    let update = UpdateRows { reach, values, to };
                    dispatch!(simd_level, simd => decisions::update(simd, state, rows, update, &play.factors));
                }
                Operation::Mean { state, ref values, to } => {
                    let weights = self.weights(play.from, to.row.player, state, values.len());
                    dispatch!(simd_level, simd => decisions::mean(simd, weights, scratch.rows(to.row.player, lens), values, to));
                }
                Operation::Best { ref values, to } => {
                    dispatch!(simd_level, simd => decisions::best(simd, scratch.rows(to.row.player, lens), values, to));
                }
            }
        }
    }

    fn prefetcher(&self, rows: &[Range<usize>; 2], updates: [bool; 2], from: Array) -> Prefetcher {
        let mut prefetcher = Prefetcher::default();
        for (player, rows) in rows.iter().enumerate() {
            let mut add = |array| prefetcher.add(self.weights(array, player, rows.start, rows.len()));
            if updates[player] {
                [Array::Sums, Array::Regrets].into_iter().filter(|&array| array != from).for_each(&mut add);
            }
            add(from);
        }
        prefetcher
    }
}
