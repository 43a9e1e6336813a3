//! One spot on many boards.
