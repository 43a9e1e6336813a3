//! `regretta._native`: the library, in the plain types that the Python package in `python/regretta` wraps.
//! `_native.pyi` there restates every signature.

mod batcher;
mod call;
mod classes;
mod compare;
mod cursor;
mod depth;
mod dlpack;
mod fork;
mod gpu_leaves;
mod graphs;
mod job;
mod leaks;
mod many;
mod matching;
mod options;
mod policy;
mod range;
mod records;
mod report;
mod rules;
mod run;
mod sampler;
mod sequences;
mod solution;
mod solver;
mod source;
mod spot;
mod strategies;
mod subgame;
mod table;
mod training;
mod tree;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        batcher::Batcher,
        classes::{hand_class, texture},
        compare::{compare, round_strategy},
        cursor::{Cursor, TreeCursor},
        depth::{CutSolution, solve_depth_limited},
        dlpack::GpuArray,
        gpu_leaves::solve_depth_limited_on_gpu,
        graphs::{
            Buckets, Pool, Recording, begin_capture, discard_capture, end_capture, identities, new_stream,
        },
        job::{Job, Prepared},
        leaks::{Leak, apply_leaks, exploit_gain, freeze, with_leaks},
        many::solve_many,
        options::{Options, Stop},
        range::{Range, combos},
        report::{Boards, Report, report_solutions, solve_boards},
        sampler::Sampler,
        sequences::SequenceForm,
        solution::Solution,
        solver::Solver,
        source::{is_path, open_source},
        spot::{Config, Spot},
        strategies::strategies,
        subgame::SafeSubgame,
        table::Export,
        training::counterfactual_values,
        tree::Tree,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| regretta_cli::run(arguments))
    }
}
