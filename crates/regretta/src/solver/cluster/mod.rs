//! One spot on many processes.
//!
//! Every rank compiles the trunk and its own share of the cards. Rank 0 then has an ordinary [`Solver`], whose engine
//! is a `leader`: it has each `follower` do what it does. So stopping, history and saving are those of one process.

mod devices;
mod follower;
mod leader;
#[cfg(test)]
mod tests;
mod widening;

use std::num::NonZeroUsize;
use std::sync::Arc;

use super::Solver;
use super::placement::Placement;
use super::recipe::Recipe;
use crate::holdem::Spot;
use crate::holdem::spot::StoredSpot;
use crate::plan::range::Shares;
pub use crate::ranks::Ranks;
use crate::{Device, Error, Limits, Options, Result, Solution};
use leader::Leader;
pub(super) use widening::widen;

/// What [`shard`] takes.
pub const SHARDS: &str = "only a hold'em spot on the flop or the turn is sharded; solve this game without a \
    launcher, or give several games to spread them over the ranks";

/// Gives this rank its part of a host that it may share with others: its GPU, and unless they are set already, its
/// threads and its memory. All ranks call it. `cpus` names the CPUs that this one may use, and only the
/// first `working` ranks need anything.
pub fn take_seat(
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
pub fn shard(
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
    let options = all.agree(from.map_or(Ok(options.clone()), |from| from.going_on_with(options)))?;
    let shares = Shares::new(spot, all.count());
    let Some(ranks) = all.first(shares.runs.len()) else { return Ok(None) };
    let recipe = ranks.agree(Recipe::compile_shard(spot, &options, &shares, &ranks))?;
    let (engine, device, warning) = devices::engine(&recipe, options.device, &ranks)?;
    if ranks.rank() > 0 {
        follower::serve(&ranks, spot, &recipe, engine);
        return Ok(None);
    }

    let (working, idle) = (ranks.count(), all.count() - ranks.count());
    let mut placement = Placement::fixed(Box::new(Leader::new(ranks, engine)), device);
    placement.warnings.extend(warning);
    placement.warnings.extend((idle > 0).then(|| {
        format!(
            "the spot has {working} cards to share out, so {idle} of the {} ranks had no work",
            all.count()
        )
    }));
    let mut solver = Solver::placed(spot, &options, recipe, placement);
    from.map_or(Ok(()), |from| solver.restore(from))?;
    Ok(Some((solver, working)))
}
