//! When and where `regretta solve` saves. The library's [`Output`] decides what becomes of a file that is there.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use regretta::holdem::Spot;
use regretta::internal::disk::check_not_input;
use regretta::internal::output::{Output, check_not_range, is_broken_off};
use regretta::{AnySolution, Run, Solution, Solvable, StoppedBy};

use crate::arguments::Solve;
use crate::failure::{BAD_INPUT, Failure};
use crate::text;

/// The file to which the solve of `source` saves, if any.
pub(crate) fn destination<'a>(arguments: &'a Solve, source: &'a OsStr) -> Result<Option<&'a Path>, Failure> {
    let source = Path::new(source);
    if AnySolution::is_solution_file(source) {
        return Ok(Some(arguments.out.as_deref().unwrap_or(source)));
    }
    if let Some(path) = &arguments.out {
        // Any other name is refused for its extension.
        if AnySolution::is_solution_file(path) {
            check_not_input(path, source, "the game's own file")?;
        }
        return Ok(Some(path));
    }
    if arguments.checkpoint_every.is_some() || arguments.saving.is_given() {
        return Err(Failure::new(
            BAD_INPUT,
            "an option for saving needs a file to save to; add --out FILE.rgt",
        ));
    }
    Ok(None)
}

/// Refuses an output that is the `file` of this spot, or a range file that it names.
pub(crate) fn check_not_spot_input(out: &Path, file: &Path, spot: &Spot) -> regretta::Result<()> {
    check_not_input(out, file, "the spot's own file")?;
    check_not_range(out, spot)
}

/// Saves one solve, and keeps the time that this takes.
pub(crate) struct Saver<'a> {
    output: Output,
    arguments: &'a Solve,
    /// When the last save ended, so that a slow disk still leaves the solve its time.
    last: Option<Instant>,
    spent: Duration,
}

impl<'a> Saver<'a> {
    pub(crate) fn new(output: Output, arguments: &'a Solve) -> Self {
        Self { output, arguments, last: None, spent: Duration::ZERO }
    }

    /// Saves if it is time. A checkpoint that cannot be written does not cost the solve.
    pub(crate) fn checkpoint<G: Solvable>(
        &mut self,
        run: &mut Run<'_, G>,
        name: &str,
    ) -> Result<(), Failure> {
        let Some(every) = self.arguments.checkpoint_every else { return Ok(()) };
        if self.last.get_or_insert_with(Instant::now).elapsed() < every {
            return Ok(());
        }
        let started = Instant::now();
        if let Err(error) = self.output.checkpoint(run)? {
            let cause = Failure::from(error).message.unwrap_or_default();
            text::warn(name, &format!("no checkpoint, and the solve goes on: {}", text::printable(&cause)));
        }
        self.spent += started.elapsed();
        self.last = Some(Instant::now());
        Ok(())
    }

    /// Returns the file, and the seconds of all saves.
    pub(crate) fn finish<G: Solvable>(
        self,
        solution: &Solution<G>,
        name: &str,
    ) -> Result<(PathBuf, f64), Failure> {
        let started = Instant::now();
        let whole = "saving the whole state, so that the solve can be continued";
        let keeps_more_than_asked = is_broken_off(solution) && self.arguments.saving.leaves_out_parts();
        if solution.stopped_by() == StoppedBy::Interrupt {
            let what = if keeps_more_than_asked { whole } else { "saving" };
            text::warn(name, &format!("{what}; a second interrupt abandons the save"));
        } else if keeps_more_than_asked {
            text::warn(name, whole);
        }
        self.output.finish(solution)?;
        Ok((self.output.path().into(), self.seconds() + started.elapsed().as_secs_f64()))
    }

    pub(crate) fn seconds(&self) -> f64 {
        self.spent.as_secs_f64()
    }
}
