//! Writes a file whole or not at all.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use super::{cannot_write, names_solution};
use crate::Result;

/// File systems allow 255, of which a draft's name takes 8.
const LONGEST_NAME: usize = 247;
/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// A file that takes its place only once it is complete and on the disk. Until then an older one stays as it was,
/// and where the system can, the draft has no name and so leaves nothing behind.
#[derive(Debug)]
pub struct Draft {
    file: AtomicWriteFile,
    path: PathBuf,
}

impl Draft {
    /// Begins the file that is to be `path`.
    ///
    /// # Errors
    ///
    /// If it cannot be written there.
    pub fn new(path: &Path) -> Result<Self> {
        let real = behind_links(path);
        let opened = match real.metadata() {
            _ if real.file_name().is_some_and(|name| name.len() > LONGEST_NAME) => {
                Err(io::Error::other(format!("its name is longer than {LONGEST_NAME} bytes")))
            }
            _ if names_solution(&real) && !names_solution(path) => {
                Err(io::Error::other("it is a link to a solution"))
            }
            Ok(old) if !old.is_file() => Err(io::Error::other("it is a folder or a device")),
            Ok(old) if old.permissions().readonly() => Err(io::Error::other("it is read-only")),
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => AtomicWriteFile::open(&real),
        };
        Ok(Self { file: opened.map_err(|error| cannot_write(path, &error))?, path: path.into() })
    }

    /// Puts the file in its place.
    ///
    /// # Errors
    ///
    /// If the disk fails.
    pub fn commit(self) -> Result<()> {
        self.file.commit().map_err(|error| cannot_write(&self.path, &error))
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Where `path` leads, be there a file or not. A rename would replace a symbolic link itself.
fn behind_links(path: &Path) -> PathBuf {
    let next = |path: &PathBuf| Some(path.parent()?.join(path.read_link().ok()?));
    std::iter::successors(Some(path.into()), next).take(MOST_LINKS).last().unwrap_or_default()
}
