//! A multipath software transport for GPU clusters.

mod config;
pub mod congestion;
mod error;
pub mod path;
mod protocol;
mod rdma;
pub mod sim;
mod stats;
#[cfg(all(feature = "verbs", target_os = "linux"))]
mod verbs;

pub use config::{Config, DataPath};
pub use error::{Error, Result};
pub use stats::{PathStats, Stats, TransportStats};
