//! Games: from rules or files to a [`GameTree`]. Nothing here knows how a game is solved.

mod abstraction;
mod budget;
mod builder;
pub(crate) mod builtin;
pub(crate) mod checks;
mod estimate;
pub(crate) mod find;
mod gambit;
mod game_tree;
mod locks;
mod lookup;
mod normal_form;
mod recall;
mod rules;
mod source;
mod stored;
mod terminals;
mod texts;
mod tree;
pub(crate) mod views;
mod walk;

pub(crate) use budget::{Budget, or_sample};
pub use game_tree::{GameTree, Sizes};
pub(crate) use locks::{Locks, StoredLock};
pub(crate) use lookup::Lookup;
pub use normal_form::NormalForm;
pub(crate) use recall::{key_of, other_recall};
pub use rules::{Game, Player, Turn};
pub(crate) use source::looks_like_path;
pub(crate) use stored::{Names, StoredTree};
pub(crate) use tree::{Actions, Infoset, Node, PackedNode, Sequence, Tree, TreeCounts};
pub(crate) use walk::PROBABILITY_SLACK;
pub use walk::Walked;
