//! Keeps two writers off one file.

use std::ffi::OsString;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::{behind_links, cannot_write, is_open_at};
use crate::{Error, Result};

/// The sole right to write a file, among all processes and threads that ask for it.
///
/// Each save puts a new file in the old one's place, so the file itself cannot carry a lock. An empty `.NAME.lock`
/// beside it does. The system drops the lock with its process, and the next claim then removes what a kill has left.
#[derive(Debug)]
pub(crate) struct Claim {
    file: File,
    path: PathBuf,
}

impl Claim {
    pub(crate) fn new(output: &Path) -> Result<Self> {
        let unwritten = |error| cannot_write(output, &error);
        let real = std::path::absolute(behind_links(output)).map_err(unwritten)?;
        let mut name = OsString::from(".");
        name.push(real.file_name().unwrap_or_default());
        name.push(".lock");
        let path = real.with_file_name(name);

        // NFS locks only a file that is open for writing. One that another user left may only be readable.
        let locked = match open_locked(&path, File::options().read(true).write(true).create(true)) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied && path.is_file() => {
                open_locked(&path, File::options().read(true))
            }
            other => other,
        };
        match locked.map_err(unwritten)? {
            Some(file) => Ok(Self { file, path }),
            None => Err(Error::input("another solve is saving to this file; let it end, or name another")
                .at(output.display())),
        }
    }
}

impl Drop for Claim {
    /// Removes the file while it is still locked. One with contents is somebody else's, and stays.
    fn drop(&mut self) {
        if self.file.metadata().is_ok_and(|found| found.len() == 0) && is_open_at(&self.file, &self.path) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// Opens a file and locks it until it is closed. Its holder may remove it. Returns `None` if somebody else holds it.
///
/// `options` must not append: Windows can neither shorten a file that is open for that, nor always lock it.
///
/// # Errors
///
/// If it cannot be opened. A file system that has no locks is no error.
pub(crate) fn open_locked(path: &Path, options: &OpenOptions) -> io::Result<Option<File>> {
    // The last holder may have removed the file between our opening and our locking it. A file that is replaced
    // again and again is in use.
    for _ in 0..8 {
        let file = options.open(path)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => break,
            Ok(()) if !is_open_at(&file, path) => {}
            _ => return Ok(Some(file)),
        }
    }
    Ok(None)
}
