//! More spots than memory could hold: each is built, solved, read and dropped by one worker.

use std::ops::ControlFlow;

use super::pool::MemoryPool;
use super::threads::supervise;
use super::{Retention, Scheduler, Task, Work};
use crate::holdem::Spot;
use crate::solver::forecast;
use crate::solver::placement::gpu_passed_over;
use crate::{Device, Options, Result, Solution, Stop, StoppedBy};

/// A scheduler whose device is chosen once, for many spots of about one size.
#[derive(Debug)]
pub(crate) struct Series {
    scheduler: Scheduler,
    stop: Stop,
    /// What the GPU had free at the start, if the spots are solved on one.
    device_bytes: Option<u64>,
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
        scheduler.open_streams(count, count as f64 * forecast::gain_in_batch(sample, false, stop))?;
        let warning = scheduler.gpu_error.take().map(|cause| gpu_passed_over(&cause));
        let device_bytes = scheduler.streams.first().map(|stream| stream.gpu.free_bytes()).transpose()?;
        if device_bytes.is_none() && options.device == Device::Auto {
            scheduler.options.device = Device::Cpu;
        }
        Ok(Self { scheduler, stop: *stop, device_bytes, warning })
    }

    /// Returns where the spots are solved.
    pub(crate) fn device(&self) -> Device {
        let scheduler = &self.scheduler;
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

    /// Builds the spot of each item, solves it as [`solve`](crate::solve) would on this device, and reads it.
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
        build: impl Fn(&I) -> Result<Spot> + Sync,
        read: impl Fn(&Solution<Spot>) -> Result<R> + Sync,
        watch: impl FnMut(Option<(&I, Result<R>)>) -> ControlFlow<()>,
    ) -> Result<()> {
        let is_for_gpu = !self.scheduler.streams.is_empty();
        let tasks: Vec<_> = (0..items.len()).map(|game| Task { game, is_for_gpu, waits: false }).collect();
        supervise(
            |sender, is_cancelled| {
                let deliver = |index: usize, result: Result<Solution<Spot>>| {
                    if !result.as_ref().is_ok_and(|solution| solution.stopped_by() == StoppedBy::Interrupt) {
                        let _ = sender.send((&items[index], result.and_then(|solution| read(&solution))));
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
                let limit = self.scheduler.options.limits.memory_bytes;
                let pool = self
                    .device_bytes
                    .map_or(MemoryPool::new(limit), |free| MemoryPool::with_device(limit, free));
                self.scheduler.run(&work, &tasks, pool);
            },
            watch,
        )
    }
}
