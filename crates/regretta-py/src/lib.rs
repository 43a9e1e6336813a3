//! `regretta._native`: the library, in the plain types that the Python package in `python/regretta` wraps.
//! `_native.pyi` there restates every signature.

mod call;
mod fork;
mod game;
mod graphs;
mod many;
mod matching;
mod matrix;
mod options;
mod output;
mod range;
mod records;
mod rules;
mod run;
mod solution;
mod solver;
mod spot;
mod table;
mod tree;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        game::doubts,
        graphs::{Buckets, Pool, Recording, begin_capture, discard_capture, end_capture, new_stream},
        many::{solve_spots, solve_trees},
        options::{Options, Stop, seconds},
        output::Output,
        range::{Range, combos},
        solution::{Solution, is_solution_file},
        solver::Solver,
        spot::{Spot, is_spot_file},
        table::Export,
        tree::Tree,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| regretta_cli::run(arguments))
    }
}
