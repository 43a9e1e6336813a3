//! The numbers of the coming iterations on the device, and the cursor with which kernels find theirs.

use std::ops::Range;

use regretta_graph::{Buffer, Gpu};

use super::draft::STEP_LEN;
use crate::engine::range::Step;
use crate::engine::real::Real;
use crate::{Result, Rule};

/// How many steps are uploaded at once.
const BATCH: usize = 512;

/// Each upload waits for the GPU, so a short solve makes none but to rewind the cursor.
pub(super) struct Steps<T> {
    /// One more than a batch, since the cursor comes to rest past the last.
    pub table: Buffer<[T; STEP_LEN]>,
    pub cursor: Buffer<u32>,
    /// The iterations that the table holds.
    held: Range<u64>,
    /// The iteration that the cursor points to, if that is known.
    next: Option<u64>,
    /// Room for a batch.
    batch: Vec<[T; STEP_LEN]>,
}

impl<T: Real> Steps<T> {
    pub(super) fn new(gpu: &Gpu) -> Result<Self> {
        let (table, cursor) = (gpu.zeroed(BATCH + 1)?, gpu.zeroed(1)?);
        Ok(Self { table, cursor, held: 0..0, next: None, batch: Vec::with_capacity(BATCH) })
    }

    /// Has `launch` do the `iterations`, a count at a time. It must move the cursor by that count.
    pub(super) fn run(
        &mut self,
        rule: &Rule,
        mut iterations: Range<u64>,
        mut launch: impl FnMut(u32) -> Result<()>,
    ) -> Result<()> {
        while !iterations.is_empty() {
            let (first, mut next) = (iterations.start, self.next.take());
            if !self.held.contains(&first) {
                self.upload(rule, first..first.saturating_add(BATCH as u64))?;
                next = None;
            }
            if next != Some(first) {
                self.cursor.write(0, &[(first - self.held.start) as u32])?;
            }
            iterations.start = iterations.end.min(self.held.end);
            launch((iterations.start - first) as u32)?;
            self.next = Some(iterations.start);
        }
        Ok(())
    }

    fn upload(&mut self, rule: &Rule, iterations: Range<u64>) -> Result<()> {
        self.batch.clear();
        self.batch.extend(iterations.clone().map(|t| {
            let Step { discounts, shaping, reach, extra_reach, uniform_share, dither } = Step::new(rule, t);
            let [before, positive, negative, play, prediction] = discounts.of_regrets();
            let ([damping, boost, lookahead], sums, dither) =
                (shaping.numbers(), discounts.sums, dither.into());
            [
                before,
                positive,
                negative,
                dither,
                damping,
                boost,
                sums,
                reach,
                lookahead,
                play,
                prediction,
                extra_reach,
                uniform_share,
                0.0,
                0.0,
                0.0,
            ]
            .map(T::narrow)
        }));
        self.table.write(0, &self.batch)?;
        self.held = iterations;
        Ok(())
    }
}
