//! Shows the events of a job on standard error.

use std::ffi::OsStr;

use regretta::StoppedBy;
use regretta::job::Event;

use crate::interrupt::{self, Listening};
use crate::text::{self, printable};
use crate::{failure, progress};

/// Follows one solve or one batch. From the start of the iterations until it is dropped, a signal cancels the job and
/// lets the last save finish.
pub(crate) struct Listener<'a> {
    quiet: bool,
    /// Gets the line of each warning.
    warn: &'a dyn Fn(String),
    display: Option<progress::Display>,
    _listening: Option<Listening>,
}

impl<'a> Listener<'a> {
    pub(crate) fn new(quiet: bool, warn: &'a dyn Fn(String)) -> Self {
        Self { quiet, warn, display: None, _listening: None }
    }

    pub(crate) fn handle(&mut self, game: &OsStr, event: Event<'_>) {
        let warn = |warning: &str| (self.warn)(text::warning(&game.to_string_lossy(), warning));
        match (event, &mut self.display) {
            (Event::Warning(warning), _) => warn(&printable(warning)),
            (Event::CheckpointFailed(error), _) => warn(&printable(&failure::with_flags(error))),
            (Event::Started { stop, target, .. }, _) => {
                self._listening = Some(interrupt::listen());
                self.display = (!self.quiet).then(|| progress::Display::new(stop, target));
            }
            (Event::Resumed { path, iterations, .. }, _) if !self.quiet => {
                let done = text::iterations(iterations);
                text::tell(format_args!(
                    "resuming from the {done} in {}",
                    printable(&path.to_string_lossy())
                ));
            }
            (Event::Progress(progress, _), Some(display)) => display.show(&progress),
            (Event::BatchProgress(progress), Some(display)) => display.show_batch(&progress),
            (Event::Stopped, _) => self.display = None,
            (Event::Saving { stopped_by, keeps_more_than_asked, .. }, _) => {
                let whole = "saving the whole state, so that the solve can be resumed";
                if stopped_by == StoppedBy::Interrupt {
                    let what = if keeps_more_than_asked { whole } else { "saving" };
                    warn(&format!("{what}; a second interrupt abandons the save"));
                } else if keeps_more_than_asked {
                    warn(whole);
                }
            }
            _ => {}
        }
    }
}
