//! Reads a solution's strategy in the layout of another spot of the same situation, a block at a time.
//! That spot may have other sizes, fewer hands and less symmetry.

use std::iter::repeat_n;

use crate::holdem::Spot;
use crate::holdem::betting::NodeId;
use crate::holdem::layout::Rows;
use crate::solver::Counterpart;
use crate::{Result, Solution};

/// Returns the weights of a block of `spot`, for [`Spot::assemble`]. `own_node` gives the solution's node for one of the
/// spot's. An action that the solution lacks is never taken.
pub(super) fn transfer(
    solution: &Solution<Spot>,
    spot: &Spot,
    rows: &Rows,
    own_node: impl Fn(NodeId) -> Option<NodeId>,
) -> Result<Vec<f64>> {
    let source = solution.game();
    let solved = match Counterpart::new(spot, rows, source) {
        Some(counterpart) => Some((Block::read(solution, &counterpart.rows)?, counterpart)),
        None => None,
    };
    let hands = spot.layout().boards[rows.board].hands[rows.player];
    let mut weights = Vec::with_capacity(rows.rows.len() * hands);
    for &decision in spot.layout().decisions(rows) {
        let node = own_node(decision);
        let own_actions = node.map_or(&[][..], |node| source.data.tree.node(node).actions());
        for (action, _) in spot.data.tree.node(decision).actions() {
            match (node.zip(own_actions.iter().position(|(own, _)| own == action)), &solved) {
                (None, _) => weights.extend(repeat_n(0.0, hands)),
                (Some((node, index)), Some((block, counterpart))) if own_actions.len() > 1 => {
                    weights.extend(counterpart.row(block.row(node, index)));
                }
                // A forced action has no row, and a board on which all are forced may not be solved.
                (Some(_), _) => weights.extend(repeat_n(1.0, hands)),
            }
        }
    }
    Ok(weights)
}

/// Whether any hand takes the action at this place of a player's decision, on any board. `deals` counts the streets
/// that have been dealt by then.
pub(super) fn is_ever_taken(
    solution: &Solution<Spot>,
    player: usize,
    decision: NodeId,
    action: usize,
    deals: usize,
) -> Result<bool> {
    let spot = solution.game();
    if spot.data.tree.node(decision).actions().len() == 1 {
        return Ok(true);
    }
    for board in spot.runouts().layers[deals].runouts.clone() {
        let rows = spot.layout().rows_among(board, player, decision..NodeId(decision.0 + 1));
        if Block::read(solution, &rows)?.row(decision, action).iter().any(|&weight| weight > 0.0) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Some rows of a solution's strategy. Every hand has a positive weight at each decision.
struct Block<'a> {
    spot: &'a Spot,
    first_row: usize,
    hands: usize,
    weights: Vec<f64>,
}

impl<'a> Block<'a> {
    fn read(solution: &'a Solution<Spot>, rows: &Rows) -> Result<Self> {
        let spot = solution.game();
        let hands = spot.layout().boards[rows.board].hands[rows.player];
        let mut weights = solution.store.read().strategy_rows(rows)?;
        for own in spot.by_decision(rows, &mut weights) {
            // A hand with no weight takes all of its own tree's actions alike, and none that another tree adds.
            for hand in 0..hands {
                if own[hand..].iter().step_by(hands).all(|&weight| weight <= 0.0) {
                    own[hand..].iter_mut().step_by(hands).for_each(|weight| *weight = 1.0);
                }
            }
        }
        Ok(Self { spot, first_row: rows.rows.start, hands, weights })
    }

    fn row(&self, decision: NodeId, action: usize) -> &[f64] {
        let row = self.spot.layout().places[decision.0 as usize].row + action - self.first_row;
        &self.weights[row * self.hands..][..self.hands]
    }
}
