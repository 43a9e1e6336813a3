//! Locks and unlocks the decisions of a spot.

use std::sync::Arc;

use super::{Spot, SpotData};
use crate::Result;
use crate::holdem::betting::NodeId;
use crate::holdem::lock::{self, Lock, Locks, Reach};
use crate::holdem::{Card, Combo, Range};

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
        lock::check_count(self.0.locks.len() + 1)?;
        let reach = Reach::new(line, hands).map_err(|error| error.at("cannot lock"))?;
        let lock = Lock::named(self.0.walker(), line, reach, frequencies)?;
        let spot = Arc::make_mut(&mut self.0);
        spot.summary.warnings.extend(spot.doubt(&lock));
        spot.add_locks(vec![lock]);
        Ok(())
    }

    /// Removes every lock.
    pub fn unlock(&mut self) {
        let mut spot = SpotData { locks: Locks::default(), ..SpotData::clone(&self.0) };
        spot.scope = spot.least_scope();
        *self = Self::changed(spot);
    }

    /// How many decisions of the betting tree have a lock, on any board and for any hand.
    pub fn locks(&self) -> usize {
        self.0.locks.nodes().len()
    }
}

impl SpotData {
    /// The one way in which a spot gets locks. They may break its symmetry, and they take memory.
    pub(super) fn add_locks(&mut self, locks: Vec<Lock>) {
        let scope = self.scope.clone().keeping(locks.iter().map(|lock| &lock.reach), &self.board);
        for lock in locks {
            if self.locks.at(lock.node).is_none() {
                self.measure_lock(&lock);
            }
            self.locks.push(lock);
        }
        if scope != self.scope {
            self.scope = scope;
            self.measure(self.summary.footprint.census);
        }
    }

    /// In order.
    pub(crate) fn locked_nodes(&self) -> Vec<NodeId> {
        self.locks.nodes().collect()
    }

    /// For each combo, the strategy to which it is held at a decision after the cards `dealt`.
    pub(crate) fn locks_at(&self, node: NodeId, dealt: &[Card]) -> Vec<Option<&[f64]>> {
        let locks = self.locks.at(node).map(|locks| locks.on(dealt));
        Combo::all().map(|combo| locks.as_ref()?.strategy(combo)).collect()
    }

    /// A lock that holds for none of its player's hands was most likely meant for the other's.
    pub(super) fn doubt(&self, lock: &Lock) -> Option<String> {
        let player = lock.decision(&self.tree).0.0;
        let is_void = !self.ranges[player].combos().any(|(combo, _)| lock.reach.holds(combo));
        is_void.then(|| {
            let (place, name) = (lock.line.place(), ["OOP", "IP"][player]);
            format!("the lock {place} has no effect: {name} acts there, and has none of its hands")
        })
    }
}
