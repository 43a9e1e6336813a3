//! An NCCL network plugin over [`regretta_net`].
//!
//! It has no Rust interface. The shared library exports `ncclNetPlugin_v8` to `ncclNetPlugin_v12`, and NCCL loads it
//! when `NCCL_NET_PLUGIN` names it. `docs/nccl.md` is the manual.

mod abi;
mod backlog;
mod calls;
mod connection;
mod devices;
mod discovery;
mod failure;
mod handle;
mod hca;
mod interfaces;
mod log;
mod registry;
mod request;
mod settings;
mod setup;
mod versions;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic has become an error for NCCL, which then closes what is open. That must still work.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
