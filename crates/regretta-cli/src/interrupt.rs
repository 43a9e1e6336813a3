//! Ctrl-C and termination signals.

use std::sync::atomic::{AtomicU8, Ordering};
use std::time::{Duration, Instant};

use crate::failure::INTERRUPTED;

/// `timeout` and job launchers signal a process and then its group. Signals this close together count as one.
const ECHO: Duration = Duration::from_millis(500);

/// What a signal meets: nobody who would take it, a solve that will stop, or one that has been asked to.
const UNHEEDED: u8 = 0;
const LISTENING: u8 = 1;
const CAUGHT: u8 = 2;
static STATE: AtomicU8 = AtomicU8::new(UNHEEDED);

/// From now on a signal ends the process, unless [`catching`] or [`hold`] takes it.
pub(crate) fn install() {
    #[cfg(unix)]
    let under_nohup = ignore_hangups();
    // Without the handler a signal still ends the process, only without the result so far.
    let mut caught: Option<Instant> = None;
    let _ = ctrlc::set_handler(move || {
        if STATE.compare_exchange(LISTENING, CAUGHT, Ordering::SeqCst, Ordering::SeqCst).is_ok() {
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
    STATE.fetch_max(LISTENING, Ordering::SeqCst);
}

/// Runs `work`, which asks its argument whether to stop. Also returns whether a signal came. A second signal
/// ends the process at once.
pub(crate) fn catching<T>(work: impl FnOnce(&dyn Fn() -> bool) -> T) -> (T, bool) {
    let is_held = STATE.fetch_max(LISTENING, Ordering::SeqCst) != UNHEEDED;
    let is_caught = || STATE.load(Ordering::SeqCst) == CAUGHT;
    let result = work(&is_caught);
    (result, if is_held { is_caught() } else { STATE.swap(UNHEEDED, Ordering::SeqCst) == CAUGHT })
}
