//! Ctrl-C and termination signals.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::failure::INTERRUPTED;

/// `timeout` and job launchers signal a process and then its group. Signals this close together count as one.
const ECHO: Duration = Duration::from_millis(500);

/// Whether a solve is under way that has not yet been asked to stop.
static LISTENING: AtomicBool = AtomicBool::new(false);

/// After [`hold`]: whether that was called, and whether its signal has come.
static HELD: AtomicBool = AtomicBool::new(false);
static CAUGHT: AtomicBool = AtomicBool::new(false);

/// From now on a signal ends the process, unless [`catching`] or [`hold`] takes it.
pub(crate) fn install() {
    #[cfg(unix)]
    let under_nohup = ignore_hangups();
    // Without the handler a signal still ends the process, only without the result so far.
    let mut caught: Option<Instant> = None;
    let _ = ctrlc::set_handler(move || {
        let is_held = HELD.load(Ordering::SeqCst);
        if is_held && !CAUGHT.swap(true, Ordering::SeqCst) || LISTENING.swap(false, Ordering::SeqCst) {
            caught = Some(Instant::now());
        } else if caught.is_none_or(|caught| caught.elapsed() > ECHO) {
            std::process::exit(INTERRUPTED.into());
        }
    });
    // The handler has taken the hangup signal too, which would end a solve when its user logs out.
    #[cfg(unix)]
    if under_nohup {
        ignore_hangups();
    }
}

/// Returns whether they were ignored already.
#[cfg(unix)]
fn ignore_hangups() -> bool {
    // SAFETY: ignoring a signal installs no code.
    unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) == libc::SIG_IGN }
}

/// From now on the first signal ends only the solve that is under way, or else the next. It is for a rank, whose end
/// would have the launcher kill the others while they save.
pub(crate) fn hold() {
    HELD.store(true, Ordering::SeqCst);
}

/// Runs `work`, which asks its argument whether to stop. Also returns whether a signal came. A second signal
/// ends the process at once.
pub(crate) fn catching<T>(work: impl FnOnce(&dyn Fn() -> bool) -> T) -> (T, bool) {
    if HELD.load(Ordering::SeqCst) {
        let is_caught = || CAUGHT.load(Ordering::SeqCst);
        return (work(&is_caught), is_caught());
    }
    LISTENING.store(true, Ordering::SeqCst);
    let result = work(&|| !LISTENING.load(Ordering::SeqCst));
    (result, !LISTENING.swap(false, Ordering::SeqCst))
}
