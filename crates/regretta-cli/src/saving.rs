//! When and where `regretta solve` saves.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use regretta::internal::EitherSolution;
use regretta::{AnySolution, Limits, Run, SaveOptions, Solution, Solvable, StoppedBy};

use crate::arguments::Solve;
use crate::failure::{BAD_INPUT, Failure};
use crate::report::Kind;
use crate::text;

pub(crate) struct Saver {
    path: Option<PathBuf>,
    options: SaveOptions,
    every: Option<Duration>,
    /// When the last save ended, so that a slow disk still leaves the solve its time.
    last: Option<Instant>,
    spent: Duration,
}

impl Saver {
    pub(crate) fn new(arguments: &Solve, source: &OsStr) -> Result<Self, Failure> {
        let path =
            arguments.out.clone().or_else(|| AnySolution::is_solution_file(source).then(|| source.into()));
        let (options, every) = (arguments.trimming.options(), arguments.checkpoint_every);
        if path.is_none() && (every.is_some() || options != SaveOptions::default()) {
            return Err(Failure::new(
                BAD_INPUT,
                "an option for saving needs a file to save to; add --out FILE.rgt",
            ));
        }
        Ok(Self { path, options, every, last: None, spent: Duration::ZERO })
    }

    pub(crate) fn check(&self, game: &impl Solvable) -> regretta::Result<()> {
        self.path.iter().try_for_each(|path| self.options.check(game, path))
    }

    /// Tells before the solve if its save would replace more than an earlier solution of `game`.
    pub(crate) fn warn_of_another_game(&self, game: &impl Kind, source: &OsStr, limits: &Limits) {
        if let Some(path) = self.path.as_ref().filter(|path| path.as_os_str() != source) {
            warn_of_another_game(game, path, limits);
        }
    }

    /// Saves if it is time. A checkpoint that cannot be written does not cost the solve.
    pub(crate) fn checkpoint<G: Solvable>(
        &mut self,
        run: &mut Run<'_, G>,
        name: &str,
    ) -> Result<(), Failure> {
        let (Some(path), Some(every)) = (&self.path, self.every) else { return Ok(()) };
        if self.last.get_or_insert_with(Instant::now).elapsed() < every {
            return Ok(());
        }
        let started = Instant::now();
        if let Err(error) = run.solution()?.save(path) {
            text::warn(
                name,
                &format!("no checkpoint, and the solve goes on: {}", text::printable(&error.to_string())),
            );
        }
        self.spent += started.elapsed();
        self.last = Some(Instant::now());
        Ok(())
    }

    /// Returns the file, if there is to be one, and the seconds of all saves.
    pub(crate) fn finish<G: Solvable>(
        &self,
        solution: &Solution<G>,
        name: &str,
    ) -> Result<Option<(PathBuf, f64)>, Failure> {
        let Some(path) = &self.path else { return Ok(None) };
        let (started, mut options) = (Instant::now(), self.options);
        if solution.stopped_by() == StoppedBy::Interrupt {
            let what = match std::mem::take(&mut options) == SaveOptions::default() {
                true => "saving",
                false => "saving the whole state, so that the solve can be continued",
            };
            text::warn(name, &format!("{what}; a second interrupt abandons the save"));
        }
        solution.save_with(path, &options)?;
        Ok(Some((path.clone(), self.seconds() + started.elapsed().as_secs_f64())))
    }

    pub(crate) fn seconds(&self) -> f64 {
        self.spent.as_secs_f64()
    }
}

/// Warns if `path`, to which a solution of `game` is to be saved, holds one of another game.
pub(crate) fn warn_of_another_game(game: &impl Kind, path: &Path, limits: &Limits) {
    if EitherSolution::load(path, limits).is_ok_and(|old| !game.is_solved_by(&old)) {
        text::warn(
            &path.to_string_lossy(),
            "the file holds a solution of another game, which the save replaces",
        );
    }
}
