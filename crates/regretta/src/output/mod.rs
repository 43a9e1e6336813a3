//! Another path to one function.

pub(crate) use crate::solution::check_not_range;
