//! Marks in a stream, by which streams wait for each other and work is timed.

use std::sync::Arc;
use std::time::Duration;

use crate::driver::RawEvent;
use crate::{Gpu, Result};

/// A mark that a stream or a graph records. Any [`Gpu`] of the same device may record it or wait for it, and a wait
/// is for the last record that was launched before it. Clones share it.
#[derive(Clone, Debug)]
pub struct Event(pub(crate) Arc<RawEvent>);

impl Event {
    /// Whether all work before its last record has ended. That is so if it was never recorded.
    pub fn has_happened(&self) -> Result<bool> {
        self.0.has_happened()
    }

    /// Waits until it [has happened](Self::has_happened).
    pub fn synchronize(&self) -> Result<()> {
        self.0.synchronize()
    }

    /// Waits for both, and returns the device's time from `start` to this one, or zero if `start` came later.
    pub fn since(&self, start: &Self) -> Result<Duration> {
        start.synchronize()?;
        self.synchronize()?;
        Ok(Duration::from_secs_f32(self.0.milliseconds_since(&start.0)?.max(0.0) / 1e3))
    }
}

impl PartialEq for Event {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Gpu {
    /// Makes an event.
    pub fn event(&self) -> Result<Event> {
        Ok(Event(Arc::new(RawEvent::new(&self.context, true)?)))
    }

    /// Records `event` after all work launched so far.
    pub fn record_event(&self, event: &Event) -> Result<()> {
        self.context.enter()?.record(&event.0, "recording an event")
    }

    /// Holds back all later work until `event` has happened. The host does not wait.
    pub fn wait_event(&self, event: &Event) -> Result<()> {
        self.context.enter()?.wait(&event.0, "waiting for an event")
    }
}
