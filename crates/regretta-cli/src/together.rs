//! Reads ahead through the arguments of `regretta solve`, and solves small spots that follow each other as one batch.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::ops::ControlFlow;
use std::thread;
use std::time::Instant;

use regretta::holdem::Spot;
use regretta::internal::{Batch, max_threads};
use regretta::{ErrorKind, Options};

use crate::arguments::Solve;
use crate::failure::Failure;
use crate::report::{Kind, Report};
use crate::{interrupt, progress, saving, task, text};

/// A batch prints nothing until it is over, and holds all its solutions until then. So it has at most this many spots,
/// and ends with the one that takes it past these entries.
const MOST_SPOTS: usize = 4096;
const MOST_ENTRIES: u64 = 200_000_000;

/// What is to become of one argument.
pub(crate) enum Next {
    /// Nothing has been read of it.
    Unread,
    /// It is to be solved by itself, and took these seconds to load.
    Loaded(Spot, f64),
    Solved(Box<Report<Spot>>),
    Failed(Failure),
}

/// The arguments in order. After an interrupt it gives only those of the batch that have a result.
pub(crate) struct Lookahead<'a> {
    arguments: &'a Solve,
    options: &'a Options,
    batch: Batch,
    unread: &'a [OsString],
    ahead: VecDeque<(&'a OsStr, Next)>,
    pub is_interrupted: bool,
}

impl<'a> Iterator for Lookahead<'a> {
    type Item = (&'a OsStr, Next);

    fn next(&mut self) -> Option<Self::Item> {
        if self.arguments.games.len() > 1 && matches!(self.ahead.front(), None | Some((_, Next::Loaded(..))))
        {
            let spots = self.gather();
            if spots > 1 {
                self.solve(spots);
            }
        }
        self.ahead.pop_front().or_else(|| Some((self.unread.split_off_first()?.as_os_str(), Next::Unread)))
    }
}

impl<'a> Lookahead<'a> {
    pub(crate) fn new(arguments: &'a Solve, options: &'a Options) -> Self {
        let (batch, unread) = (Batch::new(options), &arguments.games[..]);
        Self { arguments, options, batch, unread, ahead: VecDeque::new(), is_interrupted: false }
    }

    fn loaded(&self) -> impl Iterator<Item = (&OsStr, &Spot)> {
        self.ahead.iter().filter_map(|(source, next)| {
            if let Next::Loaded(spot, _) = next { Some((*source, spot)) } else { None }
        })
    }

    /// Loads spots until the next batch is full, and returns how many of them it takes.
    fn gather(&mut self) -> usize {
        loop {
            let mut entries = 0;
            let within = self.loaded().map(|(_, spot)| spot).take(MOST_SPOTS).take_while(|spot| {
                entries += spot.entries();
                entries - spot.entries() < MOST_ENTRIES
            });
            let taken = self.batch.takes(within);
            let more = self
                .unread
                .iter()
                .take(taken.clamp(1, 256))
                .take_while(|source| Spot::is_spot_file(source))
                .count();
            if more == 0 || taken < self.loaded().count() {
                return taken;
            }
            self.load(more);
        }
    }

    /// Loads the next `count` arguments on all the threads. Each has an equal share of the time.
    fn load(&mut self, count: usize) {
        let (started, sources) = (Instant::now(), self.unread.split_off(..count).unwrap_or_default());
        let (arguments, options) = (self.arguments, self.options);
        let load = |part: &[OsString]| -> Vec<Result<Spot, Failure>> {
            part.iter()
                .map(|source| {
                    saving::destination(arguments, source).and_then(|_| Ok(Spot::open(source, options)?))
                })
                .collect()
        };
        let threads = max_threads(options);
        let spots: Vec<_> = thread::scope(|scope| {
            let spawn = |part| (part, thread::Builder::new().spawn_scoped(scope, move || load(part)));
            let parts: Vec<_> = sources.chunks(count.div_ceil(threads)).map(spawn).collect();
            let join = |(part, thread): (_, std::io::Result<thread::ScopedJoinHandle<_>>)| {
                thread.ok().and_then(|thread| thread.join().ok()).unwrap_or_else(|| load(part))
            };
            parts.into_iter().flat_map(join).collect()
        });
        let seconds = started.elapsed().as_secs_f64() / count as f64;
        let loaded =
            spots.into_iter().map(|spot| spot.map_or_else(Next::Failed, |spot| Next::Loaded(spot, seconds)));
        self.ahead.extend(sources.iter().map(OsString::as_os_str).zip(loaded));
    }

    /// Solves the first `count` of the loaded spots. Each has an equal share of the time.
    fn solve(&mut self, count: usize) {
        let stop = self.arguments.stopping.stop().unwrap_or_default();
        let mut spots = Vec::new();
        for (source, spot) in self.loaded().take(count) {
            task::warn(&source.to_string_lossy(), spot, self.options, &stop);
            spots.push(spot.clone());
        }
        let (mut meter, started) = ((!self.arguments.quiet).then(progress::Meter::new), Instant::now());
        let ((results, compiling), is_interrupted) = interrupt::catching(|interrupted| {
            self.batch.solve(&spots, &stop, |progress| {
                meter.iter_mut().for_each(|meter| meter.show_batch(progress));
                if interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })
        });
        let [compile_seconds, solve_seconds] =
            [compiling, started.elapsed() - compiling].map(|time| time.as_secs_f64() / count as f64);
        drop(meter);

        let mut results = results.into_iter();
        for (source, next) in &mut self.ahead {
            let Next::Loaded(_, load_seconds) = *next else { continue };
            match results.next() {
                Some(Ok(solution)) => {
                    solution
                        .warnings()
                        .iter()
                        .for_each(|warning| text::warn(&source.to_string_lossy(), warning));
                    let target = stop.target.map(|target| target.in_payoff_units(solution.game()));
                    let report = Report {
                        solution,
                        target,
                        load_seconds,
                        compile_seconds,
                        solve_seconds,
                        saved: None,
                        ranks: 1,
                    };
                    *next = Next::Solved(Box::new(report));
                }
                Some(Err(error)) if error.kind() != ErrorKind::Interrupted => {
                    *next = Next::Failed(error.into())
                }
                _ => {}
            }
        }
        if is_interrupted {
            self.ahead.retain(|(_, next)| !matches!(next, Next::Loaded(..)));
            (self.unread, self.is_interrupted) = (&[], true);
        }
    }
}
