//! Which file an export may replace: a table of its own kind, but not a whole one with a part.

use std::io;
use std::path::Path;

use super::table::Column;
use super::{Codec, ExportOptions, text};
use crate::disk::{cannot_write, has_contents, not_replaced};
use crate::holdem::Street;
use crate::solvable::Source;
use crate::{GameTree, Result, Solution, Solvable};

/// The texts of one column of a table that is being read, from the top.
pub(super) type Texts = Box<dyn Iterator<Item = io::Result<String>>>;

/// The table that is there already.
pub(super) struct OldTable<'a> {
    pub path: &'a Path,
    pub codec: &'a Codec,
    /// Those of the table that is to replace it.
    pub columns: &'a [Column],
}

impl OldTable<'_> {
    /// Refuses an export that would lose what the file holds.
    pub(super) fn check<G: Solvable>(&self, solution: &Solution<G>, export: &ExportOptions) -> Result<()> {
        if export.overwrite || !has_contents(self.path) {
            return Ok(());
        }
        self.texts(&self.columns[0].name).map(drop)?;
        let would_lose_rows = match solution.game.source() {
            _ if export.history => false,
            Source::Spot(_) => self.has_more_of_a_spot(export)?,
            Source::Tree(game) => self.has_more_of_a_tree(&solution.with_game(game.clone()), export)?,
        };
        if would_lose_rows {
            return Err(not_replaced(
                self.path,
                "the file holds a whole table, and this export is only a part",
            ));
        }
        Ok(())
    }

    /// Whether the table starts at the root, and the export starts under it or ends on an earlier street.
    fn has_more_of_a_spot(&self, export: &ExportOptions) -> Result<bool> {
        let first_line = self.texts("line")?.next().transpose()?;
        if first_line.is_none_or(|line| !line.is_empty()) {
            return Ok(false);
        }
        if export.line.as_deref().is_some_and(|line| !line.trim().is_empty()) {
            return Ok(true);
        }
        let Some(until) = export.until.filter(|&until| until < Street::River) else { return Ok(false) };
        for board in self.texts("board")? {
            if board?.split(' ').count() > 3 + until.index() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the export is a part, and the table is not. Only a table of the same game can be known for a part.
    fn has_more_of_a_tree(&self, solution: &Solution<GameTree>, export: &ExportOptions) -> Result<bool> {
        let named = export.infoset.as_deref().map(|name| (export.player, name));
        if solution.infosets_under(export.line.as_deref(), named)?.count() == solution.infosets().len() {
            return Ok(false);
        }
        // A part has some of the whole table's rows, in the same order.
        let mut whole =
            solution.game.infosets().flat_map(|infoset| infoset.actions().map(move |_| infoset.name()));
        let mut rows = 0;
        for name in self.texts("infoset")? {
            let name = name?;
            if !whole.any(|own| own == name || text::label(own) == name.as_bytes()) {
                return Ok(true);
            }
            rows += 1;
        }
        Ok(rows == solution.game.infosets().map(|infoset| infoset.actions().len()).sum::<usize>())
    }

    /// Refuses a file that has other columns, or does not parse.
    fn texts(&self, column: &str) -> Result<impl Iterator<Item = Result<String>>> {
        let file = std::fs::File::open(self.path).map_err(|error| cannot_write(self.path, &error))?;
        let refusal = || not_replaced(self.path, "the file is not a table with the columns of this export");
        let (names, texts) = (self.codec.read)(file, column).map_err(|_| refusal())?;
        if !names.iter().eq(self.columns.iter().map(|column| &column.name)) {
            return Err(refusal());
        }
        Ok(texts.map(move |text| text.map_err(|_| refusal())))
    }
}
