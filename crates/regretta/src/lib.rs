//! Solves imperfect-information games by counterfactual regret minimisation, on SIMD threads or a GPU.
//!
//! ```
//! use regretta::{GameTree, Options, Player, Stop, Target};
//!
//! let options = Options::default();
//! let game = GameTree::load("kuhn_poker", &options.limits)?;
//! let solution = regretta::solve(&game, &options, &Stop::at_target(Target::Absolute(1e-5)))?;
//!
//! assert!((solution.values()[0] + 1.0 / 18.0).abs() < 1e-4);
//! for infoset in solution.infosets().filter(|infoset| infoset.player() == Player(0)) {
//!     println!("{}: {:?}", infoset.name(), infoset.frequencies());
//! }
//! # Ok::<(), regretta::Error>(())
//! ```
//!
//! A [`GameTree`] comes from a built-in game, a Gambit file or your own [`Game`], and a [`holdem::Spot`]
//! from a spot file or a [`holdem::SpotConfig`]. A [`Solver`] compiles either once, and each of its runs gives a
//! [`Solution`], which can be read with a [`Cursor`], saved and resumed. A [`job::Job`] does all that in one call, with
//! checkpoints and events, and [`report`] solves one spot on many boards.

mod aligned;
pub mod compare;
pub mod depth;
mod disk;
mod engine;
mod error;
mod footprint;
mod game;
pub mod holdem;
#[doc(hidden)]
pub mod internal;
pub mod job;
pub mod leaks;
mod limits;
mod message;
mod mix;
mod options;
mod plan;
mod ranks;
pub mod report;
mod rule;
pub mod sampling;
pub mod sequences;
mod solution;
mod solver;
mod source;
pub mod terminal;
pub mod training;

/// The examples of the guide run as tests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Guide;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/locks.md")]
struct Locks;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/resolving.md")]
struct Resolving;

pub use engine::Evaluation;
pub use error::{Error, ErrorKind, Location, Result};
pub use game::views::{History, Infoset};
pub use game::{Game, GameTree, NormalForm, Player, Sizes, Turn, Walked};
pub use holdem::spot::NodeKind;
pub use limits::Limits;
pub use options::{Device, Options, Precision, Recall, Sampling, Stop, StoppedBy, Strategy, Target, Updates};
pub use rule::Rule;
pub use solution::{
    AnySolution, Choice, Column, ColumnKind, Cursor, Derivation, ExportOptions, GameKind, InfosetStrategy,
    InfosetSummary, SafeSubgame, SaveOptions, Solution, TableValue, TreeCursor, TreeNodeKind, TreeStep,
};
pub use solver::{
    BatchProgress, Policy, Progress, Record, Retargeted, Run, RunView, Solvable, Solver, solve, solve_many,
    solve_many_with,
};
pub use source::{Source, SourceKind, inspect, open};
