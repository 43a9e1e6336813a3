//! What it takes to find one's way in a game tree, be it in memory or in a file.

use std::borrow::Cow;

use super::Player;
use super::tree::{Actions, Infoset, Node, Tree};
use crate::Result;

pub(crate) trait Lookup {
    fn infoset_count(&self) -> usize;

    fn history(&self, index: usize) -> Result<Node>;

    /// `None` at a terminal.
    fn actions(&self, node: Node) -> Result<Option<Actions>>;

    fn action_name(&self, index: u32) -> Result<Cow<'_, str>>;

    fn owner(&self, infoset: Infoset) -> Result<Player>;

    fn name(&self, infoset: Infoset) -> Result<Cow<'_, str>>;

    fn names_of(&self, Actions { start, count }: Actions) -> Result<Vec<Cow<'_, str>>> {
        (0..count).map(|action| self.action_name(start.saturating_add(action))).collect()
    }

    /// Where the subtree of a history ends.
    fn end_of(&self, mut index: usize) -> Result<usize> {
        let mut open = 1u64;
        while open > 0 {
            open = open - 1 + self.actions(self.history(index)?)?.map_or(0, |actions| actions.count.into());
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
