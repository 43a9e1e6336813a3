//! Lays out a kernel's parameters, and launches it on the stream.

use std::ffi::c_void;
use std::fmt::Display;
use std::mem::MaybeUninit;
use std::ptr;

use super::{Current, check, sys};
use crate::launch::Payload;
use crate::memory::{Backing, Region};
use crate::validate::CheckedLaunch;
use crate::{Condition, Result, Shape};

/// Bounds the table of parameters, so that it fits on the stack.
pub(crate) const MAX_PARAMETERS: usize = 128;

/// The layout of `regretta_graph::Condition` in `include/regretta_graph.cuh`: the driver's handle, or else the
/// address of an eager run's flag.
pub(crate) type ConditionParameter = [u64; 2];

/// What a graph's conditions and allocations are, in one run or one instantiation.
#[derive(Debug, Default)]
pub(crate) struct Bindings {
    /// The address of an eager run's flags, or 0.
    pub(crate) eager_flags: u64,
    /// By slot.
    pub(crate) handles: Vec<sys::CUgraphConditionalHandle>,
    pub(crate) transients: Vec<u64>,
}

impl Bindings {
    /// For work on buffers alone.
    pub(crate) const NONE: Self = Self { eager_flags: 0, handles: Vec::new(), transients: Vec::new() };

    pub(crate) fn address(&self, region: &Region) -> u64 {
        let base = match region.backing {
            Backing::Owned(ref allocation) => allocation.address,
            Backing::Transient { slot, .. } => self.transients[slot],
        };
        base + region.start as u64
    }

    fn condition(&self, condition: &Condition) -> ConditionParameter {
        match self.eager_flags {
            0 => [self.handles[condition.slot], 0],
            flags => [0, flags + (condition.slot * size_of::<u32>()) as u64],
        }
    }
}

/// Calls `call` with the launch as the driver takes it. The driver has its own copy of the parameters on return.
pub(super) fn with_parameters<T>(
    launch: &CheckedLaunch,
    bindings: &Bindings,
    call: impl FnOnce(&sys::CUDA_KERNEL_NODE_PARAMS) -> T,
) -> T {
    let mut words = [MaybeUninit::<[u64; 2]>::uninit(); MAX_PARAMETERS];
    let mut table = [MaybeUninit::<*mut c_void>::uninit(); MAX_PARAMETERS];
    for ((pointer, word), argument) in table.iter_mut().zip(&mut words).zip(launch.get().arguments()) {
        pointer.write(match &argument.0 {
            Payload::Value(bytes) => bytes.as_ptr().cast_mut().cast(),
            Payload::Reads(memory) | Payload::Writes(memory) => {
                word.write([bindings.address(memory), 0]).as_mut_ptr().cast()
            }
            Payload::Condition(condition) => word.write(bindings.condition(condition)).as_mut_ptr().cast(),
            Payload::Graph(graph) => word.write([graph.exec().handle(), 0]).as_mut_ptr().cast(),
        });
    }
    let Shape { grid, block, shared_bytes, .. } = launch.get().shape();
    call(&sys::CUDA_KERNEL_NODE_PARAMS {
        func: launch.get().kernel.function.raw,
        gridDimX: grid[0],
        gridDimY: grid[1],
        gridDimZ: grid[2],
        blockDimX: block[0],
        blockDimY: block[1],
        blockDimZ: block[2],
        sharedMemBytes: shared_bytes,
        kernelParams: table.as_mut_ptr().cast(),
        extra: ptr::null_mut(),
        // These two are read only when `func` is null.
        kern: ptr::null_mut(),
        ctx: ptr::null_mut(),
    })
}

impl Current<'_> {
    pub(crate) fn launch(
        &self,
        launch: &CheckedLaunch,
        bindings: &Bindings,
        operation: impl Display,
    ) -> Result<()> {
        let Shape { grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes, cooperative, .. } =
            launch.get().shape();
        let stream = self.context.stream;
        // SAFETY: a checked launch has an argument of the right size for each parameter, and whoever declared
        // the kernel vouches for what it does with them. Its buffers and module outlive the stream's work.
        let result = with_parameters(launch, bindings, |node| unsafe {
            let (function, table) = (node.func, node.kernelParams);
            if cooperative {
                sys::cuLaunchCooperativeKernel(function, gx, gy, gz, bx, by, bz, shared_bytes, stream, table)
            } else {
                sys::cuLaunchKernel(function, gx, gy, gz, bx, by, bz, shared_bytes, stream, table, node.extra)
            }
        });
        check(result, operation)
    }
}
