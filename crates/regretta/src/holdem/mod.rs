//! Heads-up no-limit hold'em after the flop: cards, ranges, and spots with their betting trees.

pub(crate) mod betting;
pub(crate) mod cards;
pub(crate) mod range;
pub(crate) mod spot;
pub(crate) mod strength;
pub(crate) mod symmetry;

pub use betting::Action;
pub use cards::{Card, Combo};
pub use range::Range;
pub use spot::{Spot, Summary};
