//! Depth-limited solving: one street is solved, and a function of yours says what the rest of the hand is worth.
//!
//! The game is cut where the betting would go on after the next card. Those nodes are its *leaves*. Each sweep gives the
//! function all leaves with the ranges that reach them just then, and takes its counterfactual values for theirs. This is
//! the trunk of CFR-D (Burch, Johanson and Bowling, "Solving Imperfect Information Games Using Decomposition", AAAI 2014).
//! Folds and called all-ins are no leaves, and are evaluated exactly.
//!
//! ```
//! use regretta::depth::{self, Cut, Leaves};
//! use regretta::holdem::Spot;
//! use regretta::{Error, Options, Stop, Target, training};
//!
//! let options = Options::default();
//! let text = "board = 'Ks 9d 7h 4c'\npot = 100\nstack = 100\nranges = { oop = 'KK, 33', ip = 'QQ' }\n\
//!             turn.oop.bet = 'allin'\nriver.oop.bet = 'allin'";
//! let turn = Spot::parse(text, &options.limits)?;
//!
//! let solve_rivers = |leaves: &Leaves| -> Result<Vec<_>, Error> {
//!     let stop = Stop::at_target(Target::Percent(1.0));
//!     let rivers = training::counterfactual_values(&turn.config(), &leaves.situations, &options, &stop)?;
//!     rivers.into_iter().map(|river| Ok(river?.values)).collect()
//! };
//! let solution = depth::solve(&turn, Cut::AfterCard, &options, &Stop::at_iterations(5), solve_rivers)?;
//! println!("{:?}, {}", solution.values, solution.cut_game_exploitability);
//! println!("{:?}", solution.node("allin")?.strategy);
//! # Ok::<(), Error>(())
//! ```
//!
//! The `trunk` is the street's tree. Its `terminals` and its `leaves` turn reach into values, and the three make the cut `game`.
//! The `learner`, or its copy in `cuda`, updates regrets and the `average`, from which the `solution` is made. Every vector has an
//! entry for each of the 1,326 combos.

mod average;
mod cuda;
mod game;
mod learner;
mod leaves;
mod solution;
mod terminals;
mod trunk;

use std::time::Instant;

use cuda::GpuLearner;
pub use cuda::{Float, GpuLeaves, GpuValues};
use game::CutGame;
use learner::Learner;
pub use leaves::{Cut, Leaves};
pub use solution::{CutNode, CutSolution};

use crate::engine::{Algorithm, Evaluation};
use crate::holdem::{Combo, Spot};
use crate::{Error, Options, Rule, Stop, StoppedBy, Strategy, Target};

/// A vector over the combos for OOP, and one for IP.
type Pair = [Vec<f64>; 2];

/// Solves the street on which `spot` starts, with the values of `leaf_values` in the place of all later ones.
///
/// `leaf_values` returns both players' values for each leaf, as [`CounterfactualValues::values`] defines them. It is called
/// once a sweep: twice an iteration, or once with [`Updates::Simultaneous`](crate::Updates::Simultaneous). Where no betting
/// follows, as on the river, it gets no leaves. To interrupt the solve, it returns an error.
///
/// A target is for the [cut game's exploitability](CutSolution::cut_game_exploitability), and is checked after every
/// iteration. There is at least one. The street is swept on this thread and in `f64`, so of the `options` only the rule, the
/// updates and the limits count.
///
/// # Errors
///
/// That of `leaf_values`, as it is. Otherwise, if it returns too few or too many values or one that is NaN or past ±1e30, a card
/// comes at the spot's root, the spot has an incentive, the street is past the memory limit, the target is not valid, or the
/// options ask for [`Strategy::Current`].
///
/// [`CounterfactualValues::values`]: crate::training::CounterfactualValues::values
pub fn solve<E: From<Error>>(
    spot: &Spot,
    cut: Cut,
    options: &Options,
    stop: &Stop,
    mut leaf_values: impl FnMut(&Leaves) -> Result<Vec<[Vec<f64>; 2]>, E>,
) -> Result<CutSolution, E> {
    let goal = Goal::new(stop, spot)?;
    let game = CutGame::new(spot, cut, &options.limits)?;
    let mut learner = Learner::new(&game, algorithm(options)?);
    loop {
        learner.iterate(&mut leaf_values)?;
        if let Some(reason) = goal.reason_to_stop(learner.iteration(), || Ok(learner.evaluate()))? {
            return Ok(CutSolution::new(&game, &learner.means, learner.iteration(), reason));
        }
    }
}

/// As [`solve`], but the street is swept on a GPU, and the leaves' ranges and values never leave it.
///
/// That is the GPU of [`Options::device`], or else the first. The types of its buffers are those of `regretta-graph`.
///
/// # Errors
///
/// As for [`solve`], and if the GPU cannot be used or the street is past its memory.
pub fn solve_on_gpu<E: From<Error>>(
    spot: &Spot,
    cut: Cut,
    options: &Options,
    stop: &Stop,
    mut leaf_values: impl FnMut(&GpuLeaves) -> Result<GpuValues, E>,
) -> Result<CutSolution, E> {
    let goal = Goal::new(stop, spot)?;
    let game = CutGame::new(spot, cut, &options.limits)?;
    let mut learner = GpuLearner::new(&game, algorithm(options)?, options)?;
    loop {
        learner.iterate(&mut leaf_values)?;
        if let Some(reason) = goal.reason_to_stop(learner.iteration(), || learner.evaluate())? {
            return Ok(CutSolution::new(&game, &learner.means()?, learner.iteration(), reason));
        }
    }
}

fn algorithm(options: &Options) -> Result<Algorithm, Error> {
    if options.strategy != Strategy::Average {
        return Err(Error::input("a depth-limited solve gives only the average strategy; leave out ")
            .option("strategy"));
    }
    let rule = options.rule.unwrap_or(Rule::SPOT_DEFAULT);
    Ok(Algorithm { rule, updates: options.updates, strategy: options.strategy })
}

/// When a solve is to stop.
struct Goal {
    stop: Stop,
    /// That of `stop`, in chips.
    target: Option<f64>,
    started: Instant,
}

impl Goal {
    fn new(stop: &Stop, spot: &Spot) -> Result<Self, Error> {
        let target = stop.target.map(Target::checked).transpose()?.map(|target| target.in_payoff_units(spot));
        Ok(Self { stop: *stop, target, started: Instant::now() })
    }

    /// Calls `evaluate` only if there is a target.
    fn reason_to_stop(
        &self,
        iteration: u64,
        evaluate: impl FnOnce() -> Result<Evaluation, Error>,
    ) -> Result<Option<StoppedBy>, Error> {
        if let Some(target) = self.target
            && evaluate()?.exploitability() <= target
        {
            Ok(Some(StoppedBy::Target))
        } else if self.stop.iterations.is_some_and(|cap| iteration >= cap) {
            Ok(Some(StoppedBy::Iterations))
        } else if self.stop.time_limit.is_some_and(|limit| self.started.elapsed() >= limit) {
            Ok(Some(StoppedBy::Time))
        } else {
            Ok(None)
        }
    }
}

fn zeros() -> Vec<f64> {
    vec![0.0; Combo::COUNT]
}

/// Adds `factor` times a vector to `totals`, combo by combo.
fn add_scaled(totals: &mut [f64], factor: f64, parts: &[f64]) {
    totals.iter_mut().zip(parts).for_each(|(total, part)| *total += factor * part);
}

fn times(one: &[f64], other: &[f64]) -> Vec<f64> {
    one.iter().zip(other).map(|(a, b)| a * b).collect()
}

fn dot(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(a, b)| a * b).sum()
}
