//! Gambit's file formats: reads game trees (`.efg`) and payoff tables (`.nfg`), and writes trees.
//! `docs/gambit.md` lists what is accepted.

mod description;
mod efg;
mod exact;
mod header;
mod label;
mod nfg;
mod number;
mod numbered;
mod scanner;
#[cfg(test)]
mod tests;
mod write;

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use self::header::Format;
use self::scanner::Scanner;
pub(crate) use self::write::write_efg;
use super::budget::Budget;
use super::tree::Tree;
use crate::disk::decode;
use crate::{Error, Location, Result};

/// The header must start within this many bytes, so that a device or a large file of another kind is
/// refused without reading it all.
const FIRST_BYTES: u64 = 1 << 16;
/// The most bytes of UTF-8 that one byte of another encoding becomes.
const DECODING_GROWTH: u64 = 3;

/// Reads a game from a file or a pipe. Its header picks the format.
pub(crate) fn read(path: &Path, budget: Budget) -> Result<Tree> {
    let origin = path.display().to_string();
    let unreadable =
        |error: io::Error| whole_file(&origin, Error::input(format!("cannot read the file: {error}")));
    let fits =
        |bytes| budget.limits.check_memory("at least", bytes).map_err(|error| whole_file(&origin, error));
    if path.is_dir() {
        return Err(whole_file(&origin, Error::input("this is a folder; name an .efg or .nfg file")));
    }
    let mut file = File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    fits(size)?;

    let mut bytes = Vec::new();
    file.by_ref().take(FIRST_BYTES).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() as u64 == FIRST_BYTES {
        header::format(&mut Scanner::new(&decode(&bytes), &origin, budget.limits))?;
        let rest = usize::try_from(size.saturating_sub(FIRST_BYTES)).unwrap_or(usize::MAX);
        bytes.try_reserve_exact(rest).map_err(|error| unreadable(error.into()))?;
        // A pipe has no size, and the vector that takes it grows by doubling.
        let most = size.max(budget.limits.memory_bytes / 2);
        let read = file.take(most).read_to_end(&mut bytes).map_err(unreadable)?;
        if read as u64 == most {
            fits(2 * bytes.len() as u64)?;
        }
        bytes.shrink_to_fit();
    }
    parse(&bytes, &origin, budget)
}

/// Reads a game from the contents of a file, which messages call `origin`.
pub(crate) fn parse(bytes: &[u8], origin: &str, budget: Budget) -> Result<Tree> {
    let copies = if str::from_utf8(bytes).is_ok() { 1 } else { 1 + DECODING_GROWTH };
    budget
        .limits
        .check_memory("about", copies * bytes.len() as u64)
        .map_err(|error| whole_file(origin, error))?;
    let text = decode(bytes);
    let file_bytes = match &text {
        Cow::Borrowed(_) => bytes.len(),
        Cow::Owned(copy) => bytes.len() + copy.len(),
    };

    let mut scanner = Scanner::new(text.trim_start_matches('\u{feff}'), origin, budget.limits);
    let format = header::format(&mut scanner)?;
    let builder = header::players(&mut scanner, budget)?;
    match format {
        Format::Efg => efg::tree(scanner, builder, file_bytes),
        Format::Nfg => nfg::tree(scanner, builder, file_bytes),
    }
}

/// Locates an error that concerns a file, and no line of it.
fn whole_file(origin: &str, error: Error) -> Error {
    error.located(Location { file: Some(origin.into()), ..Location::default() }, &format!("{origin}: "))
}
