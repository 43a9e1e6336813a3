//! Solves more spots than memory could hold: each is built, solved, read and dropped by one worker. On a GPU each
//! worker has a stream of its own, so the card iterates for some while the others compile.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::{fmt, thread};

use super::batch::{LANES, solver_after, solver_on};
use super::crew::{Raise, WATCH_EVERY};
use super::room::{Claim, Room};
use super::size::Size;
use crate::engine::gpu::{self, Gpu};
use crate::holdem::Spot;
use crate::solver::forecast;
use crate::solver::placement::gpu_passed_over;
use crate::solver::widening::Allowance;
use crate::{Device, Error, ErrorKind, Options, Result, Solution, Solver, Stop, StoppedBy};

/// On the CPU a large spot gets about this many threads, so that few are in memory at once.
const LARGE_SPOT_THREADS: usize = 4;
/// A spot may take more memory on a GPU than on the host. Up to this many times as much is allowed for.
const GPU_MARGIN: u64 = 2;

/// The device and the workers for many spots of about one size.
pub struct Series {
    /// Its device is never [`Device::Auto`].
    options: Options,
    may_fall_back: bool,
    stop: Stop,
    threads: usize,
    lanes: Vec<Gpu>,
    room: Room,
    warning: Option<String>,
}

impl Series {
    /// Chooses the device for `count` spots like `sample`, and opens it.
    ///
    /// # Errors
    ///
    /// If a GPU that was asked for cannot be used.
    pub fn new(options: &Options, stop: &Stop, sample: &Spot, count: usize) -> Result<Self> {
        let threads = options.max_threads();
        let size = Size { joins_waves: false, ..Size::of(sample, options) };
        let ordinal = gpu::ordinal(options.device, options.local_rank);
        let mut warning = None;
        let first = match options.device {
            Device::Cuda(_) => Some(gpu::open(ordinal)?),
            Device::Auto if forecast::pays_for_start(count as f64 * size.gpu_gain(sample, stop)) => {
                gpu::open_if_present(ordinal).unwrap_or_else(|cause| {
                    warning = Some(gpu_passed_over(&cause));
                    None
                })
            }
            _ => None,
        };
        let (device, bytes) = match (&first, options.device) {
            (Some(gpu), _) => (Device::Cuda(ordinal), gpu.free_bytes()? / GPU_MARGIN),
            (None, Device::Auto) => (Device::Cpu, u64::MAX),
            (None, device) => (device, u64::MAX),
        };
        let lanes = std::iter::successors(first, |_| gpu::open(ordinal).ok());
        Ok(Self {
            options: Options { device, ..options.clone() },
            may_fall_back: options.device == Device::Auto,
            stop: *stop,
            threads,
            lanes: lanes.take(count.clamp(1, threads.min(LANES))).collect(),
            room: Room::new(bytes.min(options.limits.memory_bytes)),
            warning,
        })
    }

    /// Where the spots are solved.
    pub fn device(&self) -> Device {
        self.options.device
    }

    /// Why a GPU that would have paid is not used.
    pub fn warning(&self) -> Option<&str> {
        self.warning.as_deref()
    }

    /// Builds the spot of each job, solves it as [`solve`](crate::solve) would on this device, and reads it.
    ///
    /// `watch` is called on this thread with each result, and with `None` while there is none. After it breaks it
    /// still gets the spots that were finished, and those under way are given up.
    ///
    /// # Errors
    ///
    /// If no thread can be started.
    pub fn solve<J: Sync, R: Send>(
        &self,
        jobs: &[J],
        build: impl Fn(&J) -> Result<Spot> + Sync,
        read: impl Fn(&Solution<Spot>) -> Result<R> + Sync,
        mut watch: impl FnMut(Option<(&J, Result<R>)>) -> ControlFlow<()>,
    ) -> Result<()> {
        let workers = jobs.len().min(if self.lanes.is_empty() { self.threads } else { self.lanes.len() });
        let (next, is_over) = (AtomicUsize::new(0), AtomicBool::new(false));
        let work = |lane: usize, results: mpsc::Sender<_>| {
            let worker = Worker { series: self, gpu: self.lanes.get(lane), workers, is_over: &is_over };
            while let Some(job) = jobs.get(next.fetch_add(1, Ordering::Relaxed)) {
                let result = build(job).and_then(|spot| worker.solve(&spot, &read)).transpose();
                if result.is_none_or(|result| results.send((job, result)).is_err()) || worker.is_over() {
                    break;
                }
            }
        };
        thread::scope(|scope| {
            let (_over, (sender, results), work) = (Raise(&is_over), mpsc::channel(), &work);
            for lane in 0..workers {
                let sender = sender.clone();
                // A thread that the system refuses leaves its share to the others.
                if let Err(cause) = thread::Builder::new().spawn_scoped(scope, move || work(lane, sender))
                    && lane == 0
                {
                    return Err(Error::new(ErrorKind::System, format!("cannot start a thread: {cause}")));
                }
            }
            drop(sender);
            loop {
                let result = results.recv_timeout(WATCH_EVERY);
                if matches!(result, Err(RecvTimeoutError::Disconnected)) {
                    return Ok(());
                }
                is_over.fetch_or(watch(result.ok()).is_break(), Ordering::Relaxed);
            }
        })
    }
}

struct Worker<'a> {
    series: &'a Series,
    gpu: Option<&'a Gpu>,
    /// How many there are.
    workers: usize,
    is_over: &'a AtomicBool,
}

impl Worker<'_> {
    fn is_over(&self) -> bool {
        self.is_over.load(Ordering::Relaxed)
    }

    /// `None` if it was given up.
    fn solve<R>(&self, spot: &Spot, read: impl Fn(&Solution<Spot>) -> Result<R>) -> Result<Option<R>> {
        let (size, threads) = (Size::of(spot, &self.series.options), self.series.threads);
        let is_spread = self.gpu.is_none() && !size.is_small();
        let most = if is_spread { threads.div_ceil(LARGE_SPOT_THREADS) } else { threads };
        let mut at_once = most.min(self.workers);
        loop {
            let claim = self.series.room.claim(size.working_bytes, at_once);
            if self.is_over() {
                return Ok(None);
            }
            let (claim, mut solver) = self.compile(spot, claim)?;
            if at_once > 1 {
                solver.allowance = Allowance::BytesForNow(claim.bytes().saturating_sub(size.working_bytes));
            }
            let watch =
                |_: &_| if self.is_over() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
            // The solution is dropped before its solver, and so never copies the state.
            let solution = solver.run_with(&self.series.stop, watch)?;
            if solution.stopped_by() == StoppedBy::Interrupt {
                return Ok(None);
            }
            if solver.allowance != Allowance::Yielded {
                return read(&solution).map(Some);
            }
            at_once = 1;
        }
    }

    /// A spot for which the GPU has no room beside the others is tried again alone.
    fn compile<'a>(&'a self, spot: &Spot, claim: Claim<'a>) -> Result<(Claim<'a>, Solver<Spot>)> {
        let Series { options, may_fall_back, threads, room, .. } = self.series;
        let threads = NonZeroUsize::new(threads.div_ceil(claim.at_once()));
        let options = Options { threads, ..options.clone() };
        let solver = match self.gpu.map(|gpu| solver_on(gpu, spot, &options)) {
            Some(Err(error)) if error.kind() == ErrorKind::Limit && claim.at_once() > 1 => {
                drop(claim);
                return self.compile(spot, room.claim(u64::MAX, 1));
            }
            Some(Err(cause)) if *may_fall_back => {
                solver_after(&cause, spot, &Options { device: Device::Auto, ..options })
            }
            Some(solver) => solver,
            None => Solver::new(spot, &options),
        };
        Ok((claim, solver?))
    }
}

impl fmt::Debug for Series {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Series").field("options", &self.options).finish_non_exhaustive()
    }
}
