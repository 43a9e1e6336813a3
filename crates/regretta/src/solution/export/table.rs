//! The rows of an export, for the Python package to make a table of.

use std::ops::ControlFlow;

use crate::{Error, ErrorKind, ExportOptions, Result, Solution, Solvable};

/// One column of a table.
#[derive(Debug, Clone)]
pub struct Column {
    /// Its heading.
    pub name: String,
    /// What its cells are.
    pub kind: Kind,
}

/// Which variant of [`Cell`] a column has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// [`Cell::Text`]
    Text,
    /// [`Cell::Integer`]
    Integer,
    /// [`Cell::Number`]
    Number,
    /// [`Cell::Flag`]
    Flag,
}

/// One cell of a row.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cell<'a> {
    /// A label, just as the game has it.
    Text(&'a str),
    /// A count or an index.
    Integer(i64),
    /// NaN stands for no value.
    Number(f64),
    /// Yes or no.
    Flag(bool),
}

/// The columns of an export.
pub fn columns<G: Solvable>(solution: &Solution<G>, export: &ExportOptions) -> Vec<Column> {
    super::rows::columns(solution, export)
}

/// Visits the rows of an export.
///
/// # Errors
///
/// As for [`Solution::export_with`], if `visit` breaks too.
pub fn rows<G: Solvable>(
    solution: &Solution<G>,
    export: &ExportOptions,
    mut visit: impl FnMut(&[Cell<'_>]) -> ControlFlow<()>,
) -> Result<()> {
    super::rows::visit(solution, export, &mut |row| go_on(visit(row)))
}

pub(super) fn go_on(flow: ControlFlow<()>) -> Result<()> {
    flow.continue_value().ok_or_else(|| Error::new(ErrorKind::Interrupted, "the export was interrupted"))
}
