//! Reads the structure and the names of a game tree, whether it is in memory or in a file.

use std::borrow::Cow;

use super::Player;
use super::tree::{Actions, Infoset, Node, Tree};
use crate::Result;

pub(crate) trait Lookup {
    fn infoset_count(&self) -> usize;

    /// Returns the node at this index in prefix order.
    fn history(&self, index: usize) -> Result<Node>;

    /// Returns a node's actions, or `None` at a terminal.
    fn actions(&self, node: Node) -> Result<Option<Actions>>;

    fn action_name(&self, index: u32) -> Result<Cow<'_, str>>;

    fn owner(&self, infoset: Infoset) -> Result<Player>;

    fn name(&self, infoset: Infoset) -> Result<Cow<'_, str>>;

    fn names_of(&self, Actions { start, count }: Actions) -> Result<Vec<Cow<'_, str>>> {
        (0..count).map(|action| self.action_name(start.saturating_add(action))).collect()
    }

    /// Returns the index just past the subtree of a history.
    fn end_of(&self, mut index: usize) -> Result<usize> {
        // Counts the subtrees that are still to come. Each node uses up one, and adds one for each of its actions.
        let mut pending = 1u64;
        while pending > 0 {
            let actions = self.actions(self.history(index)?)?;
            pending = pending - 1 + actions.map_or(0, |actions| u64::from(actions.count));
            index += 1;
        }
        Ok(index)
    }
}

impl Lookup for Tree {
    fn infoset_count(&self) -> usize {
        self.infosets.len()
    }

    fn history(&self, index: usize) -> Result<Node> {
        Ok(self.nodes[index].get())
    }

    fn actions(&self, node: Node) -> Result<Option<Actions>> {
        Ok(match node {
            Node::Decision(infoset) => Some(self.infoset(infoset).actions),
            Node::Chance(lottery) => Some(self.lotteries[lottery.0 as usize].actions),
            Node::Terminal(_) => None,
        })
    }

    fn action_name(&self, index: u32) -> Result<Cow<'_, str>> {
        Ok(self.action_names.get(index as usize).into())
    }

    fn owner(&self, infoset: Infoset) -> Result<Player> {
        Ok(self.infoset(infoset).player())
    }

    fn name(&self, infoset: Infoset) -> Result<Cow<'_, str>> {
        Ok(self.infoset_name(infoset).into())
    }
}
