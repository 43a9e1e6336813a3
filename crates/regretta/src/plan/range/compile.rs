//! Compiles a spot to a [`RangePlan`].

use super::{Level, Node, PAYOFF_SIZE, RangePlan, Subtree, Weights, boards};
use crate::holdem::Spot;
use crate::holdem::betting::{self, BettingTree, NodeId};
use crate::plan::{Units, scale_for};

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
    pub(crate) const LATE: Self = Self { above: 40, share: 12 };
    /// For many slow workers, to whom the top level is a queue.
    pub(crate) const EARLY: Self = Self { above: 16, share: 5 };
}

impl RangePlan {
    pub(crate) fn compile(spot: &Spot, weights: Weights, cut: Cut) -> Self {
        let spot = &*spot.0;
        let decisions = count_decisions(&spot.tree);
        let is_cut = spot.board.len() == 5 && decisions[0] > cut.above;
        let units = units(&spot.tree, spot.pot);
        let mut compiler = Compiler {
            tree: &spot.tree,
            units: &units,
            nodes: Vec::new(),
            next_roots: vec![NodeId(0)],
            cut: is_cut.then(|| (decisions[0] / cut.share, decisions)),
        };
        let mut levels = boards::levels(spot, is_cut);
        for level in &mut levels {
            compiler.fill(level);
            compiler.cut = None;
        }
        let nodes = compiler.nodes;

        let root_actions = match spot.tree.node(NodeId(0)) {
            betting::Node::Decision { actions, .. } if actions.len() > 1 => Some(actions.len()),
            _ => None,
        };
        Self { nodes, levels, root_actions, weights: weights.hands, mass: weights.mass, units }
    }
}

/// Each player starts with half the pot, so that without rake a showdown has no sure part.
fn units(tree: &BettingTree, pot: f64) -> Units {
    let payoffs = tree.nodes.iter().flat_map(|node| match *node {
        betting::Node::Fold { payoffs } => payoffs,
        betting::Node::Showdown { win, lose } => [win, lose],
        _ => [pot / 2.0; 2],
    });
    let largest = payoffs.map(|payoff| (payoff - pot / 2.0).abs()).fold(0.0, f64::max);
    Units { scale: scale_for(largest) / PAYOFF_SIZE, offsets: vec![pot / 2.0; 2] }
}

/// The decisions at and under each node.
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
    nodes: Vec<Node>,
    /// What the ports of the level being filled lead to.
    next_roots: Vec<NodeId>,
    /// While the top of a river spot is filled: the most decisions of a lower subtree, and each node's count.
    cut: Option<(usize, Vec<usize>)>,
}

impl Compiler<'_> {
    fn fill(&mut self, level: &mut Level) {
        for root in std::mem::take(&mut self.next_roots) {
            let (rows, ports, nodes) = (level.rows, self.next_roots.len(), self.nodes.len());
            let root = self.add(root, &mut level.rows);
            level.subtrees.push(Subtree {
                root,
                rows: [0, 1].map(|player| rows[player]..level.rows[player]),
                ports: ports..self.next_roots.len(),
                terminals: self.nodes[nodes..]
                    .iter()
                    .filter(|node| matches!(node, Node::Terminal { .. }))
                    .count(),
            });
        }
    }

    /// The betting tree bounds the length of a line, and so this recursion.
    fn add(&mut self, id: NodeId, rows: &mut [usize; 2]) -> usize {
        let value = |payoff: f64| (payoff - self.units.offsets[0]) / self.units.scale;
        let is_cut =
            self.cut.as_ref().is_some_and(|(most, counts)| (2..=*most).contains(&counts[id.0 as usize]));
        let node = match *self.tree.node(id) {
            betting::Node::Decision { .. } if is_cut => self.port(id),
            betting::Node::Deal { next } => self.port(next),
            betting::Node::Fold { payoffs } => Node::Terminal { sure: payoffs.map(value), stake: 0.0 },
            betting::Node::Showdown { win, lose } => Node::Terminal {
                sure: [(value(win) + value(lose)) / 2.0; 2],
                stake: (value(win) - value(lose)) / 2.0,
            },
            betting::Node::Decision { ref actions, .. } if actions.len() == 1 => {
                return self.add(actions[0].1, rows);
            }
            betting::Node::Decision { player, ref actions } => {
                let row = rows[player.0];
                rows[player.0] += actions.len();
                let children = actions.iter().map(|&(_, child)| self.add(child, rows)).collect();
                Node::Decision { player: player.0, row, children }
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
