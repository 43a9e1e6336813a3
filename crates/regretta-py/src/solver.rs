//! A solver of either kind of game.

use std::sync::{Arc, Mutex, TryLockError};
use std::time::Duration;

use pyo3::exceptions::{PyRuntimeError, PyTypeError};
use pyo3::prelude::*;
use regretta::holdem::{self, Scope};
use regretta::internal::{EitherSolution, spot_within};
use regretta::{GameTree, Player, Retargeted};

use crate::call::{Watch, abandonable, watched};
use crate::fork::Calls;
use crate::game::AnyGame;
use crate::options::{Options, Stop};
use crate::output::Output;
use crate::range::Range;
use crate::run::{Hooks, step};
use crate::solution::Solution;
use crate::spot::Spot;
use crate::tree::Tree;

const BUSY: &str = "the solver is busy: neither another thread nor its own callback can use it while it runs";

/// It is `None` only while it is dropped.
#[pyclass(frozen, module = "regretta._native")]
pub(crate) struct Solver(Mutex<Option<AnySolver>>, Calls);

enum AnySolver {
    Tree(regretta::Solver<GameTree>),
    Spot(regretta::Solver<holdem::Spot>),
}

/// What later ranges may add to each player's.
type Hands = [Option<Py<Range>>; 2];

fn scope(spot: &holdem::Spot, hands: &Hands, symmetry: bool) -> Scope {
    let mut scope = Scope::of(spot);
    for (player, range) in hands.iter().enumerate() {
        if let Some(range) = range {
            scope = scope.with_hands(Player(player), &range.get().0);
        }
    }
    if symmetry { scope } else { scope.without_symmetry() }
}

#[pymethods]
impl Solver {
    #[staticmethod]
    fn of_tree(py: Python<'_>, tree: &Tree, options: &Options) -> PyResult<Self> {
        let (tree, options) = (tree.0.clone(), options.0.clone());
        Self::compile(py, move || regretta::Solver::new(&tree, &options).map(AnySolver::Tree))
    }

    #[staticmethod]
    fn of_spot(
        py: Python<'_>,
        spot: &Spot,
        options: &Options,
        hands: Hands,
        symmetry: bool,
    ) -> PyResult<Self> {
        let (spot, options) = (spot.0.clone(), options.0.clone());
        let scope = scope(&spot, &hands, symmetry);
        Self::compile(py, move || regretta::Solver::with_scope(&spot, &options, &scope).map(AnySolver::Spot))
    }

    #[staticmethod]
    fn resume(py: Python<'_>, solution: &Solution, options: &Options) -> PyResult<Self> {
        let calls = &solution.1;
        let (solution, options) = (solution.0.clone(), options.0.clone());
        let resume = calls.around(move || match &*solution {
            EitherSolution::Tree(solution) => {
                regretta::Solver::resume(solution, &options).map(AnySolver::Tree)
            }
            EitherSolution::Spot(solution) => {
                regretta::Solver::resume(solution, &options).map(AnySolver::Spot)
            }
        })?;
        Self::compile(py, resume)
    }

    fn iterations(&self, py: Python<'_>) -> PyResult<u64> {
        self.with(py, |solver, _| match solver {
            AnySolver::Tree(solver) => Ok(solver.iterations()),
            AnySolver::Spot(solver) => Ok(solver.iterations()),
        })
    }

    fn precision(&self, py: Python<'_>) -> PyResult<String> {
        self.with(py, |solver, _| match solver {
            AnySolver::Tree(solver) => Ok(solver.precision().to_string()),
            AnySolver::Spot(solver) => Ok(solver.precision().to_string()),
        })
    }

    fn step(&self, py: Python<'_>, count: u64) -> PyResult<()> {
        self.with(py, |solver, watch| match solver {
            AnySolver::Tree(solver) => step(solver, count, watch),
            AnySolver::Spot(solver) => step(solver, count, watch),
        })
    }

    /// Also returns the seconds of all saves.
    fn run(
        &self,
        py: Python<'_>,
        stop: &Stop,
        hooks: Hooks,
        output: Option<&Output>,
    ) -> PyResult<(Solution, f64)> {
        let output = output.map(Output::claimed).transpose()?;
        let output = output.as_deref();
        let mut saving = Duration::ZERO;
        let solution = self.with(py, |solver, watch| match solver {
            AnySolver::Tree(solver) => {
                hooks.run(solver, &stop.0, output, watch, &mut saving).map(EitherSolution::Tree)
            }
            AnySolver::Spot(solver) => {
                hooks.run(solver, &stop.0, output, watch, &mut saving).map(EitherSolution::Spot)
            }
        })?;
        Ok((self.lend(solution), saving.as_secs_f64()))
    }

    fn solution(&self, py: Python<'_>) -> PyResult<Solution> {
        let solution = self.with(py, |solver, _| match solver {
            AnySolver::Tree(solver) => solver.solution().map(EitherSolution::Tree),
            AnySolver::Spot(solver) => solver.solution().map(EitherSolution::Spot),
        });
        solution.map(|solution| self.lend(solution))
    }

    fn reset(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, |solver, _| match solver {
            AnySolver::Tree(solver) => solver.reset(),
            AnySolver::Spot(solver) => solver.reset(),
        })
    }

    /// Returns why it had to compile again, if it did. It then compiles for the scope that was `declared`, which a
    /// solver that was resumed does not know by itself.
    fn retarget(
        &self,
        py: Python<'_>,
        game: AnyGame,
        declared: Option<(Py<Spot>, Hands, bool)>,
    ) -> PyResult<Option<String>> {
        let declared = declared.map(|(spot, hands, symmetry)| scope(&spot.get().0, &hands, symmetry));
        let outcome = self.with(py, |solver, _| match (solver, &game) {
            (AnySolver::Tree(solver), AnyGame::Tree(tree)) => solver.retarget(&tree.get().0).map(Some),
            (AnySolver::Spot(solver), AnyGame::Spot(spot)) => match &declared {
                Some(scope) => solver.retarget(&spot_within(&spot.get().0, scope)).map(Some),
                None => solver.retarget(&spot.get().0).map(Some),
            },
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
        abandonable(py, compile).map(|solver| Self(Mutex::new(Some(solver)), Calls::default()))
    }

    /// A solution shares its solver's engine, and so its locks.
    fn lend(&self, solution: EitherSolution) -> Solution {
        Solution(Arc::new(solution), self.1.clone())
    }

    /// It never waits for the solver, since the one who has it may be this very thread.
    fn with<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut AnySolver, &mut Watch) -> regretta::Result<T> + Send,
    ) -> PyResult<T> {
        let _call = self.1.begin()?;
        let result = watched(py, |watch| match self.0.try_lock().as_deref_mut() {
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
        let solver = self.0.get_mut().ok().and_then(Option::take);
        match self.1.begin() {
            Ok(_call) => _ = Python::try_attach(|py| py.detach(|| drop(solver))),
            // Taking that copy could wait for a thread that the fork left behind.
            Err(_) => std::mem::forget(solver),
        }
    }
}
