//! The file that `listen` stores a transfer in.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::{Failure, Outcome};

pub(super) struct Output {
    file: File,
    path: PathBuf,
    /// A regular file is written beside its place, and moved there when it is whole.
    draft: Option<TempPath>,
}

impl Output {
    /// Finds a bad path before anything is sent to it. It does not open a pipe, which would end its reader.
    pub(super) fn check(path: &Path) -> Outcome {
        let checked = if is_special(path) { Ok(()) } else { Self::draft(path).map(drop) };
        checked.map_err(|error| Failure::bad_input(cannot_write(path, &error)))
    }

    pub(super) fn is_standard_output(path: &Path) -> bool {
        path == Path::new("/dev/stdout")
    }

    pub(super) fn create(path: &Path) -> Outcome<Self> {
        let special =
            || Ok(Self { file: File::options().append(true).open(path)?, path: path.into(), draft: None });
        let output = if is_special(path) { special() } else { Self::draft(path) };
        output.map_err(|error| Failure::new(cannot_write(path, &error)))
    }

    pub(super) fn write(&mut self, bytes: &[u8]) -> Outcome {
        self.file.write_all(bytes).map_err(|error| Failure::new(cannot_write(&self.path, &error)))
    }

    pub(super) fn keep(self) -> Outcome {
        let Some(draft) = self.draft else { return Ok(()) };
        let kept = self.file.sync_all().and_then(|()| Ok(draft.persist(&self.path)?));
        kept.map_err(|error| Failure::new(cannot_write(&self.path, &error)))
    }

    fn draft(path: &Path) -> io::Result<Self> {
        // Through a link, it is the file that is replaced.
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        if path.is_dir() || path.as_os_str().to_string_lossy().ends_with(std::path::is_separator) {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let folder = path.parent().unwrap_or(Path::new("."));
        let draft = tempfile::Builder::new()
            .prefix(".regretta-net-")
            .make_in(folder, |path| File::create_new(path))?;
        let (file, draft) = draft.into_parts();
        if let Ok(old) = fs::metadata(&path) {
            file.set_permissions(old.permissions())?;
        }
        Ok(Self { file, path, draft: Some(draft) })
    }
}

/// A device or a pipe.
fn is_special(path: &Path) -> bool {
    Output::is_standard_output(path)
        || fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

fn cannot_write(path: &Path, error: &io::Error) -> String {
    format!("cannot write {}: {error}", path.display())
}
