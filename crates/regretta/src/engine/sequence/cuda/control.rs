//! What the host asks of the device for one batch of iterations, and how far the device came.

use bytemuck::{Pod, Zeroable};

use crate::engine::real::Real;
use crate::rule::Discounts;

/// The most iterations in a batch, and so the length of the table of discounts.
pub(super) const BATCH: u64 = 16_384;
/// A stretch ends at each check, of which a batch has at most √`BATCH` / 2, and at the end of the batch.
const MAX_STRETCHES: usize = 72;
const _: () = assert!((BATCH.isqrt() / 2 + 1) < MAX_STRETCHES as u64);

/// `Control` in `kernels/steps.cuh`, which explains the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Control {
    target: f64,
    pub cursor: u32,
    evaluated_at: u32,
    stretch: u32,
    stretch_count: u32,
    arrivals: u32,
    awaited: u32,
    stretches: [[u32; 2]; MAX_STRETCHES],
}

/// `Discounts` in `kernels/sweeps.cuh`. The host narrows them, so that a kernel need not wait for their load
/// until it uses them.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(super) struct NarrowDiscounts<T> {
    sums: f64,
    extra_reach: f64,
    regrets: [T; 5],
    added_probability: T,
}

impl<T: Real> From<Discounts> for NarrowDiscounts<T> {
    fn from(discounts: Discounts) -> Self {
        Self {
            sums: discounts.sums,
            extra_reach: discounts.extra_reach,
            regrets: discounts.of_regrets().map(T::narrow),
            added_probability: T::narrow(discounts.added_probability),
        }
    }
}

const _: () = assert!(size_of::<Control>() == 608);
const _: () = assert!(size_of::<NarrowDiscounts<f32>>() == 40 && size_of::<NarrowDiscounts<f64>>() == 64);

const NEVER: u32 = u32::MAX;

impl Control {
    /// Asks for `count` iterations, with an evaluation after each number of them in `checks`, and a stop at
    /// the first that meets `target`, which is in the plan's units.
    pub(super) fn new(count: u32, checks: impl Iterator<Item = u32>, target: f64) -> Self {
        let mut control = Self { target, evaluated_at: NEVER, ..Self::zeroed() };
        let mut last = None;
        for check in checks {
            control.push(check, true);
            last = Some(check);
        }
        if last != Some(count) {
            control.push(count, false);
        }
        control
    }

    fn push(&mut self, end: u32, evaluated: bool) {
        self.stretches[self.stretch_count as usize] = [end, evaluated.into()];
        self.stretch_count += 1;
    }

    /// Returns after how many of the batch's iterations the last evaluation was.
    pub(super) fn evaluated_at(&self) -> Option<u32> {
        (self.evaluated_at != NEVER).then_some(self.evaluated_at)
    }
}
