//! How to read the solution of a game tree.

mod cursor;
mod summary;
mod values;

use std::fmt;

pub use cursor::{TreeCursor, TreeNodeKind, TreeStep};
pub use summary::InfosetSummary;
pub(super) use values::SequenceValues;

use super::Solution;
use crate::game::{Infoset, find};
use crate::{ExportOptions, GameTree, Player, Result};

impl Solution<GameTree> {
    /// The strategy at every infoset, in the order in which a depth-first walk of the game first meets them.
    pub fn infosets(&self) -> impl ExactSizeIterator<Item = InfosetStrategy<'_>> {
        (0..self.game.tree.infosets.len() as u32)
            .map(|index| InfosetStrategy { solution: self, infoset: Infoset(index) })
    }

    /// The infoset that has this name, among those of `player` or of all. It searches them; to read many, go through
    /// [`infosets`](Self::infosets).
    ///
    /// # Errors
    ///
    /// If there is none, with the nearest names, or if several players have one.
    pub fn infoset(&self, name: &str, player: Option<Player>) -> Result<InfosetStrategy<'_>> {
        Ok(InfosetStrategy { solution: self, infoset: find::named(&*self.game.tree, player, name)? })
    }

    /// The infoset that a line of actions leads to, such as `K, Q, bet`. Those of chance are in it too, and an
    /// action may also be given by its position, as in `#1`. The empty line gives the first infoset.
    ///
    /// # Errors
    ///
    /// If an action does not exist, or no player moves at the end. The message lists what could come next.
    pub fn infoset_at(&self, line: &str) -> Result<InfosetStrategy<'_>> {
        Ok(InfosetStrategy { solution: self, infoset: find::at_line(&*self.game.tree, line)? })
    }

    /// The infosets of `player` or of all whose names hold `text`, in any case. Those that have just that name come first.
    pub fn search_infosets(
        &self,
        text: &str,
        player: Option<Player>,
    ) -> impl Iterator<Item = InfosetStrategy<'_>> {
        let part = text.to_lowercase();
        let holds =
            move |name: &str| name != text && (part.is_empty() || name.to_lowercase().contains(&part));
        let owned =
            || self.infosets().filter(move |infoset| player.is_none_or(|player| player == infoset.player()));
        let exact = owned().filter(move |infoset| infoset.name() == text);
        exact.chain(owned().filter(move |infoset| holds(infoset.name())))
    }

    /// Lists the infosets at and under the histories that an export's line and infoset pick out.
    pub(super) fn exported_infosets(
        &self,
        export: &ExportOptions,
    ) -> Result<impl Iterator<Item = InfosetStrategy<'_>>> {
        let name = export.infoset.as_deref().map(|name| (export.player, name));
        let chosen = find::under(&*self.game.tree, export.line.as_deref(), name)?;
        Ok(self.infosets().filter(move |infoset| chosen[infoset.index()]))
    }
}

/// What a player does at one infoset.
#[derive(Clone, Copy)]
pub struct InfosetStrategy<'a> {
    solution: &'a Solution,
    infoset: Infoset,
}

impl<'a> InfosetStrategy<'a> {
    /// Its position among the solution's [`infosets`](Solution::infosets).
    pub fn index(&self) -> usize {
        self.infoset.0 as usize
    }

    /// Who moves here.
    pub fn player(&self) -> Player {
        self.solution.game.tree.infoset(self.infoset).player()
    }

    /// The infoset's name. No other infoset of the player has it.
    pub fn name(&self) -> &'a str {
        self.solution.game.tree.infoset_name(self.infoset)
    }

    /// Whether the player has not moved before.
    pub fn is_first_move(&self) -> bool {
        let tree = &self.solution.game.tree;
        (tree.infoset(self.infoset).parent.0 as usize) < tree.players()
    }

    /// Whether the strategy here was [fixed](GameTree::lock), and not solved for.
    pub fn is_locked(&self) -> bool {
        self.solution.game.locks.contains_key(&self.infoset.0)
    }

    /// The name of each action.
    pub fn actions(&self) -> impl ExactSizeIterator<Item = &'a str> + use<'a> {
        let tree = &self.solution.game.tree;
        tree.action_names(tree.infoset(self.infoset).actions)
    }

    /// The probability of each action.
    pub fn frequencies(&self) -> &'a [f64] {
        &self.solution.probabilities[self.solution.game.tree.infoset(self.infoset).sequences()]
    }

    /// How likely play is to come here. The first call of this or of a value takes a pass over the game.
    pub fn reach(&self) -> f64 {
        self.sequence_values().reach[self.index()]
    }

    /// The player's expected payoff after each action. It is NaN if chance and the others never lead here.
    pub fn action_values(&self) -> &'a [f64] {
        &self.sequence_values().values[self.solution.game.tree.infoset(self.infoset).sequences()]
    }

    /// The player's expected payoff here, or NaN as for [`action_values`](Self::action_values).
    pub fn value(&self) -> f64 {
        self.frequencies()
            .iter()
            .zip(self.action_values())
            .map(|(probability, value)| probability * value)
            .sum()
    }

    fn sequence_values(&self) -> &'a SequenceValues {
        let Solution { game, probabilities, sequence_values, .. } = self.solution;
        sequence_values.get_or_init(|| SequenceValues::new(&game.tree, probabilities))
    }
}

impl fmt::Debug for InfosetStrategy<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} at {:?}: ", self.player(), self.name())?;
        f.debug_map().entries(self.actions().zip(self.frequencies())).finish()
    }
}
