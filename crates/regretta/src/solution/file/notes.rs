//! The section `notes`: a user's own text about a solution.

use std::path::Path;
use std::sync::Arc;

use super::Archive;
use super::writer::Tensor;
use crate::{Error, Limits, Result, Solution};

const TEXT: &str = "notes.text";
const MAX_BYTES: usize = 1 << 20;

impl<G> Solution<G> {
    /// The user's own text about the solution. It is empty unless it was [set](Self::set_notes).
    pub fn notes(&self) -> &str {
        self.notes.as_deref().unwrap_or_default()
    }

    /// Sets the notes, which are saved with the solution and stay with a solve that is resumed from it. A solution
    /// whose notes were never set keeps those of the file that its save replaces.
    ///
    /// # Errors
    ///
    /// If the text has more than a mebibyte.
    pub fn set_notes(&mut self, notes: &str) -> Result<()> {
        if notes.len() > MAX_BYTES {
            return Err(Error::limit(format!(
                "notes have at most {MAX_BYTES} bytes, and these have {}",
                notes.len()
            )));
        }
        self.notes = Some(notes.into());
        Ok(())
    }
}

pub(super) fn write(notes: &str) -> Option<Tensor<'_>> {
    (!notes.is_empty()).then(|| Tensor::of(TEXT, notes.as_bytes()))
}

pub(super) fn read(archive: &Archive) -> Result<Option<Arc<str>>> {
    if archive.info(TEXT).is_none() {
        return Ok(None);
    }
    if archive.len::<u8>(TEXT)? > MAX_BYTES {
        return Err(archive.misfit(TEXT));
    }
    let text =
        String::from_utf8(archive.tensor(TEXT)?).map_err(|_| archive.damaged("its notes are not UTF-8"))?;
    Ok(Some(text.into()))
}

/// Returns the notes of the solution at `path`, if there is one that has any.
pub(super) fn of_file(path: &Path) -> Option<Arc<str>> {
    read(&Archive::open(path, &Limits::default()).ok()?).ok()?
}
