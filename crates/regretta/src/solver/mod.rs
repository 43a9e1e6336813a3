//! Holds a compiled game and the engine that solves it.
//!
//! `solvable` says what a kind of game must supply, and `tree` and `spot` supply it. All else is written once for both.

pub(crate) mod cluster;
pub(crate) mod compiled;
mod counterpart;
pub(crate) mod defaults;
mod forecast;
mod load;
mod memory;
mod placement;
mod policy;
mod record;
mod resume;
mod retarget;
mod revise;
mod run;
mod scheduler;
pub(crate) mod solvable;
mod spot;
mod stopping;
mod tree;
mod warm;
mod widening;

use std::fmt;
use std::ops::ControlFlow;
use std::sync::{Arc, Weak};

use crate::engine::{Engine, Evaluation};
use crate::solution::{Ending, Notes, Store};
use crate::{GameTree, Options, Precision, Result, Solution, Stop};
use compiled::Compiled;
pub(crate) use counterpart::Counterpart;
pub(crate) use load::load_same_game;
use placement::{Pace, Placement};
pub use policy::Policy;
pub(crate) use policy::{Origin, checked_probabilities};
pub use record::Record;
pub use retarget::Retargeted;
pub use run::{Progress, Run, RunView};
pub use scheduler::{BatchProgress, solve_many, solve_many_with};
pub(crate) use scheduler::{Scheduler, Series};
use solvable::Rebuild;
pub use solvable::Solvable;
use widening::Allowance;

/// A solution that outlives its solver copies a state up to this size, so that it holds on to no threads or GPU.
const SMALL_STATE_BYTES: u64 = 32 << 20;

/// Compiles a game and solves it.
///
/// # Errors
///
/// As for [`Solver::new`] and [`Solver::run`].
pub fn solve<G: Solvable>(game: &G, options: &Options, stop: &Stop) -> Result<Solution<G>> {
    Solver::new(game, options)?.run(stop)
}

/// A compiled game and what has been learned about it. Each run resumes from where the last one stopped.
///
/// A [`Solution`] never changes. It shares the solver's memory, and gets a copy only if it is still there when the
/// solver iterates again. So in a large solve, drop each solution before the next run.
pub struct Solver<G: Solvable = GameTree> {
    options: Options,
    compiled: Compiled<G>,
    /// Puts a game into the scope that was declared for this solver, if one was.
    in_scope: Option<retarget::InScope<G>>,
    placement: Placement<G>,
    allowance: Allowance,
    /// The precision of the last run from iteration 0. The next is likely to want it too.
    start_precision: Precision,
    history: Vec<Evaluation>,
    /// The players' equities, once a solution has needed them.
    equity: Option<Vec<f64>>,
    /// The notes of the solution that it has resumed.
    notes: Notes,
    /// What the solutions of the present state read.
    shared: Weak<Store<G>>,
    /// The pace of the last stretch.
    pace: Option<Pace>,
    /// Whether it began with a policy of the user's, so that no other solve is a later stage of it.
    pub(crate) has_own_start: bool,
}

impl<G: Solvable> Solver<G> {
    /// Compiles the game and readies the device.
    ///
    /// # Errors
    ///
    /// If the solve would be past the limits, or a GPU that was asked for cannot be used.
    pub fn new(game: &G, options: &Options) -> Result<Self> {
        let compiled = game.compile(options)?;
        let placement = Placement::new(&compiled, options.device)?;
        Ok(Self::placed(options, compiled, placement))
    }

    fn placed(options: &Options, compiled: Compiled<G>, placement: Placement<G>) -> Self {
        Self {
            options: options.clone(),
            start_precision: compiled.first_precision,
            compiled,
            in_scope: None,
            placement,
            allowance: Allowance::Any,
            history: Vec::new(),
            equity: None,
            notes: Notes::default(),
            shared: Weak::new(),
            pace: None,
            has_own_start: false,
        }
    }

    /// The game that is being solved.
    pub fn game(&self) -> &G {
        &self.compiled.game
    }

    /// The options that it was made with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The iterations done in all.
    pub fn iterations(&self) -> u64 {
        self.placement.engine.lock().iteration()
    }

    /// The precision that is used now. A spot's may [change](Options::precision) with a run.
    pub fn precision(&self) -> Precision {
        self.compiled.precision
    }

    /// Iterates until a condition of `stop` holds, and evaluates the strategy.
    ///
    /// # Errors
    ///
    /// If the target is negative or not finite, the GPU fails, other programs hold the GPU memory that a wider
    /// precision needs, or an earlier solution needs a copy of the state that is past the memory limit.
    pub fn run(&mut self, stop: &Stop) -> Result<Solution<G>> {
        self.run_with(stop, |_| ControlFlow::Continue(()))
    }

    /// As [`run`](Self::run), and calls `watch` after each [stretch](Run::advance). When it breaks, the run ends
    /// with [`StoppedBy::Interrupt`](crate::StoppedBy::Interrupt).
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run).
    pub fn run_with(
        &mut self,
        stop: &Stop,
        mut watch: impl FnMut(&Progress) -> ControlFlow<()>,
    ) -> Result<Solution<G>> {
        let mut run = self.start(stop)?;
        while run.advance()?.is_some_and(|progress| watch(&progress).is_continue()) {}
        run.finish()
    }

    /// Does `count` more iterations, and evaluates nothing.
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run), and where that would stop with [`StoppedBy::Precision`](crate::StoppedBy::Precision).
    pub fn step(&mut self, count: u64) -> Result<()> {
        self.detach_solutions()?;
        let mut done = self.iterations();
        let end = done.saturating_add(count).min(u64::MAX - 1);
        self.suit_precision(&Stop::at_iterations(end))?;
        while done < end {
            if let Some(stall) = self.review()? {
                return Err(stall);
            }
            let may_widen = self.compiled.rounding().is_some();
            let next = if may_widen { end.min(widening::next_review(done)) } else { end };
            self.placement.engine.lock().iterate(next - done)?;
            done = next;
        }
        Ok(())
    }

    /// Evaluates the strategy as it stands.
    ///
    /// # Errors
    ///
    /// If the GPU fails.
    pub fn solution(&mut self) -> Result<Solution<G>> {
        let stop = Stop::at_iterations(self.iterations());
        self.start(&stop)?.finish()
    }

    /// Forgets all that was learned. It compiles nothing, and the next run equals that of a new solver.
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run).
    pub fn reset(&mut self) -> Result<()> {
        self.restart(self.compiled.clone())
    }

    /// Starts again with what was compiled, or with something that was retargeted from it.
    fn restart(&mut self, compiled: Compiled<G>) -> Result<()> {
        self.detach_solutions()?;
        self.history.clear();
        self.equity = None;
        self.notes = Notes::default();
        self.has_own_start = false;
        if compiled.precision == self.start_precision {
            G::restart(&compiled, &mut **self.placement.engine.lock())?;
            self.compiled = compiled;
        } else {
            // The solve has widened, and a new one would start narrow.
            let narrow = compiled.in_precision(self.start_precision);
            G::check_rebuild(&self.placement, &self.compiled, &narrow, Rebuild::Restart)?;
            G::rebuild(&self.placement, &self.compiled, &narrow, Rebuild::Restart)?;
            self.compiled = narrow;
        }
        Ok(())
    }

    /// Gives the solutions that still read the engine a copy of its state. It must come before any change to that.
    fn detach_solutions(&mut self) -> Result<()> {
        self.detach_within(u64::MAX)
    }

    /// As [`Self::detach_solutions`], with a copy of at most `bytes`.
    fn detach_within(&mut self, bytes: u64) -> Result<()> {
        if let Some(store) = self.shared.upgrade() {
            store.detach(bytes.min(self.spare_bytes()?))?;
        }
        self.shared = Weak::new();
        Ok(())
    }

    /// Returns what the memory limit leaves beside the engine.
    fn spare_bytes(&self) -> Result<u64> {
        Ok(self.compiled.memory.spare_bytes(G::usage(&self.compiled, self.placement.budget)?))
    }

    /// Returns a store that reads the engine, and that nothing detaches.
    fn new_store(&self) -> Arc<Store<G>> {
        self.compiled.store(G::reader(&self.compiled, self.placement.engine.clone()))
    }

    /// Returns the store that the solutions of the present state share.
    fn shared_store(&mut self) -> Arc<Store<G>> {
        let store = self.shared.upgrade().unwrap_or_else(|| self.new_store());
        self.shared = Arc::downgrade(&store);
        store
    }

    fn solution_in(&self, store: Arc<Store<G>>, ending: Ending) -> Result<Solution<G>> {
        let probabilities = G::probabilities(&self.compiled, &mut **self.placement.engine.lock())?;
        let mut solution = Solution::new(store, ending, probabilities);
        solution.warnings.clone_from(&self.placement.warnings);
        solution.notes.clone_from(&self.notes);
        Ok(solution)
    }
}

impl<G: Solvable> Drop for Solver<G> {
    fn drop(&mut self) {
        // If it fails, the solution keeps the engine, as a large one does.
        let _ = self.detach_within(SMALL_STATE_BYTES);
    }
}

impl<G: Solvable> fmt::Debug for Solver<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Solver")
            .field("game", self.game())
            .field("iterations", &self.iterations())
            .field("device", &self.placement.device)
            .finish()
    }
}
