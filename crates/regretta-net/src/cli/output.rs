//! Where `listen` stores its transfers.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};

use same_file::Handle;

use super::draft::{self, Draft};
use super::transfer::Check;
use super::{Failure, Outcome};

pub(super) struct Destination {
    path: PathBuf,
    kind: Kind,
    may_replace: bool,
    /// The transfer that is being stored holds it.
    turn: Mutex<()>,
    /// Whether a transfer to a stream broke off after some of its bytes had gone out.
    is_spoiled: AtomicBool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// A regular file, which is written as a [`Draft`].
    File,
    /// A device or a pipe.
    Stream,
    StandardOutput,
}

/// The check that a transfer failed, and what the listener says of it.
pub(super) struct Refusal {
    pub(super) check: Check,
    pub(super) cause: String,
}

/// One transfer on its way to a [`Destination`].
pub(super) struct Output<'a> {
    sink: Sink,
    turn: Turn<'a>,
}

enum Sink {
    Draft(Draft),
    Stream(Box<dyn Write>),
}

/// A transfer's sole right to its destination.
struct Turn<'a> {
    destination: &'a Destination,
    /// Whether a stream has got a part of the transfer, and not yet all of it.
    is_midway: bool,
    _guard: MutexGuard<'a, ()>,
}

impl Destination {
    /// Finds a bad path before anything is sent to it. It does not open a pipe, which would end its reader.
    pub(super) fn new(path: &Path, may_replace: bool) -> Outcome<Self> {
        let kind = match fs::metadata(path) {
            _ if path == Path::new("-") || is_standard_output(path) => Kind::StandardOutput,
            Ok(found) if !found.is_file() && !found.is_dir() => Kind::Stream,
            _ => Kind::File,
        };
        let mut destination =
            Self { path: path.into(), kind, may_replace, turn: Mutex::default(), is_spoiled: false.into() };
        if kind != Kind::File {
            return Ok(destination);
        }
        let bad = |error| Failure::bad_input(cannot_write(path, &error));
        if path.is_dir() || path.as_os_str().to_string_lossy().ends_with(std::path::is_separator) {
            return Err(bad(io::ErrorKind::IsADirectory.into()));
        }
        destination.check_nothing_to_replace().map_err(|refusal| Failure::bad_input(refusal.cause))?;
        // Through a link, it is the file that is replaced.
        destination.path = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).map_err(bad)?;
        draft::remove_abandoned(&destination.path);
        Draft::beside(&destination.path).map_err(bad)?;
        draft::remove_on_interrupt();
        Ok(destination)
    }

    pub(super) fn is_standard_output(&self) -> bool {
        self.kind == Kind::StandardOutput
    }

    /// Whether it is a stream that ends in a part of a transfer. Its reader could not tell where a later one starts.
    pub(super) fn is_spoiled(&self) -> bool {
        self.is_spoiled.load(Relaxed)
    }

    /// Transfers to a stream wait for their turn. A file holds only one, so it refuses a second meanwhile.
    pub(super) fn open(&self) -> Result<Output<'_>, Refusal> {
        let guard = match self.turn.try_lock() {
            Ok(guard) => guard,
            Err(TryLockError::WouldBlock) if self.kind == Kind::File => {
                let cause = format!("another transfer is being stored in {}", self.path.display());
                return Err(Refusal { check: Check::NoOtherTransfer, cause });
            }
            Err(TryLockError::WouldBlock) => self.turn.lock().unwrap_or_else(PoisonError::into_inner),
            Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
        };
        let sink = match self.kind {
            _ if self.is_spoiled() => Err(io::Error::other("an earlier transfer broke off in it")),
            Kind::File => {
                self.check_nothing_to_replace()?;
                Draft::beside(&self.path).map(Sink::Draft)
            }
            Kind::Stream => {
                File::options().append(true).open(&self.path).map(|file| Sink::Stream(Box::new(file)))
            }
            Kind::StandardOutput => Ok(Sink::Stream(Box::new(io::stdout()))),
        };
        match sink {
            Ok(sink) => {
                Ok(Output { sink, turn: Turn { destination: self, is_midway: false, _guard: guard } })
            }
            Err(error) => Err(Refusal { check: Check::Writable, cause: cannot_write(&self.path, &error) }),
        }
    }

    fn check_nothing_to_replace(&self) -> Result<(), Refusal> {
        if self.may_replace || fs::symlink_metadata(&self.path).is_err() {
            return Ok(());
        }
        let cause = format!(
            "{} exists already; move it away, name another file, or give --overwrite to replace it",
            self.path.display()
        );
        Err(Refusal { check: Check::NothingToReplace, cause })
    }
}

impl Output<'_> {
    pub(super) fn write(&mut self, bytes: &[u8]) -> Outcome {
        let written = match &mut self.sink {
            Sink::Draft(draft) => draft.write(bytes),
            Sink::Stream(stream) => {
                self.turn.is_midway = true;
                stream.write_all(bytes)
            }
        };
        written.map_err(|error| Failure::new(cannot_write(&self.turn.destination.path, &error)))
    }

    pub(super) fn keep(mut self) -> Outcome {
        let Destination { path, may_replace, .. } = self.turn.destination;
        let kept = match self.sink {
            Sink::Draft(draft) => draft.keep(path, *may_replace),
            Sink::Stream(mut stream) => stream.flush(),
        };
        kept.map_err(|error| Failure::new(cannot_write(path, &error)))?;
        self.turn.is_midway = false;
        Ok(())
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        if self.is_midway {
            self.destination.is_spoiled.store(true, Relaxed);
        }
    }
}

/// Says whether `path` is standard output, under any of its names. Opening a pipe to compare it could block, so
/// a pipe is known by its name alone.
fn is_standard_output(path: &Path) -> bool {
    let named = ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"].iter().any(|name| path == Path::new(name));
    named
        || path.is_file()
            && Handle::from_path(path).is_ok_and(|file| Handle::stdout().is_ok_and(|out| out == file))
}

fn cannot_write(path: &Path, error: &io::Error) -> String {
    format!("cannot write {}: {error}", path.display())
}
