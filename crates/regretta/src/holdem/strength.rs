//! Which hand wins at a showdown.
