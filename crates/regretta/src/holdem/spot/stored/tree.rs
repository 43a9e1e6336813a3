//! A betting tree as the tables of a solution file.

use bytemuck::{Pod, Zeroable};

use crate::Player;
use crate::holdem::betting::{BettingTree, Node, NodeId};
use crate::holdem::decimal::Decimal;
use crate::holdem::line::MAX_STEPS;
use crate::holdem::payout::ShowdownPayoffs;
use crate::holdem::spot::census::MAX_NODES;
use crate::holdem::spot::root::Root;
use crate::holdem::spot::state::{Stakes, State};
use crate::holdem::{Action, Street};

/// What stands for no action.
const NO_ACTION: u32 = 6;
/// No amount and no payoff is as large.
const TOO_LARGE: f64 = 1e15;

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct StoredBetting {
    /// Each node is followed by the subtrees of its children.
    pub nodes: Vec<StoredNode>,
    /// For each node, the amount of the action that leads to it.
    pub amounts: Vec<f64>,
    /// For each terminal and each seat: the win, the tie and the loss. After a fold the three are equal.
    pub payoffs: Vec<[f64; 3]>,
}

#[derive(Debug, Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct StoredNode {
    pub kind: u32,
    /// The seat that decides, or the number of cards that are dealt.
    pub detail: u32,
    pub children: u32,
    /// The action that leads to it.
    pub action: u32,
}

impl StoredNode {
    pub(crate) const DECISION: u32 = 0;
    pub(crate) const DEAL: u32 = 1;
    pub(crate) const FOLD: u32 = 2;
    pub(crate) const SHOWDOWN: u32 = 3;
}

impl StoredBetting {
    pub(in crate::holdem::spot) fn new(tree: &BettingTree, first_street: Street) -> Self {
        let blank = StoredNode { action: NO_ACTION, ..StoredNode::zeroed() };
        let len = tree.nodes.len();
        let mut stored = Self { nodes: vec![blank; len], amounts: vec![0.0; len], payoffs: Vec::new() };
        let mut preflop_from = if first_street == Street::Preflop { 0 } else { len };
        for (index, node) in tree.nodes.iter().enumerate() {
            let (kind, detail, children) = match node {
                Node::Decision { player, actions } => {
                    for &(action, NodeId(child)) in actions {
                        (stored.nodes[child as usize].action, stored.amounts[child as usize]) =
                            encode(action);
                    }
                    (StoredNode::DECISION, player.0 as u32, actions.len() as u32)
                }
                Node::Deal { .. } if index >= preflop_from => {
                    preflop_from = tree.under(NodeId(index as u32)).end.0 as usize;
                    (StoredNode::DEAL, 3, 1)
                }
                Node::Deal { .. } => (StoredNode::DEAL, 1, 1),
                Node::Fold { payoffs, .. } => {
                    stored.payoffs.extend(payoffs.map(|payoff| [payoff; 3]));
                    (StoredNode::FOLD, 0, 0)
                }
                Node::Showdown { payoffs, .. } => {
                    stored.payoffs.extend(payoffs.map(|seat| [seat.win, seat.tie, seat.lose]));
                    (StoredNode::SHOWDOWN, 0, 0)
                }
            };
            stored.nodes[index] = StoredNode { kind, detail, children, ..stored.nodes[index] };
        }
        stored
    }

    /// Whether every tie pays the mean of a win and a loss, as in chips.
    pub(super) fn splits_pots(&self) -> bool {
        self.payoffs.iter().all(|&[win, tie, lose]| ShowdownPayoffs::split(win, lose).tie == tie)
    }

    /// Names what the format allows and the engines cannot solve, if the tree has any such thing.
    pub(super) fn unsupported(&self, has_board: bool) -> Option<&'static str> {
        if self.nodes.iter().any(|node| node.kind > StoredNode::SHOWDOWN) {
            Some("a kind of node that this one does not know")
        } else if has_board && self.nodes.iter().any(|node| node.kind == StoredNode::DEAL && node.detail > 1)
        {
            Some("deals of several cards")
        } else {
            None
        }
    }

    /// Returns `None` for tables that no spot has.
    pub(super) fn to_tree(&self, root: &Root, stakes: Stakes) -> Option<BettingTree> {
        let mut numbers = self.amounts.iter().chain(self.payoffs.as_flattened());
        let first_decision = self.nodes.get(usize::from(root.is_deal))?;
        if first_decision.kind != StoredNode::DECISION || !numbers.all(|number| number.abs() < TOO_LARGE) {
            return None;
        }
        let mut reader = TreeReader { stored: self, stakes, payoffs: &self.payoffs, nodes: Vec::new() };
        reader.node(root.state, Some(root.state.player.0 as u32), 0)?;
        Some(BettingTree { nodes: reader.nodes })
    }
}

fn encode(action: Action) -> (u32, f64) {
    match action {
        Action::Fold => (0, 0.0),
        Action::Check => (1, 0.0),
        Action::Call => (2, 0.0),
        Action::Bet(total) => (3, total),
        Action::Raise(total) => (4, total),
        Action::AllIn(total) => (5, total),
    }
}

fn decode(kind: u32, total: f64) -> Option<Action> {
    let all = [
        Action::Fold,
        Action::Check,
        Action::Call,
        Action::Bet(total),
        Action::Raise(total),
        Action::AllIn(total),
    ];
    all.into_iter().find(|&action| encode(action).0 == kind)
}

struct TreeReader<'a> {
    stored: &'a StoredBetting,
    stakes: Stakes,
    /// The payoffs of the terminals that are still to be read.
    payoffs: &'a [[f64; 3]],
    nodes: Vec<Node>,
}

impl TreeReader<'_> {
    /// Reads a subtree in which `mover` is next to decide, if anybody is.
    fn node(&mut self, state: State, mover: Option<u32>, depth: usize) -> Option<()> {
        let index = self.nodes.len();
        let stored = *self.stored.nodes.get(index)?;
        if index as u64 >= MAX_NODES || depth > MAX_STEPS {
            return None;
        }
        let committed = state.committed().map(Decimal::to_f64);
        match stored.kind {
            StoredNode::FOLD if mover.is_some() => {
                let payoffs = self.next_payoffs()?.map(|seat| seat.win);
                self.nodes.push(Node::Fold { payoffs, committed });
            }
            StoredNode::SHOWDOWN if state.street == Street::River => {
                let payoffs = self.next_payoffs()?;
                self.nodes.push(Node::Showdown { payoffs, committed });
            }
            StoredNode::DEAL => {
                self.nodes.push(Node::Deal { next: NodeId(index as u32 + 1) });
                let betting_goes_on = self.stored.nodes.get(index + 1)?.kind == StoredNode::DECISION;
                self.node(state.opening(state.street.next()?), betting_goes_on.then_some(0), depth + 1)?;
            }
            StoredNode::DECISION if Some(stored.detail) == mover && stored.children > 0 => {
                let player = Player(stored.detail as usize);
                self.nodes.push(Node::Decision { player, actions: Vec::new() });
                let mut actions = Vec::new();
                for _ in 0..stored.children {
                    let child = self.nodes.len();
                    let action =
                        decode(self.stored.nodes.get(child)?.action, *self.stored.amounts.get(child)?)?;
                    self.node(
                        state.after(self.stakes.exact(&state, action)),
                        Some(1 - stored.detail),
                        depth + 1,
                    )?;
                    actions.push((action, NodeId(child as u32)));
                }
                self.nodes[index] = Node::Decision { player, actions };
            }
            _ => return None,
        }
        Some(())
    }

    fn next_payoffs(&mut self) -> Option<[ShowdownPayoffs; 2]> {
        let (seats, later) = self.payoffs.split_first_chunk()?;
        self.payoffs = later;
        Some(seats.map(|[win, tie, lose]| ShowdownPayoffs { win, tie, lose }))
    }
}
