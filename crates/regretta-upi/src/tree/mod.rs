//! The tree of a session: a spot, and a strategy for it.
//!
//! The strategy is in the solver if there is one, or else in a solution, as after a load. With neither it is uniform. A change to the
//! spot reaches the solver only when something depends on it, since that copies the whole state, and clients lock many nodes in a row.

mod incentives;
mod locks;

use std::collections::BTreeMap;

use regretta::holdem::{Payout, Spot, SpotConfig, Street};
use regretta::{Cursor, Options, Solution, Solver, Stop, Target, leaks};

use crate::names::Node;
use crate::reply::{NO_TREE, Result};

/// A partial solve ends here, should it never meet its target.
const MOST_PARTIAL_ITERATIONS: u64 = 10_000;
/// The target of the rivers that a file left out, in per cent of the pot.
const RIVER_TARGET: f64 = 0.05;

pub(crate) struct Tree {
    spot: Spot,
    /// The pot before anything was put in.
    pot: f64,
    options: Options,
    /// The strategy as it stands. It is dropped before the solver changes, or it would get a copy of the state.
    solution: Option<Solution<Spot>>,
    solver: Option<Solver<Spot>>,
    pending: Pending,
    is_loaded: bool,
    /// Whether the solver's rivers are uniform, since they come from a file that lacked them.
    has_blank_rivers: bool,
    /// By the name of a node: the hands that stay locked when the node is unlocked.
    combo_locks: BTreeMap<String, Vec<bool>>,
}

/// How far the spot has changed since the strategy was last brought to it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Pending {
    Nothing,
    /// Locks hold hands to what they play already, so only a best response or a solve notices them.
    Locks,
    /// Payoffs, or the strategy of a lock.
    Values,
}

impl Tree {
    pub(crate) fn new(spot: Spot, options: &Options) -> Self {
        Self {
            pot: spot.config().pot,
            spot,
            options: options.clone(),
            solution: None,
            solver: None,
            pending: Pending::Nothing,
            is_loaded: false,
            has_blank_rivers: false,
            combo_locks: BTreeMap::new(),
        }
    }

    pub(crate) fn of_solution(solution: Solution<Spot>, options: &Options) -> Self {
        let mut tree = Self::new(solution.game().clone(), options);
        tree.solution = Some(solution);
        tree.is_loaded = true;
        tree.find_combo_locks();
        tree
    }

    pub(crate) fn spot(&self) -> &Spot {
        &self.spot
    }

    /// Returns PioViewer's header if the tree was loaded. Clients look for that among the info lines of any file.
    pub(crate) fn header(&self) -> String {
        let script = self.is_loaded.then(|| self.spot.to_pio_script().ok()).flatten();
        let lines = script
            .iter()
            .filter(|script| script.scale == 1.0)
            .flat_map(|script| script.text.split_inclusive('\n'));
        lines.take_while(|line| line.starts_with('#')).collect()
    }

    /// Takes a new solver that was made ahead, if it is the one that the tree would make now. Tells whether it was.
    pub(crate) fn adopt(&mut self, solver: Solver<Spot>) -> bool {
        let fits =
            self.solver.is_none() && self.solution.is_none() && solver.game().config() == self.spot.config();
        if fits {
            self.reset();
            self.solver = Some(solver);
        }
        fits
    }

    pub(crate) fn options(&self) -> &Options {
        &self.options
    }

    pub(crate) fn set_options(&mut self, options: &Options) {
        if self.solver.is_some() && options.threads != self.options.threads {
            self.pending = self.pending.max(Pending::Locks);
        }
        self.options = options.clone();
    }

    pub(crate) fn iterations(&self) -> u64 {
        self.solver
            .as_ref()
            .map(Solver::iterations)
            .or(self.solution.as_ref().map(Solution::iterations))
            .unwrap_or(0)
    }

    pub(crate) fn block(&self, node: &Node) -> String {
        let flags = [
            ("INCOMPLETE_TREE", self.solution.as_ref().is_some_and(|solution| !solution.has_rivers())),
            ("LOCKED", self.is_locked(node)),
            ("COMBO_LOCKED", self.combo_locks.contains_key(&node.name)),
            ("INCENTIVES", self.has_incentives(node)),
        ];
        let flags: Vec<&str> =
            flags.into_iter().filter_map(|(flag, is_set)| is_set.then_some(flag)).collect();
        node.block(self.pot, self.spot.summary().stack, &flags)
    }

    /// Returns the strategy with its best responses, as it would be saved.
    pub(crate) fn solution(&mut self) -> Result<Solution<Spot>> {
        self.fill_rivers()?;
        self.solution_within(Pending::Nothing)
    }

    /// Returns a cursor whose values are right.
    pub(crate) fn cursor(&mut self, node: &Node) -> Result<Cursor> {
        self.fill_rivers()?;
        self.strategy_cursor(node)
    }

    /// Returns a cursor whose strategy and ranges are right.
    pub(crate) fn strategy_cursor(&mut self, node: &Node) -> Result<Cursor> {
        if node.betting.street() == Street::River {
            self.fill_rivers()?;
        }
        Ok(self.solution_within(Pending::Locks)?.cursor().play_line(node.line())?)
    }

    fn solution_within(&mut self, tolerated: Pending) -> Result<Solution<Spot>> {
        if self.pending > tolerated {
            self.solver()?;
            // That may have taken a file without rivers into a solver.
            if tolerated == Pending::Nothing {
                self.fill_rivers()?;
            }
        }
        let solution = match (&self.solution, &mut self.solver) {
            (Some(solution), _) => solution.clone(),
            (None, Some(solver)) => solver.solution()?,
            (None, None) => self.solver()?.solution()?,
        };
        Ok(self.solution.insert(solution).as_solved())
    }

    /// Returns a solver of the present spot with the present strategy, ready to be changed.
    pub(crate) fn solver(&mut self) -> Result<&mut Solver<Spot>> {
        let Self { spot, options, .. } = self;
        let is_unchanged = self.pending == Pending::Nothing;
        match (&mut self.solver, &self.solution) {
            (Some(_), _) if is_unchanged => {}
            (Some(solver), _) if solver.iterations() > 0 => {
                self.solution = None;
                solver.change_spot(spot, options)?;
            }
            (None, Some(saved)) if is_unchanged && saved.can_resume() => {
                let mut own = saved.options();
                (own.device, own.threads, own.limits) = (options.device, options.threads, options.limits);
                self.solver = Some(Solver::resume(saved, &own)?);
            }
            (None, Some(saved)) => {
                self.solver = Some(Solver::with_strategy(spot, saved, options)?);
                self.has_blank_rivers = !saved.has_rivers();
            }
            (Some(_), _) | (None, None) => {
                self.reset();
                self.solver = Some(Solver::new(&self.spot, &self.options)?);
            }
        }
        self.solution = None;
        self.pending = Pending::Nothing;
        Ok(self.solver.as_mut().ok_or(NO_TREE)?)
    }

    /// As [`solver`](Self::solver), with a strategy on every street.
    pub(crate) fn whole_solver(&mut self) -> Result<&mut Solver<Spot>> {
        self.solver()?;
        self.fill_rivers()?;
        self.solver()
    }

    /// Gives up the solver for a run. Meanwhile the tree can only be read, as it is [shown](Self::show).
    pub(crate) fn lend_solver(&mut self) -> Option<Solver<Spot>> {
        self.has_blank_rivers = false;
        self.solver.take()
    }

    pub(crate) fn show(&mut self, solution: Option<Solution<Spot>>) {
        self.solution = solution;
    }

    pub(crate) fn return_solver(&mut self, solver: Solver<Spot>, solution: Option<Solution<Spot>>) {
        self.solution = solution;
        self.solver = Some(solver);
    }

    /// Makes the strategy uniform, but for the locks.
    pub(crate) fn reset(&mut self) {
        self.replace_strategy(None);
    }

    /// The solution must be of the present spot.
    pub(crate) fn replace_strategy(&mut self, solution: Option<Solution<Spot>>) {
        self.solution = solution;
        self.solver = None;
        self.pending = Pending::Nothing;
        self.has_blank_rivers = false;
    }

    pub(crate) fn set_payout(&mut self, payout: Payout) -> Result<()> {
        if *self.spot.payout() == payout {
            return Ok(());
        }
        self.change_config(|config| config.payout = payout)
    }

    fn change_config(&mut self, change: impl FnOnce(&mut SpotConfig)) -> Result<()> {
        let mut config = self.spot.config();
        change(&mut config);
        self.spot = config.build(&self.options.limits)?;
        self.pending = Pending::Values;
        Ok(())
    }

    /// Takes the strategy into a spot that has more locks, solves that to a target in per cent of the pot if there is one, and
    /// takes the strategy back.
    pub(crate) fn pass_through(&mut self, locked: &Spot, target: Option<f64>) -> Result<()> {
        let options = self.options.clone();
        let solver = self.solver()?;
        solver.change_spot(locked, &options)?;
        let solved = target.map(|target| solver.run(&partial_stop(target, solver.iterations())).map(drop));
        self.pending = Pending::Locks;
        Ok(solved.unwrap_or(Ok(()))?)
    }

    /// Solves every subtree of a street, for the ranges that come there.
    pub(crate) fn solve_from(&mut self, street: Street, target: f64) -> Result<()> {
        self.solver()?;
        let had_blank_rivers = std::mem::take(&mut self.has_blank_rivers);
        let frozen = self
            .solution()
            .and_then(|solution| Ok(leaks::freeze_before(&solution, street, &self.options.limits)?));
        let solved = frozen.and_then(|frozen| self.pass_through(&frozen, Some(target)));
        self.has_blank_rivers = had_blank_rivers && solved.is_err();
        solved
    }

    fn fill_rivers(&mut self) -> Result<()> {
        if self.pending == Pending::Values {
            self.solver()?;
        }
        if self.has_blank_rivers { self.solve_from(Street::River, RIVER_TARGET) } else { Ok(()) }
    }
}

/// Returns when a partial solve stops that has `done` some iterations. The target is in per cent of the pot.
pub(crate) fn partial_stop(target: f64, done: u64) -> Stop {
    let mut stop = Stop::at_target(Target::Percent(target));
    stop.iterations = Some(done + MOST_PARTIAL_ITERATIONS);
    stop
}
