//! Heads-up no-limit hold'em after the flop: cards, ranges, and spots with their betting trees.

mod advice;
pub(crate) mod betting;
pub(crate) mod board_list;
pub(crate) mod cards;
pub(crate) mod layout;
pub(crate) mod line;
pub(crate) mod lock;
mod number;
pub(crate) mod range;
mod scope;
pub(crate) mod spot;
mod street;
pub(crate) mod strength;
pub(crate) mod symmetry;

pub use betting::Action;
pub use cards::{Card, Combo};
pub use range::Range;
pub use scope::Scope;
pub use spot::{Spot, Summary};
pub use street::Street;

pub use crate::solution::{Decision, HandStrategy, Node};
