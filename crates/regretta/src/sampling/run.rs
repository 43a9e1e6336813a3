//! Drives a sampler until it is time to stop.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use super::Sampler;
use super::training::{Setting, Training};
use crate::engine::workers::Pool;
use crate::{Device, Error, Progress, Record, Result, Stop, StoppedBy, Target};

/// A sampler reports and can be interrupted about this often, or after each batch if that takes longer.
const STRETCH: Duration = Duration::from_millis(50);
/// Without a tree, this part of the memory is kept for the responses of a lower bound.
const BOUND_SHARE: u64 = 4;

impl Sampler {
    /// Iterates until a condition of `stop` holds, or its table has come to the memory limit.
    ///
    /// A target is checked before the first iteration, after 100, and then whenever there are a quarter more.
    ///
    /// # Errors
    ///
    /// If there is a target and no [tree](Self::tree), the rules are faulty, or one traversal visits more than two million
    /// histories. What was learned before stays.
    pub fn run(&mut self, stop: &Stop) -> Result<StoppedBy> {
        self.run_with(stop, |_, _| ControlFlow::Continue(()))
    }

    /// As [`run`](Self::run), and calls `watch` about twenty times a second. When it breaks, the run ends with
    /// [`StoppedBy::Interrupt`].
    ///
    /// # Errors
    ///
    /// As for that.
    pub fn run_with(
        &mut self,
        stop: &Stop,
        mut watch: impl FnMut(&mut Self, &Progress) -> ControlFlow<()>,
    ) -> Result<StoppedBy> {
        let target = self.target(stop)?;
        let started = Instant::now();
        let cap = stop.iterations.unwrap_or(u64::MAX);
        let mut exploitability = None;
        let mut check = if target.is_some() { self.iterations() } else { u64::MAX };
        self.ending = (*stop, StoppedBy::Interrupt);
        let stopped_by = loop {
            if self.iterations() == check || target.is_some() && self.iterations() == cap {
                exploitability = self.evaluate()?.map(|evaluation| evaluation.exploitability());
                check = check_after(self.iterations());
            }
            let time_left = stop.time_limit.map_or(STRETCH, |limit| limit.saturating_sub(started.elapsed()));
            if exploitability.zip(target).is_some_and(|(now, target)| now <= target) {
                break StoppedBy::Target;
            } else if self.iterations() >= cap {
                break StoppedBy::Iterations;
            } else if time_left.is_zero() {
                break StoppedBy::Time;
            } else if !self.stretch(cap.min(check), time_left.min(STRETCH))? {
                break StoppedBy::Memory;
            }
            let progress = Progress {
                iterations: self.iterations(),
                elapsed: started.elapsed(),
                exploitability,
                device: Device::Cpu,
            };
            if watch(self, &progress).is_break() {
                break StoppedBy::Interrupt;
            }
        };
        self.ending.1 = stopped_by;
        Ok(stopped_by)
    }

    /// Runs to each of these totals of iterations in turn, and evaluates the strategy there.
    ///
    /// # Errors
    ///
    /// If they do not ascend from those that are done, there is no [tree](Self::tree), the table comes to the memory limit, or as
    /// for [`run`](Self::run).
    pub fn record(&mut self, iterations: &[u64]) -> Result<Vec<Record>> {
        self.tree().ok_or_else(|| no_tree("a record"))?;
        let step = |sampler: &mut Self, count| match sampler
            .run(&Stop::at_iterations(sampler.iterations() + count))?
        {
            StoppedBy::Memory => {
                Err(Error::limit("the sampler's table has come to the memory limit; raise the limit"))
            }
            _ => Ok(()),
        };
        Record::at_each(self, self.iterations(), iterations, step, |sampler| {
            sampler.evaluate()?.ok_or_else(|| no_tree("a record"))
        })
    }

    /// The target and the iterations that the last run was after, if it was cut short.
    pub fn remaining(&self) -> Option<Stop> {
        let (stop, stopped_by) = self.ending;
        let goal = Stop { time_limit: None, ..stop };
        (!matches!(stopped_by, StoppedBy::Target | StoppedBy::Iterations) && goal != Stop::NEVER)
            .then_some(goal)
    }

    /// Returns the target of `stop` in payoff units.
    pub(crate) fn target(&self, stop: &Stop) -> Result<Option<f64>> {
        let Some(target) = stop.target.map(Target::checked).transpose()? else { return Ok(None) };
        Ok(Some(target.in_payoff_units(self.tree().ok_or_else(|| no_tree("a target"))?)))
    }

    fn stretch(&mut self, until: u64, time: Duration) -> Result<bool> {
        let room = if self.tree.is_some() { self.room() } else { self.room() - self.room() / BOUND_SHARE };
        let Self { source, scheme, rule, training, pool, .. } = self;
        let setting = Setting {
            source: &**source,
            scheme: *scheme,
            rule: *rule,
            response: None,
            room,
            threads: pool.threads(),
        };
        stretch(training, &setting, pool, until, time)
    }
}

/// Iterates for about some `time`, and at most `until`. Returns `false` if there is no room for more.
pub(super) fn stretch(
    training: &mut Training,
    setting: &Setting,
    pool: &mut Pool,
    until: u64,
    time: Duration,
) -> Result<bool> {
    let started = Instant::now();
    let mut has_room = Ok(true);
    pool.run(|workers| {
        while training.done < until {
            has_room = training.advance(setting, workers, until);
            if !matches!(has_room, Ok(true)) || started.elapsed() >= time {
                break;
            }
        }
    });
    has_room
}

fn check_after(done: u64) -> u64 {
    std::iter::successors(Some(100u64), |check| check.checked_add(check / 4))
        .find(|&check| check > done)
        .unwrap_or(u64::MAX)
}

fn no_tree(what: &str) -> Error {
    Error::input(format!(
        "{what} takes the exact exploitability, and the game's tree is past the limits; stop by the iterations or the time"
    ))
}
