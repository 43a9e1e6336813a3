mod naming;
mod refusals;
mod trees;

use crate::game::budget::Budget;
use crate::game::tree::Tree;
use crate::{Limits, Result};

fn try_load(game: &str) -> Result<Tree> {
    super::tree(game, Budget::to_solve(&Limits::with_memory(8_000_000_000)))
}

fn load(game: &str) -> Tree {
    try_load(game).unwrap_or_else(|error| panic!("{game}: {error}"))
}
