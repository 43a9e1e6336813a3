//! A file that is written beside its place, and moved there when it is whole.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

/// A draft's name is this prefix and so many random letters and digits.
const PREFIX: &str = ".regretta-net-";
const RANDOM_LEN: usize = 6;

/// The drafts that exist, for an interrupt to remove.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// It is locked while its process lives, and removed when it is dropped.
pub(super) struct Draft {
    file: NamedTempFile,
    _entry: Entry,
}

/// A draft's place among the [`DRAFTS`].
struct Entry(PathBuf);

impl Draft {
    pub(super) fn beside(path: &Path) -> io::Result<Self> {
        let mut drafts = drafts();
        let file = tempfile::Builder::new()
            .prefix(PREFIX)
            .rand_bytes(RANDOM_LEN)
            .make_in(folder_of(path), |path| File::create_new(path))?;
        // On a file system without locks nobody else gets one either, and so the draft is left alone.
        let _ = file.as_file().try_lock();
        if let Ok(old) = fs::metadata(path) {
            file.as_file().set_permissions(old.permissions())?;
        }
        drafts.push(file.path().into());
        Ok(Self { _entry: Entry(file.path().into()), file })
    }

    pub(super) fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.as_file_mut().write_all(bytes)
    }

    /// Moves it to `path`, where it then outlasts a loss of power.
    pub(super) fn keep(self, path: &Path, may_replace: bool) -> io::Result<()> {
        self.file.as_file().sync_all()?;
        if may_replace {
            self.file.persist(path)?;
        } else {
            self.file.persist_noclobber(path)?;
        }
        // Not every system can open or sync a folder.
        let _ = File::open(folder_of(path)).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        drafts().retain(|draft| *draft != self.0);
    }
}

/// Has an interrupt remove this process's drafts, and end it.
pub(super) fn remove_on_interrupt() {
    // Without the handler an interrupt merely leaves a draft for the next listener to remove.
    let _ = ctrlc::set_handler(|| {
        let drafts = drafts();
        for draft in drafts.iter() {
            let _ = fs::remove_file(draft);
        }
        std::process::exit(130);
    });
}

/// Removes the drafts that killed listeners left beside `path`.
pub(super) fn remove_abandoned(path: &Path) {
    let Ok(entries) = fs::read_dir(folder_of(path)) else { return };
    for entry in entries.flatten() {
        let name = entry.file_name();
        let Some(random) = name.to_str().and_then(|name| name.strip_prefix(PREFIX)) else { continue };
        let is_draft = random.len() == RANDOM_LEN && entry.file_type().is_ok_and(|kind| kind.is_file());
        let is_unlocked =
            || File::options().write(true).open(entry.path()).is_ok_and(|file| file.try_lock().is_ok());
        if is_draft && is_unlocked() {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new("."))
}

fn drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}
