//! Runs a program on one board.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};

use super::decisions::Decide;
use super::matching::Decision;
use super::play::Play;
use super::prefetch::Stream;
use super::probes::Probes;
use super::scratch::Scratch;
use super::split::Split;
use super::state::SweptState;
use super::tile::{Number, Stored, Tile, numbers, numbers_mut};
use super::values::{Channel, Slot};
use super::walk::Walk;
use crate::engine::range::sweeps::Aim;
use crate::engine::real::Real;
use crate::plan::range::Board;
use crate::plan::range::program::{
    Ascent, Batch, Batching, Descent, Piece, Places, Program, State, VALUE_CHANNELS,
};

/// A batch has a probe for each of so many `lanes`.
pub(super) fn batching(lanes: usize) -> Batching {
    Batching { probes: lanes, places: Places::Apart }
}

/// A program, with the probes of each batch laid out by lane.
pub(super) struct CpuProgram<T: Number> {
    pub program: Program,
    probes: Vec<Option<Box<Probes<T>>>>,
}

impl<T: Number> CpuProgram<T> {
    pub(super) fn new(program: Program) -> Self {
        let by_lane =
            |batch: &Batch| (!batch.probes.is_empty()).then(|| Box::new(Probes::new(&batch.probes)));
        Self { probes: program.batches.iter().map(by_lane).collect(), program }
    }
}

/// What a program reads and writes beyond its board. Rows are `stride` tiles apart, as in [`Ports`](super::ports::Ports).
pub(super) struct BoardPorts<'a, T: Number> {
    pub stride: usize,
    /// The reach at each port of the parent board.
    pub above: &'a [Tile<T>],
    /// The values of each port.
    pub below: &'a [Tile<T>],
    /// For the piece's own ports on the way down, and its subtrees on the way up.
    pub out: &'a mut [Tile<T>],
    /// Whether values that are sent replace those in `out`, and are not added to them.
    pub is_fresh: bool,
}

/// One piece on one board, in one half of a sweep.
pub(super) struct Interpreter<'a, C: Stored> {
    pub simd: Level,
    pub play: &'a Play<C::Real>,
    pub program: &'a CpuProgram<C::Real>,
    pub piece: &'a Piece,
    pub board: &'a Board,
    pub walk: &'a Walk,
    /// The weights of the opponent's range, as a row.
    pub range: &'a [Tile<C::Real>],
    /// The length of each player's rows.
    pub tiles: [usize; 2],
    /// The piece's rows on the board.
    pub state: SweptState<'a, C>,
    pub ports: BoardPorts<'a, C::Real>,
    pub scratch: &'a mut Scratch<C::Real>,
}

impl<C: Stored> Interpreter<'_, C> {
    pub(super) fn run(&mut self) {
        let CpuProgram { program: Program { batches, .. }, probes } = self.program;
        for (index, (batch, probes)) in batches.iter().zip(probes).enumerate() {
            dispatch!(self.simd, simd => for descent in &batch.descents {
                self.descend(simd, descent);
            });
            if let Some(probes) = probes {
                // After the last batch comes the first on the next board.
                let next = batches.get(index + 1).unwrap_or(&batches[0]);
                // A batch has about 40 bytes of each array for a hand at 16 bits, and twice that at the other widths.
                if size_of::<C>() == 2 {
                    self.probe::<1>(probes, batch, next);
                } else {
                    self.probe::<2>(probes, batch, next);
                }
            }
            for channel in 0..self.play.channels() {
                dispatch!(self.simd, simd => for ascent in &batch.ascents {
                    self.ascend(simd, ascent, channel);
                });
            }
        }
    }

    #[inline(always)]
    fn descend<S: Simd>(&mut self, simd: S, descent: &Descent) {
        let Self { play, piece, board, state, ports, scratch, .. } = self;
        let opponent = 1 - play.sweep.hero;
        let tiles = self.tiles[opponent];
        match *descent {
            Descent::Import { port, to } => {
                scratch
                    .reach
                    .row_mut(to, tiles)
                    .copy_from_slice(&ports.above[port * ports.stride..][..tiles]);
            }
            Descent::Split { state: rows, from, ref to } => {
                let split = Split::<C> {
                    decision: decision(piece, opponent, rows, to.len(), tiles),
                    reach: scratch.reach.view(tiles),
                    from,
                    to,
                    uniform_share: play.uniform_share,
                    factors: play.sums.filter(|_| state.opponent_sums.is_some()),
                };
                let weights = state.opponent_weights;
                let sums = state.opponent_sums.as_deref_mut().unwrap_or_default();
                split.run(simd, weights, sums);
            }
            Descent::Export { port, from } => {
                let from = numbers::<C::Real>(scratch.reach.row(from, tiles));
                let to = numbers_mut::<C::Real>(&mut ports.out[(port - piece.ports.start) * ports.stride..]);
                for (reach, hand) in to.iter_mut().zip(&board.hands[opponent]) {
                    *reach = from[usize::from(hand.above)];
                }
            }
        }
    }

    /// Evaluates the probes of a batch. Meanwhile it fetches the hero's state for that batch and the opponent's for the
    /// `next`: for each hand, up to `LINES` cache lines of each array.
    fn probe<const LINES: usize>(&mut self, probes: &Probes<C::Real>, batch: &Batch, next: &Batch) {
        let hero = self.play.sweep.hero;
        let walk = self.walk;
        let tiles = |player: usize, rows: Range<usize>| {
            let start = self.piece.rows[player].start;
            (rows.start - start) * self.tiles[player]..(rows.end - start) * self.tiles[player]
        };
        let SweptState { opponent_weights, opponent_sums, hero_weights, .. } = &self.state;
        let soon =
            Stream::new(hero_weights, tiles(hero, batch.hero_state.clone()), LINES * walk.steps().len());
        let end = batch.opponent_state.end;
        let ahead = tiles(1 - hero, end..end + next.opponent_state.len());
        let later = [opponent_weights, opponent_sums.as_deref().unwrap_or(opponent_weights)]
            .map(|array| Stream::new(array, ahead.clone(), LINES * walk.look_ups().len()));

        let Scratch { reach, values, columns, .. } = self.scratch;
        dispatch!(self.simd, simd => columns.take_reach(simd, probes, reach, self.range));
        dispatch!(self.simd, simd => columns.sum::<_, LINES>(simd, walk, soon));
        dispatch!(self.simd, simd => columns.look_up::<_, LINES>(simd, walk, probes, values, later));
    }

    #[inline(always)]
    fn ascend<S: Simd>(&mut self, simd: S, ascent: &Ascent, channel_index: usize) {
        let Self { play, program, piece, board, state, ports, scratch, .. } = self;
        let hero = play.sweep.hero;
        let tiles = self.tiles[hero];
        let channel = Channel::new(scratch.values.view(tiles), &program.program, channel_index);
        let start = |index: usize| (index * VALUE_CHANNELS + channel_index) * ports.stride;
        match *ascent {
            Ascent::Fetch { port, to } => channel.fetch(simd, &ports.below[start(port)..], to),
            Ascent::Add { from, to } => channel.add(simd, from, to),
            Ascent::Decide { state: rows, total, ref actions, to } => {
                let decision = decision(piece, hero, rows, actions.len(), tiles);
                let decide = Decide::<C> { decision, channel, total, actions, to };
                if play.sweep.aim == Aim::Evaluate {
                    decide.evaluate(simd, state.hero_weights, channel_index == 1);
                } else {
                    let (regrets, predictions) = state.hero_arrays();
                    let notes = &mut *scratch.notes;
                    decide.update(simd, regrets, predictions, notes, play.regrets);
                }
            }
            Ascent::Send { subtree, total, ref value } => {
                let row = &mut ports.out[start(subtree - piece.subtrees.start)..];
                let to = &mut Slot { row, weight: C::Real::narrow(board.weight), is_fresh: ports.is_fresh };
                channel.send(simd, total, value, to);
            }
        }
    }
}

/// Returns where a player's decision lies among a piece's rows.
#[inline(always)]
fn decision(piece: &Piece, player: usize, state: State, actions: usize, tiles: usize) -> Decision {
    let start = piece.rows[player].start;
    Decision { first: state.first - start, actions, held: state.held.map(|row| row - start), tiles }
}
