//! Any place in a solved game, be it a decision or not, with the way there. This serves `regretta view`.

pub use super::spot::place::{Holding, Next, Place, Step, place};
pub use super::tree::path::{Mover, Stage, first_path, stages};
