//! Compiles a spot to a [`RangePlan`].

use std::collections::BTreeMap;

use super::matrices::{Plane, Product};
use super::{
    Level, Locked, Node, NodePlace, Payoffs, RangePlan, RootChoice, Shares, Subtree, Weights, boards,
    terminal,
};
use crate::holdem::betting::{self, BettingTree, NodeId};
use crate::holdem::spot::SpotData;
use crate::holdem::{ShowdownPayoffs, Spot};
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
        (spot.board().len() == 5 && spot.data.bunching.is_none() && decisions[0] > self.above)
            .then(|| (decisions[0] / self.share, decisions))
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
            spot,
            units: &units,
            has_choice: spot.tree.has_choice(),
            products: Vec::new(),
            paid_at_deals: BTreeMap::new(),
            locked: Vec::new(),
            nodes: Vec::new(),
            next_roots: vec![Root { id: NodeId(0), port: 0, checkdown: None }],
            places: vec![None; spot.tree.nodes.len()],
            level: 0,
            cut: cut_at,
        };
        let mut products = Vec::new();
        for level in levels {
            compiler.fill(level);
            if !compiler.products.is_empty() {
                level.planes =
                    super::size::planes(&spot.summary.counts, runouts.layers[compiler.level].street);
            }
            products.push(std::mem::take(&mut compiler.products));
            compiler.level += 1;
            compiler.cut = None;
        }
        let Compiler { nodes, places, mut locked, paid_at_deals, .. } = compiler;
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
            bunching: spot.bunching.clone(),
            is_from_preflop: spot.is_from_preflop(),
            products,
            paid_at_deals,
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

/// The start of a subtree that is yet to be added.
struct Root {
    id: NodeId,
    port: usize,
    /// After a flop of a subset, the subtree gives only what its betting adds to this.
    checkdown: Option<Payoffs>,
}

struct Compiler<'a> {
    spot: &'a SpotData,
    units: &'a Units,
    has_choice: Vec<bool>,
    locked: Vec<Locked>,
    nodes: Vec<Node>,
    places: Vec<Option<NodePlace>>,
    paid_at_deals: BTreeMap<NodeId, [f64; 2]>,
    /// The number of the level being filled.
    level: usize,
    /// What its ports lead to, and what they add.
    next_roots: Vec<Root>,
    products: Vec<Product>,
    /// From [`Cut::applies`], while the top of a river spot is filled.
    cut: Option<(usize, Vec<usize>)>,
}

impl Compiler<'_> {
    fn fill(&mut self, level: &mut Level) {
        for Root { id, port, checkdown } in std::mem::take(&mut self.next_roots) {
            let rows = level.rows;
            let ports = level.ports.len();
            let nodes = self.nodes.len();
            let mut root = self.add(id, level);
            if let Some(checkdown) = checkdown {
                let port = self.port(None, level);
                let less_checkdown = self.over_runouts(checkdown.negated(), port);
                root = self.push(Node::Both([root, less_checkdown]));
            }
            level.subtrees.push(Subtree {
                root,
                port,
                rows: [0, 1].map(|player| rows[player]..level.rows[player]),
                ports: ports..level.ports.len(),
                terminals: self.nodes[nodes..]
                    .iter()
                    .filter(|node| matches!(node, Node::Terminal(_)))
                    .count(),
            });
        }
    }

    /// The betting tree bounds the length of a line, and so this recursion.
    fn add(&mut self, id: NodeId, level: &mut Level) -> usize {
        let is_cut =
            self.cut.as_ref().is_some_and(|(most, counts)| (2..=*most).contains(&counts[id.0 as usize]));
        match *self.spot.tree.node(id) {
            betting::Node::Decision { .. } if is_cut => {
                let port = self.port(Some((id, None)), level);
                self.push(Node::Port(port))
            }
            betting::Node::Deal { next } => self.deal(id, next, level),
            betting::Node::Fold { payoffs, .. } => {
                self.terminal(Payoffs::at_fold(payoffs, self.units), level)
            }
            betting::Node::Showdown { payoffs, .. } => {
                self.terminal(Payoffs::at_showdown(payoffs, self.units), level)
            }
            betting::Node::Decision { ref actions, .. } if actions.len() == 1 => {
                self.add(actions[0].1, level)
            }
            betting::Node::Decision { player, ref actions } => {
                let row = level.rows[player.0];
                self.places[id.0 as usize] = Some(NodePlace { level: self.level, index: row });
                level.rows[player.0] += actions.len();
                let locks = self.spot.locks.at(id).cloned();
                let is_locked = locks.is_some();
                if let Some(locks) = locks {
                    let rows = row..level.rows[player.0];
                    self.locked.push(Locked { level: self.level, player: player.0, rows, locks });
                    level.rows[player.0] += 1;
                }
                let children = actions.iter().map(|&(_, child)| self.add(child, level)).collect();
                self.push(Node::Decision { player: player.0, row, children, is_locked })
            }
        }
    }

    fn deal(&mut self, id: NodeId, next: NodeId, level: &mut Level) -> usize {
        self.places[id.0 as usize] = Some(NodePlace { level: self.level, index: level.ports.len() });
        let is_settled = self.spot.is_from_preflop() && !self.has_choice[id.0 as usize];
        let is_sampled = self.level == 0 && self.spot.summary.counts.runouts.samples_flops;
        if !is_settled && !is_sampled {
            let port = self.port(Some((next, None)), level);
            return self.push(Node::Port(port));
        }
        let checkdown = Payoffs::at_showdown(self.spot.tree.checkdown(id), self.units);
        self.paid_at_deals.insert(id, checkdown.means());
        let port = self.port((!is_settled).then_some((next, Some(checkdown))), level);
        self.over_runouts(checkdown, port)
    }

    fn terminal(&mut self, payoffs: Payoffs, level: &mut Level) -> usize {
        if self.spot.bunching.is_none() {
            return self.push(Node::Terminal(payoffs));
        }
        let port = self.port(None, level);
        self.multiply(port, payoffs.seats)
    }

    /// Adds a showdown after all cards to come. What it pays against any hand takes no matrix.
    fn over_runouts(&mut self, payoffs: Payoffs, port: usize) -> usize {
        let means = self.push(Node::Terminal(Payoffs::fixed(payoffs.means())));
        let product = self.multiply(port, payoffs.seats);
        self.push(Node::Both([product, means]))
    }

    fn multiply(&mut self, port: usize, seats: [ShowdownPayoffs; 2]) -> usize {
        self.products.push(Product { port, factors: [0, 1].map(|hero| Plane::factors(seats[hero], hero)) });
        self.push(Node::Port(port))
    }

    /// Adds a port, which may lead to a node and its [checkdown](Root::checkdown). Returns its number.
    fn port(&mut self, to: Option<(NodeId, Option<Payoffs>)>, level: &mut Level) -> usize {
        let port = level.ports.len();
        level.ports.push(to.map(|_| self.next_roots.len()));
        self.next_roots.extend(to.map(|(id, checkdown)| Root { id, port, checkdown }));
        port
    }

    fn push(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }
}
