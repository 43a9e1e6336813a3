//! All locks and tables of a spot.
//!
//! A spot with one more lock shares the earlier ones with the spot that it was made from, so a chain of such spots takes
//! linear time. The index is made when a lock is first looked up.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::{DecisionLocks, Lock, Table};
use crate::holdem::betting::NodeId;
use crate::holdem::{Card, Scope};

/// As a slice it has the locks in the order in which they were given, and no table.
#[derive(Clone, Default)]
pub(crate) struct Locks {
    newest: Option<Arc<Link>>,
    count: usize,
    tables: Arc<BTreeMap<NodeId, Table>>,
    /// In the order of their nodes.
    decisions: Arc<Vec<LockedDecision>>,
    index: OnceLock<Arc<Index>>,
}

/// A decision that has a lock or a table.
#[derive(Debug, Clone, Copy)]
pub(crate) struct LockedDecision {
    pub node: NodeId,
    /// How many cards come between the root and the decision.
    pub cards: usize,
}

struct Link {
    lock: Arc<Lock>,
    before: Option<Arc<Link>>,
}

struct Index {
    all: Vec<Arc<Lock>>,
    by_node: BTreeMap<NodeId, Arc<DecisionLocks>>,
}

impl Locks {
    pub(crate) fn push(&mut self, lock: Lock) {
        self.note(LockedDecision { node: lock.node, cards: lock.scope.cards.len() });
        let lock = lock.sharing_line_with(self.newest.as_ref().map(|link| &*link.lock));
        self.newest = Some(Arc::new(Link { lock: Arc::new(lock), before: self.newest.take() }));
        self.count += 1;
    }

    /// Replaces any table of that decision. A lock counts before it, whichever came first.
    pub(crate) fn set_table(&mut self, table: Table) {
        self.note(LockedDecision { node: table.node, cards: table.cards_before });
        Arc::make_mut(&mut self.tables).insert(table.node, table);
    }

    fn note(&mut self, decision: LockedDecision) {
        if let Err(place) = self.decisions.binary_search_by_key(&decision.node, |known| known.node) {
            Arc::make_mut(&mut self.decisions).insert(place, decision);
        }
        self.index = OnceLock::new();
    }

    /// How many locks there are, without the tables.
    pub(crate) fn len(&self) -> usize {
        self.count
    }

    /// Whether there is neither a lock nor a table.
    pub(crate) fn is_empty(&self) -> bool {
        self.decisions.is_empty()
    }

    /// The tables, in the order of their nodes.
    pub(crate) fn tables(&self) -> impl ExactSizeIterator<Item = &Table> {
        self.tables.values()
    }

    pub(crate) fn has_any_at(&self, node: NodeId) -> bool {
        self.decisions.binary_search_by_key(&node, |known| known.node).is_ok()
    }

    pub(crate) fn has_table_at(&self, node: NodeId) -> bool {
        self.tables.contains_key(&node)
    }

    pub(crate) fn decisions(&self) -> &[LockedDecision] {
        &self.decisions
    }

    pub(crate) fn at(&self, node: NodeId) -> Option<&Arc<DecisionLocks>> {
        self.index().by_node.get(&node)
    }

    /// Gives up the symmetry of a `scope` on `board` that they break.
    pub(crate) fn narrow(&self, scope: Scope, board: &[Card]) -> Scope {
        let scope = scope.keeping(self.iter().map(|lock| &lock.scope), board);
        let symmetry = self.tables().fold(scope.symmetry, |kept, table| kept.common(&table.symmetry));
        Scope { symmetry, ..scope }
    }

    fn index(&self) -> &Index {
        if let Some(index) = self.index.get() {
            return index;
        }
        // It is made outside the cell's lock, for which a process that is forked meanwhile would wait for ever.
        let links = std::iter::successors(self.newest.as_deref(), |link| link.before.as_deref());
        let mut all: Vec<_> = links.map(|link| link.lock.clone()).collect();
        all.reverse();
        let mut by_node: BTreeMap<_, _> =
            self.tables().map(|table| (table.node, Arc::new(DecisionLocks::over(table.clone())))).collect();
        for lock in &all {
            Arc::make_mut(by_node.entry(lock.node).or_default()).push(lock.clone());
        }
        self.index.get_or_init(|| Arc::new(Index { all, by_node }))
    }
}

impl Deref for Locks {
    type Target = [Arc<Lock>];

    fn deref(&self) -> &Self::Target {
        &self.index().all
    }
}

impl fmt::Debug for Locks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).entries(self.tables()).finish()
    }
}

impl Drop for Link {
    /// Drops the earlier links one by one, since recursion would overflow the stack.
    fn drop(&mut self) {
        let mut before = self.before.take();
        while let Some(mut link) = before.and_then(Arc::into_inner) {
            before = link.before.take();
        }
    }
}
