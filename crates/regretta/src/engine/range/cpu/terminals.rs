//! Terminals, with a SIMD lane to each probe.
//!
//! The running sums of a showdown cannot be spread over the hands, but all terminals of a board walk the hands
//! in one order. So the probes' rows are transposed, walked once together, and transposed back.
//!
//! The walk notes for each of the hero's hands the compatible reach before its class of strength plus that after it.
//! The stronger part is the total less the second of those, so the note less the total is the hand's
//! [lead](crate::plan::range::Payoffs).

use fearless_simd::{Level, Simd, SimdBase, dispatch};

use super::aligned::Aligned;
use super::decisions::put;
use super::prefetch::Prefetcher;
use crate::engine::lanes::{Lanes, Vector, Widest};
use crate::engine::range::cell::MOST_LANES;
use crate::engine::real::Real;
use crate::plan::range::program::{Probe, Term};
use crate::plan::range::{Board, Hand};

/// A power of two above every card, so that masking an index proves it in bounds.
const CARD_SLOTS: usize = 64;
/// The total grows by runs of at most this many hands. A thousand equal terms in a row would all round one way.
const RUN: usize = 32;

/// A vector over the probes for each hand.
pub(super) struct Columns<T> {
    /// The opponent's reach, with a last hand that has none.
    reach: Aligned<T>,
    /// For the hero: the opponent's reach that is weaker, plus that which is not stronger.
    ahead: Aligned<T>,
    /// The terms of the probes in hand, ready for the inner loop.
    terms: Vec<ReadyTerm<T>>,
}

struct ReadyTerm<T> {
    lane: usize,
    start: usize,
    base: T,
    margin: T,
    fresh: bool,
}

impl<T: Real> Columns<T> {
    pub(super) fn new(stride: usize, most_terms: usize) -> Self {
        Self {
            reach: Aligned::zeroed((stride + 1) * MOST_LANES),
            ahead: Aligned::zeroed(stride * MOST_LANES),
            terms: Vec::with_capacity(most_terms),
        }
    }
}

/// The opponent's reach over the hands that have been walked: in all, and by card.
struct RunningSums<L> {
    total: L,
    by_card: [L; CARD_SLOTS],
}

impl<L: Copy + std::ops::Sub<Output = L>> RunningSums<L> {
    /// Returns the total without the hands that share a card with `hand`. Its twin is taken away twice.
    #[inline(always)]
    fn without(&self, hand: &Hand) -> L {
        self.total
            - self.by_card[usize::from(hand.cards[0]) % CARD_SLOTS]
            - self.by_card[usize::from(hand.cards[1]) % CARD_SLOTS]
    }
}

/// The probes of one operation, and the board and the hero that they are evaluated for.
#[derive(Clone, Copy)]
pub(super) struct Probes<'a> {
    pub board: &'a Board,
    pub hero: usize,
    pub all: &'a [Probe],
}

/// Adds the values of the probes' terminals to the hero's rows. Each player's `rows` are that player's `stride` apart.
pub(super) fn evaluate<T: Real>(
    simd_level: Level,
    probes: Probes,
    rows: &mut [Aligned<T>; 2],
    stride: [usize; 2],
    columns: &mut Columns<T>,
    prefetcher: Prefetcher,
) {
    dispatch!(simd_level, simd => evaluate_with(simd, probes, rows, stride, columns, prefetcher));
}

#[inline(always)]
fn evaluate_with<S: Simd, T: Real>(
    simd: S,
    Probes { board, hero, all: probes }: Probes,
    rows: &mut [Aligned<T>; 2],
    stride: [usize; 2],
    columns: &mut Columns<T>,
    mut prefetcher: Prefetcher,
) {
    let width = <Widest<S, T> as Lanes<S, T>>::WIDTH;
    let own = &board.hands[hero];
    let other = &board.hands[1 - hero];
    let zero = <Widest<S, T>>::all(simd, T::ZERO);
    let reach = &mut *columns.reach;
    let ahead = &mut *columns.ahead;
    for probes in probes.chunks(width) {
        // Spare lanes repeat the first probes.
        let mut starts = [0; MOST_LANES];
        for (start, probe) in starts.iter_mut().zip(probes.iter().cycle()) {
            *start = probe.from.index * stride[1 - hero];
        }
        let from = &*rows[1 - hero];
        for first in (0..other.len()).step_by(width) {
            let mut square = [zero; MOST_LANES];
            for lane in 0..width {
                square[lane] = Lanes::load(simd, from, starts[lane] + first);
            }
            (0..width / 4).for_each(|_| prefetcher.advance());
            let square = transpose::<S, T>(square);
            let to = &mut reach[first * width..][..width * width];
            for (lane, column) in square.iter().enumerate().take(width) {
                column.store(to, lane * width);
            }
        }
        zero.store(reach, other.len() * width);

        let mut all = RunningSums { total: zero, by_card: [zero; CARD_SLOTS] };
        walk(simd, board, hero, reach, ahead, &mut all, &mut prefetcher);

        columns.terms.clear();
        for (lane, probe) in probes.iter().enumerate() {
            columns.terms.extend(probe.terms.iter().map(|&Term { base, margin, to }| {
                let base = T::narrow(base);
                let margin = T::narrow(margin);
                ReadyTerm { lane, start: to.row.index * stride[hero], base, margin, fresh: to.fresh }
            }));
        }
        let to = &mut *rows[hero];
        for (first, hands) in (0..).step_by(width).zip(own.chunks(width)) {
            let mut totals = [zero; MOST_LANES];
            let mut leads = [zero; MOST_LANES];
            for (lane, hand) in hands.iter().enumerate().take(width) {
                prefetcher.advance();
                let like = usize::from(hand.like);
                let total = all.without(&own[like]);
                let twin = usize::from(own[like].twin).min(other.len());
                totals[lane] = total + Lanes::load(simd, reach, twin * width);
                leads[lane] = <Widest<S, T>>::load(simd, ahead, like * width) - total;
            }
            let totals = transpose::<S, T>(totals);
            let leads = transpose::<S, T>(leads);
            for term in &columns.terms {
                let total = totals[term.lane % MOST_LANES];
                let lead = leads[term.lane % MOST_LANES];
                let value = total * Lanes::all(simd, term.base) + lead * Lanes::all(simd, term.margin);
                put(simd, value, term.fresh, to, term.start + first);
            }
        }
    }
}

/// Walks both players' hands from the weakest class to the strongest, adding the opponent's to `sums` and filling
/// `ahead`.
#[inline(always)]
fn walk<S: Simd, T: Real, L: Lanes<S, T>>(
    simd: S,
    board: &Board,
    hero: usize,
    reach: &[T],
    ahead: &mut [T],
    sums: &mut RunningSums<L>,
    prefetcher: &mut Prefetcher,
) {
    let mut starts = [0; 2];
    for ends in &board.classes {
        let ends = ends.map(usize::from);
        let own = starts[hero]..ends[hero];
        let other = starts[1 - hero]..ends[1 - hero];
        starts = ends;
        let ahead = &mut ahead[own.start * L::WIDTH..own.end * L::WIDTH];
        let own = &board.hands[hero][own];
        for (hand, ahead) in own.iter().zip(ahead.chunks_exact_mut(L::WIDTH)) {
            sums.without(hand).store(ahead, 0);
        }
        let reach = reach[other.start * L::WIDTH..other.end * L::WIDTH].chunks(RUN * L::WIDTH);
        for (hands, reach) in board.hands[1 - hero][other].chunks(RUN).zip(reach) {
            let mut run = L::all(simd, T::ZERO);
            for (hand, reach) in hands.iter().zip(reach.chunks_exact(L::WIDTH)) {
                let reach = L::load(simd, reach, 0);
                prefetcher.advance();
                run = run + reach;
                for card in hand.cards {
                    let sum = &mut sums.by_card[usize::from(card) % CARD_SLOTS];
                    *sum = *sum + reach;
                }
            }
            sums.total = sums.total + run;
        }
        for (hand, ahead) in own.iter().zip(ahead.chunks_exact_mut(L::WIDTH)) {
            prefetcher.advance();
            (L::load(simd, ahead, 0) + sums.without(hand)).store(ahead, 0);
        }
    }
}

/// Transposes as many vectors as a vector has lanes.
#[inline(always)]
fn transpose<S: Simd, T: Real>(mut square: [Widest<S, T>; MOST_LANES]) -> [Widest<S, T>; MOST_LANES] {
    let width = <Widest<S, T> as Lanes<S, T>>::WIDTH;
    for _ in 0..width.ilog2() {
        let old = square;
        for pair in 0..width / 2 {
            let (low, high) = old[pair].0.interleave(old[pair + width / 2].0);
            square[2 * pair] = Vector(low);
            square[2 * pair + 1] = Vector(high);
        }
    }
    square
}
