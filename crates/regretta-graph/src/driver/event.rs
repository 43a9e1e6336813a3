//! The driver's events.

use std::fmt::Display;
use std::ptr;
use std::sync::Arc;

use super::sys::{self, CUevent_flags, CUresult};
use super::{Context, Current, Handle, check};
use crate::Result;

#[derive(Debug)]
pub(crate) struct RawEvent {
    pub(super) context: Arc<Context>,
    pub(super) raw: sys::CUevent,
}

// SAFETY: the driver lets any thread use an event.
unsafe impl Send for RawEvent {}
// SAFETY: as above; the driver serialises concurrent calls on it.
unsafe impl Sync for RawEvent {}

impl RawEvent {
    pub(crate) fn new(context: &Arc<Context>, timed: bool) -> Result<Self> {
        let (_current, mut raw) = (context.enter()?, ptr::null_mut());
        let flags =
            if timed { CUevent_flags::CU_EVENT_DEFAULT } else { CUevent_flags::CU_EVENT_DISABLE_TIMING };
        // SAFETY: the context is current, and the driver writes one handle.
        check(unsafe { sys::cuEventCreate(&mut raw, flags as u32) }, "making an event")?;
        Ok(Self { context: context.clone(), raw })
    }

    pub(crate) fn has_happened(&self) -> Result<bool> {
        let _current = self.context.enter()?;
        // SAFETY: the event is alive.
        match unsafe { sys::cuEventQuery(self.raw) } {
            CUresult::CUDA_ERROR_NOT_READY => Ok(false),
            result => check(result, "asking after an event").map(|()| true),
        }
    }

    pub(crate) fn synchronize(&self) -> Result<()> {
        let _current = self.context.enter()?;
        // SAFETY: the event is alive.
        check(unsafe { sys::cuEventSynchronize(self.raw) }, "waiting for an event")
    }

    pub(crate) fn milliseconds_since(&self, start: &Self) -> Result<f32> {
        let (_current, mut milliseconds) = (self.context.enter()?, 0.0);
        // SAFETY: both events are alive, and the driver writes one number.
        let result = unsafe { sys::cuEventElapsedTime(&mut milliseconds, start.raw, self.raw) };
        check(result, "timing two events, both of which must have been recorded").map(|()| milliseconds)
    }
}

impl Drop for RawEvent {
    fn drop(&mut self) {
        let raw = Handle(self.raw);
        self.context.release(move || {
            // SAFETY: no graph holds the event, and the driver keeps one that a stream is still to record.
            unsafe { sys::cuEventDestroy_v2(raw.get()) };
        });
    }
}

impl Current<'_> {
    pub(crate) fn record(&self, event: &RawEvent, operation: impl Display) -> Result<()> {
        // SAFETY: both are alive.
        check(unsafe { sys::cuEventRecord(event.raw, self.context.stream) }, operation)
    }

    pub(crate) fn wait(&self, event: &RawEvent, operation: impl Display) -> Result<()> {
        // SAFETY: both are alive.
        check(unsafe { sys::cuStreamWaitEvent(self.context.stream, event.raw, 0) }, operation)
    }
}
