//! Holds a compiled game and the engine that solves it.

pub mod cluster;
mod doubts;
mod forecast;
mod many;
mod placement;
mod policy;
pub(crate) mod recipe;
mod resume;
mod retarget;
mod run;
mod stop;
pub(crate) mod translate;
mod widening;

use std::fmt;
use std::ops::ControlFlow;
use std::sync::{Arc, Weak};

use crate::engine::Evaluation;
use crate::holdem::Scope;
use crate::plan::Plan;
use crate::ranks::orders::Order;
use crate::solution::{Outcome, Store};
use crate::solvable::Source;
use crate::{GameTree, Options, Result, Solution, Solvable};
pub use doubts::doubts;
pub use many::{Batch, BatchProgress, Series, solve_many, solve_many_with};
use placement::Placement;
use recipe::Recipe;
pub use retarget::Retargeted;
pub use run::{Progress, Run};
pub use stop::{Stop, StoppedBy, Target};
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

/// A compiled game and what has been learned about it. Each run goes on from where the last one stopped.
///
/// A [`Solution`] never changes. It shares the solver's memory, and gets a copy only if it is still there when the
/// solver goes on. So in a large solve, drop each solution before the next run.
pub struct Solver<G = GameTree> {
    game: G,
    options: Options,
    /// What a spot is compiled for, beyond its own ranges.
    declared: Option<Scope>,
    recipe: Recipe,
    placement: Placement,
    allowance: Allowance,
    history: Vec<Evaluation>,
    /// What the solutions of the present state read.
    lent: Weak<Store>,
    /// The iterations and the seconds of the last stretch.
    pace: Option<(u64, f64)>,
}

impl<G: Solvable> Solver<G> {
    /// Compiles the game and readies the device.
    ///
    /// # Errors
    ///
    /// If the solve would be past the limits, or a GPU that was asked for cannot be used.
    pub fn new(game: &G, options: &Options) -> Result<Self> {
        let recipe = Recipe::compile(game.source(), options)?;
        let placement = Placement::new(&recipe, options.device)?;
        Ok(Self::placed(game, options, recipe, placement))
    }

    fn placed(game: &G, options: &Options, recipe: Recipe, placement: Placement) -> Self {
        Self {
            game: game.clone(),
            options: options.clone(),
            declared: None,
            placement,
            recipe,
            allowance: Allowance::Any,
            history: Vec::new(),
            lent: Weak::new(),
            pace: None,
        }
    }

    /// The game that is being solved.
    pub fn game(&self) -> &G {
        &self.game
    }

    /// The iterations done in all.
    pub fn iterations(&self) -> u64 {
        self.placement.engine.lock().iteration()
    }

    /// The precision that is used now. A spot's may [widen](Options::precision).
    pub fn precision(&self) -> crate::Precision {
        self.recipe.precision
    }

    /// Iterates until a condition of `stop` holds, and judges the strategy.
    ///
    /// # Errors
    ///
    /// If the target is negative or not finite, the GPU fails, or an earlier solution needs a copy of the state
    /// that is past the memory limit.
    pub fn run(&mut self, stop: &Stop) -> Result<Solution<G>> {
        self.run_with(stop, |_| ControlFlow::Continue(()))
    }

    /// As [`run`](Self::run), and calls `watch` after each [stretch](Run::advance). When it breaks, the run ends
    /// with [`StoppedBy::Interrupt`].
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

    /// Does `count` more iterations, and judges nothing.
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run), and where that would stop with [`StoppedBy::Precision`].
    pub fn step(&mut self, count: u64) -> Result<()> {
        self.reclaim()?;
        let mut done = self.iterations();
        let end = done.saturating_add(count).min(u64::MAX - 1);
        while done < end {
            if let Some(stall) = self.review()? {
                return Err(stall);
            }
            let next = end.min(self.next_review(done));
            self.placement.engine.lock().iterate(next - done)?;
            done = next;
        }
        Ok(())
    }

    /// Judges the strategy as it stands.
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
        self.restart(self.recipe.plan.clone())
    }

    fn restart(&mut self, plan: Plan) -> Result<()> {
        self.reclaim()?;
        let precision = match &plan {
            Plan::Range(plan) => recipe::spot_precision(&self.options, plan.mass)?,
            Plan::Sequence(_) => self.recipe.precision,
        };
        if precision == self.recipe.precision {
            self.placement.engine.lock().restart(&plan)?;
            self.recipe.plan = plan;
        } else {
            // The solve has widened, and a new one would start narrow.
            let narrow = self.recipe.narrowed(plan);
            self.placement.renew(&narrow)?;
            self.recipe = narrow;
        }
        self.history.clear();
        Ok(())
    }

    /// Must come before any change to the engine's state.
    fn reclaim(&mut self) -> Result<()> {
        if let Some(store) = self.lent.upgrade() {
            store.detach(self.recipe.spare_bytes)?;
        }
        self.lent = Weak::new();
        Ok(())
    }

    /// The solution for the present state, of which `evaluation` is the judgement.
    fn lend(&mut self, evaluation: Evaluation, stop: Stop, stopped_by: StoppedBy) -> Result<Solution<G>> {
        let Self { game, recipe, placement, .. } = self;
        let by_slot = placement.engine.lock().probabilities()?;
        let (probabilities, equity) = match (&recipe.plan, game.source()) {
            (Plan::Sequence(plan), Source::Tree(game)) => (plan.by_sequence(&game.0, &by_slot), Vec::new()),
            (Plan::Sequence(_), Source::Spot(_)) => unreachable!("a spot has a range plan"),
            (Plan::Range(plan), _) => {
                let others = recipe.ranks.as_ref().map_or(Vec::new(), |ranks| ranks.ask_all(&Order::Leads));
                (by_slot, plan.equity(&others).to_vec())
            }
        };
        let store =
            self.lent.upgrade().unwrap_or_else(|| Store::live(game.source(), recipe, &placement.engine));
        self.lent = Arc::downgrade(&store);
        let mut history = self.history.clone();
        history.extend(
            history
                .last()
                .is_none_or(|last| last.iteration < evaluation.iteration)
                .then(|| evaluation.clone()),
        );
        let outcome = Outcome { evaluation, history, equity, stop, stopped_by, device: placement.device };
        Ok(Solution::new(game.clone(), store, outcome, probabilities, placement.warnings.clone()))
    }
}

impl<G> Drop for Solver<G> {
    fn drop(&mut self) {
        if let Some(store) = self.lent.upgrade() {
            // If it fails, the solution keeps the engine, as a large one does.
            let _ = store.detach(self.recipe.spare_bytes.min(SMALL_STATE_BYTES));
        }
    }
}

impl<G: Solvable> fmt::Debug for Solver<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Solver")
            .field("game", &self.game)
            .field("iterations", &self.iterations())
            .field("device", &self.placement.device)
            .finish()
    }
}
