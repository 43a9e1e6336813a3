//! A multipath software transport for GPU clusters.

mod error;
mod rdma;

pub use error::{Error, Result};
