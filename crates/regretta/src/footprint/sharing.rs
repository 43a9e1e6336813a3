//! Divides a spot that outgrows a GPU between that and the CPU.
//!
//! The GPU takes a leading run of the cards of the first deal, with all that lies below them, and the CPU takes the rest.
//! The run is the longest that fits in the GPU's budget. It follows from the spot, the limits and the model of the card,
//! and never from the memory that happens to be free, so that a run repeats.

use super::spot::{SpotMemory, display};
use crate::engine::gpu::{Capacity, Gpu};
use crate::holdem::Street;
use crate::holdem::runouts::Runouts;
use crate::plan::range::LevelSize;
use crate::{Error, Limits, Precision, Result};

/// Beside a GPU the host holds the plan, and for a while the tables that it makes of the plan. Together they take at
/// most this many times the plan's memory.
const PLANS_BESIDE_A_GPU: f64 = 6.0;

/// What the solves of one call may take of a GPU.
#[derive(Debug, Clone, Copy)]
pub(crate) struct GpuBudget {
    pub capacity: Capacity,
    pub bytes: u64,
    /// The card's whole memory.
    total_bytes: u64,
    /// Whether the user has set it.
    is_given: bool,
}

/// The memory that an engine takes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Usage {
    pub host_bytes: u64,
    pub gpu_bytes: u64,
    /// How a spot is divided, if a GPU shares it with the CPU.
    pub cards: Option<GpuCards>,
}

/// The GPU's part of the cards of a spot's first deal. Cards that differ only by their suit count once.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct GpuCards {
    /// The GPU has this many, from the first on. It is neither none nor all.
    pub count: usize,
    pub total: usize,
    /// The street that they begin.
    street: Street,
}

impl GpuBudget {
    pub(crate) fn new(gpu: &Gpu, limits: &Limits) -> Self {
        let total_bytes = gpu.properties().memory_bytes;
        let bytes = limits.gpu_bytes(total_bytes);
        Self {
            capacity: gpu.capacity(),
            bytes,
            total_bytes,
            is_given: limits.gpu_memory_bytes == Some(bytes),
        }
    }

    /// Returns the budget of the same GPU, if it had room for anything.
    pub(crate) fn unbounded(self) -> Self {
        Self { bytes: u64::MAX, ..self }
    }

    /// Refuses `what` if its `bytes` are past a limit that the user has set. Without one, it may take all that is free.
    pub(crate) fn check_limit(self, what: &str, bytes: u64) -> Result<()> {
        if self.is_given { self.check(what, bytes) } else { Ok(()) }
    }

    /// Refuses `what` if its `bytes` are past the budget.
    pub(crate) fn check(self, what: &str, bytes: u64) -> Result<()> {
        if bytes > self.bytes { Err(self.refusal(what, bytes)) } else { Ok(()) }
    }

    fn refusal(self, what: &str, bytes: u64) -> Error {
        let [need, limit, total] = [bytes, self.bytes, self.total_bytes].map(display);
        if bytes >= self.total_bytes {
            return Error::limit(format!(
                "{what} needs about {need} on the GPU, which has {total}; solve on the CPU"
            ));
        }
        Error::limit(format!("{what} needs about {need} on the GPU and may take {limit} there; raise "))
            .option("gpu_memory_limit")
            .text(" or solve on the CPU")
    }
}

impl Usage {
    pub(crate) fn on_host(host_bytes: u64) -> Self {
        Self { host_bytes, gpu_bytes: 0, cards: None }
    }
}

impl GpuCards {
    /// Returns what the user is told.
    pub(crate) fn notice(self, budget: GpuBudget) -> String {
        let Self { count, total, street } = self;
        let deals = if street == Street::Flop { "flops".into() } else { format!("{street} cards") };
        format!(
            "the spot needs more than the {} that it may take on the GPU, so the GPU solves {count} of its {total} \
             {deals} and the CPU the other {}",
            display(budget.bytes),
            total - count,
        )
    }
}

impl SpotMemory<'_> {
    /// Gives a GPU as much of the whole spot as its `budget` allows, and the rest to so many CPU `threads`. It is an
    /// error if the GPU can take nothing.
    pub(crate) fn with_gpu(&self, precision: Precision, threads: usize, budget: GpuBudget) -> Result<Usage> {
        let plan_bytes: f64 = self.size.levels.iter().map(LevelSize::plan_bytes).sum();
        let beside_gpu = (PLANS_BESIDE_A_GPU * plan_bytes) as u64;

        let mut gpu_bytes = self.device_bytes(precision, budget.capacity);
        if gpu_bytes <= budget.bytes {
            let without_state = self.part(0.0).host_bytes(precision, 1).saturating_add(beside_gpu);
            let host_bytes = without_state.min(self.host_bytes(precision, 1));
            return Ok(Usage { host_bytes, gpu_bytes, cards: None });
        }
        let runouts = &self.counts.runouts;
        let shares = leading_shares(runouts);
        for (count, share) in shares.iter().enumerate().skip(1).rev() {
            gpu_bytes = self.part(share.most).device_bytes(precision, budget.capacity);
            if gpu_bytes <= budget.bytes {
                let on_cpu = self.part(1.0 - share.least).host_bytes(precision, threads);
                let cards = GpuCards { count, total: shares.len(), street: runouts.layers[1].street };
                return Ok(Usage {
                    host_bytes: on_cpu.saturating_add(beside_gpu),
                    gpu_bytes,
                    cards: Some(cards),
                });
            }
        }
        Err(budget
            .refusal(if shares.len() > 1 { "even one card of the spot" } else { "the spot" }, gpu_bytes))
    }

    /// Refuses a solve of which the GPU can take nothing, or leaves the host more than fits on one thread.
    pub(crate) fn check_with_gpu(
        &self,
        limits: &Limits,
        precision: Precision,
        budget: GpuBudget,
    ) -> Result<()> {
        let usage = self.with_gpu(precision, 1, budget)?;
        if usage.host_bytes <= limits.memory_bytes {
            return Ok(());
        }
        // Where the whole spot is past the limit too, its refusal says what to cut.
        let [on_gpu, on_host] = [usage.gpu_bytes, usage.host_bytes].map(display);
        let context = format!("with {on_gpu} on the GPU the host must still hold {on_host}");
        self.check(limits, precision).map_err(|refusal| refusal.at(&context))?;
        limits.check_memory("about", usage.host_bytes).map_err(|refusal| refusal.at(context))
    }
}

/// The share of the hands that lie below some cards of the first deal, in the streets where it is least and most.
#[derive(Debug, Clone, Copy)]
struct Share {
    least: f64,
    most: f64,
}

/// Returns, for each card of the first deal, the share of the cards that come before it.
fn leading_shares(runouts: &Runouts) -> Vec<Share> {
    let cards = runouts.layers.get(1).map_or(0, |layer| layer.runouts.len());
    let mut shares = vec![Share { least: 1.0, most: 0.0 }; cards];
    for layer in &runouts.layers[1..] {
        let mut hands_by_card = vec![0; cards];
        for board in layer.runouts.clone() {
            if let Some(card) = runouts.first_deal(board) {
                hands_by_card[card] += runouts.all[board].hands.iter().sum::<usize>();
            }
        }
        let all = hands_by_card.iter().sum::<usize>().max(1);
        let mut before = 0;
        for (share, hands) in shares.iter_mut().zip(hands_by_card) {
            let own = before as f64 / all as f64;
            *share = Share { least: share.least.min(own), most: share.most.max(own) };
            before += hands;
        }
    }
    shares
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;
    use crate::holdem::Spot;

    const FLOP: &str = include_str!("../../tests/spots/flop_3bet.toml");
    const RIVER: &str = include_str!("../../tests/spots/river_full_rake.toml");

    fn parse(text: &str) -> Spot {
        Spot::parse(text, &Limits::with_memory(u64::MAX)).unwrap()
    }

    fn budget(bytes: u64) -> GpuBudget {
        GpuBudget {
            capacity: Capacity { multiprocessors: 40, shared_bytes: 64 << 10 },
            bytes,
            total_bytes: u64::MAX,
            is_given: true,
        }
    }

    /// Regrets and sums at `f64`, which are nearly all of the flop's memory.
    fn state_bytes(spot: &Spot) -> u64 {
        16 * spot.entries()
    }

    #[test]
    fn a_larger_budget_gives_the_gpu_more_cards_and_the_two_devices_hold_the_whole_state() {
        let spot = parse(FLOP);
        let memory = SpotMemory::new(spot.counts(), None);
        let whole = memory.device_bytes(Precision::F64, budget(0).capacity);
        let mut last_count = 0;
        for bytes in [whole / 2, whole / 4 * 3, whole - 1] {
            let usage = memory.with_gpu(Precision::F64, 1, budget(bytes)).unwrap();
            let GpuCards { count, total, .. } = usage.cards.unwrap();
            assert!(last_count < count && count < total);
            assert!(usage.gpu_bytes <= bytes && bytes < usage.gpu_bytes + 2 * whole / total as u64);
            assert!(usage.gpu_bytes + usage.host_bytes > state_bytes(&spot));
            last_count = count;
        }
        assert_eq!(memory.with_gpu(Precision::F64, 1, budget(whole)).unwrap().cards, None);
    }

    #[test]
    fn the_host_needs_no_room_for_the_state_on_a_gpu() {
        let spot = parse(FLOP);
        let memory = SpotMemory::new(spot.counts(), None);
        let limits = Limits::with_memory(state_bytes(&spot) / 2);
        assert!(memory.check(&limits, Precision::F64).is_err());
        memory.check_with_gpu(&limits, Precision::F64, budget(u64::MAX)).unwrap();
        let refusal =
            memory.check_with_gpu(&limits, Precision::F64, budget(limits.memory_bytes)).unwrap_err();
        assert!(refusal.to_string().contains("the host must still hold"), "{refusal}");
    }

    #[test]
    fn a_budget_that_holds_no_card_is_refused_by_the_name_of_its_option() {
        for text in [FLOP, RIVER] {
            let spot = parse(text);
            let memory = SpotMemory::new(spot.counts(), None);
            let refusal = memory.with_gpu(Precision::F32, 1, budget(1000)).unwrap_err();
            assert_eq!(refusal.kind(), ErrorKind::Limit);
            assert!(
                refusal.to_string().contains("may take 1.0 kB there; raise `gpu_memory_limit`"),
                "{refusal}"
            );
        }
    }

    #[test]
    fn the_notice_says_how_the_cards_are_divided() {
        let notice = GpuCards { count: 30, total: 49, street: Street::Turn }.notice(budget(8_000_000_000));
        assert!(
            notice.contains("8.0 GB") && notice.ends_with("30 of its 49 turn cards and the CPU the other 19")
        );
    }
}
