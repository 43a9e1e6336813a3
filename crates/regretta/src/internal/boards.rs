//! One spot on many boards.

pub use crate::holdem::board_list::BoardList;
