//! Evaluations and strategies, as the dictionaries from which Python makes its records.

use pyo3::prelude::*;

use crate::call::names;

/// The frequencies of a lock, by the names of actions.
pub(crate) type Frequencies = Vec<(String, f64)>;

pub(crate) fn borrowed(frequencies: &Frequencies) -> Vec<(&str, f64)> {
    frequencies.iter().map(|(action, share)| (action.as_str(), *share)).collect()
}

#[derive(IntoPyObject)]
pub(crate) struct Evaluation {
    iteration: u64,
    values: Vec<f64>,
    best_response_values: Vec<f64>,
    nash_conv: f64,
    exploitability: f64,
}

impl From<&regretta::Evaluation> for Evaluation {
    fn from(evaluation: &regretta::Evaluation) -> Self {
        Self {
            iteration: evaluation.iteration,
            values: evaluation.values.clone(),
            best_response_values: evaluation.best_response_values.clone(),
            nash_conv: evaluation.nash_conv,
            exploitability: evaluation.exploitability(),
        }
    }
}

#[derive(IntoPyObject)]
pub(crate) struct InfosetStrategy {
    player: usize,
    name: String,
    actions: Vec<String>,
    frequencies: Vec<f64>,
    reach: f64,
    action_values: Vec<f64>,
    value: f64,
    locked: bool,
}

impl From<regretta::InfosetStrategy<'_>> for InfosetStrategy {
    fn from(infoset: regretta::InfosetStrategy<'_>) -> Self {
        Self {
            player: infoset.player().0,
            name: infoset.name().into(),
            actions: names(infoset.actions()),
            frequencies: infoset.frequencies().to_vec(),
            reach: infoset.reach(),
            action_values: infoset.action_values().to_vec(),
            value: infoset.value(),
            locked: infoset.is_locked(),
        }
    }
}
