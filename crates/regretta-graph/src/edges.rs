//! The order of a graph's nodes: edges that are inferred from what they use, and edges that are stated.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::sync::atomic::{AtomicU64, Ordering};

use crate::NodeId;
use crate::graph::Depth;

/// The identity of something that nodes can race on: some memory or a condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Resource(u64);

impl Resource {
    /// Every node reads this, so one that writes it comes after all earlier nodes and before all later ones.
    pub(crate) const ORDER: Self = Self(0);

    pub(crate) fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Edges {
    pub(crate) depth: Depth,
    /// For each node, the nodes that it waits for, in ascending order.
    dependencies: Vec<Vec<NodeId>>,
    users: HashMap<Resource, Users>,
    /// The edges that were stated, each from and to.
    pub(crate) stated: Vec<[NodeId; 2]>,
    /// The nodes as they were added, but for each coming after those that it waits for.
    order: Vec<NodeId>,
    /// Whether some edge leads to a node that was added earlier.
    is_shuffled: bool,
}

#[derive(Clone, Debug, Default)]
struct Users {
    last_writer: Option<NodeId>,
    readers_since: Vec<NodeId>,
}

impl Edges {
    pub(crate) fn at_depth(depth: Depth) -> Self {
        Self { depth, ..Self::default() }
    }

    pub(crate) fn id(&self, index: usize) -> NodeId {
        NodeId(index, self.depth)
    }

    /// Adds a node after the last writer of all that it uses, and after the readers of all that it writes.
    pub(crate) fn add(&mut self, uses: impl IntoIterator<Item = (Resource, Access)>) -> NodeId {
        let node = self.id(self.dependencies.len());
        let mut hazards = Vec::new();
        for (resource, access) in uses {
            let users = self.users.entry(resource).or_default();
            hazards.extend(users.last_writer);
            match access {
                Access::Read => users.readers_since.push(node),
                Access::Write => {
                    hazards.append(&mut users.readers_since);
                    users.last_writer = Some(node);
                }
            }
        }
        hazards.retain(|&other| other != node);
        self.dependencies.push(self.without_implied(hazards));
        self.order.push(node);
        node
    }

    /// Makes `to` wait for `from`, or returns the nodes of the cycle that this would close, from `to` on.
    pub(crate) fn state(&mut self, from: NodeId, to: NodeId) -> Result<(), Vec<NodeId>> {
        let may_shuffle = self.is_shuffled || from >= to;
        if let Some(cycle) = may_shuffle.then(|| self.path(to, from)).flatten() {
            return Err(cycle);
        }
        self.stated.push([from, to]);
        let own = &mut self.dependencies[to.0];
        if let Err(place) = own.binary_search(&from) {
            own.insert(place, from);
        }
        if may_shuffle {
            self.is_shuffled = true;
            self.sort();
        }
        Ok(())
    }

    pub(crate) fn dependencies(&self, node: NodeId) -> &[NodeId] {
        self.dependencies.get(node.0).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn order(&self) -> &[NodeId] {
        &self.order
    }

    /// The nodes along some chain of edges from `first` to `last`.
    fn path(&self, first: NodeId, last: NodeId) -> Option<Vec<NodeId>> {
        let (mut next, mut open) = (vec![None; self.dependencies.len()], vec![last]);
        while let Some(node) = open.pop() {
            if node == first {
                return Some(std::iter::successors(Some(first), |node| next[node.0]).collect());
            }
            for &earlier in &self.dependencies[node.0] {
                if next[earlier.0].is_none() {
                    next[earlier.0] = Some(node);
                    open.push(earlier);
                }
            }
        }
        None
    }

    fn sort(&mut self) {
        let mut waiting: Vec<usize> = self.dependencies.iter().map(Vec::len).collect();
        let mut dependents = vec![Vec::new(); waiting.len()];
        for (node, own) in self.dependencies.iter().enumerate() {
            own.iter().for_each(|earlier| dependents[earlier.0].push(node));
        }
        let mut ready: BinaryHeap<_> =
            (0..waiting.len()).filter(|&node| waiting[node] == 0).map(Reverse).collect();
        self.order.clear();
        while let Some(Reverse(node)) = ready.pop() {
            self.order.push(self.id(node));
            for &later in &dependents[node] {
                waiting[later] -= 1;
                ready.extend((waiting[later] == 0).then_some(Reverse(later)));
            }
        }
    }

    /// Drops the nodes that another of them already waits for, so that a chain reaches the driver as a
    /// straight line.
    fn without_implied(&self, mut nodes: Vec<NodeId>) -> Vec<NodeId> {
        nodes.sort_unstable();
        nodes.dedup();
        let [NodeId(first, _), .., NodeId(last, _)] = nodes[..] else { return nodes };
        // Nearly all edges point backwards, so one sweep from the last node finds nearly every ancestor.
        let mut implied = vec![false; last + 1 - first];
        for index in (first..=last).rev() {
            if implied[index - first] || nodes.binary_search(&self.id(index)).is_ok() {
                for earlier in
                    self.dependencies[index].iter().filter(|earlier| (first..index).contains(&earlier.0))
                {
                    implied[earlier.0 - first] = true;
                }
            }
        }
        nodes.retain(|node| !implied[node.0 - first]);
        nodes
    }
}
