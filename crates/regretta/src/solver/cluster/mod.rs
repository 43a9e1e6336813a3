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
use super::solvable::Rebuild;
use crate::holdem::Spot;
use crate::plan::range::{Cut, Shares};
pub(crate) use crate::ranks::Ranks;
use crate::{Device, Error, Limits, Options, Precision, Result, Solution};
use leader::Leader;
pub(super) use rebuild::{check_rebuild, rebuild};

/// The refusal of a game that [`shard`] does not take.
pub(crate) const SHARDS: &str = "only a hold'em spot on the flop or the turn is sharded; solve this game without a \
    launcher, or give several games to spread them over the ranks";

/// Where a rank runs, and what it shares there.
#[derive(Debug, Clone, Copy)]
pub struct Host<'a> {
    /// The name of the host.
    pub name: &'a str,
    /// A name for the CPUs that the rank may use.
    pub cpus: &'a str,
    /// How many ranks, from the first, have work.
    pub working_ranks: usize,
    /// Whether the user has given the job's memory limit, which is then not divided.
    pub has_memory_limit: bool,
}

/// Gives this rank its part of a host that it may share with others: its GPU, and unless they are set already, its
/// threads and its memory. All ranks call it.
pub(crate) fn divide_host(ranks: &Arc<dyn Ranks>, options: &mut Options, host: Host<'_>) {
    let mut on_host = 0;
    let mut on_same_cpus = 0;
    let places = ranks.exchange([host.name, host.cpus].map(String::from));
    for (rank, [name, cpus]) in places.iter().enumerate() {
        if rank == ranks.rank() {
            options.local_rank = on_host;
        } else if name != host.name || rank >= host.working_ranks {
            continue;
        }
        on_host += 1;
        on_same_cpus += usize::from(cpus == host.cpus);
    }
    options.threads = options.threads.or(NonZeroUsize::new((options.max_threads() / on_same_cpus).max(1)));
    if !host.has_memory_limit {
        options.limits.memory_bytes = Limits::for_one_of(on_host as u64).memory_bytes;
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
    // The text of a spot leaves out its scope, on which its entries depend.
    let game = (crc32fast::hash(spot.to_toml().as_bytes()), spot.entries());
    let stage = from.map(|from| (from.iterations(), from.nash_conv().to_bits()));
    if let Some((rank, _)) = all.odd_one((game, stage)) {
        let what = if from.is_some() { "solution" } else { "spot" };
        return Err(Error::input(format!(
            "rank {rank} has read another {what} than rank 0; give every host the same files"
        )));
    }
    if spot.runouts().layers.len() == 1 {
        let what = if spot.board().len() == 5 { "a river" } else { "a spot with bets on one street" };
        return Err(Error::input(format!("{what} has no cards to share out: {SHARDS}")));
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
    // Changing the precision later would make the engines twice, and on GPUs would join NCCL again.
    let is_new_in_16_bits =
        from.is_none() && compiled.is_precision_automatic && compiled.precision == Precision::Bits16;
    let needs_f32 = is_new_in_16_bits && options.first_stop.is_some_and(|stop| compiled.needs_f32_for(&stop));
    let wide = compiled.in_precision(Precision::F32);
    if !ranks
        .exchange(needs_f32 && compiled.check_room(&wide, None, Rebuild::Restart).is_ok())
        .contains(&false)
    {
        compiled = wide;
    }
    let placed = devices::place(&compiled, options.device, &ranks)?;
    if ranks.rank() > 0 {
        // The others wait for this rank, so its error must end them all.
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
