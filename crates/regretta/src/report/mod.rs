//! One spot on many boards, and one table of the results.
