//! Where `listen` stores its transfers.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use same_file::Handle;
use tempfile::NamedTempFile;

use super::{Failure, Outcome};

/// The drafts that exist, for an interrupt to remove.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub(super) struct Destination {
    path: PathBuf,
    kind: Kind,
    /// Transfers to a stream take turns.
    turn: Mutex<()>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// It is written beside its place, and moved there when it is whole.
    File,
    /// A device or a pipe.
    Stream,
    StandardOutput,
}

/// One transfer on its way to a [`Destination`].
pub(super) struct Output<'a> {
    path: &'a Path,
    sink: Sink<'a>,
}

enum Sink<'a> {
    Draft(Draft),
    Stream { stream: Box<dyn Write>, _turn: MutexGuard<'a, ()> },
}

struct Draft {
    file: NamedTempFile,
    _entry: Entry,
}

/// A draft's place among the [`DRAFTS`].
struct Entry(PathBuf);

impl Destination {
    /// Finds a bad path before anything is sent to it. It does not open a pipe, which would end its reader.
    pub(super) fn new(path: &Path) -> Outcome<Self> {
        let kind = match fs::metadata(path) {
            _ if path == Path::new("-") || is_standard_output(path) => Kind::StandardOutput,
            Ok(found) if !found.is_file() && !found.is_dir() => Kind::Stream,
            _ => Kind::File,
        };
        let bad = |error| Failure::bad_input(cannot_write(path, &error));
        if kind != Kind::File {
            return Ok(Self { path: path.into(), kind, turn: Mutex::default() });
        }
        if path.is_dir() || path.as_os_str().to_string_lossy().ends_with(std::path::is_separator) {
            return Err(bad(io::ErrorKind::IsADirectory.into()));
        }
        // Through a link, it is the file that is replaced.
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).map_err(bad)?;
        Draft::beside(&path).map_err(bad)?;
        // Without the handler an interrupt merely leaves a draft behind.
        let _ = ctrlc::set_handler(|| {
            let drafts = drafts();
            drafts.iter().for_each(|draft| drop(fs::remove_file(draft)));
            std::process::exit(130);
        });
        Ok(Self { path, kind, turn: Mutex::default() })
    }

    pub(super) fn is_standard_output(&self) -> bool {
        self.kind == Kind::StandardOutput
    }

    pub(super) fn open(&self) -> Outcome<Output<'_>> {
        let stream = |stream: Box<dyn Write>| Sink::Stream {
            stream,
            _turn: self.turn.lock().unwrap_or_else(PoisonError::into_inner),
        };
        let sink = match self.kind {
            Kind::File => Draft::beside(&self.path).map(Sink::Draft),
            Kind::Stream => File::options().append(true).open(&self.path).map(|file| stream(Box::new(file))),
            Kind::StandardOutput => Ok(stream(Box::new(io::stdout()))),
        };
        let sink = sink.map_err(|error| Failure::new(cannot_write(&self.path, &error)))?;
        Ok(Output { path: &self.path, sink })
    }
}

impl Output<'_> {
    pub(super) fn write(&mut self, bytes: &[u8]) -> Outcome {
        let written = match &mut self.sink {
            Sink::Draft(draft) => draft.file.as_file_mut().write_all(bytes),
            Sink::Stream { stream, .. } => stream.write_all(bytes),
        };
        written.map_err(|error| Failure::new(cannot_write(self.path, &error)))
    }

    pub(super) fn keep(self) -> Outcome {
        let kept = match self.sink {
            Sink::Draft(Draft { file, _entry }) => {
                file.as_file().sync_all().and_then(|()| file.persist(self.path).map(drop).map_err(Into::into))
            }
            Sink::Stream { mut stream, _turn } => stream.flush(),
        };
        kept.map_err(|error| Failure::new(cannot_write(self.path, &error)))
    }
}

impl Draft {
    fn beside(path: &Path) -> io::Result<Self> {
        let (mut drafts, folder) = (drafts(), path.parent().unwrap_or(Path::new(".")));
        let file = tempfile::Builder::new()
            .prefix(".regretta-net-")
            .make_in(folder, |path| File::create_new(path))?;
        if let Ok(old) = fs::metadata(path) {
            file.as_file().set_permissions(old.permissions())?;
        }
        drafts.push(file.path().into());
        Ok(Self { _entry: Entry(file.path().into()), file })
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        drafts().retain(|draft| *draft != self.0);
    }
}

fn drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// By any of its names. Opening a pipe to compare it could block, so one is known by its name alone.
fn is_standard_output(path: &Path) -> bool {
    let named = ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"].iter().any(|name| path == Path::new(name));
    named
        || path.is_file()
            && Handle::from_path(path).is_ok_and(|file| Handle::stdout().is_ok_and(|out| out == file))
}

fn cannot_write(path: &Path, error: &io::Error) -> String {
    format!("cannot write {}: {error}", path.display())
}
