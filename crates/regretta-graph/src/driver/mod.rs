//! The only code that calls the driver.
//!
//! Three rules make it sound. No call is made before `probe` has found its symbol, since cudarc would
//! panic. All work goes to the one stream of the [`Context`] that owns what it touches, which `Graph` checks.
//! Whatever that work may use waits for the stream before it is freed.

mod context;
#[cfg(test)]
mod detached;
mod graph;
mod launch;
mod memory;
mod module;
mod probe;

use std::ffi::CStr;
use std::fmt::Display;
use std::ptr;

use cudarc::driver::sys::{self, CUresult};

pub(crate) use context::{Context, Current};
pub(crate) use graph::{GraphBuilder, GraphExec, Place, Scope};
pub(crate) use launch::{ConditionParameter, MAX_PARAMETERS};
pub(crate) use memory::Allocation;
pub(crate) use module::{Function, LoadedModule};

use crate::{Error, Result};

/// Names a failure. `operation` completes "failed while ...", and is formatted only then.
fn check(result: CUresult, operation: impl Display) -> Result<()> {
    match result {
        CUresult::CUDA_SUCCESS => Ok(()),
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => Err(Error::OutOfMemory { operation: operation.to_string() }),
        _ => Err(Error::Driver {
            operation: operation.to_string(),
            code: result as u32,
            description: describe(result),
        }),
    }
}

fn describe(result: CUresult) -> String {
    let mut text = ptr::null();
    // SAFETY: the driver stores null or a pointer to a static C string.
    let text = unsafe {
        sys::cuGetErrorString(result, &mut text);
        if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
    };
    format!("{} (error {})", text.to_string_lossy(), result as u32)
}
