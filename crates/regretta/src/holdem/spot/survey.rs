//! From a description to a spot: first all that can be known without the tree, and then the tree.

use std::sync::{Arc, OnceLock};

use super::census::{Census, MAX_NODES, busiest};
use super::description::{Description, Fault, Part, Warning};
use super::memory;
use super::rules::Rules;
use super::{SpotData, Summary, builder};
use crate::holdem::Scope;
use crate::holdem::lock::{Lock, Locks};
use crate::{Error, Limits, Precision};

/// An upper bound of what a node and the action that leads to it take in a betting tree.
const TREE_BYTES_PER_NODE: u64 = 80;

/// Checks and counts a description. The spot that it gives has no tree, no locks and no warnings yet.
pub(super) fn survey<'a>(
    description: &'a Description,
    warnings: &mut Vec<Warning>,
) -> Result<(Rules<'a>, SpotData), Fault> {
    let ranges = description.check(warnings)?;
    let mut rules = Rules::new(description);
    warnings.extend(rules.merged_at_root());
    rules.apply_edits(warnings)?;
    let census = Census::take(&rules)?;

    let Description { ref board, pot, stack, rake, isomorphism, .. } = *description;
    let root = rules.root();
    let root_actions = rules.actions(&root);
    let summary = Summary::unmeasured(board, pot, stack, root_actions, rake.of(pot) == 0.0);
    let scope = Scope::least(board, &ranges, isomorphism)
        .keeping(description.locks.iter().map(|wish| &wish.reach), board);
    let (tree, betting, layout) = (Arc::default(), description.to_string().into(), OnceLock::new());
    let mut spot = SpotData {
        board: board.clone(),
        pot,
        ranges,
        tree,
        betting,
        isomorphism,
        scope,
        locks: Locks::default(),
        summary,
        stakes: rules.stakes.clone().into(),
        layout,
    };
    spot.measure(census);
    Ok((rules, spot))
}

/// Gives a surveyed spot its tree and its locks.
pub(super) fn complete(rules: &Rules<'_>, mut spot: SpotData, limits: &Limits) -> Result<SpotData, Fault> {
    let footprint = &spot.summary.footprint;
    let (nodes, streets) = (footprint.census.nodes(), footprint.census.streets);
    let street = busiest(|street| streets[street.index()].nodes);
    if nodes > MAX_NODES {
        let message = format!(
            "the betting tree has {nodes} nodes, most of them on the {street}, and the limit is {MAX_NODES}; \
             a solve would need about {} of memory; use fewer or larger sizes, or cap the raises, as with \
             `max_raises = 3`",
            memory::size(spot.summary.memory_bytes(None, None)),
        );
        return Err((Part::Street(street), Error::limit(message)));
    }
    if nodes * TREE_BYTES_PER_NODE > limits.memory_bytes {
        footprint.check(limits, Precision::SPOT_DEFAULT, None).map_err(|e| (Part::Street(street), e))?;
    }
    spot.tree = builder::tree(rules, nodes as usize).into();
    let locks = rules.config.locks.iter().enumerate().map(|(index, wish)| {
        Lock::named(spot.walker(), &wish.line, wish.reach.clone(), &wish.frequencies)
            .map_err(|error| (Part::Lock(index), error))
    });
    let locks = locks.collect::<Result<_, _>>()?;
    spot.add_locks(locks);
    Ok(spot)
}
