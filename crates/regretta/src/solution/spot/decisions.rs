//! Lists the decisions under a node.

use super::Cursor;
use crate::NodeKind;
use crate::holdem::Street;
use crate::{Error, Result};

impl Cursor {
    /// Returns the street of the next decision, unless the betting is over.
    pub(crate) fn next_street(&self) -> Option<Street> {
        match self.kind() {
            NodeKind::Decision(_) => Some(Street::of(self.board())),
            NodeKind::Chance => Street::of(self.board()).next(),
            NodeKind::Fold | NodeKind::Showdown => None,
        }
    }

    /// Gives the decisions at and under this node, up to the end of a street, in the order of actions and cards. Each is made
    /// when the iterator comes to it.
    ///
    /// # Errors
    ///
    /// If there is none.
    pub(crate) fn decisions_until(
        &self,
        until: Street,
    ) -> Result<impl Iterator<Item = Result<Self>> + use<>> {
        if until < self.next_street().ok_or_else(|| self.nobody_acts())? {
            return Err(Error::input(format!(
                "the {until} is over {}; name a later street",
                self.line().place()
            )));
        }
        // It holds the children that are still to come of each node on the way down.
        let mut open = vec![self.children()];
        let below = std::iter::from_fn(move || {
            loop {
                match open.last_mut()?.next() {
                    None => drop(open.pop()),
                    Some(Ok(node)) if node.next_street().is_none_or(|street| street > until) => {}
                    Some(node) => return Some(node.inspect(|node| open.push(node.children()))),
                }
            }
        });
        let nodes = std::iter::once(Ok(self.clone())).chain(below);
        Ok(nodes.filter(|node| !matches!(node, Ok(node) if node.player().is_none())))
    }
}
