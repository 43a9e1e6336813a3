//! `regretta solve`

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::iter;

use regretta::holdem::Line;
use regretta::job::{Job, Outcome};

use crate::arguments::Solve;
use crate::events::Listener;
use crate::failure::{BAD_INPUT, Failure, INTERRUPTED};
use crate::print::Style;
use crate::{boards, interrupt, record, sampled, several, text};

pub(crate) fn run(arguments: &Solve, out: &mut dyn Write) -> Result<(), Failure> {
    if let Some(list) = &arguments.boards {
        return boards::run(arguments, list, None, out);
    }
    if !arguments.record.is_empty() {
        return record::run(arguments, out);
    }
    if sampled::is_asked(arguments) {
        return sampled::run(arguments, out);
    }
    let warn = |line| text::tell(format_args!("{line}"));
    let subgame = arguments.subgame.request();
    if subgame.is_some() && arguments.games.len() > 1 {
        return Err(Failure::new(BAD_INPUT, "--from takes one solution, since a line is that of one spot"));
    }
    let request = Request::begin(arguments)?;
    let Some(subgame) = subgame else { return request.print(request.outcomes(&warn)?, out) };
    let file = request.games[0].as_os_str();
    let mut listener = Listener::new(request.quiet, &warn);
    let outcome = request.job.solve_subgame(file, &subgame, |event| listener.handle(file, event));
    drop(listener);
    request.print(iter::once((file, outcome.map_err(Failure::from))), out)
}

/// What the arguments of `solve` ask for.
pub(crate) struct Request {
    pub games: Vec<OsString>,
    pub job: Job,
    pub style: Style,
    pub quiet: bool,
}

impl Request {
    /// Reads the arguments, and takes over the signals of the process.
    pub(crate) fn begin(arguments: &Solve) -> Result<Self, Failure> {
        let job = arguments.job();
        // Ranks queue only their own shares of the games, so the whole list is checked here.
        job.queue(&arguments.games)?;
        interrupt::install();
        let style = Style { json: arguments.json, all_infosets: arguments.all_infosets };
        Ok(Self { games: arguments.games.clone(), job, style, quiet: arguments.quiet })
    }

    /// Solves the games in this process, each when its outcome is asked for. `warn` gets the lines of warnings.
    pub(crate) fn outcomes<'a>(
        &'a self,
        warn: &'a dyn Fn(String),
    ) -> Result<impl Iterator<Item = (&'a OsStr, Result<Outcome, Failure>)>, Failure> {
        let mut queue = self.job.queue(&self.games)?;
        Ok(iter::from_fn(move || {
            let mut listener = Listener::new(self.quiet, warn);
            let (index, result) =
                queue.solve_next(|index, event| listener.handle(&self.games[index], event))?;
            Some((self.games[index].as_os_str(), result.map_err(Failure::from)))
        }))
    }

    /// Prints each outcome as it comes, up to one that could not be saved.
    pub(crate) fn print<'a>(
        &self,
        outcomes: impl Iterator<Item = (&'a OsStr, Result<Outcome, Failure>)>,
        out: &mut dyn Write,
    ) -> Result<(), Failure> {
        self.print_each(outcomes, out, |outcome, name, out| {
            let written = self.style.write(out, name, &outcome);
            flush(out, written, save_failure(&outcome))
        })
    }

    /// Has `write` print each result as it comes.
    pub(crate) fn print_each<'a, T>(
        &self,
        results: impl Iterator<Item = (&'a OsStr, Result<T, Failure>)>,
        out: &mut dyn Write,
        write: impl FnMut(T, &str, &mut dyn Write) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let printed = several::print(results, self.games.len() == 1, self.style.json, out, write);
        match printed {
            // Ctrl-C also ends the other commands of a pipeline, which closes the pipe.
            Ok(()) | Err(Failure { message: None, .. }) if self.job.cancel.is_cancelled() => {
                Err(Failure::silent(INTERRUPTED))
            }
            other => other,
        }
    }
}

/// Returns why the last save of a solve failed, if it did.
pub(crate) fn save_failure(outcome: &Outcome) -> Option<Failure> {
    outcome.saved.clone()?.err().map(Failure::from)
}

/// Ends the printing of one outcome. A save that failed matters more than output that could not be `written`.
pub(crate) fn flush(
    out: &mut dyn Write,
    written: io::Result<()>,
    unsaved: Option<Failure>,
) -> Result<(), Failure> {
    let flushed = written.and_then(|()| out.flush());
    match unsaved {
        Some(failure) => Err(failure),
        None => Ok(flushed?),
    }
}

/// Returns the command that solves the subgame after `line`, for a user to paste into a POSIX shell.
pub(crate) fn command_for_subgame(file: &str, line: &Line) -> String {
    let file = if file.starts_with('-') { &format!("./{file}") } else { file };
    let words =
        ["regretta", "solve", file, "--from", &line.to_string(), "--target", "0.1%", "--out", "subgame.rgt"];
    // A name with a NUL cannot have been opened.
    shlex::try_join(words).unwrap_or_default()
}
