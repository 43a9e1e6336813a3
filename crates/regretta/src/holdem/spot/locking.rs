//! Locks and unlocks the decisions of a spot.

use std::sync::Arc;

use super::stored::{StoredBetting, StoredNode};
use super::{LockSpec, Spot, SpotConfig, SpotData};
use crate::holdem::betting::{Node, NodeId};
use crate::holdem::cards::bits;
use crate::holdem::lock::{self, Lock, LockedDecision, Locks, Table, is_free};
use crate::holdem::{Combo, Line, Range, Step, Street};
use crate::{Error, Result, mix};

/// A spot's tables as its config carries them. They fit only the board and the betting that they were made for.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct KeptTables {
    board: u64,
    shape: Vec<StoredNode>,
    pub tables: Vec<Table>,
}

impl Spot {
    /// Fixes the strategy of some `hands`, or of all, at the decision after a line such as `check, bet 66, call, Qh`.
    /// In place of a card, `*` stands for every card. Actions that `frequencies` leaves out are never taken, and a
    /// later lock of a hand replaces an earlier one. The rest is solved against the locks, so values and
    /// exploitability are those of the locked game. Clones of the spot stay as they are.
    ///
    /// ```
    /// # use regretta::{Limits, holdem::Spot};
    /// # let text = "board = 'Ks 9d 7h 4c 2s'\npot = 1\nstack = 1\nranges = { oop = 'AA', ip = 'QQ,JJ' }\nriver.bet = 'pot'";
    /// # let mut spot = Spot::parse(text, &Limits::default())?;
    /// spot.lock("allin", None, &[("fold", 1.0)])?;
    /// spot.lock("allin", Some(&"QQ+".parse()?), &[("fold", 0.25), ("call", 0.75)])?;
    /// # Ok::<(), regretta::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the line leads to no choice, an action does not exist, the frequencies do not add up to 1, or `hands` has
    /// a weight other than 0 and 1.
    pub fn lock(&mut self, line: &str, hands: Option<&Range>, frequencies: &[(&str, f64)]) -> Result<()> {
        let read = || {
            let line = lock::parse_line(line)?;
            // At the decision, the error for a word that is no action can list those that are.
            let walker = self.data.walker().follow(&line)?;
            let frequencies = frequencies.iter().map(|&(action, share)| Ok((walker.read(action)?, share)));
            let frequencies = frequencies.collect::<Result<_>>()?;
            Ok(LockSpec::new(line, hands.map(lock::hands).transpose()?, frequencies))
        };
        self.add_lock(&read().map_err(|error: Error| error.at("cannot lock"))?)
    }

    /// As [`lock`](Self::lock), with no text to read.
    ///
    /// # Errors
    ///
    /// If the line leads to no choice, an action does not exist, or the frequencies do not add up to 1.
    pub fn add_lock(&mut self, lock: &LockSpec) -> Result<()> {
        lock::check_count(self.data.locks.len() + 1)?;
        let lock = Lock::from_spec(self.data.walker(), lock)?;
        let spot = Arc::make_mut(&mut self.data);
        if let Some(warning) = spot.lock_warning(&lock) {
            spot.summary.warnings.push(warning);
        }
        spot.add_locks(vec![lock]);
        Ok(())
    }

    /// Locks each hand to its own strategy. The array is as [`Cursor::strategy`](crate::Cursor::strategy) gives it: a row
    /// for each action, with an entry for each of the 1,326 combos. A combo that has only zeros, or is outside the player's
    /// range, stays as it is. Hands that play alike count as one lock.
    ///
    /// # Errors
    ///
    /// If the line leads to no choice, the array has another shape, a hand's probabilities do not add up to 1, or no hand
    /// has any.
    pub fn lock_array(&mut self, line: &str, strategy: &[impl AsRef<[f64]>]) -> Result<()> {
        let locks = self.data.array_locks(line, strategy).map_err(|error| error.at("cannot lock"))?;
        lock::check_count(self.data.locks.len() + locks.len())?;
        Arc::make_mut(&mut self.data).add_locks(locks);
        Ok(())
    }

    /// Removes every lock, also those that leaks and freezing have made. Incentives stay, and removed actions do not return.
    pub fn unlock(&mut self) {
        self.set_locks(Locks::default());
    }

    /// Removes the locks at the end of a line, in which `*` is every card. What was locked for more cards than the line
    /// has stays, on these cards too.
    ///
    /// # Errors
    ///
    /// If the line leads to no decision.
    pub fn unlock_at(&mut self, line: &Line) -> Result<()> {
        let end = self.data.walker().follow(line)?;
        end.player()?;
        self.set_locks(self.data.locks.without(end.id(), &end.line().cards().collect::<Vec<_>>()));
        Ok(())
    }

    fn set_locks(&mut self, locks: Locks) {
        let mut spot = SpotData { locks, ..SpotData::clone(&self.data) };
        spot.scope = spot.least_scope();
        *self = Self::changed(spot);
    }

    /// How many decisions of the betting tree have a lock, on any board and for any hand.
    pub fn locks(&self) -> usize {
        self.data.locks.decisions().len()
    }

    /// Checks that [`to_toml`](Self::to_toml) gives the whole spot. If not, its text says so, and is refused when it is read.
    ///
    /// # Errors
    ///
    /// If it has strategies that were [taken from a solution](crate::leaks), which only its config and a solution file keep.
    pub fn check_fits_toml(&self) -> Result<()> {
        self.config().check_fits_toml()
    }

    /// The same spot, in which each of these replaces any table of its decision.
    pub(crate) fn with_tables(&self, tables: impl IntoIterator<Item = Table>) -> Self {
        let mut spot = SpotData::clone(&self.data);
        spot.add_tables(tables);
        Self { data: Arc::new(spot) }
    }
}

impl SpotData {
    /// The one way in which a spot gets locks. They may break its symmetry, and they take memory.
    pub(super) fn add_locks(&mut self, locks: Vec<Lock>) {
        let scope = self.scope.clone().keeping(locks.iter().map(|lock| &lock.scope), &self.board);
        for lock in locks {
            if !self.locks.has_any_at(lock.node) {
                self.measure_lock(LockedDecision { node: lock.node, cards: lock.scope.cards.len() });
            }
            self.locks.push(lock);
        }
        if scope != self.scope {
            self.scope = scope;
            self.measure(self.summary.counts.census);
        }
    }

    pub(super) fn add_tables(&mut self, tables: impl IntoIterator<Item = Table>) {
        let mut tables = tables.into_iter().peekable();
        if tables.peek().is_some() {
            tables.for_each(|table| self.locks.set_table(table));
            self.scope = self.locks.narrow(self.scope.clone(), &self.board);
            self.measure(self.summary.counts.census);
        }
    }

    /// Adds the tables of the config from which it is being built.
    pub(super) fn add_kept_tables(&mut self, kept: &KeptTables) -> Result<()> {
        if kept.board != bits(&self.board)
            || kept.shape != StoredBetting::new(&self.tree, Street::of(&self.board)).nodes
        {
            return Err(Error::input(
                "the spot has strategies that were taken from a solution, and they fit no other board or betting; \
                 solve the new spot without its locks, and apply the leaks to that",
            ));
        }
        self.add_tables(kept.tables.iter().cloned());
        Ok(())
    }

    /// Returns its config with its locks and its tables.
    pub(super) fn locked_config(&self) -> SpotConfig {
        let mut config = SpotConfig::clone(&self.config);
        config.locks = self.locks.iter().map(|lock| lock.to_spec(&self.tree)).collect();
        config.tables = self.has_leaks_of_this_tree().then(|| KeptTables {
            board: bits(&self.board),
            shape: StoredBetting::new(&self.tree, Street::of(&self.board)).nodes,
            tables: self.locks.tables().cloned().collect(),
        });
        config
    }

    /// Whether it has leaks that would not cover a tree with more sizes, as tables do not.
    pub(crate) fn has_leaks_of_this_tree(&self) -> bool {
        self.locks.tables().len() > 0
    }

    /// The locked decisions, in order.
    pub(crate) fn locked_nodes(&self) -> Vec<NodeId> {
        self.locks.decisions().iter().map(|decision| decision.node).collect()
    }

    /// Returns, for each node, how many cards come between the root and it.
    pub(crate) fn cards_before_nodes(&self) -> Vec<usize> {
        let mut cards = vec![0; self.tree.nodes.len()];
        for (index, node) in self.tree.nodes.iter().enumerate() {
            if let Node::Deal { next } = node {
                let is_flop = self.board.is_empty() && cards[index] == 0;
                cards[next.0 as usize] = cards[index] + if is_flop { 3 } else { 1 };
            }
            node.actions().iter().for_each(|(_, child)| cards[child.0 as usize] = cards[index]);
        }
        cards
    }

    pub(crate) fn array_locks(&self, line: &str, rows: &[impl AsRef<[f64]>]) -> Result<Vec<Lock>> {
        let walker = self.walker().follow(&lock::parse_line(line)?)?;
        let player = walker.player()?;
        lock::check_length(&walker.line().to_string())?;
        let actions = walker.actions().len();
        if rows.len() != actions || rows.iter().any(|row| row.as_ref().len() != Combo::COUNT) {
            let place = walker.line().place();
            return Err(Error::input(format!(
                "the array needs {actions} rows, one for each action {place}, of 1,326 entries each"
            )));
        }
        let mut strategies = Vec::new();
        for &combo in
            self.scope.hands[player.0].iter().filter(|combo| combo.bits() & bits(walker.board()) == 0)
        {
            let given: Vec<f64> = rows.iter().map(|row| row.as_ref()[combo.index()]).collect();
            if !is_free(&given) {
                let named: Vec<(usize, f64)> = given.into_iter().enumerate().collect();
                strategies
                    .push((combo, mix::from_names(&named, actions, Ok).map_err(|error| error.at(combo))?));
            }
        }
        if strategies.is_empty() {
            return Err(Error::input("the array has a strategy for none of the player's hands"));
        }
        let strategies = strategies.iter().map(|(combo, strategy)| (*combo, &strategy[..]));
        Ok(Lock::by_hand(walker.line(), walker.id(), player, strategies))
    }

    /// Warns of a lock that holds for none of its player's hands, which was most likely meant for the other's, or on no flop that is solved.
    pub(super) fn lock_warning(&self, lock: &Lock) -> Option<String> {
        let is_unsolved = |step: &&Step| match step {
            Step::Flop(flop) => !self.solves_flop(*flop),
            _ => false,
        };
        if let Some(flop) = lock.line.steps().iter().find(is_unsolved) {
            let place = lock.line.place();
            return Some(format!(
                "the lock {place} has no effect: `{flop}` is not among the flops, in any suits"
            ));
        }
        let player = lock.player.0;
        if self.ranges[player].combos().any(|(combo, _)| lock.scope.holds(combo)) {
            return None;
        }
        let name = ["OOP", "IP"][player];
        Some(format!(
            "the lock {} has no effect: {name} acts there, and has none of its hands",
            lock.line.place()
        ))
    }
}
