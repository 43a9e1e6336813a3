//! Loads the shared library and drives its C interface as NCCL does, with no GPU.

#![cfg(target_os = "linux")]

mod faults;
mod lifetime;
mod link;
mod messages;
#[cfg(feature = "verbs")]
mod mock_verbs;
mod nccl;
mod process;
mod settings;
#[cfg(feature = "verbs")]
mod verbs;
