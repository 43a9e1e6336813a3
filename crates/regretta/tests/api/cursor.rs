//! Walking a solution.
