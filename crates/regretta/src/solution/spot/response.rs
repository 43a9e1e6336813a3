//! Finds what each combo is worth if it best responds to the opponent's strategy, also a combo that was not solved for.
//!
//! A hand of weight 0 changes nothing for the opponent, so it need not take part in the solve. One sweep afterwards
//! gives it its value. That sweep takes one board at a time, with all the nodes at which play comes to that board. It
//! carries the reach down to the deals, gets their values from the boards that follow, and brings those back up.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::board::{RealBoard, add, carried, times};
use super::strategies::Strategies;
use super::values::reach_after_deals;
use crate::holdem::betting::{Node, NodeId};
use crate::holdem::cards::bits;
use crate::holdem::{Card, Combo, Spot};
use crate::plan::range::Board;
use crate::plan::range::showdown::Terminal;
use crate::solution::store::{SpotReader, SpotStore};
use crate::{Error, ErrorKind, Result, Solution};

/// Each player's counterfactual values, by [`Combo::index`].
type Values = [Vec<f64>; 2];

/// A first node of a street, with each player's reach in the order of its board.
struct Top {
    id: NodeId,
    reach: [Vec<f64>; 2],
}

impl Solution<Spot> {
    /// Returns the counterfactual value at the root of each combo's best response, against the opponent's weights as they
    /// are. A combo that the board blocks has 0. The solution must have its rivers.
    pub(crate) fn best_responses(&self, is_cancelled: &dyn Fn() -> bool) -> Result<Values> {
        Walk { reader: &self.store.read(), is_cancelled, listener: None }.all()
    }
}

/// A decision of a best response on one board.
pub(crate) struct BestActions<'a> {
    /// The cards since the root.
    pub dealt: &'a [Card],
    pub decision: NodeId,
    /// By [`Combo::index`]. A combo that is blocked, or to which all actions are alike, has none.
    pub actions: Vec<Option<usize>>,
}

/// Hears of each decision of one player.
type Listener<'a> = (usize, &'a dyn Fn(&BestActions) -> Result<()>);

/// Calls `listen` with each of a player's decisions on each board. The spot must have a board, and the store its rivers.
pub(crate) fn visit_best_response(
    store: &SpotStore,
    player: usize,
    listen: &dyn Fn(&BestActions) -> Result<()>,
) -> Result<()> {
    Walk { reader: &store.read(), is_cancelled: &|| false, listener: Some((player, listen)) }.all().map(drop)
}

struct Walk<'a> {
    reader: &'a SpotReader<'a>,
    is_cancelled: &'a dyn Fn() -> bool,
    listener: Option<Listener<'a>>,
}

impl Walk<'_> {
    /// Returns the values at the root.
    fn all(&self) -> Result<Values> {
        let board = RealBoard::root(self.reader.spot());
        let reach = board.weights(self.reader.spot());
        Ok(self.street(&board, &[Top { id: NodeId(0), reach }])?.remove(0))
    }

    /// Returns the values at each of the `tops`.
    fn street(&self, board: &RealBoard, tops: &[Top]) -> Result<Vec<Values>> {
        if (self.is_cancelled)() {
            return Err(Error::new(ErrorKind::Interrupted, "interrupted before the values were found"));
        }
        let spot = self.reader.spot();
        let cards = bits(spot.board()) | bits(&board.dealt);
        let read = |top: &Top| Strategies::of_street(self.reader, board, top.id);
        let strategies = tops.iter().map(read).collect::<Result<Vec<_>>>()?;

        let mut next_tops = Vec::new();
        if cards.count_ones() < 5 {
            for (top, strategies) in tops.iter().zip(&strategies) {
                let [oop, ip] = [0, 1].map(|player| {
                    reach_after_deals(spot, strategies, player, top.id, top.reach[player].clone())
                });
                next_tops
                    .extend(oop.into_iter().zip(ip).map(|((id, oop), (_, ip))| Top { id, reach: [oop, ip] }));
            }
        }
        let after_deals = self.deal(board, cards, &next_tops)?;

        let mut responders = [0, 1].map(|hero| Responder::new(spot, board, cards, hero, &after_deals));
        if let Some((player, _)) = self.listener {
            responders[player].choices = Some(RefCell::default());
        }
        let values = |(top, strategies): (&Top, &Strategies)| {
            responders.each_ref().map(|responder| responder.dense_values(strategies, top))
        };
        let values = tops.iter().zip(&strategies).map(values).collect();
        if let Some((player, listen)) = self.listener {
            responders[player].choices.take().unwrap_or_default().into_inner().iter().try_for_each(listen)?;
        }
        Ok(values)
    }

    /// Returns the mean over the next card of the values at each of the `tops`, whose reach is that before the card.
    fn deal(&self, board: &RealBoard, cards: u64, tops: &[Top]) -> Result<BTreeMap<NodeId, Values>> {
        if tops.is_empty() {
            return Ok(BTreeMap::new());
        }
        let chance = 1.0 / self.reader.spot().data.deals_after(cards.count_ones() as usize);
        let mut means = vec![[vec![0.0; Combo::COUNT], vec![0.0; Combo::COUNT]]; tops.len()];
        for card in Card::all().filter(|card| card.bit() & cards == 0) {
            let next = board.after(self.reader.spot(), &[card]);
            let carry = |top: &Top| Top {
                id: top.id,
                reach: [0, 1].map(|player| carried(&next.terminals, player, &top.reach[player])),
            };
            let values = self.street(&next, &tops.iter().map(carry).collect::<Vec<_>>())?;
            for (means, values) in means.iter_mut().flatten().zip(values.iter().flatten()) {
                means.iter_mut().zip(values).for_each(|(mean, value)| *mean += chance * value);
            }
        }
        Ok(tops.iter().map(|top| top.id).zip(means).collect())
    }
}

/// One player, the hero, with every combo that a board leaves.
struct Responder<'a> {
    spot: &'a Spot,
    dealt: &'a [Card],
    hero: usize,
    combos: Vec<Combo>,
    /// It has those combos, and the opponent's hands that were solved for, in the order of their [`RealBoard`].
    terminals: Board,
    after_deals: &'a BTreeMap<NodeId, Values>,
    /// What it has chosen so far, if anybody wants to know.
    choices: Option<RefCell<Vec<BestActions<'a>>>>,
}

impl<'a> Responder<'a> {
    fn new(
        spot: &'a Spot,
        board: &'a RealBoard,
        cards: u64,
        hero: usize,
        after_deals: &'a BTreeMap<NodeId, Values>,
    ) -> Self {
        let mut hands = board.combos.clone();
        hands[hero] = Combo::all().collect();
        let (terminals, mut hands) = Board::in_spot(spot, &hands, cards);
        let combos = std::mem::take(&mut hands[hero]);
        Self { spot, dealt: &board.dealt, hero, combos, terminals, after_deals, choices: None }
    }

    fn dense_values(&self, strategies: &Strategies, top: &Top) -> Vec<f64> {
        let mut dense = vec![0.0; Combo::COUNT];
        for (combo, value) in
            self.combos.iter().zip(self.values(strategies, top.id, &top.reach[1 - self.hero]))
        {
            dense[combo.index()] = value;
        }
        dense
    }

    /// `reach` is the opponent's.
    fn values(&self, strategies: &Strategies, id: NodeId, reach: &[f64]) -> Vec<f64> {
        let hero = self.hero;
        match self.spot.data.tree.node(id) {
            Node::Fold { payoffs, .. } => self.terminals.evaluate(Terminal::Fold(payoffs[hero]), hero, reach),
            Node::Showdown { payoffs, .. } => {
                self.terminals.evaluate(Terminal::Showdown(payoffs[hero]), hero, reach)
            }
            Node::Deal { next } => {
                let values = &self.after_deals[next][hero];
                self.combos.iter().map(|combo| values[combo.index()]).collect()
            }
            Node::Decision { player, actions } if player.0 == hero => {
                let by_action = actions.iter().map(|&(_, child)| self.values(strategies, child, reach));
                self.choose(id, &by_action.collect::<Vec<_>>())
            }
            Node::Decision { actions, .. } => {
                let mut totals = vec![0.0; self.combos.len()];
                for (strategy, &(_, child)) in strategies.at(id).iter().zip(actions) {
                    add(&mut totals, &self.values(strategies, child, &times(strategy, reach)));
                }
                totals
            }
        }
    }

    /// Gives each hand the value of its best action, or of the strategy to which a lock holds it.
    fn choose(&self, id: NodeId, by_action: &[Vec<f64>]) -> Vec<f64> {
        let mut chosen = by_action[0].clone();
        for values in &by_action[1..] {
            chosen.iter_mut().zip(values).for_each(|(best, &value)| *best = best.max(value));
        }
        if let Some(choices) = &self.choices {
            let mut actions = vec![None; Combo::COUNT];
            for (hand, combo) in self.combos.iter().enumerate() {
                if by_action.iter().any(|values| values[hand] < chosen[hand]) {
                    actions[combo.index()] = by_action.iter().position(|values| values[hand] == chosen[hand]);
                }
            }
            choices.borrow_mut().push(BestActions { dealt: self.dealt, decision: id, actions });
        }
        let Some(locks) = self.spot.data.locks.at(id) else { return chosen };
        let locks = locks.on(self.dealt);
        for (hand, &combo) in self.combos.iter().enumerate() {
            if let Some(strategy) = locks.strategy(combo) {
                chosen[hand] =
                    strategy.iter().zip(by_action).map(|(share, values)| share * values[hand]).sum();
            }
        }
        chosen
    }
}
