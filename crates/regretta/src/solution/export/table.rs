//! The rows of an export, for a program that makes its own table of them.

use std::ops::ControlFlow;

use crate::solution::GameKind;
use crate::{Error, ErrorKind, ExportOptions, Result, Solution};

/// One column of a table.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Column {
    /// Its heading.
    pub name: String,
    /// What its values are.
    pub kind: ColumnKind,
}

/// Which variant of [`TableValue`] a column has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ColumnKind {
    /// [`TableValue::Text`]
    Text,
    /// [`TableValue::Integer`]
    Integer,
    /// [`TableValue::Number`]
    Number,
    /// [`TableValue::Flag`]
    Flag,
}

/// One value of a row.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum TableValue<'a> {
    /// A label, just as the game has it.
    Text(&'a str),
    /// A count or an index.
    Integer(i64),
    /// NaN stands for no value.
    Number(f64),
    /// Yes or no.
    Flag(bool),
}

impl<G: GameKind> Solution<G> {
    /// The columns of the table that [`export`](Self::export) writes.
    pub fn columns(&self, export: &ExportOptions) -> Vec<Column> {
        super::rows::columns(self, export)
    }

    /// Visits the rows of that table, with a value for each of its [`columns`](Self::columns).
    ///
    /// # Errors
    ///
    /// If `export` picks nothing that exists, or the solution's own file is damaged. It is
    /// [`Interrupted`](ErrorKind::Interrupted) when `visit` breaks.
    pub fn visit_rows(
        &self,
        export: &ExportOptions,
        mut visit: impl FnMut(&[TableValue<'_>]) -> ControlFlow<()>,
    ) -> Result<()> {
        super::rows::visit(self, export, &mut |row| interrupted_by(visit(row)))
    }
}

pub(super) fn interrupted_by(flow: ControlFlow<()>) -> Result<()> {
    flow.continue_value().ok_or_else(|| Error::new(ErrorKind::Interrupted, "the export was interrupted"))
}
