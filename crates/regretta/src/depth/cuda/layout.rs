//! A cut game as `street.cu` reads it.

use bytemuck::{Pod, Zeroable};

use super::super::CutGame;
use super::super::terminals::Runouts;
use super::super::trunk::{Kind, Trunk};
use crate::holdem::cards::bits;
use crate::holdem::strength::strength;
use crate::holdem::{Combo, ShowdownPayoffs};
use crate::rule::Rule;

/// The threads of every block.
pub(super) const THREADS: u32 = 128;

/// The arrays of the state, and the places of those that the host reads. Each has a row for each node.
pub(super) const ARRAYS: usize = 15;
pub(super) const MEAN_REACH: usize = 7;
pub(super) const MEAN_VALUES: usize = 9;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Node {
    kind: u32,
    player: u32,
    end: u32,
    first_leaf: u32,
    payoffs: [[f64; 3]; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Leaf {
    board: u64,
    node: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Factors {
    uniform_share: f64,
    mean_share: f64,
    discounts: [f64; 5],
    shaping: [f64; 3],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Sizes {
    board: u64,
    pub nodes: u32,
    deals: u32,
    deal_chance: f64,
    runout_chance: f64,
}

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Tensor {
    pub strides: [i64; 3],
    pub float: u32,
    pub unused: u32,
}

const _: () = assert!(size_of::<Node>() == 64 && size_of::<Leaf>() == 16 && size_of::<Factors>() == 80);
const _: () = assert!(size_of::<Sizes>() == 32 && size_of::<Tensor>() == 32);

impl Factors {
    pub(super) fn new(rule: &Rule, iteration: u64, mean_share: f64) -> Self {
        Self {
            uniform_share: rule.extra_reach(iteration as f64),
            mean_share,
            discounts: rule.discounts(iteration).of_regrets(),
            shaping: rule.shaping(iteration as f64).numbers(),
        }
    }
}

impl Sizes {
    pub(super) fn new(game: &CutGame, runouts: &Runouts) -> Self {
        Self {
            board: bits(game.trunk.spot.board()),
            nodes: game.trunk.nodes.len() as u32,
            deals: game.frontier.deals() as u32,
            deal_chance: game.frontier.chance,
            runout_chance: runouts.chance,
        }
    }
}

pub(super) fn nodes(game: &CutGame) -> Vec<Node> {
    let mut nodes = vec![Node::zeroed(); game.trunk.nodes.len()];
    let mut leaves = game.frontier.len();
    for (index, node) in game.trunk.nodes.iter().enumerate().rev() {
        let plain = Node { end: index as u32 + 1, ..Node::zeroed() };
        nodes[index] = match &node.kind {
            Kind::Decision(decision) => {
                let last_child = decision.children[decision.children.len() - 1];
                Node { kind: 0, player: decision.player as u32, end: nodes[last_child].end, ..plain }
            }
            Kind::Fold(payoffs) => Node { kind: 1, payoffs: payoffs.map(|payoff| [payoff; 3]), ..plain },
            Kind::Showdown(payoffs) => {
                let payoffs = payoffs.map(|ShowdownPayoffs { win, tie, lose }| [win, tie, lose]);
                Node { kind: 2, payoffs, ..plain }
            }
            Kind::Leaf => {
                leaves -= game.frontier.deals();
                let payoffs = node.walker.sunk().map(|chips| [-chips; 3]);
                Node { kind: 3, first_leaf: leaves as u32, payoffs, ..plain }
            }
        };
    }
    nodes
}

pub(super) fn leaves(game: &CutGame) -> Vec<Leaf> {
    game.frontier.leaves().map(|(node, deal)| Leaf { board: bits(&deal.board), node: node as u64 }).collect()
}

/// Returns the first array of the state.
pub(super) fn held(trunk: &Trunk) -> Vec<f64> {
    let mut rows = vec![-1.0; trunk.nodes.len() * Combo::COUNT];
    for node in &trunk.nodes {
        let Kind::Decision(decision) = &node.kind else { continue };
        for combo in 0..Combo::COUNT {
            for (&child, &share) in decision.children.iter().zip(decision.held(combo).unwrap_or_default()) {
                rows[child * Combo::COUNT + combo] = share;
            }
        }
    }
    rows
}

/// Returns each combo's strength on each run-out, or 0 where it is blocked.
pub(super) fn strengths(runouts: &Runouts) -> Vec<u32> {
    let on_board = |&board: &u64| {
        Combo::all().map(move |combo| match combo.bits() & board {
            0 => strength(board | combo.bits()),
            _ => 0,
        })
    };
    runouts.boards.iter().flat_map(on_board).collect()
}
