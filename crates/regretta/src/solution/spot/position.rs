//! A place in a solved spot, and how likely each hand is to come there.

use std::sync::Arc;

use super::view::{View, carried, times};
use crate::holdem::betting::{Node, NodeId};
use crate::holdem::cards::bits;
use crate::holdem::{Action, Card, Range, Spot, Street};
use crate::solution::store::SpotStore;
use crate::{Player, Result};

#[derive(Clone)]
pub(in crate::solution) struct Position {
    /// The spot of the solution, from whose root the line starts.
    pub(super) spot: Spot,
    /// The solution's, or that of a river which was solved on demand. `id` and `view` are in its spot.
    pub(super) store: Arc<SpotStore>,
    pub(super) is_on_demand: bool,
    pub(super) id: NodeId,
    pub(super) view: Arc<View>,
    pub(super) board: Vec<Card>,
    /// Each hand's weight times the probabilities of its owner's actions.
    pub(super) reach: [Vec<f64>; 2],
    pub(super) steps: Vec<String>,
    /// What each player has put in since the root, and what both had when the street began.
    pub(super) committed: [f64; 2],
    matched: f64,
}

impl Position {
    pub(in crate::solution) fn root(store: &Arc<SpotStore>) -> Self {
        let spot = store.spot();
        let view = View::root(spot);
        let weights = |player: usize| {
            view.combos[player].iter().map(|&combo| spot.0.ranges[player].weight(combo)).collect()
        };
        Self {
            spot: spot.clone(),
            store: store.clone(),
            is_on_demand: false,
            id: NodeId(0),
            reach: [0, 1].map(weights),
            view: view.into(),
            board: spot.board().into(),
            steps: Vec::new(),
            committed: [0.0; 2],
            matched: 0.0,
        }
    }

    /// The steps from the root, as in `check, bet 66`.
    pub(in crate::solution) fn line(&self) -> String {
        self.steps.join(", ")
    }

    pub(super) fn here(&self) -> &Node {
        self.store.spot().0.tree.node(self.id)
    }

    /// At a decision: for each action, each hand's probability of it.
    pub(super) fn strategy(&self) -> Result<Vec<Vec<f64>>> {
        let Node::Decision { player, actions } = self.here() else { return Ok(Vec::new()) };
        self.view.strategy(&self.store.read(), self.id, player.0, actions.len())
    }

    /// A player's reach as a range.
    pub(super) fn range(&self, player: usize) -> Range {
        Range::from_combos(self.view.combos[player].iter().copied().zip(self.reach[player].iter().copied()))
    }

    /// `strategy` is each hand's probability of the action.
    pub(super) fn act(
        &self,
        Player(player): Player,
        (action, child): (Action, NodeId),
        strategy: &[f64],
    ) -> Self {
        let mut next = Self { id: child, ..self.clone() };
        next.reach[player] = times(strategy, &self.reach[player]);
        next.steps.push(action.to_string());
        next.committed[player] = match action {
            Action::Fold | Action::Check => self.committed[player],
            Action::Call => self.committed[1 - player],
            Action::Bet(total) | Action::Raise(total) | Action::AllIn(total) => chips(self.matched + total),
        };
        next
    }

    /// The decision that follows a card, if this is a deal and the betting is not over.
    pub(super) fn after_deal(&self) -> Option<NodeId> {
        let &Node::Deal { next } = self.here() else { return None };
        matches!(self.spot.0.tree.node(next), Node::Decision { .. }).then_some(next)
    }

    /// Whether the card is left by the board and by some pair of hands.
    pub(super) fn can_deal(&self, card: Card) -> bool {
        let (cards, ranges) = (bits(&self.board) | card.bit(), &self.spot.0.ranges);
        let hands = |player: usize| {
            ranges[player].combos().map(|(combo, _)| combo.bits()).filter(move |hand| hand & cards == 0)
        };
        !self.board.contains(&card) && hands(0).any(|oop| hands(1).any(|ip| oop & ip == 0))
    }

    /// `next` is from [`Self::after_deal`].
    pub(super) fn deal(&self, next: NodeId, card: Card) -> Result<Self> {
        let view = self.view.after(&self.spot, card);
        let reach = [0, 1].map(|player| carried(&view.board, player, &self.reach[player]));
        let mut next =
            Self { id: next, view: view.into(), reach, matched: self.committed[0], ..self.clone() };
        next.steps.push(card.to_string());
        next.board.push(card);
        if Street::of(&next.board) == Street::River && !self.store.contents.rivers {
            // The river's spot has the same hands in the same order, so the reach stays as it is.
            let store = next.solve_river()?;
            next = Self {
                view: View::root(store.spot()).into(),
                store,
                id: NodeId(0),
                is_on_demand: true,
                ..next
            };
        }
        Ok(next)
    }

    /// Visits every decision from here down, up to the end of a street, in the order of lines and cards.
    pub(in crate::solution) fn walk(
        &self,
        until: Street,
        visit: &mut dyn FnMut(&super::Node) -> Result<()>,
    ) -> Result<()> {
        if Street::of(&self.board) > until {
            return Ok(());
        }
        if let (Node::Decision { player, actions }, Some(node)) = (self.here(), self.node()?) {
            visit(&node)?;
            for (&action, strategy) in actions.iter().zip(self.strategy()?) {
                self.act(*player, action, &strategy).walk(until, visit)?;
            }
        } else if let Some(next) = self.after_deal().filter(|_| Street::of(&self.board) < until) {
            for card in Card::all().filter(|&card| self.can_deal(card)) {
                self.deal(next, card)?.walk(until, visit)?;
            }
        }
        Ok(())
    }
}

/// A sum of amounts as it would be written: they have at most nine decimals.
pub(super) fn chips(sum: f64) -> f64 {
    format!("{sum:.9}").parse().unwrap_or(sum)
}
