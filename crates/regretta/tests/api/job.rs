//! Jobs and their events.
