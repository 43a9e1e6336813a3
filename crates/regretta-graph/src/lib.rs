//! A safe CUDA Graphs runtime.
//!
//! A [`Graph`] is plain data: nodes that say which buffers they read and write, from which the edges
//! follow. One description runs as plain stream launches ([`Graph::run_eagerly`]) or as a replayed CUDA
//! graph ([`Graph::instantiate`]), and keeps alive all that it touches. [`Graph::repeat`] makes a loop that
//! the device itself ends.
//!
//! The crate builds without CUDA and loads NVIDIA's driver, R550 (CUDA 12.4) or later, when a [`Gpu`] is
//! opened. Declaring a kernel with [`Module::kernel`] is the one unsafe act.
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
//! # Order and lifetime
//!
//! A [`Gpu`] has one stream, so launches, reads and writes take effect in the order of the calls. Dropping
//! the last handle to a buffer, a module or an [`Executable`] waits for that stream. All handles are `Send`
//! and `Sync`, and leave the calling thread's current CUDA context as they found it.
//!
//! # Limits
//!
//! Grids and blocks have one dimension, a kernel has at most 128 parameters, and loops do not nest.

#![deny(unsafe_code)]

mod buffer;
#[allow(unsafe_code)]
mod driver;
mod eager;
mod edges;
mod entries;
mod error;
mod gpu;
mod graph;
mod kernel;
mod launch;
mod replay;
#[cfg(test)]
mod tests;
mod validate;

pub use buffer::Buffer;
pub use error::{Error, Result};
pub use gpu::{Gpu, Properties};
pub use graph::{Condition, Graph, NodeId};
pub use kernel::{Kernel, Module};
pub use launch::{Argument, ArgumentKind, Launch, Shape};
pub use replay::Executable;
