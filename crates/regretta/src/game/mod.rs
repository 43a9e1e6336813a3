//! Games: from rules or files to a [`GameTree`]. Nothing here knows how a game is solved.

mod builder;
mod builtin;
mod estimate;
mod gambit;
mod rules;
mod source;
mod terminals;
mod texts;
mod tree;
mod walk;

pub use rules::{Game, Player, Turn};
pub use tree::{GameTree, Sizes};
pub(crate) use tree::{Infoset, Tree};
