//! The two widths of number in which the fast engines work.

use fearless_simd::{Simd, SimdFloat, SimdFloatElement, f32x4, f64x4};

pub(crate) trait Real:
    SimdFloatElement + bytemuck::Pod + std::ops::Div<Output = Self> + PartialOrd + Send + Sync
{
    const ZERO: Self;
    const ONE: Self;
    /// A regret this close to zero becomes zero. A discount would otherwise halve it into the subnormal
    /// numbers, on which a CPU is many times slower.
    const NEGLIGIBLE: Self;

    /// Four lanes, for what is left over after the widest vectors.
    type Four<S: Simd>: SimdFloat<S, Element = Self>;

    fn narrow(value: f64) -> Self;

    fn widen(self) -> f64;
}

macro_rules! real {
    ($real:ident, $four:ident) => {
        impl Real for $real {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const NEGLIGIBLE: Self = 4.0 * Self::MIN_POSITIVE;

            type Four<S: Simd> = $four<S>;

            #[inline(always)]
            fn narrow(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn widen(self) -> f64 {
                self.into()
            }
        }
    };
}

real!(f32, f32x4);
real!(f64, f64x4);
