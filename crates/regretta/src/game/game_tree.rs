//! A loaded game, as users see it.

use std::ffi::OsStr;
use std::sync::Arc;
use std::{fmt, io};

use super::budget::Budget;
use super::tree::Tree;
use super::{Game, Locks, Walked, gambit, source, walk};
use crate::{Limits, Recall, Result};

/// A finite game, checked and ready to solve. It has perfect recall, for which it may have been [refined](Self::refined).
/// Clones share one tree.
#[derive(Clone)]
pub struct GameTree {
    pub(crate) tree: Arc<Tree>,
    pub(crate) locks: Arc<Locks>,
    /// Under an [abstraction](Self::abstracted), the first infoset of each infoset's bucket.
    pub(crate) leaders: Option<Arc<[u32]>>,
}

impl GameTree {
    /// As [`load`](Self::load), for a game that is only to be measured or exported: its tree must fit within
    /// `limits`, but a solve of it need not.
    ///
    /// # Errors
    ///
    /// As for [`load`](Self::load).
    pub fn inspect(name_or_path: impl AsRef<OsStr>, limits: &Limits) -> Result<Self> {
        Self::load_within(name_or_path.as_ref(), Budget::for_tree_alone(limits))
    }

    pub(crate) fn load_within(name_or_path: &OsStr, budget: Budget) -> Result<Self> {
        Self::from_tree(source::load(name_or_path, budget)?).with_recall(budget.recall)
    }

    pub(crate) fn build_within(
        game: &impl Game,
        budget: Budget,
        watch: &mut dyn FnMut(Walked),
    ) -> Result<Self> {
        Self::from_tree(walk::tree(game, budget, watch)?).with_recall(budget.recall)
    }

    fn with_recall(self, recall: Option<Recall>) -> Result<Self> {
        if recall == Some(Recall::Keyed) { self.as_keyed() } else { Ok(self) }
    }

    pub(crate) fn from_tree(tree: Tree) -> Self {
        Self { tree: Arc::new(tree), locks: Arc::default(), leaders: None }
    }

    /// The name of the game. It may be empty.
    pub fn title(&self) -> &str {
        &self.tree.title
    }

    /// The name of each player.
    pub fn player_names(&self) -> &[String] {
        &self.tree.player_names
    }

    /// The size of the game as it was given.
    pub fn sizes(&self) -> Sizes {
        self.tree.sizes()
    }

    /// The highest payoff of any player at any terminal, less the lowest.
    pub fn payoff_span(&self) -> f64 {
        let ranges = &self.tree.payoff_ranges;
        let highest = ranges.iter().map(|range| range.highest).fold(f64::NEG_INFINITY, f64::max);
        let lowest = ranges.iter().map(|range| range.lowest).fold(f64::INFINITY, f64::min);
        highest - lowest
    }

    /// Whether CFR's proofs cover the game: it has one player, or two whose payoffs always add up to the same.
    /// A [guarantee](crate::Solution::guarantees_equilibrium) also takes a rule that has a proof.
    pub fn suits_cfr(&self) -> bool {
        if self.tree.players() != 2 {
            return self.tree.players() == 1;
        }
        let spread = self.tree.payoff_sums.highest - self.tree.payoff_sums.lowest;
        // Payoffs that were written as decimals add up only to within their rounding.
        spread <= 1e-9 * self.payoff_span()
    }

    /// Writes the game in Gambit's `.efg` format, which has no place for locks or an abstraction.
    ///
    /// # Errors
    ///
    /// If `out` fails.
    pub fn write_efg(&self, out: impl io::Write) -> io::Result<()> {
        gambit::write_efg(&self.tree, out)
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
