//! A solver of either kind of game.

use std::sync::{Mutex, TryLockError};

use pyo3::exceptions::{PyRuntimeError, PyTypeError};
use pyo3::prelude::*;
use regretta::holdem::{self, Scope};
use regretta::{AnySolution, GameTree, Player, Retargeted, job};

use crate::call::{Watch, abandonable, watched};
use crate::fork::Calls;
use crate::job::{Job, Prepared};
use crate::options::{Options, Stop};
use crate::policy::TreePolicy;
use crate::range::Range;
use crate::records;
use crate::run::{Listener, step};
use crate::solution::Solution;
use crate::source::AnyGame;
use crate::spot::Spot;
use crate::tree::Tree;

pub(crate) const BUSY: &str =
    "the solver is busy: neither another thread nor its own callback can use it while it runs";

#[pyclass(frozen, module = "regretta._native")]
pub(crate) struct Solver {
    /// It is `None` only while it is dropped.
    any: Mutex<Option<AnySolver>>,
    calls: Calls,
}

enum AnySolver {
    Tree(regretta::Solver<GameTree>),
    Spot(regretta::Solver<holdem::Spot>),
}

/// Evaluates one expression for whichever kind an `AnySolver` is.
macro_rules! either {
    ($any:expr, $solver:ident => $body:expr) => {
        match $any {
            AnySolver::Tree($solver) => $body,
            AnySolver::Spot($solver) => $body,
        }
    };
}

/// The spot that a solver was made for, and what its later ranges may add.
#[derive(FromPyObject)]
struct Declared {
    spot: Py<Spot>,
    hands: [Option<Py<Range>>; 2],
    symmetry: bool,
}

impl Declared {
    fn scope(&self) -> Scope {
        let mut scope = Scope::of(&self.spot.get().0);
        for (player, range) in self.hands.iter().enumerate() {
            if let Some(range) = range {
                scope = scope.with_hands(Player(player), &range.get().0);
            }
        }
        if self.symmetry { scope } else { scope.without_symmetry() }
    }
}

#[pymethods]
impl Solver {
    #[staticmethod]
    fn of_tree(py: Python<'_>, tree: &Tree, options: &Options) -> PyResult<Self> {
        let tree = tree.0.clone();
        let options = options.0.clone();
        Self::compile(py, move || regretta::Solver::new(&tree, &options).map(AnySolver::Tree))
    }

    #[staticmethod]
    fn of_spot(py: Python<'_>, spot: &Spot, options: &Options, declared: Option<Declared>) -> PyResult<Self> {
        let spot = spot.0.clone();
        let options = options.0.clone();
        let scope = declared.map_or_else(|| Scope::of(&spot), |declared| declared.scope());
        Self::compile(py, move || regretta::Solver::with_scope(&spot, &options, &scope).map(AnySolver::Spot))
    }

    /// If a later spot has to be compiled again, that is done for the scope that was `declared`.
    #[staticmethod]
    fn resume(
        py: Python<'_>,
        solution: &Solution,
        options: &Options,
        declared: Option<Declared>,
    ) -> PyResult<Self> {
        let any = solution.any.clone();
        let options = options.0.clone();
        let scope = declared.map(|declared| declared.scope());
        let resume = solution.calls.around(move || match any {
            AnySolution::Tree(solution) => regretta::Solver::resume(&solution, &options).map(AnySolver::Tree),
            AnySolution::Spot(solution) => {
                let mut solver = regretta::Solver::resume(&solution, &options)?;
                if let Some(scope) = scope {
                    solver.set_scope(&scope);
                }
                Ok(AnySolver::Spot(solver))
            }
        })?;
        Self::compile(py, resume)
    }

    fn iterations(&self, py: Python<'_>) -> PyResult<u64> {
        self.with(py, |any, _| Ok(either!(any, solver => solver.iterations())))
    }

    /// Returns the warnings about taking steps, which have no target and always end.
    fn step_warnings(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        let stop = regretta::Stop::at_iterations(0);
        self.with(py, |any, _| {
            Ok(either!(any, solver => job::warnings(solver.game(), solver.options(), &stop)))
        })
    }

    fn step(&self, py: Python<'_>, count: u64) -> PyResult<()> {
        self.with(py, |any, watch| either!(any, solver => step(solver, count, watch)))
    }

    /// Also returns the solution in the job's file, if that is further along than this solver.
    fn prepare(
        &self,
        py: Python<'_>,
        job: &Job,
        goal: Option<&Stop>,
    ) -> PyResult<(Prepared, Option<Solution>)> {
        let goal = goal.map(|goal| goal.0);
        self.with(py, |any, _| {
            either!(any, solver => {
                let (prepared, further) = job.0.prepare_solver(solver, goal)?;
                Ok((job.wrap(prepared), further.map(|solution| solution.to_any().into())))
            })
        })
    }

    /// Also returns the seconds of all saves, if the job has a file.
    fn run(
        &self,
        py: Python<'_>,
        prepared: &Prepared,
        listener: Listener,
    ) -> PyResult<(Solution, Option<f64>)> {
        let job = prepared.take()?;
        // A warning may raise, which must end the call before the job saves. Python does not repeat a warning.
        self.with(py, |any, watch| {
            for warning in either!(any, solver => job.warnings(solver.game())) {
                listener.warn(&warning, watch);
            }
            Ok(())
        })?;
        let outcome = self.with(
            py,
            |any, watch| either!(any, solver => listener.run(job, solver, &prepared.cancel, watch)),
        )?;
        Ok((self.share(outcome.solution), outcome.seconds.save))
    }

    fn solution(&self, py: Python<'_>) -> PyResult<Solution> {
        let solution = self.with(py, |any, _| Ok(either!(any, solver => solver.solution()?.to_any())))?;
        Ok(self.share(solution))
    }

    fn reset(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, |any, _| either!(any, solver => solver.reset()))
    }

    fn warm_start(&self, py: Python<'_>, solution: &Solution) -> PyResult<()> {
        let _call = solution.calls.begin()?;
        let started = self.with(py, |any, _| match (any, &solution.any) {
            (AnySolver::Spot(solver), AnySolution::Spot(solution)) => solver.warm_start(solution).map(Some),
            _ => Ok(None),
        })?;
        started.ok_or_else(|| {
            PyTypeError::new_err("a warm start takes the solver and a solution of hold'em spots")
        })
    }

    fn start_from(&self, py: Python<'_>, policy: TreePolicy) -> PyResult<()> {
        let started = self.with(py, |any, _| match any {
            AnySolver::Tree(solver) => solver.start_from(policy.asked()).map(Some),
            AnySolver::Spot(_) => Ok(None),
        })?;
        started.ok_or_else(|| PyTypeError::new_err("a hold'em spot has `warm_start` instead"))
    }

    fn evaluate<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        records::evaluation(py, &self.with(py, |any, _| either!(any, solver => solver.evaluate()))?)
    }

    /// Returns why it had to compile again, if it did.
    fn retarget(&self, py: Python<'_>, game: AnyGame) -> PyResult<Option<String>> {
        let outcome = self.with(py, |any, _| match (any, &game) {
            (AnySolver::Tree(solver), AnyGame::Tree(tree)) => solver.retarget(&tree.get().0).map(Some),
            (AnySolver::Spot(solver), AnyGame::Spot(spot)) => solver.retarget(&spot.get().0).map(Some),
            _ => Ok(None),
        })?;
        match outcome {
            Some(Retargeted::Recompiled { reason, .. }) => Ok(Some(reason)),
            Some(_) => Ok(None),
            None => Err(PyTypeError::new_err(
                "a solver cannot change between a hold'em spot and another kind of game; make a new one",
            )),
        }
    }
}

impl Solver {
    fn compile(
        py: Python<'_>,
        compile: impl FnOnce() -> regretta::Result<AnySolver> + Send + 'static,
    ) -> PyResult<Self> {
        abandonable(py, compile).map(|solver| Self { any: Mutex::new(Some(solver)), calls: Calls::default() })
    }

    /// A solution shares its solver's engine, and so its mutexes.
    fn share(&self, solution: AnySolution) -> Solution {
        Solution::new(solution, self.calls.clone())
    }

    /// It never waits for the solver, since the one who has it may be this very thread.
    fn with<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut AnySolver, &mut Watch) -> regretta::Result<T> + Send,
    ) -> PyResult<T> {
        let _call = self.calls.begin()?;
        let result = watched(py, |watch| match self.any.try_lock().as_deref_mut() {
            Ok(Some(solver)) => work(solver, watch).map(Ok),
            Err(TryLockError::WouldBlock) => Ok(Err(BUSY)),
            _ => Ok(Err("an earlier failure broke this solver; make a new one")),
        });
        result?.map_err(PyRuntimeError::new_err)
    }
}

impl Drop for Solver {
    /// A solution that is still alive takes a copy of the state, for which other threads need not wait.
    fn drop(&mut self) {
        let solver = self.any.get_mut().ok().and_then(Option::take);
        match self.calls.begin() {
            Ok(_call) => _ = Python::try_attach(|py| py.detach(|| drop(solver))),
            // Taking that copy could wait for a thread that the fork left behind.
            Err(_) => std::mem::forget(solver),
        }
    }
}
