//! More spots than memory could hold: each is built, solved, read and dropped by one worker. On a GPU a worker takes
//! a wave of rivers at a time.

use std::iter::Peekable;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;

use super::pool::MemoryPool;
use super::threads::{spread, supervise};
use super::{Retention, Scheduler, Task, Work, wave_len};
use crate::holdem::Spot;
use crate::solver::forecast;
use crate::solver::memory::Demand;
use crate::solver::placement::gpu_passed_over;
use crate::solver::solvable::Compile;
use crate::{Device, Options, Result, Solution, Stop, StoppedBy};

/// A scheduler whose device is chosen once, for many spots of about one size.
#[derive(Debug)]
pub(crate) struct Series {
    /// One for each GPU, and otherwise one.
    schedulers: Vec<Scheduler>,
    stop: Stop,
    warning: Option<String>,
}

impl Series {
    /// Chooses the device for `count` spots like `sample`, and opens it.
    ///
    /// # Errors
    ///
    /// If a GPU that was asked for cannot be used.
    pub(crate) fn new(options: &Options, stop: &Stop, sample: &Spot, count: usize) -> Result<Self> {
        let mut scheduler = Scheduler::new(options);
        let gain = forecast::gain_in_batch(sample, Demand::of(sample, options).joins_waves, stop);
        scheduler.open_streams(count, count as f64 * gain)?;
        let warning = scheduler.gpu_error.take().map(|cause| gpu_passed_over(&cause));
        if scheduler.streams.is_empty() && options.device == Device::Auto {
            scheduler.options.device = Device::Cpu;
        }
        Ok(Self { schedulers: vec![scheduler], stop: *stop, warning })
    }

    /// Opens some GPUs for `count` spots. They take the spots in turn, and each has an equal part of the host's threads and memory.
    ///
    /// # Errors
    ///
    /// If one of them cannot be used.
    pub(crate) fn on_gpus(options: &Options, stop: &Stop, ordinals: &[usize], count: usize) -> Result<Self> {
        let mut part = options.clone();
        part.threads = NonZeroUsize::new(options.max_threads().div_ceil(ordinals.len()));
        part.limits.memory_bytes /= ordinals.len() as u64;
        let open = |&ordinal: &usize| {
            let mut scheduler = Scheduler::new(&Options { device: Device::Cuda(ordinal), ..part.clone() });
            scheduler.open_streams(count.div_ceil(ordinals.len()), 0.0).and(Ok(scheduler))
        };
        Ok(Self { schedulers: ordinals.iter().map(open).collect::<Result<_>>()?, stop: *stop, warning: None })
    }

    /// Returns where the spots are solved, or the first such place.
    pub(crate) fn device(&self) -> Device {
        let scheduler = &self.schedulers[0];
        if scheduler.streams.is_empty() {
            scheduler.options.device
        } else {
            Device::Cuda(scheduler.ordinal())
        }
    }

    /// Returns why a GPU that would have paid is not used.
    pub(crate) fn warning(&self) -> Option<&str> {
        self.warning.as_deref()
    }

    /// Builds the spot of each item, solves it as [`solve`](crate::solve) would on this device, and reads it. On a
    /// GPU the items for which `is_river` holds go first, in waves.
    ///
    /// `watch` is called on this thread with each result, and with `None` while there is none. After it breaks it
    /// still gets the spots that were finished, and those under way are given up.
    ///
    /// # Errors
    ///
    /// If no thread can be started.
    pub(crate) fn solve<I: Sync, R: Send>(
        &self,
        items: &[I],
        is_river: impl Fn(&I) -> bool,
        build: impl Fn(&I) -> Result<Spot> + Sync,
        read: impl Fn(&I, &Solution<Spot>) -> Result<R> + Sync,
        watch: impl FnMut(Option<(&I, Result<R>)>) -> ControlFlow<()>,
    ) -> Result<()> {
        let rivers: Vec<bool> = items.iter().map(is_river).collect();
        supervise(
            |sender, is_cancelled| {
                let deliver = |index: usize, result: Result<Solution<Spot>>| {
                    if !result.as_ref().is_ok_and(|solution| solution.stopped_by() == StoppedBy::Interrupt) {
                        let _ = sender.send((
                            &items[index],
                            result.and_then(|solution| read(&items[index], &solution)),
                        ));
                    }
                };
                let work = Work {
                    stop: &self.stop,
                    game: &|index| build(&items[index]),
                    deliver: &deliver,
                    retention: Retention::Dropped,
                    is_done: items.iter().map(|_| false.into()).collect(),
                    is_cancelled,
                };
                let turns = self.schedulers.len();
                spread(
                    &mut vec![(); turns],
                    self.schedulers.iter().enumerate().collect(),
                    is_cancelled,
                    |(), (turn, scheduler)| {
                        scheduler.solve_share(&work, (turn..items.len()).step_by(turns), &rivers);
                    },
                );
            },
            watch,
        )
    }
}

impl Scheduler {
    /// `rivers` says of each game of the work whether it is one.
    fn solve_share(&self, work: &Work<Spot>, games: impl Iterator<Item = usize> + Clone, rivers: &[bool]) {
        let is_for_gpu = !self.streams.is_empty();
        let pool = MemoryPool::new(self.options.limits.memory_bytes);
        if is_for_gpu {
            self.solve_in_waves(work, &games.clone().filter(|&game| rivers[game]).collect::<Vec<_>>(), &pool);
        }
        self.run(work, &games.map(|game| Task { game, is_for_gpu, waits: false }).collect::<Vec<_>>(), pool);
    }

    /// Has each stream build and solve one wave of the `rivers` after another, so that the GPU works for some while
    /// the others compile. A spot that is not valid or can join no wave is left open.
    fn solve_in_waves(&self, work: &Work<Spot>, rivers: &[usize], pool: &MemoryPool) {
        let options = &self.options;
        let streams = self.wave_streams();
        let share = options.limits.memory_bytes / streams.len() as u64;
        let turns = rivers.chunks(wave_len(rivers.len(), streams.len())).collect();
        let mut workers: Vec<_> = streams.chunks(1).collect();
        spread(&mut workers, turns, work.is_cancelled, |&mut stream, turn: &[usize]| {
            let mut waiting =
                turn.iter().filter_map(|&game| Candidate::build(work, game, options)).peekable();
            while let Some(Gathered { games, bytes }) = gather(&mut waiting, share) {
                let _claim = pool.claim(bytes, usize::MAX);
                if work.is_cancelled() {
                    return;
                }
                Spot::solve_in_waves(self.wave_batch(work, games, stream));
            }
        });
    }
}

/// A river that can join a wave.
struct Candidate {
    game: usize,
    spot: Spot,
    demand: Demand,
}

impl Candidate {
    fn build(work: &Work<Spot>, game: usize, options: &Options) -> Option<Self> {
        let spot = (work.game)(game).ok()?;
        let demand = Demand::of(&spot, options);
        demand.joins_waves.then_some(Self { game, spot, demand })
    }
}

/// Rivers that are in the host's memory together.
struct Gathered {
    games: Vec<(usize, Spot)>,
    bytes: u64,
}

/// Takes the next of the `waiting` rivers, and as many more as fit with it in `most_bytes`.
fn gather(waiting: &mut Peekable<impl Iterator<Item = Candidate>>, most_bytes: u64) -> Option<Gathered> {
    let first = waiting.next()?;
    let mut bytes = first.demand.working_bytes;
    let mut games = vec![(first.game, first.spot)];
    while let Some(next) = waiting.next_if(|next| bytes.saturating_add(next.demand.kept_bytes) <= most_bytes)
    {
        bytes += next.demand.kept_bytes;
        games.push((next.game, next.spot));
    }
    Some(Gathered { games, bytes })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;

    #[test]
    fn rivers_are_gathered_as_far_as_the_memory_goes_and_at_least_one_at_a_time() {
        let text = include_str!("../../../tests/spots/river_polar.toml");
        let spot = Spot::parse(text, &Limits::with_memory(u64::MAX)).unwrap();
        let demand = Demand { working_bytes: 50, kept_bytes: 10, ..Demand::of(&spot, &Options::default()) };
        let gathered = |most_bytes| {
            let mut waiting = (0..5).map(|game| Candidate { game, spot: spot.clone(), demand }).peekable();
            let games = |wave: &Gathered| wave.games.iter().map(|(game, _)| *game).collect::<Vec<_>>();
            let waves = std::iter::from_fn(|| gather(&mut waiting, most_bytes));
            waves.map(|wave| (games(&wave), wave.bytes)).collect::<Vec<_>>()
        };
        assert_eq!(gathered(u64::MAX), [(vec![0, 1, 2, 3, 4], 90)]);
        assert_eq!(gathered(79), [(vec![0, 1, 2], 70), (vec![3, 4], 60)]);
        assert_eq!(gathered(1), [0, 1, 2, 3, 4].map(|game| (vec![game], 50)));
    }

    #[test]
    fn all_streams_get_equally_many_waves_that_are_neither_too_long_nor_too_short() {
        let lens = [(0, 8), (20, 8), (1000, 8), (2048, 8), (2049, 8), (300, 1)];
        assert_eq!(lens.map(|(rivers, streams)| wave_len(rivers, streams)), [16, 16, 125, 256, 129, 150]);
    }
}
