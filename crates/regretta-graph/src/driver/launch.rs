//! Lays out a kernel's parameters, and launches it on the stream.

use std::ffi::c_void;
use std::fmt::Display;
use std::ptr;

use cudarc::driver::sys;

use super::{Allocation, Current, check};
use crate::launch::Payload;
use crate::validate::CheckedLaunch;
use crate::{Result, Shape};

/// Bounds the table of parameters, so that it fits on the stack.
pub(crate) const MAX_PARAMETERS: usize = 128;

/// The layout of `regretta_graph::Condition` in `include/regretta_graph.cuh`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct ConditionParameter {
    handle: sys::CUgraphConditionalHandle,
    eager_flag: sys::CUdeviceptr,
}

impl ConditionParameter {
    /// Outside loops, where no kernel takes a condition.
    pub(crate) const NONE: Self = Self { handle: 0, eager_flag: 0 };

    pub(crate) fn eager(flag: &Allocation) -> Self {
        assert_eq!(flag.bytes, size_of::<u32>());
        Self { handle: 0, eager_flag: flag.address }
    }

    pub(super) fn replayed(handle: sys::CUgraphConditionalHandle) -> Self {
        Self { handle, eager_flag: 0 }
    }
}

/// A pointer to each parameter's bytes, inside `launch` and `condition`. The driver only reads through them,
/// and has its own copy when the call returns.
pub(super) fn parameters(
    launch: &CheckedLaunch,
    condition: &ConditionParameter,
) -> [*mut c_void; MAX_PARAMETERS] {
    let mut table = [ptr::null_mut(); MAX_PARAMETERS];
    for (pointer, argument) in table.iter_mut().zip(launch.get().arguments()) {
        *pointer = match &argument.0 {
            Payload::Reads(memory) | Payload::Writes(memory) => {
                ptr::from_ref(&memory.address).cast_mut().cast()
            }
            Payload::Value(bytes) => bytes.as_ptr().cast_mut().cast(),
            Payload::Condition(_) => ptr::from_ref(condition).cast_mut().cast(),
        };
    }
    table
}

impl Current<'_> {
    pub(crate) fn launch(
        &self,
        launch: &CheckedLaunch,
        condition: ConditionParameter,
        operation: impl Display,
    ) -> Result<()> {
        let Shape { blocks, threads, shared_bytes: shared, cooperative } = launch.get().shape();
        let (function, stream) = (launch.get().kernel.function.raw, self.context.stream);
        let mut table = parameters(launch, &condition);
        let table = table.as_mut_ptr();
        // SAFETY: a checked launch has an argument of the right size for each parameter, and whoever declared
        // the kernel vouches for what it does with them. Its buffers and module outlive the stream's work.
        let result = unsafe {
            if cooperative {
                sys::cuLaunchCooperativeKernel(function, blocks, 1, 1, threads, 1, 1, shared, stream, table)
            } else {
                sys::cuLaunchKernel(
                    function,
                    blocks,
                    1,
                    1,
                    threads,
                    1,
                    1,
                    shared,
                    stream,
                    table,
                    ptr::null_mut(),
                )
            }
        };
        check(result, operation)
    }
}
