//! Infosets whose strategy is fixed. To a solver they are moves of chance.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::{DefaultHashBuilder, HashTable};
use serde::{Deserialize, Serialize};

use super::tree::{Infoset, InfosetData, Tree};
use super::{GameTree, Player};
use crate::{Error, Result, mix};

/// Maps the number of a locked infoset to the probability of each of its actions.
pub(crate) type Locks = BTreeMap<u32, Vec<f64>>;

/// The first locks of a game look for their infosets one by one, which is quicker than to index the names.
const LOCKS_WITHOUT_INDEX: usize = 8;

/// The infosets of a tree, by their names.
#[derive(Debug)]
pub(super) struct NameIndex {
    hasher: DefaultHashBuilder,
    infosets: HashTable<Infoset>,
}

/// A lock as a solution's file has it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StoredLock {
    pub infoset: u32,
    pub strategy: Vec<f64>,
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
        let id = self.infoset_to_lock(player, infoset)?;
        let actions = self.tree.infoset(id).actions;
        let strategy = mix::from_names(frequencies, actions.count as usize, |name| {
            super::find::action(&*self.tree, actions, name)
        });
        let strategy = strategy.map_err(|error| error.at(format_args!("cannot lock `{infoset}`")))?;
        Arc::make_mut(&mut self.locks).insert(id.0, strategy);
        Ok(())
    }

    fn infoset_to_lock(&self, player: Option<Player>, name: &str) -> Result<Infoset> {
        let tree = &*self.tree;
        if self.locks() >= LOCKS_WITHOUT_INDEX
            && let Some(infoset) =
                tree.name_index.get_or_init(|| NameIndex::of(tree)).find_unique(tree, player, name)
        {
            return Ok(infoset);
        }
        // This search also words the error for a name that no infoset has, or several.
        super::find::named(tree, player, name)
    }

    /// Removes every lock.
    pub fn unlock(&mut self) {
        self.locks = Arc::default();
    }

    /// How many infosets are locked.
    pub fn locks(&self) -> usize {
        self.locks.len()
    }

    /// Lists every infoset, and whether its player has a choice there: it has several actions and no lock.
    pub(crate) fn choices(&self) -> impl Iterator<Item = (&InfosetData, bool)> {
        self.tree
            .infosets
            .iter()
            .zip(0..)
            .map(|(infoset, id)| (infoset, infoset.actions.count > 1 && !self.locks.contains_key(&id)))
    }

    pub(crate) fn stored_locks(&self) -> Vec<StoredLock> {
        self.locks
            .iter()
            .map(|(&infoset, strategy)| StoredLock { infoset, strategy: strategy.clone() })
            .collect()
    }

    /// Gives the game the locks of a solution's file. They are checked, since the file may be damaged.
    pub(crate) fn with_stored_locks(self, stored: Vec<StoredLock>) -> Result<Self> {
        let lock = |StoredLock { infoset, strategy }| {
            let actions =
                self.tree.infosets.get(infoset as usize).map(|infoset| infoset.actions.count as usize);
            let actions =
                actions.filter(|&count| count > 1).ok_or_else(|| Error::input("a lock is at no choice"))?;
            mix::check(&strategy, actions).map(|()| (infoset, strategy))
        };
        let locks = stored.into_iter().map(lock).collect::<Result<Locks>>()?;
        Ok(Self { locks: locks.into(), ..self })
    }
}

impl NameIndex {
    fn of(tree: &Tree) -> Self {
        let hasher = DefaultHashBuilder::default();
        let hash = |&infoset: &Infoset| hasher.hash_one(tree.infoset_name(infoset));
        let mut infosets = HashTable::with_capacity(tree.infosets.len());
        for infoset in (0..tree.infosets.len() as u32).map(Infoset) {
            infosets.insert_unique(hash(&infoset), infoset, hash);
        }
        Self { hasher, infosets }
    }

    /// Finds the infoset with this name, if just one has it among those of `player` or of all.
    fn find_unique(&self, tree: &Tree, player: Option<Player>, name: &str) -> Option<Infoset> {
        let mut found = self.infosets.iter_hash(self.hasher.hash_one(name)).copied().filter(|&infoset| {
            tree.infoset_name(infoset) == name
                && player.is_none_or(|player| player == tree.infoset(infoset).player())
        });
        let first = found.next()?;
        found.next().is_none().then_some(first)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;
    use crate::game::find::named;

    #[test]
    fn many_locks_find_their_infosets_in_one_index_of_the_names() {
        let mut game = GameTree::load("leduc_poker", &Limits::default()).unwrap();
        let tree = game.tree.clone();
        let choices = game.infosets().filter(|infoset| infoset.actions().count() > 1);
        let choices: Vec<_> = choices.map(|infoset| Infoset(infoset.index() as u32)).collect();
        for (count, &infoset) in choices.iter().enumerate() {
            assert_eq!(tree.name_index.get().is_some(), count > LOCKS_WITHOUT_INDEX);
            let name = tree.infoset_name(infoset);
            game.lock(name, Some(tree.infoset(infoset).player()), &[("#1", 1.0)]).unwrap();
            assert!(game.locks.contains_key(&infoset.0), "{name}");
        }
        let index = tree.name_index.get().unwrap();
        for &infoset in &choices {
            let name = tree.infoset_name(infoset);
            for player in [None, Some(Player(0)), Some(Player(1))] {
                let has_it = player.is_none_or(|player| player == tree.infoset(infoset).player());
                assert_eq!(index.find_unique(&tree, player, name), has_it.then_some(infoset), "{name}");
            }
        }
        let error = game.lock("no such name", None, &[("#1", 1.0)]).unwrap_err().to_string();
        assert_eq!(error, named(&*tree, None, "no such name").unwrap_err().to_string());
    }
}
