//! A multipath software transport for GPU clusters.

mod error;
mod rdma;
#[cfg(all(feature = "verbs", target_os = "linux"))]
mod verbs;

pub use error::{Error, Result};
