//! Infers edges, so that a graph gives the result of running its nodes in the order they were added.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::NodeId;

/// The identity of something that nodes can race on: a buffer or a condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Resource(u64);

impl Resource {
    pub(crate) fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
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
    /// For each node, the earlier nodes that it waits for, in ascending order.
    dependencies: Vec<Vec<NodeId>>,
    users: HashMap<Resource, Users>,
}

#[derive(Clone, Debug, Default)]
struct Users {
    last_writer: Option<NodeId>,
    readers_since: Vec<NodeId>,
}

impl Edges {
    /// Adds a node after the last writer of all that it uses, and after the readers of all that it writes.
    pub(crate) fn add(&mut self, uses: &[(Resource, Access)]) -> NodeId {
        let node = NodeId(self.dependencies.len());
        let mut hazards = Vec::new();
        for &(resource, access) in uses {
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
        node
    }

    pub(crate) fn dependencies(&self, node: NodeId) -> &[NodeId] {
        self.dependencies.get(node.0).map_or(&[], Vec::as_slice)
    }

    /// All that the nodes use, which is what a loop around them uses.
    pub(crate) fn uses(&self) -> Vec<(Resource, Access)> {
        let access = |users: &Users| if users.last_writer.is_some() { Access::Write } else { Access::Read };
        self.users.iter().map(|(&resource, users)| (resource, access(users))).collect()
    }

    /// Drops the nodes that another of them already waits for, so that a chain reaches the driver as a
    /// straight line.
    fn without_implied(&self, mut nodes: Vec<NodeId>) -> Vec<NodeId> {
        nodes.sort_unstable();
        nodes.dedup();
        let [NodeId(first), .., NodeId(last)] = nodes[..] else { return nodes };
        // Edges point backwards, so one sweep from the last node finds every ancestor.
        let mut implied = vec![false; last + 1 - first];
        for index in (first..=last).rev() {
            if implied[index - first] || nodes.binary_search(&NodeId(index)).is_ok() {
                for earlier in self.dependencies[index].iter().filter(|earlier| earlier.0 >= first) {
                    implied[earlier.0 - first] = true;
                }
            }
        }
        nodes.retain(|node| !implied[node.0 - first]);
        nodes
    }
}
