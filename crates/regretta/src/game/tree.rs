//! The game tree: every history in four bytes, over tables of infosets, lotteries and outcomes.

use std::ffi::OsStr;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;
use std::{fmt, io};

use super::texts::Texts;
use super::{Game, Player, gambit, source, walk};
use crate::limits::Footprint;
use crate::{Limits, Precision, Result};

/// A finite game with perfect recall, checked and ready to solve. Clones share one tree.
#[derive(Clone)]
pub struct GameTree(pub(crate) Arc<Tree>);

impl GameTree {
    /// Loads a built-in game by its OpenSpiel name, such as `liars_dice(dice_sides=4)`, or a Gambit `.efg` or
    /// `.nfg` file by its path.
    ///
    /// # Errors
    ///
    /// If there is no such game, the file does not parse, or for the reasons of [`build`](Self::build).
    pub fn load(name_or_path: impl AsRef<OsStr>, limits: &Limits) -> Result<Self> {
        source::load(name_or_path.as_ref(), Budget::to_solve(limits)).map(Self::from_tree)
    }

    /// As [`load`](Self::load), for a game that is only to be measured or exported: its tree must fit within
    /// `limits`, but a solve of it need not.
    ///
    /// # Errors
    ///
    /// As for [`load`](Self::load).
    pub fn inspect(name_or_path: impl AsRef<OsStr>, limits: &Limits) -> Result<Self> {
        source::load(name_or_path.as_ref(), Budget { limits: *limits, solving: false }).map(Self::from_tree)
    }

    /// Walks the rules of a game.
    ///
    /// # Errors
    ///
    /// If the game is past `limits`, lacks perfect recall, has probabilities that do not add up to 1 or
    /// payoffs that are not finite, or offers different actions within one infoset.
    pub fn build(game: &impl Game, limits: &Limits) -> Result<Self> {
        walk::tree(game, Budget::to_solve(limits)).map(Self::from_tree)
    }

    pub(crate) fn from_tree(tree: Tree) -> Self {
        Self(Arc::new(tree))
    }

    /// The name of the game. It may be empty.
    pub fn title(&self) -> &str {
        &self.0.title
    }

    /// The name of each player.
    pub fn player_names(&self) -> &[String] {
        &self.0.player_names
    }

    /// The size of the game as it was given.
    pub fn sizes(&self) -> Sizes {
        self.0.sizes()
    }

    /// An upper estimate of the host memory of a solve at this precision, or at the default one.
    pub fn memory_bytes(&self, precision: Option<Precision>) -> u64 {
        let real_bytes = precision.unwrap_or(Precision::DEFAULT).bytes();
        self.0.bytes().saturating_add(self.0.footprint().solve_bytes(real_bytes))
    }

    /// The highest payoff of any player at any terminal, less the lowest.
    pub fn payoff_span(&self) -> f64 {
        let ranges = self.0.payoff_ranges();
        let highest = ranges.iter().map(|range| *range.end()).fold(f64::NEG_INFINITY, f64::max);
        highest - ranges.iter().map(|range| *range.start()).fold(f64::INFINITY, f64::min)
    }

    /// Whether the average strategy of CFR is sure to approach a Nash equilibrium: the game has one player,
    /// or two whose payoffs always add up to the same.
    pub fn guarantees_equilibrium(&self) -> bool {
        let sums = self.0.outcomes().map(|payoffs| payoffs.iter().sum::<f64>());
        let spread =
            || sums.clone().fold(f64::NEG_INFINITY, f64::max) - sums.clone().fold(f64::INFINITY, f64::min);
        // Payoffs that were written as decimals add up only to within their rounding.
        self.0.players() == 1 || self.0.players() == 2 && spread() <= 1e-9 * self.payoff_span()
    }

    /// Writes the game in Gambit's `.efg` format.
    ///
    /// # Errors
    ///
    /// If `out` fails.
    pub fn write_efg(&self, out: impl io::Write) -> io::Result<()> {
        gambit::write_efg(&self.0, out)
    }
}

impl fmt::Debug for GameTree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GameTree").field("title", &self.title()).field("sizes", &self.sizes()).finish()
    }
}

/// The size of a game as it was given, before any pruning.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sizes {
    /// The number of players, without chance.
    pub players: usize,
    /// All nodes of the tree.
    pub histories: u64,
    /// The histories that end the game.
    pub terminals: u64,
    /// Each player's infosets.
    pub infosets: Vec<u64>,
    /// Each player's sequences, the empty one included.
    pub sequences: Vec<u64>,
}

/// The limits under which a tree is built.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Budget {
    pub limits: Limits,
    /// Whether the memory of a solve counts too, or only that of the tree.
    pub solving: bool,
}

impl Budget {
    pub(crate) fn to_solve(limits: &Limits) -> Self {
        Self { limits: *limits, solving: true }
    }
}

/// An index into [`Tree::infosets`], in order of first visit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Infoset(pub u32);

/// An index into [`Tree::lotteries`]: what chance may do at a node.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Lottery(pub u32);

/// An index of one payoff for each player.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Outcome(pub u32);

/// A player's last action, which under perfect recall stands for all the player's actions so far. Sequence
/// `p` is the empty one of player `p`; those of each infoset follow in a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Sequence(pub u32);

/// A run of action names in [`Tree::action_names`], which many infosets and lotteries may share.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Actions {
    pub(super) start: u32,
    pub count: u32,
}

/// One history.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Node {
    Decision(Infoset),
    Chance(Lottery),
    Terminal(Outcome),
}

/// A [`Node`] with its kind in the two low bits. The history limit keeps every index within the rest.
#[derive(Debug, Clone, Copy)]
pub(super) struct PackedNode(u32);

impl PackedNode {
    pub(super) fn new(node: Node) -> Self {
        Self(match node {
            Node::Decision(Infoset(index)) => index << 2,
            Node::Chance(Lottery(index)) => index << 2 | 1,
            Node::Terminal(Outcome(index)) => index << 2 | 2,
        })
    }

    fn get(self) -> Node {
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

/// The contents of a [`GameTree`]. Only a [`TreeBuilder`](super::builder::TreeBuilder) makes one.
#[derive(Debug, Default)]
pub(crate) struct Tree {
    pub title: String,
    pub player_names: Vec<String>,
    pub infosets: Vec<InfosetData>,
    pub lotteries: Vec<LotteryData>,
    /// The number of sequences of all players together.
    pub sequences: u32,
    /// In prefix order: a node, then the subtree of each of its actions.
    pub(super) nodes: Vec<PackedNode>,
    pub(super) infoset_names: Texts,
    pub(super) action_names: Texts,
    pub(super) probabilities: Vec<f64>,
    /// The outcomes, one after the other. Each is that of at least one terminal.
    pub(super) payoffs: Vec<f64>,
    pub(super) terminals: u64,
    pub(super) nonzero_payoffs: u64,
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

    /// No two infosets of one player have the same name.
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

    /// The distinct payoff vectors of the terminals.
    pub(crate) fn outcomes(&self) -> impl Iterator<Item = &[f64]> + Clone {
        self.payoffs.chunks_exact(self.players())
    }

    /// Each player's lowest and highest payoff.
    pub(crate) fn payoff_ranges(&self) -> Vec<RangeInclusive<f64>> {
        let mut ranges = vec![f64::INFINITY..=f64::NEG_INFINITY; self.players()];
        for payoffs in self.outcomes() {
            for (range, payoff) in ranges.iter_mut().zip(payoffs) {
                *range = payoff.min(*range.start())..=payoff.max(*range.end());
            }
        }
        ranges
    }

    pub(crate) fn sizes(&self) -> Sizes {
        let (mut infosets, mut sequences) = (vec![0; self.players()], vec![1; self.players()]);
        for infoset in &self.infosets {
            infosets[infoset.player().0] += 1;
            sequences[infoset.player().0] += u64::from(infoset.actions.count);
        }
        let histories = self.nodes.len() as u64;
        Sizes { players: self.players(), histories, terminals: self.terminals, infosets, sequences }
    }

    pub(crate) fn footprint(&self) -> Footprint {
        Footprint {
            players: self.players() as u64,
            infosets: self.infosets.len() as u64,
            sequences: self.sequences.into(),
            payoffs: self.nonzero_payoffs,
        }
    }

    /// The memory that the tree itself takes.
    pub(crate) fn bytes(&self) -> u64 {
        let tables = size_of_val(self.infosets.as_slice()) + size_of_val(self.lotteries.as_slice());
        let numbers = size_of_val(self.probabilities.as_slice()) + size_of_val(self.payoffs.as_slice());
        let names = self.infoset_names.bytes() + self.action_names.bytes();
        (size_of_val(self.nodes.as_slice()) + tables + numbers + names) as u64
    }
}
