//! Sends each game of a batch where it is solved soonest: rivers to waves on the GPU, other small games to a lane or
//! a thread each, and large ones to the whole machine in turn.

use std::fmt;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use super::BatchProgress;
use super::crew::Ledger;
use super::lane::{self, Lane};
use super::size::{Budget, Size};
use super::wave::{Errand, River};
use crate::engine::gpu::{self, Gpu, Tuning};
use crate::solver::forecast;
use crate::solver::placement::{Placement, gpu_passed_over};
use crate::solver::recipe::Recipe;
use crate::solver::widening::Allowance;
use crate::{Device, Error, Options, Result, Solution, Solvable, Solver, Stop, Target};

/// More lanes than these keep a GPU no busier.
pub(super) const LANES: usize = 8;

/// Solves one batch after another, and keeps the GPU, its kernels and its graphs in between.
pub struct Batch {
    options: Options,
    threads: usize,
    lanes: Vec<Lane>,
    /// Why [`Device::Auto`] could not open a GPU that would have paid for this batch.
    gpu_error: Option<Error>,
}

/// A game that is still to be solved.
#[derive(Clone, Copy)]
struct Job {
    game: usize,
    size: Size,
    is_for_gpu: bool,
}

impl Batch {
    /// It opens no GPU yet.
    pub fn new(options: &Options) -> Self {
        Self { options: options.clone(), threads: options.max_threads(), lanes: Vec::new(), gpu_error: None }
    }

    /// How many of the first `games` are small enough to gain from being solved together, and fit in the memory limit.
    pub fn takes<'a, G: Solvable>(&self, games: impl IntoIterator<Item = &'a G>) -> usize {
        let (mut budget, sizes) =
            (Budget::new(&self.options.limits), games.into_iter().map(|game| Size::of(game, &self.options)));
        sizes.take_while(|size| size.is_small() && budget.admit(size).is_ok()).count()
    }

    /// As [`solve_many_with`](crate::solve_many_with). It also returns how long it took to ready the GPU and to
    /// compile the rivers for it. Other games are compiled as they are begun.
    pub fn solve<G: Solvable>(
        &mut self,
        games: &[G],
        stop: &Stop,
        watch: impl FnMut(&BatchProgress) -> ControlFlow<()>,
    ) -> (Vec<Result<Solution<G>>>, Duration) {
        let mut compiling = Duration::ZERO;
        let results = Ledger::watching(games.len(), watch, |ledger| {
            let (started, asked) = (Instant::now(), self.options.clone());
            let errand = Errand { games, options: &asked, stop, ledger };
            let (mut jobs, budget) = self.admit(&errand);
            let on_gpu = Options { device: self.place(&errand, &mut jobs), ..asked.clone() };
            let gpu_errand = Errand { options: &on_gpu, ..errand };
            let rivers = self.compile(&gpu_errand, &jobs);
            let lanes = self.lanes.len();
            let waves =
                self.lanes.first().map_or(Vec::new(), |lane| lane::into_waves(&rivers, &lane.gpu, lanes));
            if let Some(wave) = waves.first() {
                // An error comes again when a wave is run.
                self.lanes.iter_mut().take(waves.len()).for_each(|lane| drop(lane.waves(wave[0])));
            }
            compiling = started.elapsed();
            ledger.spread(&mut self.lanes, waves, |lane, wave| lane.run(&gpu_errand, &wave));
            drop(rivers);
            jobs.retain(|job| ledger.is_open(job.game));
            self.solve_apart(&errand, &on_gpu, jobs, &budget);
        });
        (results, compiling)
    }

    /// The games that there is memory for, and what they take of it.
    fn admit<G: Solvable>(&self, errand: &Errand<G>) -> (Vec<Job>, Budget) {
        let (mut budget, mut jobs) = (Budget::new(&self.options.limits), Vec::new());
        let target = errand.stop.target.map(Target::checked).transpose();
        for (game, size) in errand.games.iter().map(|game| Size::of(game, &self.options)).enumerate() {
            match target.clone().and_then(|_| budget.admit(&size)) {
                Ok(()) => jobs.push(Job { game, size, is_for_gpu: false }),
                Err(error) => errand.ledger.enter(game, Err(error)),
            }
        }
        (jobs, budget)
    }

    /// Marks the jobs that are for the GPU, opens lanes for them, and returns that device.
    fn place<G: Solvable>(&mut self, errand: &Errand<G>, jobs: &mut Vec<Job>) -> Device {
        self.gpu_error = None;
        let gain = |job: &Job| job.size.gpu_gain(&errand.games[job.game], errand.stop);
        let is_asked = match self.options.device {
            Device::Cuda(_) => true,
            Device::Auto
                if !self.lanes.is_empty() || forecast::pays_for_start(jobs.iter().map(gain).sum()) =>
            {
                false
            }
            device => return device,
        };
        let ordinal = gpu::ordinal(self.options.device, self.options.local_rank);
        let wanted = jobs.iter().filter(|job| job.size.is_small() && (is_asked || gain(job) > 0.0)).count();
        while !jobs.is_empty() && self.lanes.len() < wanted.clamp(1, self.threads.min(LANES)) {
            let opened = if is_asked { gpu::open(ordinal).map(Some) } else { gpu::open_if_present(ordinal) };
            match opened {
                Ok(Some(gpu)) => self.lanes.push(Lane::new(gpu)),
                Err(error) if is_asked && self.lanes.is_empty() => {
                    jobs.drain(..).for_each(|job| errand.ledger.enter(job.game, Err(error.clone())));
                }
                Err(error) if self.lanes.is_empty() => {
                    self.gpu_error = Some(error);
                    break;
                }
                Ok(None) | Err(_) => break,
            }
        }
        for job in jobs {
            job.is_for_gpu = !self.lanes.is_empty() && (is_asked || gain(job) > 0.0);
        }
        Device::Cuda(ordinal)
    }

    /// The rivers that are to go in waves.
    fn compile<G: Solvable>(&self, errand: &Errand<G>, jobs: &[Job]) -> Vec<River> {
        let rivers: Vec<_> = jobs.iter().filter(|job| job.is_for_gpu && job.size.joins_waves).collect();
        let compiled: Vec<_> = rivers.iter().map(|_| OnceLock::new()).collect();
        let options = Options { threads: Some(NonZeroUsize::MIN), ..errand.options.clone() };
        errand.ledger.spread(
            &mut vec![(); self.threads.min(rivers.len())],
            rivers.iter().zip(&compiled),
            |(), (job, place)| match River::compile(job.game, &errand.games[job.game], &options) {
                Ok(river) => drop(place.set(river)),
                Err(error) => errand.ledger.enter(job.game, Err(error)),
            },
        );
        compiled.into_iter().filter_map(OnceLock::into_inner).collect()
    }

    /// Gives each game a solver of its own: the small ones side by side, as far as `budget` allows, and then the rest in
    /// turn. Unless there is memory for all to widen, each that must waits for its turn, so that no race decides.
    fn solve_apart<G: Solvable>(
        &mut self,
        errand: &Errand<G>,
        on_gpu: &Options,
        mut jobs: Vec<Job>,
        budget: &Budget,
    ) {
        let solves = budget.solves().min(self.threads);
        let widening_bytes = jobs.iter().map(|job| job.size.widening_bytes).fold(0, u64::saturating_add);
        let all_may_widen = widening_bytes <= budget.spare_bytes(solves.min(jobs.len()));
        let allowance = if all_may_widen { Allowance::Any } else { Allowance::BytesForNow(0) };
        let solver_for = |job: Job, gpu: Option<&Gpu>, threads: usize| {
            let game = &errand.games[job.game];
            let options = Options { threads: NonZeroUsize::new(threads), ..errand.options.clone() };
            match gpu.filter(|_| job.is_for_gpu).map(|gpu| solver_on(gpu, game, on_gpu)) {
                Some(Err(cause)) if options.device == Device::Auto => solver_after(&cause, game, &options),
                Some(solver) => solver,
                None => match &self.gpu_error {
                    Some(cause) => solver_after(cause, game, &options),
                    None => Solver::new(game, &options),
                },
            }
        };
        // It returns the bytes by which the solution has grown.
        let solve = |job: Job, gpu: Option<&Gpu>, threads: usize, allowance: Allowance| {
            let mut solver = match solver_for(job, gpu, threads) {
                Ok(solver) => solver,
                Err(error) => {
                    errand.ledger.enter(job.game, Err(error));
                    return 0;
                }
            };
            solver.allowance = allowance;
            let precision = solver.precision();
            let solution = run(&mut solver, errand, gpu);
            let grown =
                if solver.precision() == precision { 0 } else { solver.recipe.widening.extra_bytes / 2 };
            if solver.allowance != Allowance::Yielded {
                errand.ledger.enter(job.game, solution);
            }
            grown
        };

        let small = jobs.iter().copied().filter(|job| job.size.is_small());
        let (for_lanes, for_threads): (Vec<_>, Vec<_>) = small.partition(|job| job.is_for_gpu);
        let lanes = solves.min(self.lanes.len());
        errand.ledger.spread(&mut self.lanes[..lanes], for_lanes, |lane, job| {
            solve(job, Some(&lane.gpu), 1, allowance);
        });
        let workers = solves.min(for_threads.len());
        errand.ledger.spread(&mut vec![(); workers], for_threads, |(), job| {
            solve(job, None, self.threads / workers, allowance);
        });

        jobs.retain(|job| errand.ledger.is_open(job.game));
        if !jobs.is_empty() {
            self.lanes.iter_mut().for_each(Lane::clear);
        }
        let gpu = self.lanes.first().map(|lane| &lane.gpu);
        errand.ledger.spread(&mut [budget.spare_bytes(1)], jobs, |spare_bytes, job| {
            let grown = solve(job, gpu, self.threads, Allowance::Bytes(*spare_bytes));
            *spare_bytes = spare_bytes.saturating_sub(grown);
        });
    }
}

pub(super) fn solver_on<G: Solvable>(gpu: &Gpu, game: &G, options: &Options) -> Result<Solver<G>> {
    let recipe = Recipe::compile(game.source(), options)?;
    let placement = Placement::fixed(recipe.cuda(gpu, Tuning::default())?, options.device);
    Ok(Solver::placed(game, options, recipe, placement))
}

/// A solver for a game that was to go to the GPU, and did not because of `cause`. It says so unless it gets there
/// after all.
pub(super) fn solver_after<G: Solvable>(cause: &Error, game: &G, options: &Options) -> Result<Solver<G>> {
    let mut solver = Solver::new(game, options)?;
    if solver.placement.device == Device::Cpu {
        solver.placement.warn(gpu_passed_over(cause));
    }
    Ok(solver)
}

/// A large solution stays on its `gpu` only while that has room to spare for the games to come.
fn run<G: Solvable>(solver: &mut Solver<G>, errand: &Errand<G>, gpu: Option<&Gpu>) -> Result<Solution<G>> {
    let watch = |_: &_| {
        if errand.ledger.is_interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let solution = solver.run_with(errand.stop, watch)?;
    if let (Some(gpu), Device::Cuda(_)) = (gpu, solution.device())
        && gpu.free_bytes()? < gpu.properties().memory_bytes / 4 * 3
    {
        solution.store.detach(u64::MAX)?;
        solver.lent = std::sync::Weak::new();
    }
    Ok(solution)
}

impl fmt::Debug for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch").field("options", &self.options).finish_non_exhaustive()
    }
}
