//! From a config to a spot: first all that can be known without the tree, and then the tree.

use std::sync::{Arc, OnceLock};

use bytesize::ByteSize;

use super::census::{Census, MAX_NODES, busiest};
use super::config::{Part, live_ranges};
use super::root::Root;
use super::rules::Rules;
use super::state::{Stakes, State};
use super::{Spot, SpotConfig, SpotData, Summary, tree};
use crate::holdem::bunching::Bunching;
use crate::holdem::cards::bits;
use crate::holdem::leak::Leak;
use crate::holdem::lock::{Lock, LockScope, Locks};
use crate::holdem::{Action, Range, Scope, Street};
use crate::{Error, ErrorKind, Limits, Result};

/// An upper bound of what a node and the action that leads to it take in a betting tree.
const TREE_BYTES_PER_NODE: u64 = 96;

/// Says what a solve would take, for the messages that refuse a tree. Only the engines know that.
pub(crate) struct SolveMemory {
    pub bytes: fn(&Summary) -> u64,
    /// Refuses a solve that is past the limits.
    pub check: fn(&Summary, &Limits) -> Result<()>,
}

impl SpotConfig {
    /// Implements [`build`](Self::build).
    pub(crate) fn build_with(&self, limits: &Limits, solve: &SolveMemory) -> Result<Spot> {
        let (rules, mut spot) = self.count()?;
        self.check_tree_size(&spot.summary, limits, solve)?;
        self.check_folded_leave_a_deal(&spot, limits)?;
        spot.tree = tree::build(&rules, spot.summary.counts.census.nodes() as usize).into();
        for (index, leak) in self.leaks.iter().enumerate() {
            let place = self.place(Part::Leak(index));
            Leak::check_count(index + 1).map_err(|error| place.locate(error))?;
            spot.add_configured_leak(leak).map_err(|error| place.locate(error.at(leak.title())))?;
        }
        if let Some(tables) = &self.tables {
            spot.add_kept_tables(tables)?;
        }
        let mut locks = Vec::with_capacity(self.locks.len());
        for (index, spec) in self.locks.iter().enumerate() {
            let place = || self.place(Part::Lock(index));
            let lock = Lock::from_spec(spot.walker(), spec).map_err(|error| place().locate(error))?;
            if let Some(warning) = spot.lock_warning(&lock) {
                spot.summary.warnings.push(place().warning(&warning));
            }
            locks.push(lock.sharing_line_with(locks.last()));
        }
        spot.add_locks(locks);
        Ok(Spot { data: Arc::new(spot) })
    }

    /// Implements [`summary`](Self::summary).
    pub(crate) fn summary_with(&self, limits: &Limits, solve: &SolveMemory) -> Result<Summary> {
        let mut summary = self.count()?.1.summary;
        if self.locks.is_empty() && self.leaks.is_empty() && self.tables.is_none() {
            return Ok(summary);
        }
        match self.build_with(limits, solve) {
            Err(error) if error.kind() == ErrorKind::Limit => {
                let (what, part) =
                    if self.locks.is_empty() { ("leaks", Part::Leak(0)) } else { ("locks", Part::Lock(0)) };
                let warning = format!("the {what} are not checked, since the tree is too large to build");
                summary.warnings.push(self.place(part).warning(&warning));
                Ok(summary)
            }
            built => Ok(built?.summary().clone()),
        }
    }

    /// Checks and counts the config. The spot that it gives has no tree, locks or leaks yet.
    fn count(&self) -> Result<(Rules<'_>, SpotData)> {
        let mut warnings = self.spelling_warnings().to_vec();
        self.check(&mut warnings)?;
        let rules = Rules::new(self, &mut warnings)?;
        let board = &rules.root.board;
        let ranges = live_ranges(board, self.ranges())
            .map_err(|(player, error)| self.place(Part::Range(player)).locate(error))?;
        let census = Census::take(&rules)?;
        if board.is_empty() {
            self.check_flops(census.last_choice() > Some(Street::Preflop), &mut warnings)?;
            let State { player, opens, .. } = rules.root.state;
            let may_limp = self.seats[player.0].sizes.get(&Street::Preflop).is_none_or(|sizes| sizes.limp);
            if opens && !may_limp && rules.root_actions().contains(&Action::Call) {
                let warning =
                    "`limp = false` has no effect, since the first player has no raise to make instead";
                warnings.push((self.place(Part::Street(Street::Preflop)), warning.into()));
            }
        }

        let lock_scopes: Vec<_> = self.locks.iter().map(LockScope::of).collect();
        let scope = Scope::least(board, &ranges, self.isomorphism)
            .with_folded(&self.folded)
            .keeping(&lock_scopes, board);
        let mut config = self.kept();
        config.leaks.clear();
        let mut spot = SpotData::new(
            config,
            rules.stakes.clone(),
            rules.root.clone(),
            ranges,
            scope,
            rules.root_actions(),
        );
        self.check_pot_value(spot.summary.pot_value)?;
        spot.measure(census);
        warnings.sort_by_cached_key(|(place, warning)| (place.line(), warning.clone()));
        spot.summary.warnings = warnings.iter().map(|(place, warning)| place.warning(warning)).collect();
        spot.summary.warnings.dedup();
        spot.summary.range_files = self.range_files().to_vec();
        Ok((rules, spot))
    }

    fn check_folded_leave_a_deal(&self, spot: &SpotData, limits: &Limits) -> Result<()> {
        let Some(bunching) = &spot.bunching else { return Ok(()) };
        let place = self.place(Part::Folded(0));
        limits.check_memory("at least", bunching.bytes()).map_err(|error| place.locate(error))?;
        if spot.can_deal(bits(&spot.board)) {
            return Ok(());
        }
        Err(place.locate(Error::input(
            "the folded ranges leave no deal: the players' hands and the board always have a card twice; widen a range",
        )))
    }

    fn check_tree_size(&self, summary: &Summary, limits: &Limits, solve: &SolveMemory) -> Result<()> {
        let census = &summary.counts.census;
        let nodes = census.nodes();
        let street = busiest(|street| census.streets[street.index()].nodes);
        let locate = |error| self.place(Part::Street(street)).locate(error);
        if nodes > MAX_NODES {
            return Err(locate(Error::limit(format!(
                "the betting tree has {nodes} nodes, most of them on the {street}, and the limit is {MAX_NODES}; \
                 a solve would need about {} of memory; use fewer or larger sizes, or cap the raises, as with \
                 `max_raises = 3`",
                ByteSize((solve.bytes)(summary)).display().si(),
            ))));
        }
        if nodes * TREE_BYTES_PER_NODE > limits.memory_bytes {
            (solve.check)(summary, limits).map_err(locate)?;
        }
        Ok(())
    }
}

impl SpotData {
    /// A spot with no tree and no locks, which is yet to be measured.
    pub(super) fn new(
        config: SpotConfig,
        stakes: Stakes,
        root: Root,
        ranges: [Range; 2],
        scope: Scope,
        root_actions: Vec<Action>,
    ) -> Self {
        let summary = Summary::unmeasured(&config, &stakes, &root, root_actions);
        Self {
            board: root.board.clone(),
            pot: summary.pot,
            ranges,
            bunching: (!config.folded.is_empty())
                .then(|| Bunching::new(bits(&config.board), config.folded.clone()).into()),
            tree: Arc::default(),
            isomorphism: config.isomorphism,
            scope,
            locks: Locks::default(),
            summary,
            root,
            stakes: stakes.into(),
            config: config.into(),
            stored_betting: None,
            layout: OnceLock::new(),
        }
    }
}
