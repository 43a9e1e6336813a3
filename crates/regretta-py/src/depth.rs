//! Depth-limited solves, whose leaf function is Python's.

use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes};
use regretta::NodeKind;
use regretta::depth::{self, Cut, Leaves};

use crate::call::{bytes, exception, guarded, names, numbers, released};
use crate::job::Job;
use crate::spot::Spot;
use crate::training::{PAIR_BYTES, ROW_BYTES};

/// The library's error or the leaf function's exception.
pub(crate) struct Raised(pub PyErr);

impl From<regretta::Error> for Raised {
    fn from(error: regretta::Error) -> Self {
        Self(exception(error))
    }
}

/// `ask` takes the [`Question`] of a sweep, and returns the bytes of an array with the shape of its ranges.
#[pyfunction]
pub(crate) fn solve_depth_limited(
    py: Python<'_>,
    spot: &Spot,
    deal: bool,
    job: &Job,
    ask: Py<PyAny>,
) -> PyResult<CutSolution> {
    let cut = if deal { Cut::AfterCard } else { Cut::BeforeCard };
    let stop = job.0.stop.unwrap_or_default();
    let leaf_values = |leaves: &Leaves| Python::attach(|py| answer(ask.bind(py), leaves)).map_err(Raised);
    let solved = released(py, || Ok(depth::solve(&spot.0, cut, &job.0.options(), &stop, leaf_values)))?;
    solved.map(CutSolution).map_err(|Raised(exception)| exception)
}

#[derive(IntoPyObject)]
struct Question<'py> {
    lines: Vec<String>,
    /// A byte for each card of each board.
    cards: Vec<u8>,
    pots: Vec<f64>,
    stacks: Vec<[f64; 2]>,
    ranges: Bound<'py, PyByteArray>,
}

fn answer(ask: &Bound<'_, PyAny>, leaves: &Leaves) -> PyResult<Vec<[Vec<f64>; 2]>> {
    ask.py().check_signals()?;
    let situations = &leaves.situations;
    if situations.is_empty() {
        return Ok(Vec::new());
    }
    let ranges = PyByteArray::new_with(ask.py(), situations.len() * PAIR_BYTES, |rows| {
        for (row, range) in rows.chunks_mut(ROW_BYTES).zip(situations.iter().flat_map(|leaf| &leaf.ranges)) {
            row.copy_from_slice(bytemuck::cast_slice(range.weights()));
        }
        Ok(())
    })?;
    let values = ask.call1((Question {
        lines: names(&leaves.lines),
        cards: situations
            .iter()
            .flat_map(|leaf| &leaf.board)
            .map(|card| 4 * card.rank() + card.suit())
            .collect(),
        pots: situations.iter().map(|leaf| leaf.pot).collect(),
        stacks: situations.iter().map(|leaf| leaf.stacks).collect(),
        ranges,
    },))?;
    let pairs = values.extract::<&[u8]>()?.chunks_exact(PAIR_BYTES);
    Ok(pairs.map(|pair| [numbers(&pair[..ROW_BYTES]), numbers(&pair[ROW_BYTES..])]).collect())
}

#[pyclass(frozen, module = "regretta._native")]
pub(crate) struct CutSolution(pub depth::CutSolution);

#[derive(IntoPyObject)]
struct Summary {
    iterations: u64,
    stopped_by: String,
    values: [f64; 2],
    excess: f64,
    cut_game_exploitability: f64,
    cut_game_exploitability_pct_pot: f64,
    lines: Vec<String>,
}

#[derive(IntoPyObject)]
struct Node<'py> {
    line: String,
    kind: &'static str,
    player: Option<usize>,
    pot: f64,
    stacks: [f64; 2],
    actions: Vec<String>,
    strategy: Bound<'py, PyBytes>,
    ranges: Bound<'py, PyBytes>,
    values: Bound<'py, PyBytes>,
    best_response_values: Bound<'py, PyBytes>,
}

#[pymethods]
impl CutSolution {
    fn summary(&self) -> Summary {
        Summary {
            iterations: self.0.iterations,
            stopped_by: self.0.stopped_by.to_string(),
            values: self.0.values,
            excess: self.0.excess,
            cut_game_exploitability: self.0.cut_game_exploitability,
            cut_game_exploitability_pct_pot: self.0.cut_game_exploitability_pct_pot,
            lines: names(self.0.nodes.iter().map(|node| &node.line)),
        }
    }

    fn node<'py>(&self, py: Python<'py>, line: &str) -> PyResult<Node<'py>> {
        let node = guarded(|| self.0.node(line))?;
        let (kind, player) = match node.kind {
            NodeKind::Decision(player) => ("decision", Some(player.0)),
            NodeKind::Chance => ("chance", None),
            NodeKind::Fold => ("fold", None),
            NodeKind::Showdown => ("showdown", None),
        };
        Ok(Node {
            line: node.line.to_string(),
            kind,
            player,
            pot: node.pot,
            stacks: node.stacks,
            actions: names(&node.actions),
            strategy: bytes(py, &node.strategy.concat()),
            ranges: bytes(py, &node.ranges.concat()),
            values: bytes(py, &node.values.concat()),
            best_response_values: bytes(py, &node.best_response_values.concat()),
        })
    }
}
