//! One way to write a step for a SIMD vector and for a single number.
//!
//! Lanes never mix, so the width does not change a result. Everything here must be inlined into a function
//! that `dispatch!` compiles for each instruction set.

use std::ops::{Add, Div, Mul, Sub};

use fearless_simd::{Select, Simd, SimdFloat};

use super::real::Real;

pub(super) trait Lanes<S: Simd, T: Real>:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    const WIDTH: usize;

    fn all(simd: S, value: T) -> Self;

    fn load(simd: S, from: &[T], at: usize) -> Self;

    fn store(self, to: &mut [T], at: usize);

    /// Makes a vector whose lane `i` is `value(i)`.
    fn build(simd: S, value: impl FnMut(usize) -> T) -> Self;

    fn lanes(&self) -> &[T];

    fn magnitude(self) -> Self;

    /// Returns `then` in the lanes where `self` is greater than `other`, and `otherwise` in the rest.
    fn if_above(self, other: Self, then: Self, otherwise: Self) -> Self;

    #[inline(always)]
    fn at_least(self, least: Self) -> Self {
        self.if_above(least, self, least)
    }
}

impl<S: Simd, T: Real, V: SimdFloat<S, Element = T>> Lanes<S, T> for Vector<V> {
    const WIDTH: usize = V::LEN;

    #[inline(always)]
    fn all(simd: S, value: T) -> Self {
        Self(V::splat(simd, value))
    }

    #[inline(always)]
    fn load(simd: S, from: &[T], at: usize) -> Self {
        Self(V::from_slice(simd, &from[at..][..V::LEN]))
    }

    #[inline(always)]
    fn store(self, to: &mut [T], at: usize) {
        self.0.store_slice(&mut to[at..][..V::LEN]);
    }

    #[inline(always)]
    fn build(simd: S, value: impl FnMut(usize) -> T) -> Self {
        Self(V::from_fn(simd, value))
    }

    #[inline(always)]
    fn lanes(&self) -> &[T] {
        self.0.as_slice()
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        Self(self.0.abs())
    }

    #[inline(always)]
    fn if_above(self, other: Self, then: Self, otherwise: Self) -> Self {
        Self(self.0.simd_gt(other.0).select(then.0, otherwise.0))
    }
}

impl<S: Simd, T: Real> Lanes<S, T> for T {
    const WIDTH: usize = 1;

    #[inline(always)]
    fn all(_: S, value: T) -> Self {
        value
    }

    #[inline(always)]
    fn load(_: S, from: &[T], at: usize) -> Self {
        from[at]
    }

    #[inline(always)]
    fn store(self, to: &mut [T], at: usize) {
        to[at] = self;
    }

    #[inline(always)]
    fn build(_: S, mut value: impl FnMut(usize) -> T) -> Self {
        value(0)
    }

    #[inline(always)]
    fn lanes(&self) -> &[T] {
        std::slice::from_ref(self)
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        T::narrow(self.widen().abs())
    }

    #[inline(always)]
    fn if_above(self, other: Self, then: Self, otherwise: Self) -> Self {
        std::hint::select_unpredictable(self > other, then, otherwise)
    }
}

/// A SIMD vector as [`Lanes`].
#[derive(Clone, Copy)]
pub(super) struct Vector<V>(pub V);

/// The widest vector of the instruction set.
pub(super) type Widest<S, T> = Vector<<T as fearless_simd::SimdFloatElement>::Native<S>>;

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl<V: $operator<Output = V>> $operator for Vector<V> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);
