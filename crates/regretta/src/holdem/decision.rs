//! The decisions of a spot, as a policy from outside is asked about them.

use super::betting::{Node, NodeId};
use super::cards::bits;
use super::layout::Rows;
use super::{Action, Card, Combo, Spot};
use crate::{Player, Result};

/// A choice in a spot, for which [`Spot::evaluate`] asks a policy.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Decision {
    /// The actions and cards that lead here, such as `check, bet 66, call, Qh`.
    pub line: String,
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
    /// Visits each at which some hand is not locked, with its rows, in a spot whose scope has no symmetry.
    pub(crate) fn for_each(spot: &Spot, mut visit: impl FnMut(&Self, &Rows) -> Result<()>) -> Result<()> {
        let (layout, mut open) = (spot.layout(), vec![(NodeId(0), Vec::<String>::new(), Vec::<Card>::new())]);
        while let Some((id, steps, dealt)) = open.pop() {
            let (board, then) =
                ([spot.board(), &dealt].concat(), |step: String| [&steps[..], &[step]].concat());
            let first_child = open.len();
            match *spot.0.tree.node(id) {
                Node::Deal { next } if matches!(spot.0.tree.node(next), Node::Decision { .. }) => {
                    let cards = Card::all().filter(|card| !board.contains(card));
                    open.extend(
                        cards.map(|card| (next, then(card.to_string()), [&dealt[..], &[card]].concat())),
                    );
                }
                Node::Decision { player, ref actions } => {
                    open.extend(
                        actions
                            .iter()
                            .map(|(action, child)| (*child, then(action.to_string()), dealt.clone())),
                    );
                    let hands =
                        spot.0.scope.hands[player.0].iter().filter(|combo| combo.bits() & bits(&dealt) == 0);
                    let (combos, row): (Vec<_>, _) =
                        (hands.copied().collect(), layout.places[id.0 as usize].row);
                    let locks = spot.0.locks_at(id, &dealt);
                    if actions.len() > 1 && combos.iter().any(|combo| locks[combo.index()].is_none()) {
                        let rows = Rows {
                            board: layout.board(&dealt),
                            player: player.0,
                            rows: row..row + actions.len(),
                        };
                        let actions = actions.iter().map(|&(action, _)| action).collect();
                        visit(&Self { line: steps.join(", "), player, board, actions, combos }, &rows)?;
                    }
                }
                _ => {}
            }
            open[first_child..].reverse();
        }
        Ok(())
    }
}
