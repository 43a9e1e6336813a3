//! A hold'em spot, and the config that it is built from.

use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use pythonize::{Depythonizer, pythonize};
use regretta::holdem::{self, SpotConfig};
use regretta::{Limits, Player};

use crate::call::{abandonable, bytes, guarded, names, numbers, released, watched};
use crate::options::Options;
use crate::range::Range;
use crate::records::{self, Frequencies, borrowed};

#[pyclass(frozen, module = "regretta._native")]
pub(crate) struct Config(pub SpotConfig);

#[pymethods]
impl Config {
    /// Reads a dictionary with the keys of a spot file. Each of the `ranges` replaces the one that the keys give: OOP's, IP's, and then
    /// those that were folded.
    #[new]
    fn new(keys: &Bound<'_, PyAny>, ranges: Vec<Option<Py<Range>>>) -> PyResult<Self> {
        let mut config =
            guarded(|| SpotConfig::from_keys(&mut Depythonizer::from_object(keys), Some(Path::new(""))))?;
        let written = config.seats.iter_mut().map(|seat| &mut seat.range).chain(&mut config.folded);
        for (written, range) in written.zip(ranges) {
            if let Some(range) = range {
                written.clone_from(&range.get().0);
            }
        }
        Ok(Self(config))
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        abandonable(py, move || SpotConfig::load(path)).map(Self)
    }

    #[staticmethod]
    fn from_toml(text: &str) -> PyResult<Self> {
        guarded(|| SpotConfig::from_toml(text)).map(Self)
    }

    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        guarded(|| self.0.check_fits_toml())?;
        Ok(pythonize(py, &self.0)?)
    }

    fn build(&self, py: Python<'_>) -> PyResult<Spot> {
        let config = self.0.clone();
        abandonable(py, move || config.build(&Limits::default())).map(Spot)
    }
}

#[pyclass(frozen, module = "regretta._native")]
pub(crate) struct Spot(pub holdem::Spot);

#[derive(IntoPyObject)]
struct Summary {
    board: Vec<String>,
    pot: f64,
    pot_value: f64,
    risk_premiums: Option<[f64; 2]>,
    stack: f64,
    combos: [usize; 2],
    preflop_decision_nodes: u64,
    decision_nodes: [u64; 3],
    after: String,
    root_player: Option<usize>,
    root_actions: Vec<String>,
    entries: u64,
    memory_bytes: u64,
}

#[pymethods]
impl Spot {
    fn config(&self) -> Config {
        Config(self.0.config())
    }

    fn warnings(&self) -> &[String] {
        self.0.warnings()
    }

    #[getter]
    fn suits_cfr(&self) -> bool {
        self.0.suits_cfr()
    }

    #[getter]
    fn has_incentives(&self) -> bool {
        self.0.has_incentives()
    }

    fn summary(&self) -> Summary {
        let summary = self.0.summary();
        Summary {
            board: names(&summary.board),
            pot: summary.pot,
            pot_value: summary.pot_value,
            risk_premiums: summary.risk_premiums,
            stack: summary.stack,
            combos: summary.combos,
            preflop_decision_nodes: summary.preflop_decision_nodes,
            decision_nodes: summary.decision_nodes,
            after: summary.after.to_string(),
            root_player: summary.root_player.map(|player| player.0),
            root_actions: names(&summary.root_actions),
            entries: summary.entries,
            memory_bytes: summary.memory_bytes(None, None),
        }
    }

    fn in_chips<'py>(&self, py: Python<'py>, player: usize, values: &[u8]) -> Bound<'py, PyBytes> {
        let chips: Vec<_> =
            numbers(values).into_iter().map(|value| self.0.in_chips(Player(player), value)).collect();
        bytes(py, &chips)
    }

    fn ranges(&self) -> [Range; 2] {
        [0, 1].map(|player| Range(self.0.range(Player(player)).clone()))
    }

    fn with_ranges(&self, py: Python<'_>, oop: &Range, ip: &Range) -> PyResult<Self> {
        released(py, || self.0.with_ranges(&oop.0, &ip.0)).map(Self)
    }

    #[getter]
    fn locks(&self) -> usize {
        self.0.locks()
    }

    /// Each lock is a line, the text of some hands, and frequencies.
    fn with_locks(
        &self,
        py: Python<'_>,
        locks: Vec<(String, Option<String>, Frequencies)>,
    ) -> PyResult<Self> {
        let mut spot = self.0.clone();
        released(py, move || {
            for (line, hands, frequencies) in &locks {
                let hands = hands.as_deref().map(str::parse).transpose()?;
                spot.lock(line, hands.as_ref(), &borrowed(frequencies))?;
            }
            Ok(Self(spot))
        })
    }

    /// `rows` has the bytes of each action's row.
    fn with_array(&self, py: Python<'_>, line: &str, rows: Vec<Bound<'_, PyBytes>>) -> PyResult<Self> {
        let rows: Vec<_> = rows.iter().map(|row| numbers(row.as_bytes())).collect();
        let mut spot = self.0.clone();
        released(py, move || spot.lock_array(line, &rows).map(|()| Self(spot)))
    }

    fn without_locks(&self) -> Self {
        let mut spot = self.0.clone();
        spot.unlock();
        Self(spot)
    }

    fn to_toml(&self) -> PyResult<String> {
        guarded(|| self.0.check_fits_toml().map(|()| self.0.to_toml()))
    }

    /// Also returns the factor of its amounts.
    fn to_pio_script(&self, py: Python<'_>) -> PyResult<(String, f64)> {
        released(py, || self.0.to_pio_script().map(|script| (script.text, script.scale)))
    }

    fn evaluate<'py>(
        &self,
        py: Python<'py>,
        policy: Py<PyAny>,
        options: &Options,
    ) -> PyResult<Bound<'py, PyAny>> {
        let evaluation = watched(py, |watch| {
            // After an exception the answer is empty, which ends the evaluation.
            let ask = |decision: &holdem::Decision| {
                let board = names(&decision.board);
                let actions = names(&decision.actions);
                let question =
                    (decision.line.to_string(), decision.player.0, board, actions, names(&decision.combos));
                watch
                    .attach(|py| Ok(numbers(policy.bind(py).call1(question)?.extract()?)))
                    .unwrap_or_default()
            };
            self.0.evaluate(ask, &options.0)
        })?;
        records::evaluation(py, &evaluation)
    }
}
