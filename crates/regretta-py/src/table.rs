//! The rows of an export, gathered into columns for a data frame.

use std::collections::HashMap;
use std::ops::ControlFlow;

use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use regretta::{ColumnKind, Limits, Player, Solution, Solvable, TableValue};

use crate::call::watched;
use crate::options::parse;

/// The peak for each cell: here with room to grow, in Python's bytes, and in the frame with its texts.
const CELL_BYTES: u64 = 48;
/// How many rows pass between two looks at the clock and the memory.
const ROWS_PER_CHECK: u64 = 1024;

#[pyclass(frozen, module = "regretta._native")]
pub(crate) struct Export(pub regretta::ExportOptions);

#[pymethods]
impl Export {
    #[new]
    fn new(
        line: Option<String>,
        infoset: Option<String>,
        player: Option<usize>,
        until: Option<String>,
        history: bool,
    ) -> PyResult<Self> {
        let mut export = regretta::ExportOptions::default();
        (export.line, export.infoset, export.player) = (line, infoset, player.map(Player));
        (export.until, export.history) = (parse(until)?, history);
        Ok(Self(export))
    }
}

#[derive(IntoPyObject)]
pub(crate) struct Column {
    name: String,
    /// NumPy's name for the type of `data`.
    dtype: &'static str,
    data: Py<PyByteArray>,
    /// Of a column of text, whose `data` are indices into these.
    texts: Option<Vec<String>>,
}

#[derive(Default)]
struct Cells {
    data: Vec<u8>,
    indices: HashMap<String, i64>,
}

pub(crate) fn collect<G: Solvable>(
    py: Python<'_>,
    solution: &Solution<G>,
    export: &regretta::ExportOptions,
) -> PyResult<Vec<Column>>
where
    Solution<G>: Sync,
{
    let columns = solution.columns(export);
    let most_rows = Limits::default().memory_bytes / (CELL_BYTES * columns.len() as u64);
    let mut cells: Vec<_> = columns.iter().map(|_| Cells::default()).collect();
    watched(py, |watch| {
        let mut rows = 0;
        solution.visit_rows(export, |row| {
            cells.iter_mut().zip(row).for_each(|(column, cell)| column.push(cell));
            rows += 1;
            if rows % ROWS_PER_CHECK != 0 {
                return ControlFlow::Continue(());
            }
            if rows > most_rows {
                watch.attach(|_| Err::<(), _>(too_many(most_rows)));
            }
            watch.poll()
        })
    })?;
    let finished = columns.into_iter().zip(cells).map(|(column, cells)| Column {
        name: column.name,
        dtype: match column.kind {
            ColumnKind::Text | ColumnKind::Integer => "int64",
            ColumnKind::Number => "float64",
            ColumnKind::Flag => "bool",
        },
        data: PyByteArray::new(py, &cells.data).unbind(),
        texts: matches!(column.kind, ColumnKind::Text).then(|| cells.into_texts()),
    });
    Ok(finished.collect())
}

fn too_many(most_rows: u64) -> PyErr {
    PyMemoryError::new_err(format!(
        "the table has more than the {most_rows} rows that fit in memory; \
         ask for a part with `line` or `until`, or `export` it to a file"
    ))
}

impl Cells {
    fn push(&mut self, cell: &TableValue<'_>) {
        match *cell {
            TableValue::Text(text) => {
                let next = self.indices.len() as i64;
                let known = self.indices.get(text).copied();
                let index = known.unwrap_or_else(|| *self.indices.entry(text.into()).or_insert(next));
                self.data.extend(index.to_ne_bytes());
            }
            TableValue::Integer(number) => self.data.extend(number.to_ne_bytes()),
            TableValue::Number(number) => self.data.extend(number.to_ne_bytes()),
            TableValue::Flag(flag) => self.data.push(flag.into()),
        }
    }

    fn into_texts(self) -> Vec<String> {
        let mut texts = vec![String::new(); self.indices.len()];
        self.indices.into_iter().for_each(|(text, index)| texts[index as usize] = text);
        texts
    }
}
