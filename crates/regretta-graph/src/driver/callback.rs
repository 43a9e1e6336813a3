//! Host callbacks, and the wall between their panics and the driver.

use std::ffi::c_void;
use std::fmt::{self, Display};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError};

use super::restriction::{CALLBACK, Restriction};
use super::{Bindings, Context, Current, check, sys};
use crate::error::panic_message;
use crate::memory::Region;
use crate::{Error, Result};

type Callback = dyn Fn(&mut [u8]) + Send + Sync;

/// A closure with the pinned memory that it is lent, if any.
pub(crate) struct HostCall {
    pub(crate) name: String,
    pub(crate) memory: Option<Region>,
    pub(crate) callback: Box<Callback>,
}

impl fmt::Debug for HostCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("HostCall").field(&self.name).finish()
    }
}

/// What the driver is handed a pointer to.
#[derive(Debug)]
pub(super) struct Ticket {
    call: Arc<HostCall>,
    panic: Arc<Mutex<Option<Error>>>,
}

impl Ticket {
    pub(super) fn new(call: &Arc<HostCall>, context: &Context) -> Self {
        Self { call: call.clone(), panic: context.panic.clone() }
    }

    fn run(&self) {
        let HostCall { name, memory, callback } = &*self.call;
        let bytes = match memory.as_ref().filter(|memory| memory.bytes > 0) {
            // SAFETY: the memory is pinned and alive. Every other node that uses it is ordered before or after this
            // one, even in a graph with stated edges, and the host touches it only while the stream is idle.
            Some(memory) => unsafe {
                std::slice::from_raw_parts_mut(Bindings::NONE.address(memory) as *mut u8, memory.bytes)
            },
            None => &mut [],
        };
        if let Err(payload) = catch_unwind(AssertUnwindSafe(|| callback(bytes))) {
            let error = Error::CallbackPanicked { node: name.clone(), message: panic_message(&*payload) };
            self.panic.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error);
        }
    }
}

/// Also stops a panic in dropping a closure or what it panicked with.
fn walled(work: impl FnOnce()) {
    let _restriction = Restriction::new(CALLBACK);
    std::mem::forget(catch_unwind(AssertUnwindSafe(work)));
}

/// # Safety
///
/// `ticket` must point to a [`Ticket`] that outlives the call.
pub(super) unsafe extern "C" fn call_borrowed(ticket: *mut c_void) {
    // SAFETY: the caller vouches for it.
    walled(|| unsafe { &*ticket.cast::<Ticket>() }.run());
}

/// # Safety
///
/// `ticket` must be a boxed [`Ticket`] that nothing else uses.
unsafe extern "C" fn call_once(ticket: *mut c_void) {
    // SAFETY: the caller vouches for it.
    walled(|| unsafe { Box::from_raw(ticket.cast::<Ticket>()) }.run());
}

impl Current<'_> {
    pub(crate) fn call(&self, call: &Arc<HostCall>, operation: impl Display) -> Result<()> {
        let ticket = Box::into_raw(Box::new(Ticket::new(call, self.context)));
        // SAFETY: the driver calls it at most once. If it never does, the ticket is leaked.
        check(
            unsafe { sys::cuLaunchHostFunc(self.context.stream, Some(call_once), ticket.cast()) },
            operation,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_stays_on_this_side_and_is_kept_for_the_next_wait() {
        let context = Context::detached();
        let inner = context.clone();
        let callback = Box::new(move |_: &mut [u8]| panic!("{}", inner.enter().map(drop).unwrap_err()));
        let call = Arc::new(HostCall { name: "log".into(), memory: None, callback });
        // SAFETY: the ticket is boxed, and used once.
        unsafe { call_once(Box::into_raw(Box::new(Ticket::new(&call, &context))).cast()) };
        let message = context.panic.lock().unwrap().take().unwrap().to_string();
        assert!(
            message.starts_with("node `log` panicked: the GPU cannot be used from within a host callback"),
            "{message}"
        );
    }
}
