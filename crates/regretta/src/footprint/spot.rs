//! The memory of a solve of a spot, the refusal of one that would not fit, and the loaders whose messages quote it.

use std::num::NonZeroUsize;
use std::path::Path;
use std::thread;

use bytesize::ByteSize;

use crate::engine::gpu::Capacity;
use crate::engine::range::{Footprint, Storage, cpu, cuda, reference};
use crate::game::Budget;
use crate::holdem::spot::{SolveMemory, SpotCounts, busiest};
use crate::holdem::{Flops, Spot, SpotConfig, Street, Summary};
use crate::plan::range::PlanSize;
use crate::{Error, GameTree, Limits, Precision, Result, Rule, Updates};

/// With fewer entries a state in `f32` fits in a large cache, so 16 bits gain neither time nor memory that matters.
const LEAST_ENTRIES_IN_16_BITS: f64 = 4e6;

/// The memory of the solves of one spot under one rule.
pub(crate) struct SpotMemory<'a> {
    pub(super) counts: &'a SpotCounts,
    pub(super) size: PlanSize<'a>,
    rule: Rule,
    updates: Updates,
}

impl<'a> SpotMemory<'a> {
    /// `None` is the rule that a solver picks. The updates alternate, and the process holds the whole spot.
    pub(crate) fn new(counts: &'a SpotCounts, rule: Option<Rule>) -> Self {
        let rule = rule.unwrap_or(Rule::SPOT_DEFAULT);
        Self { counts, size: PlanSize::new(counts, 1.0), rule, updates: Updates::Alternating }
    }

    pub(crate) fn with_updates(self, updates: Updates) -> Self {
        Self { updates, ..self }
    }

    /// Returns the same for a process or a device that holds `share` of the boards after the root's.
    pub(crate) fn part(&self, share: f64) -> Self {
        Self { size: PlanSize::new(self.counts, share), ..*self }
    }

    /// Returns the narrowest precision in which a solve of the whole spot starts by itself, as far as its counts tell.
    ///
    /// A lock's strategy is stored with the state, and in 16 bits would not be the one that was asked for. Other rules
    /// than the default may have regrets that outgrow a half, or sums that fade below it where play never comes.
    pub(crate) fn default_precision(&self) -> Precision {
        let has_cards_to_come = self.size.levels.len() > 1;
        let has_locks = self.counts.locked.as_flattened().iter().any(|locked| locked.decisions > 0);
        let entries: f64 = self.size.levels.iter().map(|level| level.entries(|hands| hands)).sum();
        let is_large = has_cards_to_come && entries >= LEAST_ENTRIES_IN_16_BITS;
        if is_large && !has_locks && self.rule == Rule::SPOT_DEFAULT {
            Precision::Bits16
        } else {
            Precision::F32
        }
    }

    pub(crate) fn storage(&self, precision: Precision) -> Storage {
        Storage { precision, rule: self.rule, updates: self.updates }
    }

    /// Returns the host memory on up to so many `threads`.
    pub(crate) fn host_bytes(&self, precision: Precision, threads: usize) -> u64 {
        self.on_cpu(precision, threads).total()
    }

    pub(crate) fn reference_bytes(&self) -> u64 {
        reference::footprint(&self.size).total()
    }

    pub(crate) fn device_bytes(&self, precision: Precision, capacity: Capacity) -> u64 {
        cuda::device_bytes(&self.size, self.storage(precision), capacity)
    }

    /// Refuses a solve that would not fit even on one thread, and says what to cut.
    pub(crate) fn check(&self, limits: &Limits, precision: Precision) -> Result<()> {
        let footprint = self.on_cpu(precision, 1);
        let bytes = footprint.total();
        if bytes <= limits.memory_bytes {
            return Ok(());
        }
        let street = busiest(|street| footprint.by_street[street.index()] as u64);
        let percent = 100.0 * footprint.by_street[street.index()] / footprint.by_street.iter().sum::<f64>();
        // Each line of an earlier street has its own copy of the later ones.
        let has_earlier = self.size.levels.iter().any(|level| level.street < street && level.decisions > 0.0);
        let or_earlier = if has_earlier { " or before it" } else { "" };
        let fits = |&precision: &Precision| self.host_bytes(precision, 1) <= limits.memory_bytes;
        let way_out = match [Precision::F32, Precision::Bits16].into_iter().find(fits) {
            Some(narrower) => {
                format!("precision {narrower} would fit, with {}", display(self.host_bytes(narrower, 1)))
            }
            None => "no narrower precision would fit".into(),
        };
        let smaller =
            self.smaller_preflop_spots(limits, precision).map_or(String::new(), |advice| advice + "; ");
        Err(Error::limit(format!(
            "the spot needs about {} of memory and the memory limit is {}; {smaller}the {street} takes {percent:.0}% of \
             it, so cut bet or raise sizes on the {street}{or_earlier}, set `max_raises` or narrow the ranges; \
             {way_out}",
            display(bytes),
            display(limits.memory_bytes),
        )))
    }

    /// Names the largest subset of flops with which a spot that deals them would fit, and the last street that would.
    fn smaller_preflop_spots(&self, limits: &Limits, precision: Precision) -> Option<String> {
        let [_, flops, ..] = &self.size.levels[..] else { return None };
        let last = self.size.levels.last().filter(|_| flops.street == Street::Flop)?.street;
        let fits = |share: f64, street: Street| {
            let size = PlanSize::until(self.counts, share * flops.share, street);
            Self { size, ..*self }.host_bytes(precision, 1) <= limits.memory_bytes
        };
        let flop_share = self.counts.runouts.share_of_largest_flop();
        let subset = |street: Street| {
            Flops::BUILT_IN_SIZES.into_iter().rfind(|&size| fits(size as f64 * flop_share, street))
        };
        let until = |street: Street| {
            format!("no bets on the {}", if street == Street::Flop { "turn or the river" } else { "river" })
        };
        let earlier = || [Street::Turn, Street::Flop].into_iter().filter(|&street| street < last);
        let with_subset = subset(last).map(|size| format!("`flops = {size}`"));
        let with_street = earlier().find(|&street| fits(1.0, street)).map(until);
        let with_both = || {
            earlier().find_map(|street| Some(format!("`flops = {}` and {}", subset(street)?, until(street))))
        };
        let ways: Vec<_> = with_subset.into_iter().chain(with_street.or_else(with_both)).collect();
        let ways = if ways.is_empty() { "no bets from the flop on".into() } else { ways.join(", or with ") };
        fits(0.0, Street::Preflop).then(|| format!("it would fit with {ways}"))
    }

    fn on_cpu(&self, precision: Precision, threads: usize) -> Footprint {
        cpu::footprint(&self.size, self.storage(precision), threads)
    }
}

pub(super) fn display(bytes: u64) -> impl std::fmt::Display {
    ByteSize(bytes).display().si()
}

/// The memory of a solve with the default options.
const DEFAULT_SOLVE: SolveMemory = SolveMemory {
    bytes: |summary| summary.memory_bytes(None, None),
    check: |summary, limits| {
        let memory = SpotMemory::new(&summary.counts, None);
        memory.check(limits, memory.default_precision())
    },
};

impl SpotConfig {
    /// Checks the config and builds its betting tree.
    ///
    /// # Errors
    ///
    /// If it is not a valid spot, or its tree is too large to build. Whether a solve fits within `limits` depends on
    /// its options, so the solver checks that.
    pub fn build(&self, limits: &Limits) -> Result<Spot> {
        self.build_with(limits, &DEFAULT_SOLVE)
    }

    /// Counts the tree without building it, so the spot may be far too large to solve. Only for the sake of its locks
    /// is a tree built, if `limits` allow.
    ///
    /// # Errors
    ///
    /// If it is not a valid spot, or its tree is too large even to count.
    pub fn summary(&self, limits: &Limits) -> Result<Summary> {
        self.summary_with(limits, &DEFAULT_SOLVE)
    }
}

impl Summary {
    /// Reads a spot file and counts its tree without building it, so the spot may be far too large to solve. Only
    /// for the sake of its locks is a tree built, if `limits` allow.
    ///
    /// # Errors
    ///
    /// If the file cannot be read or is not a valid spot, or its tree is too large even to count.
    pub fn load(path: impl AsRef<Path>, limits: &Limits) -> Result<Self> {
        SpotConfig::load(path)?.summary(limits)
    }

    /// Returns an estimate of the host memory of a solve. `None` is the default: the rule that a solver picks, and
    /// the narrowest [precision](crate::Options::precision) that a spot of this size starts in.
    pub fn memory_bytes(&self, precision: Option<Precision>, rule: Option<Rule>) -> u64 {
        let memory = SpotMemory::new(&self.counts, rule);
        let precision = precision.unwrap_or_else(|| memory.default_precision());
        let least = memory.host_bytes(precision, 1);
        // Asking the system for its threads takes longer than measuring a small spot.
        if memory.host_bytes(precision, usize::MAX) == least {
            return least;
        }
        memory.host_bytes(precision, thread::available_parallelism().map_or(1, NonZeroUsize::get))
    }
}

impl Spot {
    /// Reads a spot file. The range files that it names are sought beside it.
    ///
    /// # Errors
    ///
    /// If a file cannot be read or is not valid, or the betting tree is too large to build. Whether a solve
    /// fits within `limits` depends on its options, so the solver checks that.
    pub fn load(path: impl AsRef<Path>, limits: &Limits) -> Result<Self> {
        SpotConfig::load(path)?.build(limits)
    }

    /// Reads the text of a spot file, which messages call `spot`. The range files that it names are sought in
    /// the current folder.
    ///
    /// ```
    /// use regretta::Limits;
    /// use regretta::holdem::{Action, Spot};
    ///
    /// let text = r#"
    ///     board = "Ks 9d 7h 4c 2s"
    ///     pot = 100
    ///     stack = 300
    ///     ranges = { oop = "AA,33", ip = "QQ" }
    ///     river = { bet = ["50%", "allin"] }
    /// "#;
    /// let spot = Spot::parse(text, &Limits::default())?;
    /// assert_eq!(spot.root_actions(), [Action::Check, Action::Bet(50.0), Action::AllIn(300.0)]);
    /// # Ok::<(), regretta::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`load`](Self::load).
    pub fn parse(text: &str, limits: &Limits) -> Result<Self> {
        SpotConfig::parse(text)?.build(limits)
    }

    /// Returns an estimate of the host memory of a solve. `None` is the default: the rule that a solver picks, and
    /// the narrowest [precision](crate::Options::precision) that a spot of this size starts in.
    pub fn memory_bytes(&self, precision: Option<Precision>, rule: Option<Rule>) -> u64 {
        self.summary().memory_bytes(precision, rule)
    }

    /// As [`memory_bytes`](Self::memory_bytes), on at most so many CPU threads rather than those of this machine.
    pub fn memory_bytes_on(&self, threads: usize, precision: Option<Precision>, rule: Option<Rule>) -> u64 {
        let memory = SpotMemory::new(self.counts(), rule);
        memory.host_bytes(precision.unwrap_or_else(|| memory.default_precision()), threads)
    }

    /// Refuses a solve that would not fit, and says what to cut. It holds `share` of the later streets.
    #[cfg(test)]
    pub(crate) fn check_memory(
        &self,
        limits: &Limits,
        precision: Precision,
        rule: Rule,
        share: f64,
    ) -> Result<()> {
        SpotMemory::new(self.counts(), Some(rule)).part(share).check(limits, precision)
    }

    /// Returns the spot as an ordinary game, with a history for every pair of hands and every card. Its infosets have
    /// names like `AhKh: check, bet 66, call, Qh`, and the locks of its hands.
    ///
    /// # Errors
    ///
    /// If that game has more than 50 million histories or is past `limits`, as all but small spots are.
    pub fn to_game_tree(&self, limits: &Limits) -> Result<GameTree> {
        self.to_game_tree_within(Budget::to_solve(limits))
    }
}
