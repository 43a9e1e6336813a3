//! Spots that are made from another: with other ranges, in a wider scope, or from a later node on.

use std::sync::Arc;

use super::census::Census;
use super::config::live_ranges;
use super::{Spot, SpotData};
use crate::Result;
use crate::holdem::betting::{BettingTree, Node, NodeId};
use crate::holdem::lock::Lock;
use crate::holdem::{Card, Line, Range, Scope, Street};

impl Spot {
    /// The same board, betting and locks with other ranges, as for [retargeting](crate::Solver::retarget) a solver.
    ///
    /// # Errors
    ///
    /// If the board empties a range, or no pair of hands can be dealt.
    pub fn with_ranges(&self, oop: &Range, ip: &Range) -> Result<Self> {
        let ranges = live_ranges(self.board(), [oop, ip]).map_err(|(_, error)| error)?;
        let mut spot = SpotData { ranges, ..SpotData::clone(&self.data) };
        Arc::make_mut(&mut spot.config).set_ranges([oop, ip]);
        Ok(Self::changed(SpotData { scope: spot.least_scope(), ..spot }))
    }

    /// The same spot, to be solved for all that `scope` allows too.
    pub(crate) fn within(&self, scope: &Scope) -> Self {
        let scope = scope.join(&self.data.least_scope(), self.board());
        if scope == self.data.scope {
            self.clone()
        } else {
            Self::changed(SpotData { scope, ..SpotData::clone(&self.data) })
        }
    }

    /// Measures a spot again that has changed but for its tree.
    pub(super) fn changed(mut spot: SpotData) -> Self {
        spot.measure(spot.summary.counts.census);
        Self { data: Arc::new(spot) }
    }

    /// The river that starts at the decision `root`, for all of this spot's hands. Its node `i` is this spot's
    /// `root + i`, and its payoffs still count from this spot's root. It is for solving only: its config and its
    /// walker are not those of its tree.
    pub(crate) fn river(&self, root: NodeId, board: &[Card], ranges: [&Range; 2]) -> Result<Self> {
        let ranges = live_ranges(board, ranges).map_err(|(_, error)| error)?;
        let mut nodes = Vec::new();
        let mut open = 1;
        while open > 0 {
            let mut node = self.data.tree.nodes[root.0 as usize + nodes.len()].clone();
            if let Node::Decision { actions, .. } = &mut node {
                actions.iter_mut().for_each(|(_, child)| child.0 -= root.0);
                open += actions.len();
            }
            open -= 1;
            nodes.push(node);
        }
        let within = root.0..root.0 + nodes.len() as u32;
        let dealt = &board[self.board().len()..];
        let locks =
            self.data.locks.iter().filter(|lock| within.contains(&lock.node.0) && lock.scope.is_on(dealt));
        let locks = locks.map(|lock| {
            let mut lock = Lock::clone(lock);
            lock.node.0 -= root.0;
            lock.line = Line::default();
            lock.scope.cards.clear();
            lock
        });
        let locks = locks.collect();
        let tree = Arc::new(BettingTree { nodes });
        let census = Census::of(&tree, Street::River);
        let plain = self.data.scope.clone().without_symmetry();
        let scope = plain.join(&plain, board);
        let mut spot =
            SpotData { board: board.into(), ranges, tree, scope, locks, ..SpotData::clone(&self.data) };
        spot.measure(census);
        Ok(Self { data: Arc::new(spot) })
    }
}
