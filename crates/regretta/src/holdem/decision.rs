//! The decisions of a spot, as a policy from outside is asked about them.

use super::betting::Node;
use super::cards::bits;
use super::layout::Rows;
use super::spot::Walker;
use super::{Action, Card, Combo, Line, Spot, Step};
use crate::{Player, Result};

/// A choice in a spot, for which [`Spot::evaluate`] asks a policy.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Decision {
    /// The actions and cards that lead here, such as `check, bet 66, call, Qh`.
    pub line: Line,
    /// Who acts.
    pub player: Player,
    /// The cards so far.
    pub board: Vec<Card>,
    /// What the player may do.
    pub actions: Vec<Action>,
    /// The hands of the player's range that the board leaves, in order.
    pub combos: Vec<Combo>,
}

impl Decision {
    /// Visits each decision at which some hand is not locked, with its rows, in a spot whose scope has no symmetry.
    pub(crate) fn for_each(spot: &Spot, mut visit: impl FnMut(&Self, &Rows) -> Result<()>) -> Result<()> {
        let mut open = vec![spot.data.walker()];
        while let Some(walker) = open.pop() {
            match *walker.node() {
                Node::Deal { .. } if spot.data.is_chance(walker.id()) => {
                    let deals: Vec<Step> = match walker.board() {
                        [] => spot.runouts().flops().map(Step::from).collect(),
                        board => Card::all().filter(|card| !board.contains(card)).map(Step::from).collect(),
                    };
                    for &deal in deals.iter().rev() {
                        let mut child = walker.clone();
                        child.play(deal)?;
                        open.push(child);
                    }
                }
                Node::Decision { player, ref actions } => {
                    for index in (0..actions.len()).rev() {
                        let mut child = walker.clone();
                        child.act(index);
                        open.push(child);
                    }
                    if let Some((decision, rows)) = Self::at(spot, &walker, player) {
                        visit(&decision, &rows)?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The decision at which `walker` stands and its rows, unless no hand has a choice there.
    fn at(spot: &Spot, walker: &Walker, player: Player) -> Option<(Self, Rows)> {
        let dealt = &walker.board()[spot.board().len()..];
        let hands = spot.data.scope.hands[player.0].iter().copied();
        let combos: Vec<_> = hands.filter(|combo| combo.bits() & bits(dealt) == 0).collect();
        let actions: Vec<_> = walker.actions().iter().map(|&(action, _)| action).collect();
        let locks = spot.data.locks.at(walker.id()).map(|locks| locks.on(dealt));
        let is_locked = |&combo: &Combo| locks.as_ref().is_some_and(|locks| locks.strategy(combo).is_some());
        if actions.len() < 2 || combos.iter().all(is_locked) {
            return None;
        }
        let layout = spot.layout();
        let row = layout.places[walker.id().0 as usize].row;
        let rows = Rows { board: layout.board(dealt), player: player.0, rows: row..row + actions.len() };
        let line = walker.line().clone();
        Some((Self { line, player, board: walker.board().into(), actions, combos }, rows))
    }
}
