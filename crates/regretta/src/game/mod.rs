//! Games: from rules or files to a [`GameTree`]. Nothing here knows how a game is solved.

mod budget;
mod builder;
mod builtin;
mod estimate;
mod gambit;
mod game_tree;
mod rules;
mod source;
mod stored;
mod terminals;
mod texts;
mod tree;
pub(crate) mod views;
mod walk;

pub use game_tree::{GameTree, Sizes};
pub use rules::{Game, Player, Turn};
pub(crate) use stored::{Names, StoredTree};
pub(crate) use tree::{Infoset, Node, Sequence, Tree};
