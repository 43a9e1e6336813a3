//! The file that a solve saves to: who may write it, and whether the solve resumes or replaces what it holds.

use std::path::{Path, PathBuf};

use crate::disk::{Claim, not_replaced};
use crate::holdem::Spot;
use crate::solution::unreadable;
use crate::solver::load_same_game;
use crate::{AnySolution, Limits, Options, Precision, Result, SaveOptions, Solution, Solvable, StoppedBy};

/// A solve's claim on its `.rgt` file. While it lasts, other solves and saves to that file are refused.
#[derive(Debug)]
pub(super) struct Output {
    path: PathBuf,
    options: SaveOptions,
    _claim: Claim,
}

/// Where a solve would start from if its output held nothing.
#[derive(Debug)]
pub(super) enum Origin<'a, G: Solvable> {
    /// Iteration 0.
    Game(&'a G),
    /// A solution, which may be the output's own.
    Solution(&'a Solution<G>),
    /// A solver that has come so far.
    Solver {
        /// What it solves.
        game: &'a G,
        /// How many it has done.
        iterations: u64,
        /// That of its state.
        precision: Precision,
    },
}

impl<'a, G: Solvable> Origin<'a, G> {
    pub(super) fn game(&self) -> &'a G {
        match *self {
            Self::Game(game) | Self::Solver { game, .. } => game,
            Self::Solution(solution) => solution.game(),
        }
    }
}

impl Output {
    /// Claims `path` for a solve of `game`, whose last save is to have these `options`.
    ///
    /// # Errors
    ///
    /// If another solve has the file, or a save to it is sure to fail.
    pub(super) fn claim(path: &Path, game: &impl Solvable, options: SaveOptions) -> Result<Self> {
        let (claim, _draft) = options.begin(game, path)?;
        Ok(Self { path: path.into(), options, _claim: claim })
    }

    /// Returns the file, as it was named.
    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the solution in the file, if the solve is to resume that instead of starting from its `origin`: one of the
    /// same game and method that is further along. `options` has the method of the origin, with any changes.
    ///
    /// # Errors
    ///
    /// If the file holds anything that the solve would lose, unless it is to be overwritten.
    pub(super) fn to_resume<G: Solvable>(
        &self,
        origin: Origin<G>,
        options: &Options,
    ) -> Result<Option<Solution<G>>> {
        if self.options.overwrite || !self.path.exists() {
            return Ok(None);
        }
        let refuse = |why: &str| Err(not_replaced(&self.path, why));
        let reached = match origin {
            Origin::Game(_) => None,
            Origin::Solution(own) => Some((own.iterations(), own.precision())),
            Origin::Solver { iterations, precision, .. } => Some((iterations, precision)),
        };
        let old = match origin {
            Origin::Solution(own) if own.is_read_from(&self.path) => {
                if self.options.leaves_out_parts() && own.can_resume() {
                    return refuse("the file holds the solver's state, which this save would leave out");
                }
                if !own.can_resume() || !has_rule_and_updates(own, options) {
                    // No solver resumes it, and that error says why.
                    return Ok(None);
                }
                own.clone()
            }
            _ => load_same_game(&self.path, origin.game(), &options.limits)?,
        };
        if !old.can_resume() {
            if old.is_compact() {
                return refuse("the file is compact, without its solver's state, and cannot be resumed");
            }
            return refuse("the file holds a solution without its solver's state, which cannot be resumed");
        }
        // The checkpoints of a solve are whole, even if its last save is not.
        if self.options.leaves_out_parts() && !old.is_checkpoint_for(&self.options) {
            return refuse(
                "the file holds parts that its own solve was to keep, and this save would leave out",
            );
        }

        if let Some((iterations, precision)) = reached
            && old.iterations() <= iterations
            && has_rule_and_updates(&old, options)
        {
            let precision = options.precision.unwrap_or(precision);
            if precision.bytes() < old.precision().bytes() {
                let wider = old.precision();
                return refuse(&format!("the file has precision {wider}, and this solve only {precision}"));
            }
            return Ok(None);
        }
        if !old.is_solved_with(options) {
            let differences = differences(&old, options).join(", and ");
            return refuse(&format!("the file holds a solve by another method ({differences})"));
        }
        // Loading checks only the start of a large file.
        old.verify().map_err(|error| unreadable(&self.path, &error))?;
        Ok(Some(old))
    }

    /// Saves the result, and returns what the file holds if it is compact. That of a solve that was broken off is saved whole, so that it can be resumed.
    ///
    /// # Errors
    ///
    /// If the file cannot be written.
    pub(super) fn finish<G: Solvable>(&self, solution: &Solution<G>) -> Result<Option<Solution<Spot>>> {
        if is_broken_off(solution) {
            return solution.save_checkpoint(&self.path, &self.options).map(|()| None);
        }
        self.save(solution)
    }

    /// Returns whether [`finish`](Self::finish) saves parts that the options leave out.
    pub(super) fn keeps_more_than_asked<G: Solvable>(&self, solution: &Solution<G>) -> bool {
        is_broken_off(solution) && self.options.leaves_out_parts()
    }

    /// Saves as the options say, and returns what the file holds if they make it compact.
    fn save<G: Solvable>(&self, solution: &Solution<G>) -> Result<Option<Solution<Spot>>> {
        solution.save_claimed(&self.path, &self.options)?;
        match solution.to_any() {
            AnySolution::Spot(solution) if self.options.compact => solution.reopen(&self.path).map(Some),
            _ => Ok(None),
        }
    }
}

/// Returns whether something other than its own stop ended the solve, which is then meant to be resumed.
fn is_broken_off<G: Solvable>(solution: &Solution<G>) -> bool {
    solution.can_resume() && matches!(solution.stopped_by(), StoppedBy::Interrupt | StoppedBy::Precision)
}

/// Returns whether `old` and a solve with these options are stages of one solve. Their precisions may differ, and so may the
/// strategy that they evaluate, since a whole state holds both.
fn has_rule_and_updates<G: Solvable>(old: &Solution<G>, options: &Options) -> bool {
    old.is_solved_with(&Options {
        precision: Some(old.precision()),
        strategy: old.strategy(),
        ..options.clone()
    })
}

/// Words the parts of the method of `old` that `options` does not ask for.
fn differences<G: Solvable>(old: &Solution<G>, options: &Options) -> Vec<String> {
    let mut differences = Vec::new();
    if !old.is_solved_with(&Options { rule: options.rule, ..old.options() }) {
        differences.push(format!("the rule {}", old.rule()));
    }
    if old.updates() != options.updates {
        differences.push(format!("{} updates", old.updates()));
    }
    if old.strategy() != options.strategy {
        differences.push(format!("the {} strategy", old.strategy()));
    }
    if !old.is_solved_with(&Options { precision: options.precision, ..old.options() }) {
        let given = if options.precision.is_none() { " was given, and this solve gives none" } else { "" };
        differences.push(format!("precision {}{given}", old.precision()));
    }
    differences
}

/// Saves a copy of `solution`, as `regretta export` does. Unlike [`Solution::save_with`], which is told what to keep
/// in that file, it does not replace a solution of the same game that it is no later stage of. Returns what the
/// copy holds, if `options` make it compact.
///
/// # Errors
///
/// As for [`Solution::save_with`].
pub(crate) fn copy_solution<G: Solvable>(
    solution: &Solution<G>,
    path: impl AsRef<Path>,
    options: &SaveOptions,
    limits: &Limits,
) -> Result<Option<Solution<Spot>>> {
    let path = path.as_ref();
    let output = Output::claim(path, solution.game(), *options)?;
    if let Some(old) = solution.check_replaces(path, options, limits)? {
        let is_earlier_stage = old.iterations() <= solution.iterations()
            && old.precision().bytes() <= solution.precision().bytes()
            && (old.rule(), old.updates()) == (solution.rule(), solution.updates())
            && (old.strategy() == solution.strategy()
                || solution.can_resume() && !options.leaves_out_parts());
        if !is_earlier_stage {
            let why = "the file holds a solve of this game that is further along, or by another method";
            return Err(not_replaced(path, why));
        }
    }
    output.save(solution)
}
