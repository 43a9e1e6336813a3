//! Writes a program as the words that `kernels/program.cuh` interprets.
//!
//! A step is four words: its kind and its number of actions, an `index`, and the rows `from` and `to`. A row is given by
//! its byte in the scratch. A *target* is a row whose lowest bit says whether to add to it rather than set it.
//!
//! ```text
//! kind    index               from   to      after the step
//! Import  port                       reach
//! Export  port                reach
//! Split   first row of state  reach          each action's row of reach, in fours
//! Fetch   port                       target
//! Add                         row    target
//! Send    subtree             total          its value
//! Decide  first row of state  total  target  each action's value
//! ```

use std::ops::Range;

use super::layout::QUAD;
use super::scratch::Scratch;
use crate::engine::real::Real;
use crate::plan::range::program::{Ascent, Batch, Descent, Probe, Program, Row, Target, Value};

pub(super) const NO_ROW: u32 = u32::MAX;
const KIND_BITS: u32 = 8;

/// The unit of a program, which the kernels load at once.
type Words = [u32; 4];

/// `Kind` in `kernels/layout.cuh`.
#[derive(Clone, Copy)]
enum Kind {
    Import,
    Export,
    Split,
    SplitLocked,
    Fetch,
    Add,
    Send,
    Decide,
    DecideLocked,
}

impl Kind {
    fn step(self, actions: usize, index: usize, from: u32, to: u32) -> Words {
        [self as u32 | (actions as u32) << KIND_BITS, index as u32, from, to]
    }
}

pub(super) struct Encoded {
    pub words: Vec<Words>,
    /// In bytes.
    pub largest_batch: usize,
    first_size: usize,
    first_opponent_rows: Range<usize>,
}

impl Encoded {
    /// Returns the kernels' `Program`, if the words lie there in the tables.
    pub(super) fn start(&self, at: usize) -> Words {
        [at, self.first_size, self.first_opponent_rows.start, self.first_opponent_rows.len()]
            .map(|word| word as u32)
    }
}

pub(super) fn encode<T: Real>(program: &Program, scratch: &Scratch) -> Encoded {
    let encoder = Encoder { scratch };
    // Each batch says how large the next is, so the last is written first.
    let mut batches: Vec<Vec<Words>> = Vec::new();
    for (index, batch) in program.batches.iter().enumerate().rev() {
        batches.push(encoder.batch::<T>(
            batch,
            program.batches.get(index + 1),
            batches.last().map_or(0, Vec::len),
        ));
    }
    batches.reverse();
    Encoded {
        largest_batch: batches.iter().map(|words| size_of_val(&words[..])).max().unwrap_or(0),
        first_size: batches[0].len(),
        first_opponent_rows: program.batches[0].opponent_state.clone(),
        words: batches.concat(),
    }
}

struct Encoder<'a> {
    scratch: &'a Scratch,
}

impl Encoder<'_> {
    fn batch<T: Real>(&self, batch: &Batch, next: Option<&Batch>, next_size: usize) -> Vec<Words> {
        let mut descents = Vec::new();
        batch.descents.iter().for_each(|descent| self.descent(descent, &mut descents));
        let mut ascents = Vec::new();
        batch.ascents.iter().for_each(|ascent| self.ascent::<T>(ascent, &mut ascents));
        let opponent_rows = next.map_or(0..0, |next| next.opponent_state.clone());
        let has_probes = !batch.probes.is_empty();
        let mut words = vec![
            [descents.len() as u32, has_probes.into(), ascents.len() as u32, next_size as u32],
            [opponent_rows.start, opponent_rows.len(), batch.hero_state.start, batch.hero_state.len()]
                .map(|word| word as u32),
        ];
        words.extend(descents);
        if has_probes {
            self.probes::<T>(&batch.probes, &mut words);
        }
        words.extend(ascents);
        words
    }

    fn descent(&self, descent: &Descent, words: &mut Vec<Words>) {
        match *descent {
            Descent::Import { port, to } => words.push(Kind::Import.step(0, port, NO_ROW, self.reach(to))),
            Descent::Export { port, from } => {
                words.push(Kind::Export.step(0, port, self.reach(from), NO_ROW))
            }
            Descent::Split { state, from, ref to } => {
                let kind = if state.held.is_some() { Kind::SplitLocked } else { Kind::Split };
                words.push(kind.step(to.len(), state.first, self.reach(from), NO_ROW));
                let mut rows: Vec<u32> = to.iter().map(|to| to.map_or(NO_ROW, |to| self.reach(to))).collect();
                rows.resize(rows.len().next_multiple_of(4), NO_ROW);
                words.extend(rows.as_chunks().0);
            }
        }
    }

    /// A place with no probe repeats the first one's reach, and writes nothing.
    fn probes<T: Real>(&self, probes: &[Probe], words: &mut Vec<Words>) {
        let spare = Probe { showdown: None, total: None, ..probes[0] };
        let probes: [&Probe; QUAD] = std::array::from_fn(|place| probes.get(place).unwrap_or(&spare));
        words.push(probes.map(|probe| self.reach(probe.from)));
        words.push(probes.map(|probe| self.values(probe.showdown)));
        words.push(probes.map(|probe| self.values(probe.total)));
        let payoffs = probes.map(|probe| probe.payoffs);
        let numbers = [
            payoffs.map(|payoffs| payoffs.tie),
            payoffs.map(|payoffs| payoffs.win - payoffs.tie),
            payoffs.map(|payoffs| payoffs.lose - payoffs.tie),
        ];
        words.extend(bytemuck::cast_slice::<_, Words>(&numbers.map(|quad| quad.map(T::narrow))));
    }

    fn ascent<T: Real>(&self, ascent: &Ascent, words: &mut Vec<Words>) {
        match *ascent {
            Ascent::Fetch { port, to } => words.push(Kind::Fetch.step(0, port, NO_ROW, self.target(to))),
            Ascent::Add { from, to } => {
                words.push(Kind::Add.step(0, 0, self.values(Some(from)), self.target(to)))
            }
            Ascent::Send { subtree, total, value } => {
                words.extend([
                    Kind::Send.step(1, subtree, self.values(total), NO_ROW),
                    self.value::<T>(value),
                ]);
            }
            Ascent::Decide { state, total, ref actions, to } => {
                let kind = if state.held.is_some() { Kind::DecideLocked } else { Kind::Decide };
                words.push(kind.step(actions.len(), state.first, self.values(total), self.target(to)));
                words.extend(actions.iter().map(|&value| self.value::<T>(value)));
            }
        }
    }

    fn value<T: Real>(&self, Value { share, showdown, below }: Value) -> Words {
        let mut words = [self.values(showdown), self.values(below), 0, 0];
        bytemuck::cast_slice_mut(&mut words[2..])[..size_of::<T>()]
            .copy_from_slice(bytemuck::bytes_of(&T::narrow(share)));
        words
    }

    fn reach(&self, row: Row) -> u32 {
        self.scratch.row(row) as u32
    }

    fn values(&self, row: Option<Row>) -> u32 {
        row.map_or(NO_ROW, |row| self.scratch.row(row) as u32)
    }

    fn target(&self, to: Target) -> u32 {
        self.values(Some(to.row)) | u32::from(!to.fresh)
    }
}
