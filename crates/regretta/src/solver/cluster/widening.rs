//! Moves a sharded solve from `f32` to `f64`. Each rank copies its own share, and all ranks widen or none does.

use std::sync::Arc;

use super::devices;
use super::leader::Leader;
use crate::engine::{Engine, range};
use crate::ranks::Ranks;
use crate::ranks::orders::Order;
use crate::solver::recipe::Recipe;
use crate::{Device, Result};

/// On rank 0: has every rank widen, and returns the engine that takes the place of `narrow`.
pub(in crate::solver) fn widen(
    ranks: &Arc<dyn Ranks>,
    wide: &Recipe,
    device: Device,
    narrow: &mut (dyn Engine + 'static),
) -> Result<Box<dyn Engine>> {
    let gpu = if let Device::Cuda(ordinal) = device { Some(ordinal) } else { None };
    ranks.order_all(&Order::Widen { gpu }, &[]);
    let own = widen_share(ranks, wide, gpu, narrow)?;
    Ok(Box::new(Leader::new(ranks.clone(), own)))
}

/// This rank's wide engine, with the state of `narrow`. All ranks call it.
pub(super) fn widen_share(
    ranks: &Arc<dyn Ranks>,
    wide: &Recipe,
    gpu: Option<usize>,
    narrow: &mut (dyn Engine + 'static),
) -> Result<Box<dyn Engine>> {
    ranks.agree(wide.widening.check())?;
    let (mut engine, ..) = devices::engine(wide, gpu.map_or(Device::Cpu, Device::Cuda), ranks)?;
    ranks.agree(range::copy_state(&wide.plan, &wide.algorithm.rule, narrow, &mut *engine))?;
    Ok(engine)
}

#[cfg(test)]
mod tests {
    use super::super::shard;
    use crate::holdem::Spot;
    use crate::ranks::threads;
    use crate::{Device, Limits, Options, Precision, Rule, Stop, StoppedBy};

    /// Its equilibrium is pure, so it soon comes down to the rounding.
    const TURN: &str = "board = 'Ah Kh 7h 2h'\npot = 10\nstack = 30\nranges = { oop = '33', ip = 'QhJh' }\n\
        turn = { bet = '50%' }\nriver = { bet = '50%' }";

    fn within(memory_bytes: u64) -> Options {
        Options { device: Device::Cpu, ..Options::with_limits(Limits::with_memory(memory_bytes)) }
    }

    fn spot() -> Spot {
        Spot::parse(TURN, &Limits::with_memory(u64::MAX)).unwrap()
    }

    #[test]
    fn ranks_widen_together_where_one_process_does() {
        let stop = Stop::at_iterations(1100);
        let alone = crate::solve(&spot(), &within(u64::MAX), &stop).unwrap();
        assert_eq!(alone.precision(), Precision::F64);
        let folder = tempfile::tempdir().unwrap();
        let paths = ["alone.rgt", "shared.rgt"].map(|name| folder.path().join(name));
        alone.save(&paths[0]).unwrap();
        threads::run(3, |ranks| {
            let (mut solver, _) = shard(&ranks, &spot(), None, &within(u64::MAX)).unwrap()?;
            solver.run(&stop).unwrap().save(&paths[1]).ok()
        });
        assert!(std::fs::read(&paths[0]).unwrap() == std::fs::read(&paths[1]).unwrap());
    }

    #[test]
    fn no_rank_widens_unless_all_have_the_memory() {
        let endings = threads::run(2, |ranks| {
            let limit = if ranks.rank() == 1 { least_limit() } else { u64::MAX };
            let (mut solver, _) = shard(&ranks, &spot(), None, &within(limit)).unwrap()?;
            let solution = solver.run(&Stop::at_iterations(100_000)).unwrap();
            Some((solution.stopped_by(), solution.precision(), solution.warnings()[0].contains("rank 1")))
        });
        assert_eq!(endings[0], Some((StoppedBy::Precision, Precision::F32, true)));
    }

    /// The least memory with which the second of two ranks starts.
    fn least_limit() -> u64 {
        let spot = spot();
        let fraction = crate::plan::range::Shares::new(&spot, 2).fraction(1);
        let fits = |bytes| {
            spot.check_memory(&Limits::with_memory(bytes), Precision::F32, Rule::LADCFR, fraction).is_ok()
        };
        (0..40)
            .rev()
            .fold(1 << 40, |limit, bit| if fits(limit - (1 << bit)) { limit - (1 << bit) } else { limit })
    }
}
