//! The public types with which a solution is read.

pub use super::tree::InfosetStrategy;
