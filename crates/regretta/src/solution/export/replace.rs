//! Which file an export may replace: a table of its own kind, if the export has all of its rows.

use std::fs::File;
use std::io;
use std::path::Path;
use std::time::SystemTime;

use super::table::{Column, ColumnKind, TableValue};
use super::{Codec, text};
use crate::disk::{cannot_write, has_contents, not_replaced};
use crate::{Error, Result};

/// The key of each row of a table that is being read, from the top. A key is a row's first cells, which say what it is
/// about: for a spot its line, board, player, hand and action.
pub(super) type Keys = Box<dyn Iterator<Item = io::Result<Vec<String>>>>;

/// Returns how many of these columns make up a key, or fails if a table's `names` are not theirs.
pub(super) fn key_length<'a>(columns: &[Column], names: impl Iterator<Item = &'a str>) -> io::Result<usize> {
    if !names.eq(columns.iter().map(|column| &column.name)) {
        return Err(io::ErrorKind::InvalidData.into());
    }
    // More iterations change a strategy's figures but only add to a history, where a figure tells two solves apart.
    let is_in_key = |column: &&Column| column.kind != ColumnKind::Number || column.name == "nash_conv";
    Ok(columns.iter().take_while(is_in_key).count())
}

/// The table that is there already. Every export of a game has its rows in one order, so they are ticked off as the new
/// table is written.
pub(super) struct OldTable<'a> {
    path: &'a Path,
    stamp: Option<(u64, SystemTime)>,
    /// The first row that the export has yet to write.
    missing: Option<Vec<String>>,
    rest: Keys,
}

impl<'a> OldTable<'a> {
    /// Refuses a file that has other columns, or does not parse. No file, or an empty one, is a table without rows.
    pub(super) fn open(path: &'a Path, codec: &Codec, columns: &[Column]) -> Result<Self> {
        let mut old = Self { path, stamp: stamp(path), missing: None, rest: Box::new(std::iter::empty()) };
        if has_contents(path) {
            let file = File::open(path).map_err(|error| cannot_write(path, &error))?;
            old.rest = (codec.read)(file, columns).map_err(|_| old.is_no_table())?;
            old.advance()?;
        }
        Ok(old)
    }

    /// Spares a long export that cannot have the first row, since all its keys begin with these texts.
    pub(super) fn check_begins_with(&self, prefixes: &[String]) -> Result<()> {
        let mut cells = self.missing.iter().flatten().zip(prefixes);
        if cells.all(|(cell, prefix)| cell.starts_with(prefix)) { Ok(()) } else { Err(self.has_other_rows()) }
    }

    pub(super) fn tick_off(&mut self, row: &[TableValue]) -> Result<()> {
        if self.missing.as_ref().is_some_and(|key| has_key(row, key)) {
            self.advance()?;
        }
        Ok(())
    }

    /// Refuses to lose a row that was not ticked off, or a file that has taken the name during a long export.
    pub(super) fn finish(self) -> Result<()> {
        if self.missing.is_some() {
            return Err(self.has_other_rows());
        }
        if stamp(self.path) != self.stamp && has_contents(self.path) {
            return Err(not_replaced(self.path, "the file was written during the export"));
        }
        Ok(())
    }

    fn advance(&mut self) -> Result<()> {
        self.missing = self.rest.next().transpose().map_err(|_| self.is_no_table())?;
        Ok(())
    }

    fn is_no_table(&self) -> Error {
        not_replaced(self.path, "the file is not a table with the columns of this export")
    }

    fn has_other_rows(&self) -> Error {
        not_replaced(self.path, "the file holds rows that this export lacks")
    }
}

/// Returns a file's length and the time of its last change, if there is a file.
fn stamp(path: &Path) -> Option<(u64, SystemTime)> {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

fn has_key(row: &[TableValue], key: &[String]) -> bool {
    row.iter().zip(key).all(|(&value, cell)| match value {
        TableValue::Text(label) => label == cell || text::label(label) == cell.as_bytes(),
        TableValue::Integer(number) => cell.parse() == Ok(number),
        TableValue::Number(number) => cell.parse() == Ok(number),
        TableValue::Flag(flag) => cell.parse() == Ok(flag),
    })
}
