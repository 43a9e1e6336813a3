//! Reads text files and writes whole ones.

mod claim;
mod draft;
mod replace;
pub(crate) mod sheet;
mod text;

use std::fs::File;
use std::path::{Path, PathBuf};

use same_file::Handle;

pub(crate) use self::claim::{Claim, open_locked};
pub(crate) use self::draft::Draft;
pub(crate) use self::replace::{check_not_input, has_contents, not_replaced, not_replaced_for, write_text};
pub(crate) use self::text::{decode, line_of, peek_text, read_text};
use crate::{Error, ErrorKind};

/// A path is followed through this many symbolic links, as in Linux.
const MOST_LINKS: usize = 40;

/// Makes the error for a failure to write `path`.
pub(crate) fn cannot_write(path: &Path, cause: &dyn std::fmt::Display) -> Error {
    Error::new(ErrorKind::System, format!("{}: cannot write the file: {cause}", path.display()))
}

/// Returns whether `path` ends in this extension, in any case.
pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

pub(crate) fn names_solution(path: &Path) -> bool {
    has_extension(path, "rgt")
}

/// Returns whether both paths lead to one file, through links of either kind or by other spellings.
pub(crate) fn is_same_file(one: &Path, other: &Path) -> bool {
    // Opening a pipe would wait for its writer.
    one.is_file() && File::open(one).is_ok_and(|file| is_open_at(&file, other))
}

/// Returns whether `path` leads to the file that is open.
pub(crate) fn is_open_at(file: &File, path: &Path) -> bool {
    let compare =
        || Ok::<_, std::io::Error>(Handle::from_file(file.try_clone()?)? == Handle::from_path(path)?);
    path.is_file() && compare().unwrap_or(false)
}

/// Returns where `path` leads, be there a file or not. A rename would replace a symbolic link itself.
fn behind_links(path: &Path) -> PathBuf {
    let next = |path: &PathBuf| Some(path.parent()?.join(path.read_link().ok()?));
    std::iter::successors(Some(path.into()), next).take(MOST_LINKS).last().unwrap_or_default()
}
