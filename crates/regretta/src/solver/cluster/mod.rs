//! One spot on many processes.
//!
//! Every rank compiles the trunk and its own share of the cards. Rank 0 then has an ordinary [`Solver`], whose engine
//! is a `leader`: it has each `follower` do what it does. So stopping, history and saving are those of one process.

mod devices;
mod follower;
mod leader;
mod rebuild;
pub(super) mod requests;
#[cfg(test)]
mod tests;

use std::num::NonZeroUsize;
use std::sync::Arc;

use super::Solver;
use super::compiled::Compiled;
use super::placement::Placement;
use crate::holdem::Spot;
use crate::holdem::spot::StoredSpot;
use crate::plan::range::{Cut, Shares};
pub(crate) use crate::ranks::Ranks;
use crate::{Device, Error, Limits, Options, Result, Solution};
use leader::Leader;
pub(super) use rebuild::rebuild;

/// What [`shard`] takes.
pub(crate) const SHARDS: &str = "only a hold'em spot on the flop or the turn is sharded; solve this game without a \
    launcher, or give several games to spread them over the ranks";

/// Gives this rank its part of a host that it may share with others: its GPU, and unless they are set already, its
/// threads and its memory. All ranks call it. `cpus` names the CPUs that this one may use, and only the
/// first `working` ranks need anything.
pub(crate) fn take_seat(
    ranks: &Arc<dyn Ranks>,
    options: &mut Options,
    [host, cpus]: [&str; 2],
    working: usize,
    has_memory: bool,
) {
    let seats = ranks.exchange([host, cpus].map(String::from));
    let neighbours = || {
        seats
            .iter()
            .enumerate()
            .filter(|&(rank, seat)| seat[0] == host && (rank < working || rank == ranks.rank()))
    };
    options.local_rank = neighbours().filter(|&(rank, _)| rank < ranks.rank()).count();
    let rivals = neighbours().filter(|(_, seat)| seat[1] == cpus).count();
    options.threads = options.threads.or(NonZeroUsize::new((options.max_threads() / rivals).max(1)));
    if !has_memory {
        options.limits = Limits::for_one_of(neighbours().count() as u64);
    }
}

/// Shards a spot, to be solved anew or `from` a solution of it. All ranks call it. Rank 0 gets the solver, with the
/// number of ranks that work on it. The others return once that and its solutions are dropped.
///
/// # Errors
///
/// On all ranks, if the spot has no card to deal, the ranks have different spots, or one of them fails as in
/// [`Solver::new`]. On rank 0, as for [`Solver::resume`].
pub(crate) fn shard(
    all: &Arc<dyn Ranks>,
    spot: &Spot,
    from: Option<&Solution<Spot>>,
    options: &Options,
) -> Result<Option<(Solver<Spot>, usize)>> {
    let stored =
        format!("{:?}{:?}", StoredSpot::new(spot), from.map(|from| (from.iterations(), from.nash_conv())));
    if let Some((rank, _)) = all.odd_one(crc32fast::hash(stored.as_bytes())) {
        let what = if from.is_some() { "solution" } else { "spot" };
        return Err(Error::input(format!(
            "rank {rank} has read another {what} than rank 0; give every host the same files"
        )));
    }
    if spot.board().len() == 5 {
        return Err(Error::input(format!("a river has no cards to share out: {SHARDS}")));
    }
    if options.device == Device::Reference {
        return Err(Error::input("the reference engine is not sharded; use it without a launcher"));
    }
    let options = all.agree(from.map_or(Ok(options.clone()), |from| from.options_to_resume(options)))?;
    let shares = Shares::new(spot, all.count());
    let Some(ranks) = all.first(shares.runs.len()) else { return Ok(None) };
    let share = Some((&shares, ranks.rank()));
    let mut compiled = ranks.agree(Compiled::spot(spot, &options, Cut::NEVER, share))?;
    compiled.ranks = Some(ranks.clone());
    let placed = devices::place(&compiled, options.device, &ranks)?;
    if ranks.rank() > 0 {
        // The others wait for this rank, so its error must end the job.
        ranks.or_abort(follower::serve(&ranks, &compiled, placed.engine));
        return Ok(None);
    }

    let working = ranks.count();
    let idle = all.count() - working;
    let mut placement = Placement::<Spot>::fixed(Box::new(Leader::new(ranks, placed.engine)), placed.device);
    placement.warnings.extend(placed.warning);
    if idle > 0 {
        placement.warn(format!(
            "the spot has {working} cards to share out, so {idle} of the {} ranks had no work",
            all.count()
        ));
    }
    let mut solver = Solver::placed(&options, compiled, placement);
    if let Some(from) = from {
        solver.restore(from)?;
    }
    Ok(Some((solver, working)))
}
