//! Reads text files and writes whole ones.

mod draft;
pub mod sheet;
mod text;

use std::path::Path;

pub use self::draft::Draft;
pub use self::text::read_text;
pub(crate) use self::text::{decode, line_of};
use crate::{Error, ErrorKind};

/// The error for a failure to write `path`.
pub fn cannot_write(path: &Path, cause: &dyn std::fmt::Display) -> Error {
    Error::new(ErrorKind::System, format!("{}: cannot write the file: {cause}", path.display()))
}

/// Whether `path` ends in this extension, in any case.
pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

pub(crate) fn names_solution(path: &Path) -> bool {
    has_extension(path, "rgt")
}
