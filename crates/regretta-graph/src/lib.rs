//! A safe CUDA Graphs runtime.
//!
//! A [`Graph`] is plain data: nodes that say which memory they read and write, from which the edges follow. One
//! description runs as plain stream launches ([`Graph::run_eagerly`]) or as a replayed CUDA graph
//! ([`Graph::instantiate`]), and keeps alive all that it touches.
//!
//! The crate builds without CUDA and loads NVIDIA's driver, R550 (CUDA 12.4) or later, when a [`Gpu`] is opened.
//!
//! ```no_run
#![doc = include_str!("../examples/01-repeat.rs")]
//! ```
//!
//! The kernel that ends that loop includes the header in this crate's `include` folder:
//!
//! ```cuda
//! #include "regretta_graph.cuh"
//!
//! extern "C" __global__ void count(unsigned* counter, unsigned turns, regretta_graph::Condition again) {
//!   again.set(++*counter % turns != 0);
//! }
//! ```
//!
//! | To | See |
//! |---|---|
//! | Build from streams, and with other libraries | [`Graph::capture`], [`Graph::foreign`], [`Recorder`] |
//! | Branch and loop on the device | [`Graph::condition`] |
//! | Change an instantiated graph | [`Executable::update`] |
//! | Serve many sizes and many threads | [`Pool`], [`Buckets`], [`Batcher`] |
//! | Look inside | [`Graph::to_dot`], [`Graph::profile`], the feature `nvtx` |
//!
//! # Order and lifetime
//!
//! A [`Gpu`] has one stream, so launches, reads and writes take effect in the order of the calls. Dropping
//! the last handle to a buffer, a module or an [`Executable`] waits for that stream. Handles are `Send`
//! and `Sync`, and leave the calling thread's current CUDA context as they found it.
//!
//! Two things are unsafe: declaring a kernel, and taking in another library's work.
//!
//! Elements and values are [`bytemuck::Pod`], of bytemuck 1. No other crate's type is in the interface.

#![deny(unsafe_code)]

mod batcher;
mod buckets;
mod buffer;
mod build;
#[allow(unsafe_code)]
mod driver;
mod eager;
mod early;
mod edges;
mod entries;
mod error;
mod event;
mod gpu;
mod graph;
mod kernel;
mod launch;
mod memory;
mod nvtx;
mod pool;
mod profile;
mod recording;
mod replay;
#[cfg(test)]
mod tests;
mod update;
mod validate;

pub use batcher::{Batcher, Pending};
pub use buckets::{Buckets, Oversize, Piece};
pub use buffer::{Buffer, HostBuffer};
pub use error::{Error, Result};
pub use event::Event;
pub use gpu::{Gpu, Properties};
pub use graph::{Condition, Foreign, ForeignCall, Graph, NodeId, Stream};
pub use kernel::{Kernel, Module};
pub use launch::{Argument, ArgumentKind, Extent, Launch, Shape};
pub use memory::{Memory, Transient};
pub use pool::{Pool, PoolStats, Pooled};
pub use profile::Profile;
pub use recording::{Recorder, Recording};
pub use replay::{DeviceGraph, Executable, Instantiation};
pub use update::Updated;
