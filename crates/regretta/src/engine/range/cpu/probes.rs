//! Evaluates a batch's probes, with a SIMD lane to each.
//!
//! The running sums of a showdown cannot be spread over the hands, but all probes of a board [walk](super::walk) the
//! hands in one order. So their rows are transposed into columns, walked once together, and transposed back.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::prefetch::Stream;
use super::rows::Rows;
use super::tile::{MOST_LANES, Number, Tile, Vector, load, splat};
use super::transpose::{Native, transpose};
use super::walk::{Column, Compatible, Walk};
use crate::aligned::{Aligned, CACHE_LINE};
use crate::plan::range::program::Probe;

/// The total grows by runs of this many hands. A thousand equal terms in a row would all round one way.
const RUN: usize = 32;

/// The probes of a batch, by lane. A showdown pays `weaker * W + not_stronger * N + all * A`, where `W`, `N` and `A`
/// are the compatible reach that is weaker, that which is not stronger, and all of it.
pub(super) struct Probes<T: Number> {
    weaker: Tile<T>,
    not_stronger: Tile<T>,
    all: Tile<T>,
    /// The rows of reach. Spare lanes repeat the first.
    from: [usize; MOST_LANES],
    count: usize,
    showdowns: Outputs,
    totals: Outputs,
}

/// The rows that some lanes write.
struct Outputs {
    rows: [Option<usize>; MOST_LANES],
    /// The lanes from the first that has a row to the last.
    lanes: Range<usize>,
}

impl Outputs {
    fn new(probes: &[&Probe], row: impl Fn(&Probe) -> Option<usize>) -> Self {
        let rows = std::array::from_fn(|lane| row(probes.get(lane)?));
        let start = rows.iter().position(Option::is_some).unwrap_or(0);
        let end = rows.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        Self { rows, lanes: start..end }
    }
}

impl<T: Number> Probes<T> {
    /// There must be at least one, and a lane for each.
    pub(super) fn new(probes: &[Probe]) -> Self {
        // With the lanes that write a kind of row side by side, narrow registers can skip the others.
        let mut probes: Vec<&Probe> = probes.iter().collect();
        probes.sort_by_key(|probe| (probe.total.is_none(), probe.showdown.is_some()));
        let by_lane = |factor: fn(&Probe) -> f64| {
            let mut tile: Tile<T> = bytemuck::Zeroable::zeroed();
            for (lane, probe) in probes.iter().enumerate() {
                tile.as_mut()[lane] = T::narrow(factor(probe));
            }
            tile
        };
        Self {
            weaker: by_lane(|probe| probe.payoffs.win - probe.payoffs.tie),
            not_stronger: by_lane(|probe| probe.payoffs.tie - probe.payoffs.lose),
            all: by_lane(|probe| probe.payoffs.lose),
            from: std::array::from_fn(|lane| probes.get(lane).unwrap_or(&probes[0]).from),
            count: probes.len(),
            showdowns: Outputs::new(&probes, |probe| probe.showdown),
            totals: Outputs::new(&probes, |probe| probe.total),
        }
    }
}

/// A thread's room for a walk.
pub(super) struct Columns<T: Number> {
    columns: Aligned<Tile<T>>,
    /// The showdowns and then the totals of one tile of the hero's hands, before they are transposed back.
    results: Aligned<Tile<T>>,
}

impl<T: Number> Columns<T> {
    pub(super) fn new(count: usize) -> Self {
        Self { columns: Aligned::zeroed(count), results: Aligned::zeroed(2 * T::LANES) }
    }

    /// Fills the columns of reach with the probes' rows times the opponent's `weights`.
    #[inline(always)]
    pub(super) fn take_reach<S: Simd>(
        &mut self,
        simd: S,
        probes: &Probes<T>,
        reach: &Rows<T>,
        weights: &[Tile<T>],
    ) {
        let width = Native::<S, T>::LEN;
        let tiles = weights.len();
        let columns = &mut self.columns[Column::FIRST_REACH..][..tiles * T::LANES];
        for lane in (0..probes.count).step_by(width) {
            let mut rows = [weights; MOST_LANES];
            for (row, &from) in rows.iter_mut().zip(&probes.from[lane..][..width]) {
                *row = reach.row(from, tiles);
            }
            for (tile, columns) in (0..tiles).zip(columns.chunks_exact_mut(T::LANES)) {
                let mut square = [&weights[tile]; MOST_LANES];
                for (line, row) in square.iter_mut().zip(rows).take(width) {
                    *line = &row[tile];
                }
                for part in 0..T::LANES / width {
                    let square = transpose::<S, T>(simd, &square, part * width);
                    for (index, reach) in square.iter().enumerate().take(width) {
                        let hand = part * width + index;
                        let weighted = *reach * weights[tile].as_ref()[hand];
                        weighted.store_slice(&mut columns[hand].as_mut()[lane..][..width]);
                    }
                }
            }
        }
    }

    /// Makes the running sums. The `stream` advances `LINES` times at each step.
    #[inline(always)]
    pub(super) fn sum<S: Simd, const LINES: usize>(&mut self, simd: S, walk: &Walk, mut stream: Stream) {
        let mut columns = WalkedColumns::<T>::new(&mut self.columns, walk);
        let mut total = splat::<S, T>(simd, 0.0);
        for steps in walk.steps().chunks(RUN) {
            let mut run = splat::<S, T>(simd, 0.0);
            for step in steps {
                (0..LINES).for_each(|_| stream.advance());
                // SAFETY: these are the walk's columns.
                unsafe {
                    let reach = columns.get(simd, step.reach);
                    let first = columns.get(simd, step.from[0]) + reach;
                    let second = columns.get(simd, step.from[1]) + reach;
                    run += reach;
                    columns.set::<S>(step.to[0], first);
                    columns.set::<S>(step.to[1], second);
                    columns.set::<S>(step.total, total + run);
                }
            }
            total += run;
        }
    }

    /// Writes the probes' rows of `values` from the running sums. The `streams` advance `LINES` times at each hand.
    #[inline(always)]
    pub(super) fn look_up<S: Simd, const LINES: usize>(
        &mut self,
        simd: S,
        walk: &Walk,
        probes: &Probes<T>,
        values: &mut Rows<T>,
        mut streams: [Stream; 2],
    ) {
        let columns = WalkedColumns::<T>::new(&mut self.columns, walk);
        let (showdowns, totals) = self.results[..2 * T::LANES].split_at_mut(T::LANES);
        let weaker_payoff = load::<S, T>(simd, &probes.weaker);
        let not_stronger_payoff = load::<S, T>(simd, &probes.not_stronger);
        let all_payoff = load::<S, T>(simd, &probes.all);
        let showdown_starts = probes.showdowns.rows.map(|row| values.start(row));
        let total_starts = probes.totals.rows.map(|row| values.start(row));
        let values = values.all();
        // SAFETY: this is the walk's column.
        let total = unsafe { columns.get(simd, walk.total()) };
        for (tile, look_ups) in walk.look_ups().chunks_exact(T::LANES).enumerate() {
            for (hand, look_up) in look_ups.iter().enumerate() {
                (0..LINES).for_each(|_| streams.iter_mut().for_each(Stream::advance));
                // SAFETY: these are the walk's columns.
                let (weaker, not_stronger, all) = unsafe {
                    let twin = columns.get(simd, look_up.twin);
                    (
                        columns.compatible(simd, &look_up.weaker),
                        columns.compatible(simd, &look_up.not_stronger) + twin,
                        total - columns.get(simd, look_up.cards[0]) - columns.get(simd, look_up.cards[1])
                            + twin,
                    )
                };
                let showdown = weaker * weaker_payoff + not_stronger * not_stronger_payoff + all * all_payoff;
                showdowns[hand] = showdown.to_array();
                totals[hand] = all.to_array();
            }
            write_rows::<S, T>(simd, showdowns, &probes.showdowns, &showdown_starts, &mut values[tile..]);
            write_rows::<S, T>(simd, totals, &probes.totals, &total_starts, &mut values[tile..]);
        }
    }
}

/// Transposes the `columns` of a tile of hands into one tile of each of the `outputs`, at its lane's start.
#[inline(always)]
fn write_rows<S: Simd, T: Number>(
    simd: S,
    columns: &[Tile<T>],
    outputs: &Outputs,
    starts: &[usize; MOST_LANES],
    values: &mut [Tile<T>],
) {
    let width = Native::<S, T>::LEN;
    for group in 0..T::LANES / width {
        let lane = group * width;
        if outputs.lanes.end <= lane || lane + width <= outputs.lanes.start {
            continue;
        }
        for part in 0..T::LANES / width {
            let mut square = [&columns[0]; MOST_LANES];
            for (line, column) in square.iter_mut().zip(&columns[part * width..][..width]) {
                *line = column;
            }
            let square = transpose::<S, T>(simd, &square, lane);
            for (row, &start) in square.iter().zip(&starts[lane..][..width]) {
                row.store_slice(&mut values[start].as_mut()[part * width..][..width]);
            }
        }
    }
}

/// Enough columns for one walk. A check of bounds at each look-up would cost as much as the look-up.
struct WalkedColumns<'a, T: Number>(&'a mut [Tile<T>]);

impl<'a, T: Number> WalkedColumns<'a, T> {
    #[inline(always)]
    fn new(columns: &'a mut [Tile<T>], walk: &Walk) -> Self {
        const { assert!(size_of::<Tile<T>>() == CACHE_LINE) };
        Self(&mut columns[..walk.columns()])
    }

    /// # Safety
    ///
    /// The column must be from the walk that this was made for, as in the other methods.
    #[inline(always)]
    unsafe fn get<S: Simd>(&self, simd: S, column: Column) -> Vector<S, T> {
        // SAFETY: a walk's columns are whole tiles under its count, which `new` has checked.
        load::<S, T>(simd, unsafe { &*self.0.as_ptr().byte_add(column.byte_offset()) })
    }

    #[inline(always)]
    unsafe fn set<S: Simd>(&mut self, column: Column, values: Vector<S, T>) {
        // SAFETY: as in `get`.
        unsafe { *self.0.as_mut_ptr().byte_add(column.byte_offset()) = values.to_array() };
    }

    #[inline(always)]
    unsafe fn compatible<S: Simd>(&self, simd: S, sums: &Compatible) -> Vector<S, T> {
        // SAFETY: the caller's contract is the same.
        unsafe { self.get(simd, sums.total) - self.get(simd, sums.cards[0]) - self.get(simd, sums.cards[1]) }
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::engine::range::cpu::tile::{numbers, numbers_mut};
    use crate::engine::workers::levels;
    use crate::holdem::ShowdownPayoffs;
    use crate::plan::range::showdown::Terminal;
    use crate::plan::range::{Board, Hand};

    const HANDS: usize = 1326;

    /// Both players have every hand, each in a class of its own, which takes the most columns.
    fn board_of_all_hands(random: &mut fastrand::Rng) -> Board {
        let mut combos: Vec<_> =
            (0..52).flat_map(|high| (0..high).map(move |low| [high, low])).zip(0..).collect();
        random.shuffle(&mut combos);
        let hand = |(&(cards, above), place)| Hand { cards, above, like: place, twin: place };
        let hands: Vec<Hand> = combos.iter().zip(0..).map(hand).collect();
        let classes = (1..=HANDS as u16).map(|end| [end; 2]).collect();
        Board { hands: [hands.clone(), hands], classes, ..Board::default() }
    }

    #[test]
    fn probes_pay_any_win_tie_and_loss_among_all_1326_hands() {
        let mut random = fastrand::Rng::with_seed(1);
        let board = board_of_all_hands(&mut random);
        let tiles = f32::tiles(HANDS);
        let walk = Walk::new(&board, 0, [tiles * f32::LANES; 2]);
        assert!(walk.columns() <= Walk::most_columns(HANDS));

        // Whole numbers of this size leave nothing to round.
        let mut reach = Rows::<f32>::new(11, tiles);
        let mut probes = Vec::new();
        for from in 0..11 {
            numbers_mut::<f32>(reach.row_mut(from, tiles)).fill_with(|| random.u8(..20).into());
            let [win, tie, lose] = [0; 3].map(|_| random.i8(-50..50).into());
            let payoffs = ShowdownPayoffs { win, tie, lose };
            probes.push(Probe {
                from,
                payoffs,
                showdown: Some(from),
                total: (from % 3 == 0).then_some(11 + from),
            });
        }
        let by_hand = |rows: &Rows<f32>, row: usize| -> Vec<f64> {
            let row = numbers::<f32>(rows.row(row, tiles));
            board.hands[0].iter().map(|hand| row[usize::from(hand.above)].into()).collect()
        };

        for level in levels() {
            let mut values = Rows::<f32>::new(22, tiles);
            let mut columns = Columns::<f32>::new(walk.columns());
            let by_lane = Probes::new(&probes);
            let stream = Stream::new(&probes, 0..0, 1);
            dispatch!(level, simd => {
                columns.take_reach(simd, &by_lane, &reach, &vec![[1.0; 16]; tiles]);
                columns.sum::<_, 1>(simd, &walk, stream);
                columns.look_up::<_, 1>(simd, &walk, &by_lane, &mut values, [stream; 2]);
            });
            for probe in &probes {
                let expected = |terminal| board.evaluate(terminal, 0, &by_hand(&reach, probe.from));
                assert_eq!(by_hand(&values, probe.from), expected(Terminal::Showdown(probe.payoffs)));
                if let Some(total) = probe.total {
                    assert_eq!(by_hand(&values, total), expected(Terminal::COMPATIBLE_REACH));
                }
            }
        }
    }
}
