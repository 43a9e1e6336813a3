//! A solve from its file to its last save, with events on the way.

mod cancel;

pub use cancel::Cancel;
