//! A job as one of many ranks runs it.

use std::ffi::OsStr;
use std::sync::Arc;
use std::time::Instant;

use super::{Event, Job, Outcome, Start};
use crate::holdem::Spot;
use crate::ranks::Ranks;
use crate::solver::cluster::{Host, SHARDS, divide_host, shard};
use crate::{AnySolution, Error, Result, SaveOptions, Solution, Source, SourceKind};

/// Gives a rank's job its part of the host: its GPU, its threads and its memory. All ranks call it.
pub fn share_host(ranks: &Arc<dyn Ranks>, job: &mut Job, host: Host<'_>) {
    let mut options = job.options();
    divide_host(ranks, &mut options, host);
    job.threads = options.threads;
    job.limits = options.limits;
    job.local_rank = options.local_rank;
}

/// Does what [`Job::solve`] does, with one spot shared among the ranks. All ranks call it. Only rank 0 has events, saves
/// and gets the outcome; the others return once that is dropped.
///
/// # Errors
///
/// As for [`Job::solve`], and if the source is no flop or turn or the ranks have read different files.
pub fn solve_sharded(
    ranks: &Arc<dyn Ranks>,
    job: &Job,
    name: &OsStr,
    events: impl FnMut(Event<'_>),
) -> Result<Option<Outcome>> {
    let started = Instant::now();
    // Each rank sees its own files, so one may refuse what the others take.
    let mut job = ranks.agree(job.for_source(name))?;
    let start = ranks.agree(open_spot(&job, name))?;
    let out = job.out.clone();
    if ranks.rank() > 0 {
        job = Job { out: None, checkpoint_every: None, save: SaveOptions::default(), ..job };
    }
    let open_seconds = started.elapsed().as_secs_f64();
    let (prepared, mut start) = ranks.agree(job.prepare(start))?;

    let started = Instant::now();
    if let Some(out) = out
        && ranks.exchange(prepared.resumes_out)[0]
    {
        let further = match ranks.rank() {
            0 => Ok(start),
            _ => Solution::load(out, &job.limits).map(Start::Solution),
        };
        start = ranks.agree(further)?;
    }
    let Some((mut solver, working)) = shard(ranks, start.game(), start.solution(), prepared.options())?
    else {
        return Ok(None);
    };
    // This closes a solution's file, which some file systems cannot replace while it is open.
    drop(start);
    let compile_seconds = started.elapsed().as_secs_f64();

    let mut outcome = prepared.run(&mut solver, events)?.loaded_in(open_seconds);
    outcome.seconds.compile = compile_seconds;
    outcome.ranks = working;
    Ok(Some(outcome))
}

fn open_spot(job: &Job, name: &OsStr) -> Result<Start<Spot>> {
    let no_spot = || Error::input(SHARDS).at(name.display());
    // A game tree may take long to load.
    if SourceKind::of(name) == SourceKind::Tree {
        return Err(no_spot());
    }
    match job.open(name)? {
        Source::Spot(spot) => Ok(Start::Game(spot)),
        Source::Solution(AnySolution::Spot(solution)) => Ok(Start::Solution(solution)),
        Source::Tree(_) | Source::Solution(AnySolution::Tree(_)) => Err(no_spot()),
    }
}
