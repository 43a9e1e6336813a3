//! How an entry is stored: at the width of the arithmetic, or in 16 bits.

use fearless_simd::Simd;

use crate::engine::lanes::Lanes;
use crate::engine::real::Real;

pub(super) trait Cell: bytemuck::Pod + Send + Sync {
    type Real: Real;

    fn get(self) -> Self::Real;

    fn new(value: Self::Real, dither: u32) -> Self;

    /// Returns the cell that any engine read as `value`.
    fn exactly(value: Self::Real) -> Self {
        Self::new(value, 0)
    }

    #[inline(always)]
    fn load<S: Simd, L: Lanes<S, Self::Real>>(simd: S, from: &[Self], at: usize) -> L {
        let mut values = [Self::Real::ZERO; MOST_LANES];
        values.iter_mut().zip(&from[at..][..L::WIDTH]).for_each(|(value, cell)| *value = cell.get());
        L::load(simd, &values, 0)
    }

    #[inline(always)]
    fn store<S: Simd, L: Lanes<S, Self::Real>>(values: L, to: &mut [Self], at: usize, dither: u32) {
        to[at..][..L::WIDTH]
            .iter_mut()
            .zip(values.lanes())
            .for_each(|(cell, &value)| *cell = Self::new(value, dither));
    }
}

/// No SIMD vector has more lanes than this.
pub(super) const MOST_LANES: usize = 16;

impl<T: Real> Cell for T {
    type Real = T;

    #[inline(always)]
    fn get(self) -> T {
        self
    }

    #[inline(always)]
    fn new(value: T, _: u32) -> T {
        value
    }

    #[inline(always)]
    fn load<S: Simd, L: Lanes<S, T>>(simd: S, from: &[T], at: usize) -> L {
        L::load(simd, from, at)
    }

    #[inline(always)]
    fn store<S: Simd, L: Lanes<S, T>>(values: L, to: &mut [T], at: usize, _: u32) {
        values.store(to, at);
    }
}

/// An IEEE half-precision number that is never infinite. Each entry has an exponent of its own, so a hand that
/// seldom reaches a node keeps as many digits as any other.
///
/// It is made by adding a [`dither`] to the bits that do not fit, and dropping them. Rounding to the nearest
/// would lose every change under half a unit, which is all that a late iteration makes to a sum.
#[derive(Debug, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(super) struct Half(i16);

const DROPPED_BITS: u32 = 13;
const SIGN: u32 = 1 << 31;
/// What the exponent of an `f32` has more than that of a half.
const BIAS: i32 = 112;
const SMALLEST_NORMAL: i32 = 0x0400;
const LARGEST: i32 = 0x7bff;

/// Steps through its range by the golden ratio, so that any stretch of iterations covers it evenly.
pub(super) fn dither(iteration: u64) -> u32 {
    (iteration as u32).wrapping_mul(0x9e37_79b9) >> (32 - DROPPED_BITS)
}

impl Cell for Half {
    type Real = f32;

    /// These integer operations vectorise, and take about half the time of the `half` crate's conversion.
    #[inline(always)]
    fn get(self) -> f32 {
        let bits = (i32::from(self.0) << DROPPED_BITS) as u32 & (SIGN | 0x7fff << DROPPED_BITS);
        f32::from_bits(bits) * f32::from_bits((127 + BIAS as u32) << 23)
    }

    fn exactly(value: f32) -> Self {
        let subnormal = (value.abs() * f32::from_bits((127 + 24) << 23)) as i32;
        Self(Self::new(value, 0).0 | if subnormal < SMALLEST_NORMAL { subnormal as i16 } else { 0 })
    }

    /// Subnormal halves, which a GPU keeps, become zero, since a CPU is slow to read them.
    #[inline(always)]
    fn new(value: f32, dither: u32) -> Self {
        let size = (((value.to_bits() & !SIGN) + dither) >> DROPPED_BITS) as i32 - (BIAS << 10);
        let size = if size < SMALLEST_NORMAL { 0 } else { size.min(LARGEST) };
        Self((size | (value.to_bits() >> 16 & 0x8000) as i32) as i16)
    }
}

/// Appends a block's entries, without the padding of its rows.
pub(super) fn unpad<C: Cell>(cells: &[C], hands: usize, stride: usize, entries: &mut Vec<f64>) {
    for row in cells.chunks(stride.max(1)) {
        entries.extend(row[..hands].iter().map(|cell| cell.get().widen()));
    }
}

/// Writes a block's entries into padded rows.
pub(super) fn pad<C: Cell>(entries: &[f64], hands: usize, stride: usize, cells: &mut [C]) {
    for (cells, entries) in cells.chunks_mut(stride.max(1)).zip(entries.chunks(hands.max(1))) {
        cells.iter_mut().zip(entries).for_each(|(cell, &entry)| *cell = C::exactly(C::Real::narrow(entry)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_half_has_the_bits_of_the_standard_and_saturates() {
        for (value, bits) in
            [(0.0, 0), (1.0, 0x3c00), (-2.5, 0xc100), (65504.0, 0x7bff), (6.103_515_6e-5, 0x0400)]
        {
            assert_eq!(Half::new(value, 0).0 as u16, bits);
            assert_eq!(Half(bits as i16).get(), value);
        }
        assert!((0..=0x7bff).all(|bits| Half::exactly(Half(bits).get()).0 == bits));
        assert_eq!(Half::new(-1e9, 0).get(), -65504.0);
        assert_eq!(Half::new(1e-9, 8191).get(), 0.0);
    }

    #[test]
    fn changes_far_under_the_last_digit_still_add_up() {
        let sum = (1..=10_000).fold(Half::new(1.0, 0), |sum, t| Half::new(sum.get() + 5e-5, dither(t)));
        assert!((sum.get() - 1.5).abs() < 0.01, "{}", sum.get());
    }
}
