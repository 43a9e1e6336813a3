//! The tables of a game tree: every history in four bytes, over infosets, lotteries and outcomes.

use std::ops::Range;
use std::sync::OnceLock;

use super::locks::NameIndex;
use super::texts::Texts;
use super::{Player, Sizes};

/// An index into [`Tree::infosets`], in order of first visit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Infoset(pub u32);

/// An index into [`Tree::lotteries`]. A lottery is the distribution over the actions at a chance node.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Lottery(pub u32);

/// An index of a row of [`Tree::payoffs`], which has one payoff for each player.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Outcome(pub u32);

/// A player's last action, which under perfect recall stands for all the player's actions so far. Sequence
/// `p` is the empty one of player `p`; those of each infoset follow in a run. With two players, a first infoset
/// of three actions has the sequences 2, 3 and 4.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Sequence(pub u32);

/// A run of action names in [`Tree::action_names`], which many infosets and lotteries may share.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Actions {
    pub start: u32,
    pub count: u32,
}

/// One history.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Node {
    Decision(Infoset),
    Chance(Lottery),
    Terminal(Outcome),
}

/// A [`Node`] with its kind in the two low bits. The history limit keeps every index within the rest. Solution
/// files hold these bits.
#[derive(Debug, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct PackedNode(u32);

impl Node {
    /// Decodes a node from the bits of a solution's file.
    pub(crate) fn unpack(bits: u32) -> Self {
        PackedNode(bits).get()
    }
}

impl PackedNode {
    pub(crate) fn new(node: Node) -> Self {
        Self(match node {
            Node::Decision(Infoset(index)) => index << 2,
            Node::Chance(Lottery(index)) => index << 2 | 1,
            Node::Terminal(Outcome(index)) => index << 2 | 2,
        })
    }

    #[inline]
    pub(crate) fn get(self) -> Node {
        match self.0 & 3 {
            0 => Node::Decision(Infoset(self.0 >> 2)),
            1 => Node::Chance(Lottery(self.0 >> 2)),
            _ => Node::Terminal(Outcome(self.0 >> 2)),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct InfosetData {
    pub(super) player: u32,
    pub actions: Actions,
    /// The sequence of the first action.
    pub first: Sequence,
    /// The player's sequence on arriving here.
    pub parent: Sequence,
}

impl InfosetData {
    pub(crate) fn player(&self) -> Player {
        Player(self.player as usize)
    }

    pub(crate) fn sequences(&self) -> Range<usize> {
        self.first.0 as usize..(self.first.0 + self.actions.count) as usize
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct LotteryData {
    pub actions: Actions,
    /// Where its probabilities start in [`Tree::probabilities`].
    pub(super) first: usize,
}

/// The lowest and the highest of some numbers.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Span {
    pub lowest: f64,
    pub highest: f64,
}

impl Span {
    pub(super) const EMPTY: Self = Self { lowest: f64::INFINITY, highest: f64::NEG_INFINITY };

    #[inline]
    pub(super) fn widen(&mut self, number: f64) {
        if number < self.lowest {
            self.lowest = number;
        }
        if number > self.highest {
            self.highest = number;
        }
    }
}

/// The contents of a [`GameTree`](super::GameTree). Only a [`TreeBuilder`](super::builder::TreeBuilder) makes one.
#[derive(Debug, Default)]
pub(crate) struct Tree {
    pub title: String,
    pub player_names: Vec<String>,
    pub infosets: Vec<InfosetData>,
    pub lotteries: Vec<LotteryData>,
    /// The number of sequences of all players together.
    pub sequences: u32,
    /// The histories in prefix order: a node, then the subtree of each of its actions.
    pub(super) nodes: Vec<PackedNode>,
    pub(super) infoset_names: Texts,
    pub(super) action_names: Texts,
    pub(super) probabilities: Vec<f64>,
    /// The outcomes, one after the other. Each is that of at least one terminal.
    pub(super) payoffs: Vec<f64>,
    /// Each player's lowest and highest payoff.
    pub payoff_ranges: Vec<Span>,
    /// The least and the most that the payoffs of a terminal add up to.
    pub(super) payoff_sums: Span,
    pub(super) terminals: u64,
    pub counts: TreeCounts,
    /// An upper estimate of the memory that building the tree took.
    pub load_bytes: u64,
    /// Finds infosets by name. It is made only when the game gets many locks.
    pub(super) name_index: OnceLock<NameIndex>,
}

/// The counts from which plans and engines work out their memory. They grow while the tree is built.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct TreeCounts {
    pub players: u64,
    pub infosets: u64,
    /// The infosets with more than one action.
    pub decisions: u64,
    /// The actions of the decisions.
    pub slots: u64,
    /// The payoffs that are not zero, over all terminals and players.
    pub payoffs: u64,
    /// The most ancestors of a history.
    pub depth: u64,
}

impl Tree {
    pub(crate) fn players(&self) -> usize {
        self.player_names.len()
    }

    /// Every history, in prefix order.
    pub(crate) fn nodes(&self) -> impl ExactSizeIterator<Item = Node> {
        self.nodes.iter().map(|node| node.get())
    }

    pub(crate) fn infoset(&self, infoset: Infoset) -> &InfosetData {
        &self.infosets[infoset.0 as usize]
    }

    /// Returns an infoset's name. No two infosets of one player have the same name.
    pub(crate) fn infoset_name(&self, infoset: Infoset) -> &str {
        self.infoset_names.get(infoset.0 as usize)
    }

    pub(crate) fn action_names(&self, actions: Actions) -> impl ExactSizeIterator<Item = &str> {
        (actions.start..actions.start + actions.count).map(|index| self.action_names.get(index as usize))
    }

    pub(crate) fn probabilities(&self, lottery: Lottery) -> &[f64] {
        let lottery = self.lotteries[lottery.0 as usize];
        &self.probabilities[lottery.first..][..lottery.actions.count as usize]
    }

    pub(crate) fn payoffs(&self, outcome: Outcome) -> &[f64] {
        &self.payoffs[outcome.0 as usize * self.players()..][..self.players()]
    }

    /// Returns the rows and columns, if the second of two players makes one choice without seeing the first's one choice.
    pub(crate) fn matrix_shape(&self) -> Option<[usize; 2]> {
        let [first, second] = self.infosets[..] else { return None };
        let [rows, columns] = [first, second].map(|infoset| infoset.actions.count as usize);
        let is_matrix = (self.players(), first.player, second.player) == (2, 0, 1)
            && self.nodes.len() == 1 + rows * (1 + columns)
            && self.nodes[0].get() == Node::Decision(Infoset(0))
            && self.nodes[1..]
                .iter()
                .step_by(1 + columns)
                .all(|node| node.get() == Node::Decision(Infoset(1)));
        is_matrix.then_some([rows, columns])
    }

    /// Returns the payoffs of each cell in a row of a game that has a [`matrix_shape`](Self::matrix_shape).
    pub(crate) fn matrix_row(&self, row: usize) -> impl Iterator<Item = [f64; 2]> {
        let columns = self.infosets[1].actions.count as usize;
        let outcomes = self.payoffs.as_chunks().0;
        self.nodes[2 + row * (1 + columns)..][..columns].iter().map(|node| outcomes[node.0 as usize >> 2])
    }

    pub(crate) fn sizes(&self) -> Sizes {
        let mut infosets = vec![0; self.players()];
        let mut sequences = vec![1; self.players()];
        for infoset in &self.infosets {
            infosets[infoset.player().0] += 1;
            sequences[infoset.player().0] += u64::from(infoset.actions.count);
        }
        let histories = self.nodes.len() as u64;
        Sizes { players: self.players(), histories, terminals: self.terminals, infosets, sequences }
    }

    /// Gives back the room that the tables kept for growing.
    pub(super) fn shrink_to_fit(&mut self) {
        self.nodes.shrink_to_fit();
        self.infosets.shrink_to_fit();
        self.lotteries.shrink_to_fit();
        self.probabilities.shrink_to_fit();
        self.payoffs.shrink_to_fit();
        self.infoset_names.shrink_to_fit();
        self.action_names.shrink_to_fit();
    }

    /// The memory that the tree itself takes.
    pub(crate) fn bytes(&self) -> u64 {
        let tables = size_of_val(self.infosets.as_slice()) + size_of_val(self.lotteries.as_slice());
        let numbers = size_of_val(self.probabilities.as_slice()) + size_of_val(self.payoffs.as_slice());
        let names = self.infoset_names.bytes() + self.action_names.bytes();
        (size_of_val(self.nodes.as_slice()) + tables + numbers + names) as u64
    }
}
