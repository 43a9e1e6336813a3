//! Holds a tree, as it is or as it is expected to become, to the limits.

use super::estimate::Counts;
use super::tree::{InfosetData, PackedNode, Tree, TreeCounts};
use crate::{Error, ErrorKind, Limits, Recall, Result};

/// The limits under which a tree is built.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Budget {
    pub limits: Limits,
    /// Says what the solve takes that must fit beside the tree. Only the engines know that.
    pub solve_bytes: fn(&TreeCounts) -> u64,
    /// With `None` the builder refuses a game in which a player forgets.
    pub recall: Option<Recall>,
}

impl Budget {
    /// Returns the budget for a tree that need not be solved.
    pub(crate) fn for_tree_alone(limits: &Limits) -> Self {
        Self { limits: *limits, solve_bytes: |_| 0, recall: None }
    }

    /// Refuses a tree that is past the limits, or will be once it has reached the `expected` counts.
    pub(super) fn check(&self, tree: &Tree, scratch: Scratch, expected: &Counts) -> Result<()> {
        check_histories(tree.nodes.len() as u64)?;
        if expected.histories > Limits::MAX_HISTORIES as f64 {
            let known =
                expected.histories.is_finite().then(|| format!("at least {:.1e}", expected.histories));
            return Err(too_many_histories(known.as_deref().unwrap_or("too many")));
        }
        let histories = expected.histories.max(tree.nodes.len() as f64);
        if histories > self.limits.histories as f64 {
            let limit = self.limits.histories;
            let message =
                format!("the game has at least {histories:.1e} histories, past the limit of {limit}; raise ");
            return Err(Error::limit(message).option("history_limit"));
        }
        self.limits.check_memory("at least", self.bytes(tree, scratch, expected))
    }

    /// Returns the larger of the peaks while building and while solving.
    pub(super) fn bytes(&self, tree: &Tree, scratch: Scratch, expected: &Counts) -> u64 {
        let to_come = |total: f64, so_far: usize| (total - so_far as f64).max(0.0);
        let name_bytes = expected.name_bytes + expected.infosets * size_of::<usize>() as f64;
        let growth = to_come(expected.histories, tree.nodes.len()) * size_of::<PackedNode>() as f64
            + to_come(expected.infosets, tree.infosets.len()) * size_of::<InfosetData>() as f64
            + to_come(name_bytes, tree.infoset_names.bytes());
        let tree_bytes = tree.bytes().saturating_add(growth as u64);
        let so_far = tree.counts;
        let counts = TreeCounts {
            infosets: so_far.infosets.max(expected.infosets as u64),
            decisions: so_far.decisions.max(expected.decisions as u64),
            slots: so_far.slots.max(expected.slots as u64),
            payoffs: so_far.payoffs.max(expected.payoffs as u64),
            ..so_far
        };
        let solve = (self.solve_bytes)(&counts);
        scratch.with_tree(tree_bytes).max(tree_bytes.saturating_add(solve))
    }
}

/// The memory of a build that is not the tree's, and is free again before a solve.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Scratch {
    pub fixed: usize,
    pub growing: usize,
}

impl Scratch {
    /// Returns the peak of the whole build. A table that grows doubles its allocation.
    pub(super) fn with_tree(self, tree_bytes: u64) -> u64 {
        tree_bytes.saturating_mul(2).saturating_add(2 * self.growing as u64 + self.fixed as u64)
    }
}

pub(super) fn check_histories(at_least: u64) -> Result<()> {
    if at_least > Limits::MAX_HISTORIES { Err(too_many_histories("too many")) } else { Ok(()) }
}

fn too_many_histories(size: &str) -> Error {
    let millions = Limits::MAX_HISTORIES / 1_000_000;
    Error::limit(format!(
        "the game has {size} histories: the limit is {millions} million; make the game smaller"
    ))
}

/// Adds the way out for rules whose tree is past a limit.
pub(crate) fn or_sample(error: Error) -> Error {
    match error.kind() {
        ErrorKind::Limit => error.text(", or solve it by Monte Carlo CFR with ").option("sampling"),
        _ => error,
    }
}
