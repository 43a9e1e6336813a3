//! The public types with which a solution is read.

pub use super::export::table::{Column, ColumnKind, TableValue};
pub use super::spot::{Cursor, NodeKind};
pub use super::tree::{InfosetStrategy, InfosetSummary, TreeCursor, TreeNodeKind, TreeStep};
