//! The betting of one street, and the passes down and up it.

use super::{Pair, add_scaled, dot, times, zeros};
use crate::holdem::betting::Node;
use crate::holdem::spot::Walker;
use crate::holdem::{Combo, ShowdownPayoffs, Spot};
use crate::{Error, Result};

/// For each node, the probability of each action with each combo, combo by combo. Only a decision has any.
pub(super) type Profile = Vec<Vec<f64>>;

pub(super) struct Trunk {
    pub spot: Spot,
    /// In prefix order, so a node comes before its children.
    pub nodes: Vec<TrunkNode>,
    /// The ranges at the root.
    pub weights: Pair,
    /// The stacks before anything was put in.
    stacks: [f64; 2],
}

pub(super) struct TrunkNode {
    pub walker: Walker,
    pub kind: Kind,
}

pub(super) enum Kind {
    Decision(Decision),
    Fold([f64; 2]),
    /// On the river, or after a called all-in.
    Showdown([ShowdownPayoffs; 2]),
    Leaf,
}

pub(super) struct Decision {
    pub player: usize,
    pub children: Vec<usize>,
    /// For each combo, the strategy to which a lock holds it. It is empty if there is no lock.
    held: Vec<Option<Box<[f64]>>>,
}

impl Decision {
    pub(super) fn held(&self, combo: usize) -> Option<&[f64]> {
        self.held.get(combo)?.as_deref()
    }

    /// Returns the strategy that `fill` writes for each combo, or that a lock gives it.
    pub(super) fn strategy(&self, mut fill: impl FnMut(usize, &mut [f64])) -> Vec<f64> {
        let mut strategy = vec![0.0; Combo::COUNT * self.children.len()];
        for (combo, own) in strategy.chunks_mut(self.children.len()).enumerate() {
            match self.held(combo) {
                Some(held) => own.copy_from_slice(held),
                None => fill(combo, own),
            }
        }
        strategy
    }
}

impl Trunk {
    pub(super) fn new(spot: &Spot) -> Result<Self> {
        let root = spot.data.walker();
        if root.actions().is_empty() {
            return Err(Error::input(
                "a card comes at the spot's root, so it has no street to solve; name that card in its line",
            ));
        }
        if spot.board().is_empty() || spot.data.bunching.is_some() {
            return Err(Error::input(
                "a depth-limited solve needs a board, and takes no folded ranges; solve the whole spot instead",
            ));
        }
        if spot.has_incentives() {
            return Err(Error::input(
                "a leaf's values cannot count an incentive; solve the whole spot, or leave the incentive out",
            ));
        }
        let mut trunk = Self {
            spot: spot.clone(),
            nodes: Vec::new(),
            weights: spot.data.ranges.each_ref().map(|range| range.weights().into()),
            stacks: spot.config().seats.map(|seat| seat.stack),
        };
        trunk.add(root);
        Ok(trunk)
    }

    /// Adds a node and all under it, and returns its index. The betting tree bounds this recursion.
    fn add(&mut self, walker: Walker) -> usize {
        let index = self.nodes.len();
        let kind = self.kind(&walker);
        self.nodes.push(TrunkNode { walker: walker.clone(), kind });
        let add_child = |action| {
            let mut child = walker.clone();
            child.act(action);
            self.add(child)
        };
        let children = (0..walker.actions().len()).map(add_child).collect();
        if let Kind::Decision(decision) = &mut self.nodes[index].kind {
            decision.children = children;
        }
        index
    }

    /// A decision has no children yet.
    fn kind(&self, walker: &Walker) -> Kind {
        let mut id = walker.id();
        loop {
            match *self.spot.data.tree.node(id) {
                Node::Deal { next } => id = next,
                Node::Fold { payoffs, .. } => return Kind::Fold(payoffs),
                Node::Showdown { payoffs, .. } => return Kind::Showdown(payoffs),
                Node::Decision { .. } if id != walker.id() => return Kind::Leaf,
                Node::Decision { player, .. } => {
                    let held = self.spot.data.locks.at(id).map_or(Vec::new(), |locks| {
                        let locks = locks.on(&[]);
                        Combo::all().map(|combo| locks.strategy(combo).map(Box::from)).collect()
                    });
                    return Kind::Decision(Decision { player: player.0, children: Vec::new(), held });
                }
            }
        }
    }

    /// Returns what each player has behind at a node.
    pub(super) fn stacks(&self, node: usize) -> [f64; 2] {
        let committed = self.nodes[node].walker.committed();
        [0, 1].map(|player| self.stacks[player] - committed[player])
    }

    /// Returns the profile that has the `strategy` of each decision, given its index.
    pub(super) fn profile(&self, strategy: impl Fn(usize, &Decision) -> Vec<f64>) -> Profile {
        let of_node = |(index, node): (usize, &TrunkNode)| match &node.kind {
            Kind::Decision(decision) => strategy(index, decision),
            _ => Vec::new(),
        };
        self.nodes.iter().enumerate().map(of_node).collect()
    }

    /// Returns, for each node, the product of the probabilities with which each of a player's combos plays towards it.
    pub(super) fn reach(&self, player: usize, profile: &Profile) -> Vec<Vec<f64>> {
        let mut reach = vec![Vec::new(); self.nodes.len()];
        reach[0] = vec![1.0; Combo::COUNT];
        for (index, node) in self.nodes.iter().enumerate() {
            let Kind::Decision(Decision { player: actor, children, .. }) = &node.kind else { continue };
            for (action, &child) in children.iter().enumerate() {
                reach[child] = reach[index].clone();
                if *actor == player {
                    let strategies = profile[index].chunks(children.len());
                    reach[child].iter_mut().zip(strategies).for_each(|(reach, own)| *reach *= own[action]);
                }
            }
        }
        reach
    }

    /// Returns a player's range at a node that the combos play towards with this `reach`.
    pub(super) fn range(&self, player: usize, reach: &[f64]) -> Vec<f64> {
        times(&self.weights[player], reach)
    }

    /// Takes the hero's `values` at the nodes where the street ends, and adds those of the decisions. At one of the hero's,
    /// `choose` gets the node, a combo that no lock holds and the value of each action, and gives the combo's value.
    pub(super) fn back_up(
        &self,
        hero: usize,
        mut values: Vec<Vec<f64>>,
        mut choose: impl FnMut(usize, usize, &[f64]) -> f64,
    ) -> Vec<Vec<f64>> {
        let mut by_action = Vec::new();
        for (index, node) in self.nodes.iter().enumerate().rev() {
            let Kind::Decision(decision) = &node.kind else { continue };
            let mut own = zeros();
            if decision.player == hero {
                for (combo, value) in own.iter_mut().enumerate() {
                    by_action.clear();
                    by_action.extend(decision.children.iter().map(|&child| values[child][combo]));
                    *value = match decision.held(combo) {
                        Some(held) => dot(held, &by_action),
                        None => choose(index, combo, &by_action),
                    };
                }
            } else {
                decision.children.iter().for_each(|&child| add_scaled(&mut own, 1.0, &values[child]));
            }
            values[index] = own;
        }
        values
    }
}
