//! Ctrl-C and termination signals.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use regretta::job::Cancel;

use crate::failure::INTERRUPTED;

/// `timeout` and job launchers signal a process and then its group. Signals this close together count as one.
const ECHO: Duration = Duration::from_millis(500);

static FLAG: LazyLock<Cancel> = LazyLock::new(Cancel::new);
/// How many [`Listening`] guards there are.
static LISTENERS: AtomicUsize = AtomicUsize::new(0);

/// From now on a signal ends the process, unless it is the first and somebody [listens](listen).
pub(crate) fn install() {
    #[cfg(unix)]
    let under_nohup = ignore_hangups();
    // Without the handler a signal still ends the process, only without the result so far.
    let mut caught: Option<Instant> = None;
    let _ = ctrlc::set_handler(move || match caught {
        None if LISTENERS.load(Ordering::SeqCst) > 0 => {
            caught = Some(Instant::now());
            FLAG.cancel();
        }
        Some(first) if first.elapsed() <= ECHO => {}
        _ => std::process::exit(INTERRUPTED.into()),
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

/// Returns the flag that the first signal sets, if somebody [listens](listen).
pub(crate) fn flag() -> &'static Cancel {
    &FLAG
}

/// While this lives, the first signal only sets the [`flag`].
#[must_use]
pub(crate) struct Listening(());

pub(crate) fn listen() -> Listening {
    LISTENERS.fetch_add(1, Ordering::SeqCst);
    Listening(())
}

impl Drop for Listening {
    fn drop(&mut self) {
        LISTENERS.fetch_sub(1, Ordering::SeqCst);
    }
}

/// Listens for the rest of the process. A rank does so, since its end would have the launcher kill the others while
/// they save.
pub(crate) fn hold() {
    std::mem::forget(listen());
}
