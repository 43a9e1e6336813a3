//! Keeps a thread that is in a host callback or a capture from calling the driver, which would hang the first and
//! spoil the second.

use std::cell::Cell;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;

use crate::{Error, Result};

pub(super) const CALLBACK: &str = "a host callback";
pub(super) const CAPTURE: &str = "a capture";

thread_local! {
    static INSIDE: Cell<Option<&'static str>> = const { Cell::new(None) };
}

/// Holds this thread to it until it is dropped.
#[derive(Debug)]
pub(super) struct Restriction {
    before: Option<&'static str>,
    this_thread: PhantomData<*const ()>,
}

impl Restriction {
    pub(super) fn new(inside: &'static str) -> Self {
        Self { before: INSIDE.replace(Some(inside)), this_thread: PhantomData }
    }
}

impl Drop for Restriction {
    fn drop(&mut self) {
        INSIDE.set(self.before);
    }
}

pub(super) fn check() -> Result<()> {
    INSIDE.get().map_or(Ok(()), |inside| Err(Error::Forbidden { inside }))
}

/// Runs `free` here, or on a thread of its own if this one is restricted. With no thread to be had, all that it
/// holds is leaked.
pub(super) fn escape(free: impl FnOnce() + Send + 'static) {
    if INSIDE.get().is_none() {
        return free();
    }
    let free = ManuallyDrop::new(free);
    let _ = std::thread::Builder::new().spawn(move || ManuallyDrop::into_inner(free)());
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::thread;

    use super::*;

    #[test]
    fn a_restricted_thread_is_refused_and_frees_elsewhere() {
        let (sender, receiver) = mpsc::channel();
        let free = || {
            let sender = sender.clone();
            escape(move || sender.send((thread::current().id(), check())).unwrap());
            receiver.recv().unwrap()
        };
        let restriction = Restriction::new(CAPTURE);
        assert_eq!(check(), Err(Error::Forbidden { inside: CAPTURE }));
        assert!(matches!(free(), (freer, Ok(())) if freer != thread::current().id()));
        drop(restriction);
        assert_eq!(free(), (thread::current().id(), Ok(())));
    }
}
