//! A game of either kind.

use pyo3::prelude::*;
use regretta::internal;

use crate::options::{Options, Stop};
use crate::spot::Spot;
use crate::tree::Tree;

#[derive(FromPyObject, IntoPyObject)]
pub(crate) enum AnyGame {
    Tree(Py<Tree>),
    Spot(Py<Spot>),
}

#[pyfunction]
pub(crate) fn doubts(game: AnyGame, options: &Options, stop: &Stop) -> Vec<String> {
    match game {
        AnyGame::Tree(tree) => internal::doubts(&tree.get().0, &options.0, &stop.0),
        AnyGame::Spot(spot) => internal::doubts(&spot.get().0, &options.0, &stop.0),
    }
}
