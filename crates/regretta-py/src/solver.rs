//! A solver of either kind of game.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, TryLockError};
use std::time::Instant;

use pyo3::exceptions::{PyRuntimeError, PyTypeError};
use pyo3::prelude::*;
use regretta::holdem::{self, Scope};
use regretta::{AnySolution, GameTree, Player, Retargeted, SaveOptions, Solvable};

use crate::call::{SIGNAL_PERIOD, Watch, abandonable, watched};
use crate::options::{Options, Stop};
use crate::solution::Solution;
use crate::spot::{Range, Spot};
use crate::tree::Tree;

#[pyclass(frozen, module = "regretta._native")]
pub(crate) struct Solver(Mutex<AnySolver>);

enum AnySolver {
    Tree(regretta::Solver<GameTree>),
    Spot(regretta::Solver<holdem::Spot>),
}

#[derive(FromPyObject, IntoPyObject)]
pub(crate) enum AnyGame {
    Tree(Py<Tree>),
    Spot(Py<Spot>),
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
        hands: [Option<Py<Range>>; 2],
        symmetry: bool,
    ) -> PyResult<Self> {
        let (spot, options) = (spot.0.clone(), options.0.clone());
        let mut scope = Scope::of(&spot);
        for (player, range) in hands.iter().enumerate() {
            if let Some(range) = range {
                scope = scope.with_hands(Player(player), &range.get().0);
            }
        }
        if !symmetry {
            scope = scope.without_symmetry();
        }
        Self::compile(py, move || regretta::Solver::with_scope(&spot, &options, &scope).map(AnySolver::Spot))
    }

    #[staticmethod]
    fn resume(py: Python<'_>, solution: &Solution, options: &Options) -> PyResult<Self> {
        let (solution, options) = (solution.0.clone(), options.0.clone());
        Self::compile(py, move || match &*solution {
            AnySolution::Tree(solution) => regretta::Solver::resume(solution, &options).map(AnySolver::Tree),
            AnySolution::Spot(solution) => regretta::Solver::resume(solution, &options).map(AnySolver::Spot),
        })
    }

    fn iterations(&self, py: Python<'_>) -> PyResult<u64> {
        self.with(py, |solver, _| match solver {
            AnySolver::Tree(solver) => Ok(solver.iterations()),
            AnySolver::Spot(solver) => Ok(solver.iterations()),
        })
    }

    fn step(&self, py: Python<'_>, count: u64) -> PyResult<()> {
        self.with(py, |solver, watch| match solver {
            AnySolver::Tree(solver) => step(solver, count, watch),
            AnySolver::Spot(solver) => step(solver, count, watch),
        })
    }

    fn run(
        &self,
        py: Python<'_>,
        stop: &Stop,
        callback: Option<Py<PyAny>>,
        out: Option<PathBuf>,
        checkpoint_seconds: f64,
    ) -> PyResult<Solution> {
        let run = Run { stop: &stop.0, callback, out: out.as_deref(), checkpoint_seconds };
        let solution = self.with(py, |solver, watch| match solver {
            AnySolver::Tree(solver) => run.drive(solver, watch).map(AnySolution::Tree),
            AnySolver::Spot(solver) => run.drive(solver, watch).map(AnySolution::Spot),
        });
        solution.map(Solution::from)
    }

    fn solution(&self, py: Python<'_>) -> PyResult<Solution> {
        let solution = self.with(py, |solver, _| match solver {
            AnySolver::Tree(solver) => solver.solution().map(AnySolution::Tree),
            AnySolver::Spot(solver) => solver.solution().map(AnySolution::Spot),
        });
        solution.map(Solution::from)
    }

    fn reset(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, |solver, _| match solver {
            AnySolver::Tree(solver) => solver.reset(),
            AnySolver::Spot(solver) => solver.reset(),
        })
    }

    /// Returns why it had to compile again, if it did.
    fn retarget(&self, py: Python<'_>, game: AnyGame) -> PyResult<Option<String>> {
        let outcome = self.with(py, |solver, _| match (solver, &game) {
            (AnySolver::Tree(solver), AnyGame::Tree(tree)) => solver.retarget(&tree.get().0).map(Some),
            (AnySolver::Spot(solver), AnyGame::Spot(spot)) => solver.retarget(&spot.get().0).map(Some),
            _ => Ok(None),
        })?;
        match outcome {
            Some(Retargeted::Recompiled(reason)) => Ok(Some(reason)),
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
        abandonable(py, compile).map(|solver| Self(Mutex::new(solver)))
    }

    /// It never waits for the solver, since the one who has it may be this very thread.
    fn with<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut AnySolver, &mut Watch) -> regretta::Result<T> + Send,
    ) -> PyResult<T> {
        let result = watched(py, |watch| match self.0.try_lock() {
            Ok(mut solver) => work(&mut solver, watch).map(Ok),
            Err(TryLockError::WouldBlock) => Ok(Err(
                "the solver is busy: neither another thread nor its own callback can use it while it runs",
            )),
            Err(TryLockError::Poisoned(_)) => Ok(Err("an earlier failure broke this solver; make a new one")),
        });
        result?.map_err(PyRuntimeError::new_err)
    }
}

/// Steps in stretches that are short enough to heed signals.
fn step<G: Solvable>(
    solver: &mut regretta::Solver<G>,
    count: u64,
    watch: &mut Watch,
) -> regretta::Result<()> {
    let (mut left, mut stretch) = (count, 1);
    while left > 0 && watch.poll().is_continue() {
        let (started, now) = (Instant::now(), left.min(stretch));
        solver.step(now)?;
        left -= now;
        let fitting = SIGNAL_PERIOD.div_duration_f64(started.elapsed()) * now as f64;
        stretch = (fitting as u64).clamp(1, 8 * now);
    }
    Ok(())
}

struct Run<'a> {
    stop: &'a regretta::Stop,
    /// Takes the fields of a `Progress`, and returns whether to stop.
    callback: Option<Py<PyAny>>,
    out: Option<&'a Path>,
    checkpoint_seconds: f64,
}

impl Run<'_> {
    fn drive<G: Solvable>(
        &self,
        solver: &mut regretta::Solver<G>,
        watch: &mut Watch,
    ) -> regretta::Result<regretta::Solution<G>> {
        if let Some(path) = self.out {
            SaveOptions::default().check(solver.game(), path)?;
        }
        let (mut run, mut saved) = (solver.start(self.stop)?, Instant::now());
        while let Some(progress) = run.advance()? {
            if self.is_called_off(&progress, watch) || watch.poll().is_break() {
                break;
            }
            if let Some(path) = self.out.filter(|_| saved.elapsed().as_secs_f64() >= self.checkpoint_seconds)
            {
                run.solution()?.save(path)?;
                saved = Instant::now();
            }
        }
        let solution = run.finish()?;
        if let Some(path) = self.out {
            watch.must(solution.save(path))?;
        }
        Ok(solution)
    }

    fn is_called_off(&self, progress: &regretta::Progress, watch: &mut Watch) -> bool {
        let Some(callback) = &self.callback else { return false };
        let (seconds, device) = (progress.elapsed.as_secs_f64(), progress.device.to_string());
        let fields = (progress.iterations, seconds, progress.exploitability, device);
        watch.attach(|py| callback.call1(py, fields)?.extract(py)).unwrap_or(true)
    }
}
