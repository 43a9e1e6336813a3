//! Infosets whose strategy is fixed. To a solver they are moves of chance.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::tree::InfosetData;
use super::{GameTree, Player};
use crate::{Error, Result, mix};

/// By the infoset's number, the probability of each action.
pub(crate) type Locks = BTreeMap<u32, Vec<f64>>;

/// A lock as a solution's file has it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StoredLock {
    infoset: u32,
    strategy: Vec<f64>,
}

impl GameTree {
    /// Fixes the strategy at the infoset with this name, among those of `player` or of all. `frequencies` names
    /// actions, or their positions as in `#1`, and those that it leaves out are never taken. Nobody may then deviate
    /// there, so values and exploitability are those of the locked game. Clones of the game stay as they are.
    ///
    /// ```
    /// # use regretta::{GameTree, Limits, Player};
    /// let mut game = GameTree::load("kuhn_poker", &Limits::default())?;
    /// game.lock("K", Some(Player(0)), &[("check", 0.25), ("bet", 0.75)])?;
    /// # Ok::<(), regretta::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there is no such infoset or action, the infoset has no choice, or the frequencies do not add up to 1.
    pub fn lock(&mut self, infoset: &str, player: Option<Player>, frequencies: &[(&str, f64)]) -> Result<()> {
        let id = super::find::named(&*self.0, player, infoset)?;
        let actions = self.0.infoset(id).actions;
        let strategy = mix::from_names(frequencies, actions.count as usize, |name| {
            super::find::action(&*self.0, actions, name)
        });
        let strategy = strategy.map_err(|error| error.at(format_args!("cannot lock `{infoset}`")))?;
        Arc::make_mut(&mut self.1).insert(id.0, strategy);
        Ok(())
    }

    /// Removes every lock.
    pub fn unlock(&mut self) {
        self.1 = Arc::default();
    }

    /// How many infosets are locked.
    pub fn locks(&self) -> usize {
        self.1.len()
    }

    /// Every infoset, and whether its player has a choice there.
    pub(crate) fn choices(&self) -> impl Iterator<Item = (&InfosetData, bool)> {
        self.0
            .infosets
            .iter()
            .zip(0..)
            .map(|(infoset, id)| (infoset, infoset.actions.count > 1 && !self.1.contains_key(&id)))
    }

    pub(crate) fn stored_locks(&self) -> Vec<StoredLock> {
        self.1.iter().map(|(&infoset, strategy)| StoredLock { infoset, strategy: strategy.clone() }).collect()
    }

    /// Checks the locks, which may come from anywhere.
    pub(crate) fn with_stored_locks(self, stored: Vec<StoredLock>) -> Result<Self> {
        let lock = |StoredLock { infoset, strategy }| {
            let actions = self.0.infosets.get(infoset as usize).map(|infoset| infoset.actions.count as usize);
            let actions =
                actions.filter(|&count| count > 1).ok_or_else(|| Error::input("a lock is at no choice"))?;
            mix::check(&strategy, actions).map(|()| (infoset, strategy))
        };
        let locks = stored.into_iter().map(lock).collect::<Result<Locks>>()?;
        Ok(Self(self.0, locks.into()))
    }
}

impl StoredLock {
    pub(crate) fn is_at(&self, infoset: u32) -> bool {
        self.infoset == infoset
    }
}
