//! Solves imperfect-information games by counterfactual regret minimisation.

mod error;
mod game;
mod limits;

pub use error::{Error, ErrorKind, Result};
pub use game::{Game, GameTree, Player, Sizes, Turn};
pub use limits::Limits;
