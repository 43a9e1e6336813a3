//! The only code that calls the driver.
//!
//! Five rules make it sound. No call is made before `probe` has bound the driver's functions. All work goes to the
//! one stream of the [`Context`] that owns what it touches, which `Graph` checks. Whatever that work may use waits
//! for the stream before it is freed. A thread that is in a host callback or a capture makes no call: see
//! `restriction`. Nor does a process that was forked after the driver started: see `fork`.

mod callback;
mod capture;
mod context;
#[cfg(test)]
mod detached;
mod event;
mod exec;
mod fork;
mod graph;
mod launch;
mod library;
mod memory;
mod module;
mod nodes;
mod probe;
mod restriction;
mod stream;
mod sys;

use std::ffi::CStr;
use std::fmt::Display;
use std::ptr;

pub(crate) use callback::HostCall;
pub(crate) use capture::{OpenCapture, StreamGraph};
pub(crate) use context::{Context, Current};
pub(crate) use event::RawEvent;
pub(crate) use exec::{Flags, GraphExec};
pub(crate) use graph::{BuiltGraph, GraphBuilder, NodeHandle, Place, Scope};
pub(crate) use launch::{Bindings, ConditionParameter, MAX_PARAMETERS};
pub(crate) use memory::{Allocation, Side};
pub(crate) use module::{Function, LoadedModule};
pub(crate) use stream::ordinal_of_stream;
use sys::CUresult;

use crate::{Error, Result};

/// One of the driver's handles, on its way to where it is freed.
#[derive(Debug)]
struct Handle<T>(*mut T);

// SAFETY: the driver lets any thread use any of its objects, one thread at a time.
unsafe impl<T> Send for Handle<T> {}

impl<T> Handle<T> {
    /// A closure that calls this captures the whole handle, and not the pointer in it.
    fn get(&self) -> *mut T {
        self.0
    }
}

/// Names a failure. `operation` completes "failed while ...", and is formatted only then.
fn check(result: CUresult, operation: impl Display) -> Result<()> {
    match result {
        CUresult::CUDA_SUCCESS => Ok(()),
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => Err(Error::OutOfMemory { operation: operation.to_string() }),
        _ => Err(Error::Driver {
            operation: operation.to_string(),
            code: result.0,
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
    format!("{} (error {})", text.to_string_lossy(), result.0)
}
