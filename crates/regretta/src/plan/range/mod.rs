//! The range plan, for hold'em: one public betting tree, with a vector over hands at each node.
//!
//! The tree is cut at its deals into *levels*. A level has *subtrees* and *boards*, and each subtree is played
//! on each board. Where a subtree continues in the next level it ends in a *port*: reach goes down through it,
//! and values come back up. Boards that differ only by a renaming of the suits appear once.
//!
//! A port may also stand for a terminal that takes [`matrices`], or add their products to what comes up through it.
//!
//! Hands that a board's symmetry makes alike get their values from the same numbers in the same order. So their
//! strategies stay exactly equal, and the boards that are left out really are copies.

mod boards;
mod compile;
mod locks;
pub(crate) mod matrices;
pub(crate) mod program;
pub(crate) mod sequences;
mod shard;
pub(crate) mod showdown;
mod size;
mod terminal;
mod weights;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::Units;
use crate::holdem::betting::NodeId;
use crate::holdem::bunching::Bunching;
use crate::holdem::runouts::Runouts;
use crate::holdem::{Card, Combo};
pub(crate) use compile::Cut;
pub(crate) use locks::Locked;
use matrices::{Matrices, Plane, Product};
pub(crate) use shard::{Shard, Shares};
pub(crate) use size::{LevelSize, PlanSize};
pub(crate) use terminal::Payoffs;
pub(crate) use weights::Weights;

/// The size of a usual payoff, and a player's own reach at the root. They put regrets and strategy sums
/// in the middle of what 16 bits can hold.
pub(crate) const PAYOFF_SIZE: f64 = 2048.0;
pub(crate) const ROOT_REACH: f64 = 32768.0;
/// On a CPU, starting a row costs about as much as this many of its hands.
const ROW_WORK: usize = 64;
/// And an entry about as much as the products with this many numbers of a matrix.
const PAIRS_PER_ENTRY: usize = 32;

#[derive(Debug, Clone)]
pub(crate) struct RangePlan {
    pub nodes: Vec<Node>,
    /// From the root's, which has one board and one subtree, to that of the last street that is dealt.
    pub levels: Arc<[Level]>,
    runouts: Arc<Runouts>,
    bunching: Option<Arc<Bunching>>,
    is_from_preflop: bool,
    /// For each level, in the order of its ports.
    pub products: Vec<Vec<Product>>,
    /// What each seat gets at a deal beside the values of its port, against any hand. Most deals have no entry.
    pub paid_at_deals: BTreeMap<NodeId, [f64; 2]>,
    /// For each node of the betting tree, where the plan has it.
    pub places: Vec<Option<NodePlace>>,
    /// In the order of [`Locked::place`].
    pub locked: Vec<Locked>,
    cut: Cut,
    /// If this is one rank's part of the spot.
    pub shard: Option<Arc<Shard>>,
    /// If the spot's root offers one.
    pub root_choice: Option<RootChoice>,
    /// This and the next are as in [`Weights`].
    pub weights: [Vec<f64>; 2],
    pub mass: f64,
    pub units: Units,
    /// The most that a terminal pays beyond a split pot, in the units of the game and rounded down to a power of two.
    pub largest_payoff: f64,
}

/// Who acts at a spot's root, and among how many actions.
#[derive(Debug, Clone, Copy)]
pub(crate) struct RootChoice {
    pub player: usize,
    pub actions: usize,
}

/// Where the plan has a decision with a choice, or a deal.
#[derive(Debug, Clone, Copy)]
pub(crate) struct NodePlace {
    pub level: usize,
    /// A decision's first row of state, or a deal's port.
    pub index: usize,
}

/// A node of the betting tree. Moves without a choice are left out.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Node {
    /// `row` is the first action's among the player's rows of state on a board of this level. One that
    /// `is_locked` has [one more row](Locked) after its own.
    Decision { player: usize, row: usize, children: Vec<usize>, is_locked: bool },
    /// The port with this number on its level.
    Port(usize),
    /// Its values are the sum of those of two nodes.
    Both([usize; 2]),
    /// A fold or a showdown.
    Terminal(Payoffs),
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Level {
    pub subtrees: Vec<Subtree>,
    /// For each port, the subtree of the next level to which it leads, if any.
    pub ports: Vec<Option<usize>>,
    /// The matrices that each board has.
    pub planes: Vec<Plane>,
    /// Those that follow one board of the level above are in a run.
    pub boards: Vec<Board>,
    /// The boards are the spot's [run-outs](Runouts) from this one on.
    pub first_runout: usize,
    /// The rows of state that each player has on a board: one for each action of each decision.
    pub rows: [usize; 2],
    /// The probability of each card that leads here, given both hands.
    pub chance: f64,
}

#[derive(Debug, Clone)]
pub(crate) struct Subtree {
    pub root: usize,
    /// The port of the level above that leads to it.
    pub port: usize,
    /// Its rows of state, in prefix order.
    pub rows: [Range<usize>; 2],
    pub ports: Range<usize>,
    pub terminals: usize,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Board {
    /// Its place among the boards of the level above.
    pub parent: usize,
    /// Their places among the boards of the level below.
    pub children: Range<usize>,
    /// How many deals lead from the parent to this board or a renaming of it.
    pub weight: f64,
    /// Each player's hands that the board leaves, from the weakest to the strongest.
    pub hands: [Vec<Hand>; 2],
    /// For each class of strength, where it ends among each player's hands. Before the river there is one.
    pub classes: Vec<[u16; 2]>,
    /// With bunching, a board outside any plan is evaluated by these.
    pub matrices: Option<Arc<Matrices>>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Hand {
    pub cards: [u8; 2],
    /// Its place on the parent board, or on the root's board its place in the spot's scope.
    pub above: u16,
    /// The hand on this board that stands for all that are like this one.
    pub like: u16,
    /// The opponent's hand with the same two cards, or [`NO_HAND`].
    pub twin: u16,
}

pub(crate) const NO_HAND: u16 = u16::MAX;
/// A hand's `cards` are below this.
pub(crate) const CARDS: usize = 52;

impl RangePlan {
    pub(crate) fn root_board(&self) -> &Board {
        &self.levels[0].boards[0]
    }

    /// Returns whether there is no card to deal, so that every level has the root's board alone.
    pub(crate) fn is_river(&self) -> bool {
        self.runouts.layers.len() == 1
    }

    /// Returns whether a plan that was retargeted from this one pays the same.
    pub(crate) fn has_the_payoffs_of(&self, other: &Self) -> bool {
        self.nodes == other.nodes && self.products == other.products
    }

    /// Returns how many ports a level has on each board.
    pub(crate) fn ports(&self, level: usize) -> usize {
        self.levels[level].ports.len()
    }

    /// Returns how many of them lead to the next level.
    pub(crate) fn subtrees_below(&self, level: usize) -> usize {
        self.levels.get(level + 1).map_or(0, |below| below.subtrees.len())
    }

    /// Returns the most hands that each player has on any board.
    pub(crate) fn most_hands(&self) -> [usize; 2] {
        [0, 1].map(|player| self.weights[player].len())
    }

    /// Returns every board's rows of each player, level by level.
    pub(crate) fn blocks(&self) -> impl Iterator<Item = Block> {
        let mut end = 0;
        let boards = self.levels.iter().enumerate().flat_map(|(level, Level { boards, .. })| {
            (0..boards.len()).flat_map(move |board| [(level, board, 0), (level, board, 1)])
        });
        boards.map(move |(level, board, player)| {
            let rows = self.levels[level].rows[player];
            let hands = self.levels[level].boards[board].hands[player].len();
            let first = end;
            end += rows * hands;
            Block { level, board, player, rows, hands, first }
        })
    }

    /// Returns the pairs of a hand and an action, over all boards and decisions.
    pub(crate) fn entries(&self) -> usize {
        self.blocks().map(|block| block.entries().len()).sum()
    }

    /// Returns the work of an iteration on a CPU, in entries.
    pub(crate) fn work(&self) -> usize {
        let of_products = |(level, products): (&Level, &Vec<Product>)| {
            let pairs = level.boards.iter().map(|board| board.hands[0].len() * board.hands[1].len());
            products.len() * level.planes.len() * pairs.sum::<usize>() / PAIRS_PER_ENTRY
        };
        let of_rows: usize = self.blocks().map(|block| block.rows * (block.hands + ROW_WORK)).sum();
        of_rows + self.levels.iter().zip(&self.products).map(of_products).sum::<usize>()
    }
}

/// One player's state on one board: `rows` of `hands` entries.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Block {
    pub level: usize,
    pub board: usize,
    pub player: usize,
    pub rows: usize,
    pub hands: usize,
    first: usize,
}

/// Some rows of a [`Block`].
#[derive(Debug, Clone)]
pub(crate) struct Span {
    pub level: usize,
    pub board: usize,
    pub player: usize,
    pub rows: Range<usize>,
    pub hands: usize,
}

impl Block {
    pub(crate) fn span(&self) -> Span {
        Span {
            level: self.level,
            board: self.board,
            player: self.player,
            rows: 0..self.rows,
            hands: self.hands,
        }
    }

    /// Returns its place among the entries of all blocks.
    pub(crate) fn entries(&self) -> Range<usize> {
        self.first..self.first + self.rows * self.hands
    }
}

impl Hand {
    pub(crate) fn combo(&self) -> Combo {
        let [high, low] = self.cards.map(|card| Card::new(card / 4, card % 4));
        Combo::new(high, low).expect("a hand has two different cards")
    }
}

impl Board {
    /// Replaces each value by `factor` times the mean over the hands that are like its hand. Applied to the sum
    /// over the child boards, each times its weight, this gives the sum over all cards. `orbits` is scratch.
    pub(crate) fn symmetrise<T>(&self, player: usize, values: &mut [T], orbits: &mut [[T; 2]], factor: T)
    where
        T: Copy + From<u8> + std::ops::AddAssign + std::ops::Mul<Output = T> + std::ops::Div<Output = T>,
    {
        let hands = &self.hands[player];
        orbits[..hands.len()].fill([0.into(); 2]);
        for (hand, &value) in hands.iter().zip(&*values) {
            let [sum, count] = &mut orbits[usize::from(hand.like)];
            *sum += value;
            *count += 1.into();
        }
        for (hand, value) in hands.iter().zip(values) {
            let [sum, count] = orbits[usize::from(hand.like)];
            *value = sum * factor / count;
        }
    }
}
