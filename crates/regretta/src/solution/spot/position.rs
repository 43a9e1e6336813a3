//! The inside of a cursor: a node on a real board, with both players' reach. Its vectors are in the board's order.

use std::sync::{Arc, OnceLock};

use super::board::{RealBoard, add_products, carried, times};
use super::equity::equity;
use super::strategies::Strategies;
use super::values::{Sweep, least_compatible_reach, river_values};
use crate::holdem::betting::{Node, NodeId};
use crate::holdem::cards::bits;
use crate::holdem::spot::Walker;
use crate::holdem::{Card, Range, Spot, Step, Street};
use crate::solution::store::SpotStore;
use crate::{Error, Precision, Result};

pub(super) struct Position {
    /// The spot of the solution, from whose root the line starts.
    pub spot: Spot,
    pub walker: Walker,
    pub parent: Option<Arc<Position>>,
    /// The solution's store, or that of a river which was solved on demand. `board` is one of its spot's.
    pub store: Arc<SpotStore>,
    /// The node of `spot` at which such a river starts.
    pub on_demand_from: Option<NodeId>,
    pub board: Arc<RealBoard>,
    /// Each hand's weight times the probabilities of its owner's actions.
    pub reach: [Vec<f64>; 2],
    cache: Cache,
}

/// What has been asked for so far.
#[derive(Default)]
struct Cache {
    own_strategy: OnceLock<Strategies>,
    /// The values on a river need all strategies under the node. Its children share them.
    later_strategies: OnceLock<Arc<Strategies>>,
    action_values: [OnceLock<Vec<Vec<f64>>>; 2],
    equity: [OnceLock<Vec<f64>>; 2],
}

/// The work is done outside the cell's lock, for which a process that is forked meanwhile would wait for ever.
fn cached<T>(cell: &OnceLock<T>, compute: impl FnOnce() -> Result<T>) -> Result<&T> {
    if let Some(known) = cell.get() {
        return Ok(known);
    }
    let computed = compute()?;
    Ok(cell.get_or_init(|| computed))
}

impl Position {
    pub(super) fn root(store: &Arc<SpotStore>) -> Arc<Self> {
        let spot = store.spot();
        let board = RealBoard::root(spot);
        let weights = |player: usize| {
            board.combos[player].iter().map(|&combo| spot.data.ranges[player].weight(combo)).collect()
        };
        Arc::new(Self {
            spot: spot.clone(),
            walker: spot.data.walker(),
            parent: None,
            store: store.clone(),
            on_demand_from: None,
            reach: [0, 1].map(weights),
            board: board.into(),
            cache: Cache::default(),
        })
    }

    /// Gives the node's place in the tree of the store's spot.
    pub(super) fn stored_node(&self) -> NodeId {
        NodeId(self.walker.id().0 - self.on_demand_from.map_or(0, |root| root.0))
    }

    pub(super) fn actor(&self) -> Option<usize> {
        if let Node::Decision { player, .. } = self.walker.node() { Some(player.0) } else { None }
    }

    /// Whether a card comes here and the betting goes on after it.
    pub(super) fn is_chance(&self) -> bool {
        let &Node::Deal { next } = self.walker.node() else { return false };
        matches!(self.spot.data.tree.node(next), Node::Decision { .. })
    }

    /// Whether the board and some pair of hands leave the card.
    pub(super) fn can_deal(&self, card: Card) -> bool {
        let cards = bits(self.walker.board()) | card.bit();
        let hands = |player: usize| {
            let combos = self.spot.data.ranges[player].combos();
            combos.map(|(combo, _)| combo.bits()).filter(move |hand| hand & cards == 0)
        };
        !self.walker.board().contains(&card) && hands(0).any(|oop| hands(1).any(|ip| oop & ip == 0))
    }

    /// Says what comes here in the place of a decision.
    pub(super) fn nobody_acts(&self) -> Error {
        let place = self.walker.line().place();
        let card = Card::all().find(|&card| self.can_deal(card));
        Error::input(match (Street::of(self.walker.board()).next(), card) {
            (Some(street), Some(card)) if self.is_chance() => {
                format!("the {street} comes {place}; name its card next, such as `{card}`")
            }
            _ => format!("nobody acts {place}: the betting is over"),
        })
    }

    pub(super) fn play(self: &Arc<Self>, step: Step) -> Result<Arc<Self>> {
        match (self.actor(), step) {
            (Some(player), _) => self.act(player, self.walker.choose(step)?),
            (None, Step::Card(card)) if self.is_chance() => self.deal(card),
            (None, _) => Err(self.nobody_acts()),
        }
    }

    /// Gives the position after each action.
    pub(super) fn after_actions(self: &Arc<Self>) -> Result<Vec<Arc<Self>>> {
        let Some(player) = self.actor() else { return Ok(Vec::new()) };
        (0..self.walker.actions().len()).map(|action| self.act(player, action)).collect()
    }

    fn act(self: &Arc<Self>, player: usize, action: usize) -> Result<Arc<Self>> {
        let mut next = self.child();
        next.walker.act(action);
        next.reach[player] = times(&self.strategy()?[action], &self.reach[player]);
        next.cache.later_strategies = self.cache.later_strategies.clone();
        Ok(next.into())
    }

    fn deal(self: &Arc<Self>, card: Card) -> Result<Arc<Self>> {
        let mut next = self.child();
        next.walker.play(card.into())?;
        if !self.can_deal(card) {
            let place = self.walker.line().place();
            return Err(Error::input(format!("`{card}` cannot come {place}: every deal has it in a hand")));
        }
        next.board = self.board.after(&self.spot, card).into();
        next.reach = [0, 1].map(|player| carried(&next.board.terminals, player, &self.reach[player]));
        if next.is_river() && !self.store.contents.rivers {
            // The river's spot has the same hands in the same order, so the reach stays as it is.
            next.store = next.solve_river()?;
            next.board = RealBoard::root(next.store.spot()).into();
            next.on_demand_from = Some(next.walker.id());
        }
        Ok(next.into())
    }

    /// Makes a child that has yet to take its step.
    fn child(self: &Arc<Self>) -> Self {
        Self {
            spot: self.spot.clone(),
            walker: self.walker.clone(),
            parent: Some(self.clone()),
            store: self.store.clone(),
            on_demand_from: self.on_demand_from,
            board: self.board.clone(),
            reach: self.reach.clone(),
            cache: Cache::default(),
        }
    }

    fn is_river(&self) -> bool {
        Street::of(self.walker.board()) == Street::River
    }

    /// Gives a player's reach as a range.
    pub(super) fn range(&self, player: usize) -> Range {
        Range::from_combos(self.board.combos[player].iter().copied().zip(self.reach[player].iter().copied()))
    }

    /// Gives each hand's reach times its compatible reach, or 0 if that is next to none.
    pub(super) fn matchups(&self, hero: usize) -> Vec<f64> {
        let opposing = &self.reach[1 - hero];
        let least = least_compatible_reach(opposing, Precision::F64);
        let pairs = self.reach[hero].iter().zip(self.board.compatible_reach(hero, opposing));
        pairs.map(|(own, compatible)| if compatible > least { own * compatible } else { 0.0 }).collect()
    }

    /// Gives a row for each action, with each hand's probability of it.
    pub(super) fn strategy(&self) -> Result<&[Vec<f64>]> {
        let id = self.stored_node();
        let strategies = match self.cache.later_strategies.get() {
            Some(later) => later,
            None => {
                cached(&self.cache.own_strategy, || Strategies::of_node(&self.store.read(), &self.board, id))?
            }
        };
        Ok(strategies.at(id))
    }

    fn later_strategies(&self) -> Result<&Strategies> {
        let read =
            || Strategies::of_street(&self.store.read(), &self.board, self.stored_node()).map(Arc::new);
        Ok(cached(&self.cache.later_strategies, read)?)
    }

    /// Gives the values that the solve left at the root of a river spot, unless it left none or some hand lacks one.
    pub(super) fn stored_root_values(&self, hero: usize) -> Result<Option<Vec<f64>>> {
        if self.parent.is_some() || !self.store.contents.root_values {
            return Ok(None);
        }
        let stored = self.store.read().root_values(hero)?;
        let is_whole = stored.iter().all(|value| value.is_finite());
        Ok(is_whole.then(|| self.board.stored_hands[hero].iter().map(|&hand| stored[hand]).collect()))
    }

    pub(super) fn values(self: &Arc<Self>, hero: usize) -> Result<Vec<f64>> {
        if self.actor() == Some(hero) {
            // The sum starts from -0, which leaves the sign of any first term as it is.
            let mut values = vec![-0.0; self.reach[hero].len()];
            for (after, strategy) in self.action_values(hero)?.iter().zip(self.strategy()?) {
                add_products(&mut values, strategy, after);
            }
            Ok(values)
        } else if self.is_river() {
            let tree = &self.store.spot().data.tree;
            let sweep = Sweep { tree, board: &self.board, strategies: self.later_strategies()?, hero };
            river_values(sweep, self.stored_node(), &self.reach[1 - hero])
        } else {
            self.board.stored_values(&self.store.read(), self.stored_node(), hero)
        }
    }

    /// Gives the hero's values after each action, whoever takes it.
    pub(super) fn action_values(self: &Arc<Self>, hero: usize) -> Result<&[Vec<f64>]> {
        let compute = || {
            if self.is_river() {
                // One read serves all the children.
                self.later_strategies()?;
            }
            self.after_actions()?.iter().map(|child| child.values(hero)).collect()
        };
        Ok(cached(&self.cache.action_values[hero], compute)?)
    }

    pub(super) fn equity(&self, hero: usize) -> Result<&[f64]> {
        let compute = || Ok(equity(&self.board, self.walker.board(), hero, &self.reach[1 - hero]));
        Ok(cached(&self.cache.equity[hero], compute)?)
    }
}
