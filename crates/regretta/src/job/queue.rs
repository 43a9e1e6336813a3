//! Solves several sources in order, and small spots that follow each other as one batch.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::time::Instant;

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use super::{Event, Job, Outcome};
use crate::holdem::Spot;
use crate::solver::Scheduler;
use crate::{Error, ErrorKind, Result, Source, SourceKind};

/// A batch returns nothing until it is over, and holds all its solutions until then. So it has at most this many spots,
/// and ends with the one that takes it past these entries.
const MOST_SPOTS: usize = 4096;
const MOST_ENTRIES: u64 = 200_000_000;
/// The most spots that are loaded at once, and so the most that are loaded before their batch.
const MOST_LOADED: usize = 256;

/// The sources of a job, each of which is solved when its outcome is [asked for](Self::solve_next).
///
/// Small spots that follow each other are solved as one batch, as by [`Job::solve_many`]. On a given
/// device, each outcome has the solution that [`Job::solve`] would give.
#[derive(Debug)]
pub struct Queue {
    job: Job,
    names: Vec<OsString>,
    scheduler: Scheduler,
    /// The index of the first source that has not been opened.
    unread: usize,
    /// The sources that have been opened and not yet returned, in order, each with its index.
    ahead: VecDeque<(usize, Entry)>,
}

#[derive(Debug)]
enum Entry {
    Loaded { spot: Spot, seconds: f64 },
    Done(Box<Result<Outcome>>),
}

impl Job {
    /// Lines up sources to be solved one after the other.
    ///
    /// # Errors
    ///
    /// If there are several, and [`out`](Self::out) names one file for all of them.
    pub fn queue(&self, names_or_paths: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Queue> {
        let names: Vec<OsString> = names_or_paths.into_iter().map(|name| name.as_ref().into()).collect();
        if self.out.is_some() && names.len() > 1 {
            let advice = " names one file, so it takes one game; solve each by itself";
            return Err(Error::input("").option("out").text(advice));
        }
        let scheduler = Scheduler::new(&self.options());
        Ok(Queue { job: self.clone(), names, scheduler, unread: 0, ahead: VecDeque::new() })
    }
}

impl Queue {
    /// Returns the index and the outcome of the next source, which it solves unless a batch has done so. A source that
    /// fails does not cost the others. Each event comes with the index of its source, or of the first in its batch.
    ///
    /// Once the job is cancelled it begins no other solve, and returns only the outcomes that it has.
    pub fn solve_next(
        &mut self,
        mut events: impl FnMut(usize, Event<'_>),
    ) -> Option<(usize, Result<Outcome>)> {
        let has_outcome = matches!(self.ahead.front(), Some((_, Entry::Done(_))));
        if self.names.len() > 1 && !has_outcome && !self.job.cancel.is_cancelled() {
            let count = self.gather();
            if count > 1 {
                self.solve_batch(count, &mut events);
            }
        }
        if self.job.cancel.is_cancelled() {
            self.ahead.retain(|(_, entry)| matches!(entry, Entry::Done(_)));
            self.unread = self.names.len();
        }
        Some(match self.ahead.pop_front() {
            Some((index, Entry::Done(result))) => (index, *result),
            Some((index, Entry::Loaded { spot, seconds })) => {
                let result = self.job.solve_source(Source::Spot(spot), |event| events(index, event));
                (index, result.map(|outcome| outcome.loaded_in(seconds)))
            }
            None => {
                let index = self.unread;
                let name = self.names.get(index)?;
                self.unread += 1;
                (index, self.job.solve(name, |event| events(index, event)))
            }
        })
    }

    /// Returns the spots that wait to be solved, with their indices.
    fn loaded(&self) -> impl Iterator<Item = (usize, &Spot)> {
        self.ahead.iter().filter_map(|(index, entry)| match entry {
            Entry::Loaded { spot, .. } => Some((*index, spot)),
            Entry::Done(_) => None,
        })
    }

    /// Loads spots until the next batch is full, and returns how many of them it takes. Each round loads as many more
    /// as the batch has, so a large first spot is the only one in memory.
    fn gather(&mut self) -> usize {
        loop {
            let mut entries = 0;
            let candidates = self.loaded().map(|(_, spot)| spot).take(MOST_SPOTS).take_while(|spot| {
                let has_room = entries < MOST_ENTRIES;
                entries += spot.entries();
                has_room
            });
            let taken = self.scheduler.takes(candidates);
            let next = self.names[self.unread..].iter().take(taken.clamp(1, MOST_LOADED));
            let more = next.take_while(|name| SourceKind::of(name) == SourceKind::Spot).count();
            if more == 0 || taken < self.loaded().count() {
                return taken;
            }
            self.load(more);
        }
    }

    /// Loads the next `count` sources, which are spots, on all the job's threads.
    fn load(&mut self, count: usize) {
        let started = Instant::now();
        let job = &self.job;
        let names = &self.names[self.unread..][..count];
        let load =
            |name: &OsString| job.for_source(name).and_then(|_| job.load_spot(name)?.build(&job.limits));
        let threads = job.options().max_threads().min(count);
        let pool =
            if threads > 1 { ThreadPoolBuilder::new().num_threads(threads).build().ok() } else { None };
        let spots: Vec<_> = match pool {
            Some(pool) => pool.install(|| names.par_iter().map(load).collect()),
            None => names.iter().map(load).collect(),
        };
        let seconds = started.elapsed().as_secs_f64() / count as f64;
        for spot in spots {
            let entry = match spot {
                Ok(spot) => Entry::Loaded { spot, seconds },
                Err(error) => Entry::Done(Box::new(Err(error))),
            };
            self.ahead.push_back((self.unread, entry));
            self.unread += 1;
        }
    }

    /// Solves the first `count` of the loaded spots.
    fn solve_batch(&mut self, count: usize, events: &mut dyn FnMut(usize, Event<'_>)) {
        let (indices, spots): (Vec<_>, Vec<_>) =
            self.loaded().take(count).map(|(index, spot)| (index, spot.clone())).unzip();
        tracing::debug!(spots = count, first = ?self.names[indices[0]], "solving a batch");
        let results =
            self.job.solve_batch(&mut self.scheduler, &spots, |index, event| events(indices[index], event));
        let mut results = results.into_iter();
        for (_, entry) in &mut self.ahead {
            let Entry::Loaded { seconds: load, .. } = *entry else { continue };
            let result = match results.next() {
                None => break,
                // The spot was never begun.
                Some(Err(error)) if error.kind() == ErrorKind::Interrupted => continue,
                Some(result) => result,
            };
            *entry = Entry::Done(Box::new(result.map(|outcome| outcome.loaded_in(load))));
        }
    }
}
