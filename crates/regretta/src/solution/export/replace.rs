//! Which file an export may replace: a table of its own kind, if the export has all of its rows.

use std::fs::File;
use std::io;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::SystemTime;

use super::table::{Column, ColumnKind, TableValue, interrupted_by};
use super::{Codec, ExportOptions, rows, text};
use crate::disk::{cannot_write, has_contents, not_replaced};
use crate::solution::GameKind;
use crate::{Result, Solution};

/// The key of each row of a table that is being read, from the top. A key is the cells before the first figure, which
/// say what the row is about: for a spot its line, board, player, hand and action.
pub(super) type Keys = Box<dyn Iterator<Item = io::Result<Vec<String>>>>;

/// Returns how many of these columns make up a key, or fails if a table's `names` are not theirs.
pub(super) fn key_length<'a>(columns: &[Column], names: impl Iterator<Item = &'a str>) -> io::Result<usize> {
    if !names.eq(columns.iter().map(|column| &column.name)) {
        return Err(io::ErrorKind::InvalidData.into());
    }
    Ok(columns.iter().take_while(|column| column.kind != ColumnKind::Number).count())
}

/// The table that is there already.
pub(super) struct OldTable<'a> {
    pub path: &'a Path,
    pub codec: &'a Codec,
    /// The columns of the table that is to replace it.
    pub columns: &'a [Column],
}

impl OldTable<'_> {
    /// Refuses an export that would lose a row of the file. It calls `on_row` for each row that it has to compute.
    pub(super) fn check<G: GameKind>(
        &self,
        solution: &Solution<G>,
        export: &ExportOptions,
        on_row: &mut impl FnMut() -> Result<()>,
    ) -> Result<()> {
        if export.overwrite || !has_contents(self.path) {
            return Ok(());
        }
        let mut keys = self.keys()?;
        // Every export of a game has its rows in one order, so a single pass finds them all.
        let mut missing = keys.next().transpose()?;
        let visited = rows::visit(solution, export, &mut |row| {
            let Some(key) = &missing else { return interrupted_by(ControlFlow::Break(())) };
            if has_key(row, key) {
                missing = keys.next().transpose()?;
            }
            on_row()
        });
        if missing.is_none() {
            return Ok(());
        }
        visited?;
        Err(not_replaced(self.path, "the file holds rows that this export lacks"))
    }

    /// Returns the file's length and the time of its last change, if there is a file.
    pub(super) fn stamp(&self) -> Option<(u64, SystemTime)> {
        let metadata = self.path.metadata().ok()?;
        Some((metadata.len(), metadata.modified().ok()?))
    }

    /// Refuses a file that has other columns, or does not parse.
    fn keys(&self) -> Result<impl Iterator<Item = Result<Vec<String>>>> {
        let file = File::open(self.path).map_err(|error| cannot_write(self.path, &error))?;
        let refusal = || not_replaced(self.path, "the file is not a table with the columns of this export");
        let keys = (self.codec.read)(file, self.columns).map_err(|_| refusal())?;
        Ok(keys.map(move |key| key.map_err(|_| refusal())))
    }
}

fn has_key(row: &[TableValue], key: &[String]) -> bool {
    row.iter().zip(key).all(|(&value, cell)| match value {
        TableValue::Text(label) => label == cell || text::label(label) == cell.as_bytes(),
        TableValue::Integer(number) => cell.parse() == Ok(number),
        TableValue::Number(_) | TableValue::Flag(_) => false,
    })
}
