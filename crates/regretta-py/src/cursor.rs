//! Cursors over solved spots and game trees.

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use pythonize::pythonize;
use regretta::{NodeKind, Player, Result, TreeNodeKind};

use crate::call::{abandonable, bytes, guarded, names, numbers, released};
use crate::fork::Calls;

#[pyclass(frozen, module = "regretta._native")]
pub(crate) struct Cursor {
    pub at: regretta::Cursor,
    pub calls: Calls,
}

#[pymethods]
impl Cursor {
    fn kind(&self) -> &'static str {
        match self.at.kind() {
            NodeKind::Decision(_) => "decision",
            NodeKind::Chance => "chance",
            NodeKind::Fold => "fold",
            NodeKind::Showdown => "showdown",
        }
    }

    fn player(&self) -> Option<usize> {
        self.at.player().map(|player| player.0)
    }

    fn line(&self) -> String {
        self.at.line().to_string()
    }

    fn board(&self) -> Vec<String> {
        names(self.at.board())
    }

    fn pot(&self) -> f64 {
        self.at.pot()
    }

    fn pot_value(&self) -> f64 {
        self.at.pot_value()
    }

    fn committed(&self) -> [f64; 2] {
        self.at.committed()
    }

    fn actions(&self) -> Vec<String> {
        names(self.at.actions())
    }

    fn cards(&self) -> Vec<String> {
        names(self.at.cards())
    }

    fn flops(&self) -> Vec<String> {
        names(self.at.flops())
    }

    fn reach(&self) -> f64 {
        self.at.reach()
    }

    fn solved_on_demand(&self) -> bool {
        self.at.is_solved_on_demand()
    }

    fn local_loss_pct_pot(&self, py: Python<'_>) -> PyResult<f64> {
        self.ask(py, regretta::Cursor::local_loss_pct_pot)
    }

    fn refined_from(&self) -> Option<String> {
        self.at.refined_from().map(ToString::to_string)
    }

    fn needs_resolving(&self) -> bool {
        self.at.needs_resolving()
    }

    fn parent(&self) -> Option<Self> {
        self.at.parent().map(|parent| self.moved_to(parent))
    }

    fn follow(&self, py: Python<'_>, line: String) -> PyResult<Self> {
        self.ask(py, move |at| at.follow(&line)).map(|child| self.moved_to(child))
    }

    fn combos(&self, player: usize) -> PyResult<Vec<String>> {
        guarded(|| self.at.combos(Player(player))).map(names)
    }

    fn range<'py>(&self, py: Python<'py>, player: usize) -> PyResult<Bound<'py, PyBytes>> {
        Ok(bytes(py, &guarded(|| self.at.range(Player(player)))?))
    }

    fn probabilities<'py>(&self, py: Python<'py>, player: usize) -> PyResult<Bound<'py, PyBytes>> {
        Ok(bytes(py, &guarded(|| self.at.probabilities(Player(player)))?))
    }

    fn strategy<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(bytes(py, &self.ask_quickly(py, regretta::Cursor::strategy)?.concat()))
    }

    fn frequencies<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(bytes(py, &self.ask_quickly(py, regretta::Cursor::frequencies)?))
    }

    fn values<'py>(&self, py: Python<'py>, player: usize) -> PyResult<Bound<'py, PyBytes>> {
        Ok(bytes(py, &self.ask(py, move |at| at.values(Player(player)))?))
    }

    fn action_values<'py>(&self, py: Python<'py>, player: usize) -> PyResult<Bound<'py, PyBytes>> {
        Ok(bytes(py, &self.ask(py, move |at| at.action_values(Player(player)))?.concat()))
    }

    fn equity<'py>(&self, py: Python<'py>, player: usize) -> PyResult<Bound<'py, PyBytes>> {
        Ok(bytes(py, &self.ask(py, move |at| at.equity(Player(player)))?))
    }

    fn mean(&self, player: usize, array: &[u8]) -> PyResult<f64> {
        guarded(|| self.at.mean(Player(player), &numbers(array)))
    }

    /// Returns a byte for each combo.
    fn locked<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, bytemuck::cast_slice(&self.at.locked()))
    }
}

impl Cursor {
    fn moved_to(&self, at: regretta::Cursor) -> Self {
        Self { at, calls: self.calls.clone() }
    }

    /// Asks what may take long before the river, and so gets a thread that Ctrl-C can abandon. On the river, starting
    /// that thread would take about as long as the answer.
    fn ask<T: Send + 'static>(
        &self,
        py: Python<'_>,
        question: impl FnOnce(&regretta::Cursor) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        if self.at.board().len() == 5 {
            return self.ask_quickly(py, question);
        }
        let at = self.at.clone();
        abandonable(py, self.calls.around(move || question(&at))?)
    }

    fn ask_quickly<T: Send>(
        &self,
        py: Python<'_>,
        question: impl FnOnce(&regretta::Cursor) -> Result<T> + Send,
    ) -> PyResult<T> {
        let _call = self.calls.begin()?;
        released(py, || question(&self.at))
    }
}

#[pyclass(frozen, module = "regretta._native")]
pub(crate) struct TreeCursor {
    pub at: regretta::TreeCursor,
    pub calls: Calls,
}

#[derive(IntoPyObject)]
struct History {
    kind: &'static str,
    player: Option<usize>,
    steps: Vec<String>,
    actions: Vec<String>,
    frequencies: Vec<f64>,
    payoffs: Option<Vec<f64>>,
    reach: f64,
}

#[pymethods]
impl TreeCursor {
    fn history(&self, py: Python<'_>) -> PyResult<History> {
        let (kind, player) = match self.at.kind() {
            TreeNodeKind::Decision(player) => ("decision", Some(player.0)),
            TreeNodeKind::Chance => ("chance", None),
            TreeNodeKind::Terminal => ("terminal", None),
        };
        let _call = self.calls.begin()?;
        released(py, || {
            Ok(History {
                kind,
                player,
                steps: names(self.at.steps().map(|step| step.name)),
                actions: names(self.at.actions()),
                frequencies: self.at.frequencies().into(),
                payoffs: self.at.payoffs().map(Vec::from),
                reach: self.at.reach(),
            })
        })
    }

    fn infoset<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let at = self.at.clone();
        let infoset = abandonable(py, self.calls.around(move || Ok(at.infoset().map(|at| at.summary())))?)?;
        Ok(pythonize(py, &infoset)?)
    }

    fn parent(&self) -> Option<Self> {
        self.at.parent().map(|at| Self { at, calls: self.calls.clone() })
    }

    fn follow(&self, py: Python<'_>, line: &str) -> PyResult<Self> {
        self.step(py, |at| at.follow(line))
    }

    fn child(&self, py: Python<'_>, action: usize) -> PyResult<Self> {
        self.step(py, |at| at.play(action))
    }
}

impl TreeCursor {
    fn step(
        &self,
        py: Python<'_>,
        step: impl FnOnce(&regretta::TreeCursor) -> Result<regretta::TreeCursor> + Send,
    ) -> PyResult<Self> {
        let _call = self.calls.begin()?;
        Ok(Self { at: released(py, || step(&self.at))?, calls: self.calls.clone() })
    }
}
