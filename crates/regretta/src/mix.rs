//! A probability for each action, as a user gives it for a lock or a policy.

use std::fmt::Display;

use crate::{Error, Result};

/// How far probabilities may miss a sum of 1: enough for numbers that were printed with five decimals.
const SLACK: f64 = 1e-4;

pub(crate) fn check(probabilities: &[f64], actions: usize) -> Result<()> {
    let sum: f64 = probabilities.iter().sum();
    Err(Error::input(if probabilities.len() != actions {
        format!("it has {} probabilities for {actions} actions", probabilities.len())
    } else if let Some(bad) = probabilities.iter().find(|p| !(0.0..=1.0 + SLACK).contains(*p)) {
        format!("the probability {bad} is not between 0 and 1")
    } else if (sum - 1.0).abs() > SLACK {
        format!("its probabilities add up to {sum}, not to 1")
    } else {
        return Ok(());
    }))
}

/// Spreads the frequencies of some named actions over all the `actions`. `find` gives a name's index, and actions
/// that are not named get 0.
pub(crate) fn from_names<Name: Copy + Display>(
    named: &[(Name, f64)],
    actions: usize,
    find: impl Fn(Name) -> Result<usize>,
) -> Result<Vec<f64>> {
    if actions < 2 {
        return Err(Error::input("there is only one action, and so nothing to lock"));
    }
    let mut given = vec![None; actions];
    for &(name, frequency) in named {
        if given[find(name)?].replace(frequency).is_some() {
            return Err(Error::input(format!("the action `{name}` is given twice")));
        }
    }
    let mut probabilities: Vec<f64> = given.into_iter().map(Option::unwrap_or_default).collect();
    check(&probabilities, actions)?;
    // What is left of rounding stays, so that frequencies which were written out are read back the same.
    let sum: f64 = probabilities.iter().sum();
    if (sum - 1.0).abs() > 1e-12 {
        probabilities.iter_mut().for_each(|probability| *probability /= sum);
    }
    Ok(probabilities)
}
