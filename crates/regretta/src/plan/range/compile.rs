//! Compiles a spot to a [`RangePlan`].

use super::{
    Level, Locked, Node, NodePlace, Payoffs, RangePlan, RootChoice, Shares, Subtree, Weights, boards,
    terminal,
};
use crate::holdem::Spot;
use crate::holdem::betting::{self, BettingTree, NodeId};
use crate::holdem::lock::Locks;
use crate::plan::Units;

/// A river spot has a single board, so a large one is cut into two levels, whose lower subtrees can run side by
/// side.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cut {
    /// A spot with no more decisions than this stays whole.
    above: usize,
    /// No lower subtree has more than one in this many of the decisions.
    share: usize,
}

impl Cut {
    /// For workers that are fast alone, and that small subtrees leave with idle SIMD lanes.
    pub(crate) const LATE: Self = Self { above: 40, share: 5 };
    /// For many slow workers, to whom the top level is a queue.
    pub(crate) const EARLY: Self = Self { above: 16, share: 5 };
    /// For workers that have other spots to keep them busy.
    pub(crate) const NEVER: Self = Self { above: usize::MAX, share: 1 };

    /// Returns, if the spot is to be cut, the most decisions of a lower subtree, and each node's count.
    fn applies(self, spot: &Spot) -> Option<(usize, Vec<usize>)> {
        let decisions = count_decisions(&spot.data.tree);
        (spot.board().len() == 5 && decisions[0] > self.above).then(|| (decisions[0] / self.share, decisions))
    }
}

impl RangePlan {
    /// Compiles a spot, or with `part` only the boards of that rank.
    pub(crate) fn compile(spot: &Spot, weights: Weights, cut: Cut, part: Option<(&Shares, usize)>) -> Self {
        let (mut levels, shard) = boards::levels(spot, cut.applies(spot).is_some(), part);
        let plan = Self::fill(spot, weights, cut, &mut levels);
        Self { levels: levels.into(), shard: shard.map(Into::into), ..plan }
    }

    /// Returns this plan with the weights and payoffs of a spot that has the same board, scope, shape of betting and
    /// locked decisions.
    pub(crate) fn retargeted(&self, spot: &Spot, weights: Weights) -> Self {
        let mut unused: Vec<_> = self.levels.iter().map(|_| Level::default()).collect();
        Self {
            levels: self.levels.clone(),
            shard: self.shard.clone(),
            ..Self::fill(spot, weights, self.cut, &mut unused)
        }
    }

    /// Gives the levels their subtrees, and returns the rest of the plan.
    fn fill(spot: &Spot, weights: Weights, cut: Cut, levels: &mut [Level]) -> Self {
        let cut_at = cut.applies(spot);
        let runouts = spot.runouts().clone();
        let spot = &*spot.data;
        let offsets = spot.pricing().even_values();
        let largest_payoff = terminal::largest_payoff(&spot.tree, offsets);
        let units =
            Units { scale: terminal::scale(largest_payoff, spot.summary.pot_value), offsets: offsets.into() };
        let mut compiler = Compiler {
            tree: &spot.tree,
            units: &units,
            locks: &spot.locks,
            locked: Vec::new(),
            nodes: Vec::new(),
            next_roots: vec![NodeId(0)],
            places: vec![None; spot.tree.nodes.len()],
            level: 0,
            cut: cut_at,
        };
        for level in levels {
            compiler.fill(level);
            compiler.level += 1;
            compiler.cut = None;
        }
        let Compiler { nodes, places, mut locked, .. } = compiler;
        locked.sort_unstable_by_key(Locked::place);

        let root_choice = match spot.tree.node(NodeId(0)) {
            betting::Node::Decision { player, actions } if actions.len() > 1 => {
                Some(RootChoice { player: player.0, actions: actions.len() })
            }
            _ => None,
        };
        let Weights { hands: weights, mass } = weights;
        Self {
            nodes,
            levels: [].into(),
            runouts,
            places,
            locked,
            cut,
            shard: None,
            root_choice,
            weights,
            mass,
            units,
            largest_payoff,
        }
    }
}

/// Returns the decisions at and under each node.
fn count_decisions(tree: &BettingTree) -> Vec<usize> {
    let mut counts = vec![0; tree.nodes.len()];
    for (index, node) in tree.nodes.iter().enumerate().rev() {
        if let betting::Node::Decision { actions, .. } = node {
            counts[index] = 1 + actions.iter().map(|(_, child)| counts[child.0 as usize]).sum::<usize>();
        }
    }
    counts
}

struct Compiler<'a> {
    tree: &'a BettingTree,
    units: &'a Units,
    locks: &'a Locks,
    locked: Vec<Locked>,
    nodes: Vec<Node>,
    places: Vec<Option<NodePlace>>,
    /// The number of the level being filled.
    level: usize,
    /// What the ports of the level being filled lead to.
    next_roots: Vec<NodeId>,
    /// From [`Cut::applies`], while the top of a river spot is filled.
    cut: Option<(usize, Vec<usize>)>,
}

impl Compiler<'_> {
    fn fill(&mut self, level: &mut Level) {
        for root in std::mem::take(&mut self.next_roots) {
            let rows = level.rows;
            let ports = self.next_roots.len();
            let nodes = self.nodes.len();
            let root = self.add(root, &mut level.rows);
            level.subtrees.push(Subtree {
                root,
                rows: [0, 1].map(|player| rows[player]..level.rows[player]),
                ports: ports..self.next_roots.len(),
                terminals: self.nodes[nodes..]
                    .iter()
                    .filter(|node| matches!(node, Node::Terminal(_)))
                    .count(),
            });
        }
    }

    /// The betting tree bounds the length of a line, and so this recursion.
    fn add(&mut self, id: NodeId, rows: &mut [usize; 2]) -> usize {
        let is_cut =
            self.cut.as_ref().is_some_and(|(most, counts)| (2..=*most).contains(&counts[id.0 as usize]));
        let node = match *self.tree.node(id) {
            betting::Node::Decision { .. } if is_cut => self.port(id),
            betting::Node::Deal { next } => {
                self.places[id.0 as usize] =
                    Some(NodePlace { level: self.level, index: self.next_roots.len() });
                self.port(next)
            }
            betting::Node::Fold { payoffs, .. } => Node::Terminal(Payoffs::at_fold(payoffs, self.units)),
            betting::Node::Showdown { payoffs, .. } => {
                Node::Terminal(Payoffs::at_showdown(payoffs, self.units))
            }
            betting::Node::Decision { ref actions, .. } if actions.len() == 1 => {
                return self.add(actions[0].1, rows);
            }
            betting::Node::Decision { player, ref actions } => {
                let row = rows[player.0];
                self.places[id.0 as usize] = Some(NodePlace { level: self.level, index: row });
                rows[player.0] += actions.len();
                let locks = self.locks.at(id).cloned();
                let is_locked = locks.is_some();
                if let Some(locks) = locks {
                    self.locked.push(Locked {
                        level: self.level,
                        player: player.0,
                        rows: row..rows[player.0],
                        locks,
                    });
                    rows[player.0] += 1;
                }
                let children = actions.iter().map(|&(_, child)| self.add(child, rows)).collect();
                Node::Decision { player: player.0, row, children, is_locked }
            }
        };
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn port(&mut self, next: NodeId) -> Node {
        self.next_roots.push(next);
        Node::Port(self.next_roots.len() - 1)
    }
}
