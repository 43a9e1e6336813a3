//! What all writers share in refusing to replace a file. Each knows for itself what its kind of file may replace.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::Path;

use super::{Draft, cannot_write, is_same_file};
use crate::{Error, Result};

/// Makes the refusal to replace `path`. `why` is a clause, such as "the file holds a solution of another game".
pub(crate) fn not_replaced(path: &Path, why: impl Display) -> Error {
    not_replaced_for(path, Error::input(why.to_string()))
}

/// Does what [`not_replaced`] does, for a clause that may name options.
pub(crate) fn not_replaced_for(path: &Path, why: Error) -> Error {
    why.text(", so it is not replaced; name another file, or replace it with ")
        .option("overwrite")
        .at(path.display())
}

/// Returns whether a file is there, and has anything to lose.
pub(crate) fn has_contents(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.is_file() && found.len() > 0)
}

/// Refuses to write over a file of another kind from which the output is made, such as a spot's range. No option
/// lifts this, since the work could then never be repeated.
///
/// # Errors
///
/// If `path` is that `input`, which the message calls `what`.
pub(crate) fn check_not_input(path: &Path, input: &Path, what: &str) -> Result<()> {
    if is_same_file(input, path) {
        return Err(Error::input(format!("this would replace {what}; name another file")).at(path.display()));
    }
    Ok(())
}

/// Writes a kind of text that people also write by hand, such as a game. Unless it is to `overwrite`, it leaves a
/// file that has the same text alone and refuses any other.
///
/// # Errors
///
/// If it refuses, or the file cannot be written.
pub(crate) fn write_text(
    path: &Path,
    overwrite: bool,
    write: impl Fn(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let unwritten = |error| cannot_write(path, &error);
    let mut draft = Draft::new(path)?;
    if has_contents(path) && !overwrite {
        let mut old = Comparison(BufReader::new(File::open(path).map_err(unwritten)?));
        if write(&mut old).is_ok() && old.0.bytes().next().is_none() {
            return Ok(());
        }
        return Err(not_replaced(path, "the file holds something else than this export"));
    }
    let mut out = BufWriter::new(&mut draft);
    write(&mut out).and_then(|()| out.flush()).map_err(unwritten)?;
    drop(out);
    draft.commit()
}

/// A writer that fails unless it is given the bytes of a file.
struct Comparison(BufReader<File>);

impl Write for Comparison {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut expected = vec![0; bytes.len()];
        self.0.read_exact(&mut expected)?;
        if expected == bytes { Ok(bytes.len()) } else { Err(io::Error::other("the texts differ")) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
