//! The user's key, from which the secrets of all addresses follow. It lasts, so that links do.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use tempfile::NamedTempFile;

pub(super) type Key = [u8; 32];

/// Takes a new key from the system's source of randomness.
pub(super) fn random() -> io::Result<Key> {
    let mut key = Key::default();
    getrandom::fill(&mut key).map_err(io::Error::other)?;
    Ok(key)
}

/// Reads the key in the user's folders, and makes it on first use. An error is the cause alone.
pub(super) fn stored() -> Result<Key, String> {
    let path = location().map_err(|error| error.to_string())?;
    read_or_create(&path).map_err(|error| format!("cannot keep a key in {}: {error}", path.display()))
}

fn location() -> Result<PathBuf, etcetera::HomeDirError> {
    let folders = etcetera::choose_base_strategy()?;
    // Windows has no folder for state.
    let folder = folders.state_dir().unwrap_or_else(|| folders.data_dir());
    Ok(folder.join("regretta").join("viewer-key"))
}

fn read_or_create(path: &Path) -> io::Result<Key> {
    if !path.try_exists()? {
        create(path)?;
    }
    // Opening a pipe would wait for its writer.
    if !path.is_file() {
        return Err(io::Error::other("it is not a file; remove it"));
    }
    let mut file = File::open(path)?;
    let metadata = file.metadata()?;
    if !is_private(&metadata) {
        return Err(io::Error::other("other users have access to it; remove it"));
    }
    let mut key = Key::default();
    if metadata.len() != key.len() as u64 {
        return Err(io::Error::other("it is damaged; remove it"));
    }
    file.read_exact(&mut key)?;
    Ok(key)
}

/// The file appears whole, and only its owner can read it. Of two viewers that start at once, the first wins.
fn create(path: &Path) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut draft = NamedTempFile::new_in(folder)?;
    draft.write_all(&random()?)?;
    draft.as_file().sync_all()?;
    match draft.persist_noclobber(path) {
        Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => Err(failure.error),
        _ => Ok(()),
    }
}

#[cfg(unix)]
fn is_private(metadata: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;

    // SAFETY: the call has no arguments and cannot fail.
    let user = unsafe { libc::geteuid() };
    metadata.uid() == user && metadata.mode() & 0o077 == 0
}

/// On Windows a file inherits the access rules of the user's profile.
#[cfg(not(unix))]
fn is_private(_: &Metadata) -> bool {
    true
}
