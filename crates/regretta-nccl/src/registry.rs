//! Owns what NCCL has open, and gives it keys in place of pointers.
//!
//! After an abort NCCL forgets listeners and connection attempts. As each has an owner here, `finalize` still ends
//! them, and with them the threads.

use std::any::Any;
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use crate::abi::Opaque;
use crate::failure::{Failure, Result};
use crate::lock;

/// No two are alike, so a stale one finds nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key(NonZeroUsize);

/// The communicator that a thing belongs to. Before version 11 of the interface NCCL does not tell.
pub(crate) type Owner = Option<Key>;

type Entry = (Owner, Arc<dyn Any + Send + Sync>);

/// Closing may wait for a peer, so nothing is dropped under this lock.
static OPEN: Mutex<BTreeMap<Key, Entry>> = Mutex::new(BTreeMap::new());

impl Key {
    pub(crate) fn new() -> Self {
        static ISSUED: AtomicUsize = AtomicUsize::new(0);
        Self(NonZeroUsize::MIN.saturating_add(ISSUED.fetch_add(1, Relaxed)))
    }

    pub(crate) fn from_number(number: usize) -> Option<Self> {
        NonZeroUsize::new(number).map(Self)
    }

    pub(crate) fn from_pointer(pointer: Opaque) -> Option<Self> {
        Self::from_number(pointer.addr())
    }

    pub(crate) fn number(self) -> usize {
        self.0.get()
    }

    pub(crate) fn pointer(self) -> Opaque {
        std::ptr::without_provenance_mut(self.number())
    }
}

pub(crate) fn insert(owner: Owner, thing: impl Any + Send + Sync) -> Key {
    let key = Key::new();
    lock(&OPEN).insert(key, (owner, Arc::new(thing)));
    key
}

/// `what` is for the error.
pub(crate) fn get<T: Any + Send + Sync>(key: Option<Key>, what: &str) -> Result<Arc<T>> {
    let found = key.and_then(|key| Some(lock(&OPEN).get(&key)?.1.clone()));
    found
        .and_then(|thing| thing.downcast().ok())
        .ok_or_else(|| Failure::argument(format!("no such {what} is open")))
}

pub(crate) fn remove(key: Key) {
    let removed = lock(&OPEN).remove(&key);
    drop(removed);
}

pub(crate) fn remove_all_of(owner: Key) {
    let removed: Vec<_> = lock(&OPEN).extract_if(.., |_, entry| entry.0 == Some(owner)).collect();
    drop(removed);
}
