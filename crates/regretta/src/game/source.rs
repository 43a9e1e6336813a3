//! Tells a built-in game's name from a file's path.

use std::ffi::OsStr;
use std::path::Path;

use super::budget::Budget;
use super::tree::Tree;
use super::{builtin, gambit};
use crate::Result;

pub(super) fn load(name_or_path: &OsStr, budget: Budget) -> Result<Tree> {
    let path = Path::new(name_or_path);
    match name_or_path.to_str() {
        Some(name) if !looks_like_path(name) => {
            // A built-in game wins over a file of the same name, so that a command means the same anywhere.
            builtin::tree(name, budget)
                .or_else(|error| if path.is_file() { gambit::read(path, budget) } else { Err(error) })
        }
        _ => gambit::read(path, budget),
    }
}

/// Says whether `text` cannot name a built-in game. Such a name has dots only within its parameters, and no slashes.
pub(crate) fn looks_like_path(text: &str) -> bool {
    let name = text.split('(').next().unwrap_or(text);
    let extension = Path::new(text).extension().and_then(OsStr::to_str).unwrap_or_default();
    name.contains(['.', '/', '\\'])
        || ["efg", "nfg"].iter().any(|known| known.eq_ignore_ascii_case(extension))
}
