//! When a solve stops.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use crate::{Error, Result};

/// When to stop: at the first of the conditions that are set.
///
/// The default is a target of 0.01% with a cap of 100,000 iterations. A target alone has no cap, and a solve
/// with no [guarantee](crate::Solution::guarantees_equilibrium) may never reach it.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Stop {
    /// Stop at a check that finds the exploitability at or below this.
    pub target: Option<Target>,
    /// Stop when the solver has done this many iterations in all.
    pub iterations: Option<u64>,
    /// Stop when this run has taken this long.
    pub time_limit: Option<Duration>,
}

impl Stop {
    /// No condition: only an interrupt ends the run.
    pub const NEVER: Self = Self { target: None, iterations: None, time_limit: None };

    /// Stops at a target.
    pub fn at_target(target: Target) -> Self {
        Self { target: Some(target), ..Self::NEVER }
    }

    /// Stops at exactly this many iterations in all.
    pub fn at_iterations(iterations: u64) -> Self {
        Self { iterations: Some(iterations), ..Self::NEVER }
    }

    /// Stops after this long.
    pub fn after(time_limit: Duration) -> Self {
        Self { time_limit: Some(time_limit), ..Self::NEVER }
    }

    /// If this has neither a target nor a count of iterations, takes those of `goal`: what
    /// [remains](crate::Solution::remaining) of a solve that was cut short.
    #[must_use]
    pub fn towards(self, goal: Option<Self>) -> Self {
        match (self.target, self.iterations, goal) {
            (None, None, Some(goal)) => Self { time_limit: self.time_limit, ..goal },
            _ => self,
        }
    }
}

impl Default for Stop {
    fn default() -> Self {
        Self { iterations: Some(100_000), ..Self::at_target(Target::Percent(0.01)) }
    }
}

/// An exploitability to reach. It parses from `0.001` or `0.1%`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Target {
    /// In the payoff units of the game.
    Absolute(f64),
    /// In per cent of a spot's pot, or of a game tree's [payoff span](crate::GameTree::payoff_span).
    Percent(f64),
}

impl Target {
    pub(crate) fn checked(self) -> Result<Self> {
        let (Self::Absolute(number) | Self::Percent(number)) = self;
        if !(number.is_finite() && number >= 0.0) {
            return Err(Error::input(format!("the target must be a finite number from 0 up, not {self}")));
        }
        Ok(self)
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parsed = match text.trim().strip_suffix('%') {
            Some(number) => number.trim().parse().map(Self::Percent),
            None => text.trim().parse().map(Self::Absolute),
        };
        let target =
            parsed.map_err(|_| Error::input(format!("`{text}` is no target; write `0.001` or `0.1%`")))?;
        target.checked()
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absolute(number) => write!(f, "{number}"),
            Self::Percent(number) => write!(f, "{number}%"),
        }
    }
}

/// What ended a run. It displays as `target`, `iterations`, `time`, `interrupt`, `precision` or `memory`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum StoppedBy {
    /// The exploitability is at or below [`Stop::target`].
    Target,
    /// The count reached [`Stop::iterations`].
    Iterations,
    /// [`Stop::time_limit`] ran out.
    Time,
    /// The caller broke off.
    Interrupt,
    /// Rounding has stalled a spot, and there is no memory to widen its state. The solution's
    /// [warnings](crate::Solution::warnings) say more.
    Precision,
    /// The table of a [sampler](crate::sampling::Sampler) has come to the memory limit.
    Memory,
}

impl StoppedBy {
    pub(crate) const ALL: [Self; 6] =
        [Self::Target, Self::Iterations, Self::Time, Self::Interrupt, Self::Precision, Self::Memory];
}

impl fmt::Display for StoppedBy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Target => "target",
            Self::Iterations => "iterations",
            Self::Time => "time",
            Self::Interrupt => "interrupt",
            Self::Precision => "precision",
            Self::Memory => "memory",
        })
    }
}
