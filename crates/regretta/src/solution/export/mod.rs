//! Writes a solution as a table, row by row.

#[cfg(feature = "parquet")]
mod parquet;
mod rows;
pub mod table;
mod text;

use std::io;
use std::ops::ControlFlow;
use std::path::Path;

use super::Solution;
use crate::disk::{Draft, cannot_write, has_extension};
use crate::holdem::Street;
use crate::{Error, Player, Result, Solvable};
use table::{Cell, Column, go_on};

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
}

/// A file format.
trait Format {
    fn row(&mut self, cells: &[Cell]) -> io::Result<()>;

    fn finish(self: Box<Self>) -> io::Result<()>;
}

type Begin = for<'a> fn(&'a mut Draft, &[Column]) -> io::Result<Box<dyn Format + 'a>>;

const FORMATS: &[(&str, Begin)] = &[
    ("csv", text::csv),
    ("json", text::json),
    #[cfg(feature = "parquet")]
    ("parquet", parquet::begin),
];

impl<G: Solvable> Solution<G> {
    /// Writes a table to a `.csv` or `.json` file, or with the feature `parquet` a `.parquet` file. It has a row for
    /// each action of each infoset, or of each hand at each decision. It streams, and replaces an older file only
    /// once it is complete.
    ///
    /// # Errors
    ///
    /// If the extension is another, `export` picks nothing that exists, the file cannot be written, or the
    /// solution's own file is damaged.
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
        let Some((_, begin)) = FORMATS.iter().find(|(extension, _)| has_extension(path, extension)) else {
            let known: Vec<_> = FORMATS.iter().map(|(extension, _)| format!(".{extension}")).collect();
            return Err(Error::input(format!(
                "a solution is exported as {}; name such a file",
                known.join(" or ")
            ))
            .at(path.display()));
        };
        let (mut draft, unwritten) = (Draft::new(path)?, |error| cannot_write(path, &error));
        let (mut format, mut count) =
            (begin(&mut draft, &rows::columns(self, export)).map_err(unwritten)?, 0);
        rows::visit(self, export, &mut |row| {
            count += 1;
            if count % WATCH_EVERY == 0 {
                go_on(watch())?;
            }
            format.row(row).map_err(unwritten)
        })?;
        format.finish().map_err(unwritten)?;
        draft.commit()
    }
}
