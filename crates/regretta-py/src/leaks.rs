//! Leaks, and the spots that are made with them.

use pyo3::prelude::*;
use pythonize::pythonize;
use regretta::Player;
use regretta::holdem::Step;
use regretta::leaks::{self, Change, Rest};

use crate::call::{abandonable, guarded};
use crate::options::Options;
use crate::range::Range;
use crate::solution::Solution;
use crate::spot::Spot;

/// The attributes of Python's `Leak` that are read as they are.
#[derive(FromPyObject)]
struct Fields {
    action: String,
    street: Option<String>,
    facing: Option<String>,
    line: String,
    only_there: bool,
    classes: Vec<String>,
    frequency: Option<f64>,
    times: Option<f64>,
    plus: Option<f64>,
    incentive: Option<f64>,
}

#[pyclass(frozen, module = "regretta._native")]
pub(crate) struct Leak(leaks::Leak);

#[pymethods]
impl Leak {
    /// With none of the numbers, the action is never taken.
    #[new]
    fn new(fields: Fields, player: usize, hands: Option<&Range>) -> PyResult<Self> {
        let changes = [
            fields.frequency.map(Change::Frequency),
            fields.times.map(Change::Times),
            fields.plus.map(Change::Plus),
            fields.incentive.map(Change::Incentive),
        ];
        let change = changes.into_iter().flatten().next().unwrap_or(Change::Never);
        guarded(|| {
            let mut leak = leaks::Leak::new(Player(player), fields.action.parse::<Step>()?, change);
            leak.street = fields.street.as_deref().map(str::parse).transpose()?;
            leak.facing = fields.facing.as_deref().map(str::parse).transpose()?;
            leak.line = fields.line.parse()?;
            leak.only_there = fields.only_there;
            leak.hands = hands.map(|hands| hands.0.clone());
            leak.classes = fields.classes.iter().map(|class| class.parse()).collect::<Result<_, _>>()?;
            Ok(Self(leak))
        })
    }
}

fn unwrapped(leaks: &[Py<Leak>]) -> Vec<leaks::Leak> {
    leaks.iter().map(|leak| leak.get().0.clone()).collect()
}

#[pyfunction]
pub(crate) fn with_leaks(py: Python<'_>, spot: &Spot, leaks: Vec<Py<Leak>>) -> PyResult<Spot> {
    let spot = spot.0.clone();
    let leaks = unwrapped(&leaks);
    abandonable(py, move || spot.with_leaks(&leaks)).map(Spot)
}

#[pyfunction]
pub(crate) fn apply_leaks(
    py: Python<'_>,
    baseline: &Solution,
    leaks: Vec<Py<Leak>>,
    frozen: bool,
    options: &Options,
) -> PyResult<Spot> {
    let solution = baseline.spot()?.clone();
    let leaks = unwrapped(&leaks);
    let rest = if frozen { Rest::Frozen } else { Rest::Free };
    let limits = options.0.limits;
    abandonable(py, baseline.calls.around(move || leaks::apply(&solution, &leaks, rest, &limits))?).map(Spot)
}

#[pyfunction]
pub(crate) fn freeze(
    py: Python<'_>,
    baseline: &Solution,
    player: usize,
    options: &Options,
) -> PyResult<Spot> {
    let solution = baseline.spot()?.clone();
    let limits = options.0.limits;
    abandonable(py, baseline.calls.around(move || leaks::freeze(&solution, Player(player), &limits))?)
        .map(Spot)
}

#[pyfunction]
pub(crate) fn exploit_gain<'py>(
    py: Python<'py>,
    baseline: &Solution,
    exploit: &Solution,
    player: usize,
    options: &Options,
) -> PyResult<Bound<'py, PyAny>> {
    let before = baseline.spot()?.clone();
    let after = exploit.spot()?.clone();
    let options = options.0.clone();
    let work = exploit.calls.around(move || leaks::gain(&before, &after, Player(player), &options))?;
    Ok(pythonize(py, &abandonable(py, baseline.calls.around(work)?)?)?)
}
