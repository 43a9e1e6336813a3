//! The kernels of the later examples, declared as in the first. Their source is `tests/gpu/kernels.cu`.

use regretta_graph::{Gpu, Kernel, Launch, Memory, Result};

pub(crate) const PTX: &str = include_str!("../../tests/gpu/kernels.ptx");

#[derive(Clone)]
pub(crate) struct Axpy(Kernel);

impl Axpy {
    pub(crate) fn new(gpu: &Gpu) -> Result<Self> {
        let check = |launch: &Launch| {
            let n = launch.expect_value::<u32>(3)? as usize;
            launch.expect_reads::<u32>(1, n).and(launch.expect_writes::<u32>(2, n))
        };
        // SAFETY: axpy(a, x, y, n) reads x[..n] and updates y[..n].
        unsafe { gpu.module(PTX)?.kernel("axpy", check) }.map(Self)
    }

    /// Adds `a` times the first `n` of `x` to those of `y`.
    pub(crate) fn launch(&self, a: u32, x: &impl Memory, y: &impl Memory, n: usize) -> Launch {
        let n = n as u32;
        Launch::new(&self.0, n.div_ceil(128), 128).value(a).reads(x).writes(y).value(n)
    }
}
