//! Writes a solution as a table, row by row.

#[cfg(feature = "parquet")]
mod parquet;
mod replace;
mod rows;
pub(super) mod table;
mod text;

use std::fs::File;
use std::io;
use std::ops::ControlFlow;
use std::path::Path;

use super::{Solution, check_not_range};
use crate::disk::{Draft, cannot_write, has_extension};
use crate::holdem::Street;
use crate::solution::GameKind;
use crate::{Error, ErrorKind, Player, Result};
use replace::{Keys, OldTable};
use table::{Column, TableValue, interrupted_by};

/// How many rows go out between two calls of a watcher.
const WATCH_EVERY: u64 = 256;

/// What to export. Start from the default, which is the whole strategy, and set fields.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExportOptions {
    /// Only what lies at and under the end of this line.
    pub line: Option<String>,
    /// Only what lies at and under the infoset of a game tree that has this name.
    pub infoset: Option<String>,
    /// Whose infoset that is, if several players have one of the name.
    pub player: Option<Player>,
    /// Only a spot's decisions up to the end of this street.
    pub until: Option<Street>,
    /// The convergence history, and not the strategy.
    pub history: bool,
    /// Replace the file whatever it holds.
    pub overwrite: bool,
}

/// A file format.
trait Format {
    fn row(&mut self, row: &[TableValue]) -> io::Result<()>;

    fn finish(self: Box<Self>) -> io::Result<()>;
}

/// How a format is written and read.
struct Codec {
    extension: &'static str,
    begin: Begin,
    read: Read,
}

type Begin = for<'a> fn(&'a mut Draft, &[Column]) -> io::Result<Box<dyn Format + 'a>>;
/// Fails unless the table has these columns.
type Read = fn(File, &[Column]) -> io::Result<Keys>;

const CODECS: &[Codec] = &[
    Codec { extension: "csv", begin: text::csv, read: text::read_csv },
    Codec { extension: "json", begin: text::json, read: text::read_json },
    #[cfg(feature = "parquet")]
    Codec { extension: "parquet", begin: parquet::begin, read: parquet::read },
];

impl<G: GameKind> Solution<G> {
    /// Writes a table to a `.csv` or `.json` file, or with the feature `parquet` a `.parquet` file. It has a row for
    /// each action of each infoset, or of each hand at each decision. It streams, and replaces an older file only
    /// once it is complete.
    ///
    /// It replaces a table only if it has the same columns and all of the same rows, in which a strategy's figures may
    /// differ. Any other file takes [`overwrite`](ExportOptions::overwrite).
    ///
    /// # Errors
    ///
    /// If the extension is another, `export` picks nothing that exists, the file is not to be replaced or cannot
    /// be written, or the solution's own file is damaged.
    pub fn export(&self, path: impl AsRef<Path>, export: &ExportOptions) -> Result<()> {
        self.export_with(path, export, || ControlFlow::Continue(()))
    }

    /// As [`export`](Self::export), and calls `watch` every few hundred rows.
    ///
    /// # Errors
    ///
    /// Also [`Interrupted`](crate::ErrorKind::Interrupted) when `watch` breaks, which leaves no new file.
    pub fn export_with(
        &self,
        path: impl AsRef<Path>,
        export: &ExportOptions,
        mut watch: impl FnMut() -> ControlFlow<()>,
    ) -> Result<()> {
        let path = path.as_ref();
        let Some(codec) = CODECS.iter().find(|codec| has_extension(path, codec.extension)) else {
            let known: Vec<_> = CODECS.iter().map(|codec| format!(".{}", codec.extension)).collect();
            return Err(Error::input(format!(
                "a solution is exported as {}; name such a file",
                known.join(" or ")
            ))
            .at(path.display()));
        };
        // A fault in the options shows by the first row, and helps more than a refusal to replace the file.
        match self.visit_rows(export, |_| ControlFlow::Break(())) {
            Err(error) if error.kind() != ErrorKind::Interrupted => return Err(error),
            _ => {}
        }
        check_not_range(path, &self.game)?;
        let unwritten = |error| cannot_write(path, &error);
        let columns = self.columns(export);
        let mut draft = Draft::new(path)?;
        let mut old = (!export.overwrite).then(|| OldTable::open(path, codec, &columns)).transpose()?;
        if let Some(old) = &old {
            old.check_begins_with(&rows::prefixes(self, export)?)?;
        }
        let mut format = (codec.begin)(&mut draft, &columns).map_err(unwritten)?;
        let mut count = 0;
        rows::visit(self, export, &mut |row| {
            count += 1;
            if count % WATCH_EVERY == 0 {
                interrupted_by(watch())?;
            }
            if let Some(old) = &mut old {
                old.tick_off(row)?;
            }
            format.row(row).map_err(unwritten)
        })?;
        format.finish().map_err(unwritten)?;
        if let Some(old) = old {
            old.finish()?;
        }
        draft.commit()
    }
}
