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

    /// Returns the product of some `rows` and a `matrix` of this height and width, which is stored by columns if it
    /// `is_transposed`. It must not be empty. The order of the sums does not depend on the number of rows.
    fn multiply(rows: &[Self], matrix: &[Self], shape: [usize; 2], is_transposed: bool) -> Vec<Self>;
}

macro_rules! real {
    ($real:ident, $four:ident, $gemm:ident) => {
        impl Real for $real {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const NEGLIGIBLE: Self = 4.0 * Self::MIN_POSITIVE;

            type Four<S: Simd> = $four<S>;

            #[inline(always)]
            fn narrow(value: f64) -> Self {
                value as Self
            }

            fn multiply(
                rows: &[Self],
                matrix: &[Self],
                [height, width]: [usize; 2],
                is_transposed: bool,
            ) -> Vec<Self> {
                assert_eq!(matrix.len(), height * width);
                let count = rows.len() / height;
                let mut product = vec![0.0; count * width];
                let [down, across] = if is_transposed { [1, height as isize] } else { [width as isize, 1] };
                let (rows, matrix, to) = (rows.as_ptr(), matrix.as_ptr(), product.as_mut_ptr());
                // SAFETY: with these strides the three have the elements that their lengths were taken from.
                unsafe {
                    matrixmultiply::$gemm(
                        count,
                        height,
                        width,
                        1.0,
                        rows,
                        height as isize,
                        1,
                        matrix,
                        down,
                        across,
                        0.0,
                        to,
                        width as isize,
                        1,
                    );
                }
                product
            }

            #[inline(always)]
            fn widen(self) -> f64 {
                self.into()
            }
        }
    };
}

real!(f32, f32x4, sgemm);
real!(f64, f64x4, dgemm);
