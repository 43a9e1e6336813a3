//! A multipath software transport for GPU clusters.

mod config;
pub mod congestion;
mod error;
pub mod path;
mod protocol;
mod rdma;
pub mod sim;
mod stats;

pub use config::{Config, DataPath};
pub use error::{Error, Result};
pub use stats::{PathStats, Stats, TransportStats};
