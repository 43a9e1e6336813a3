//! What hands are worth: a plain sweep over one street of one board, and equity over the cards to come.

use super::view::{View, carried, times};
use crate::holdem::betting::{Node, NodeId};
use crate::holdem::cards::bits;
use crate::holdem::payout::ShowdownPayoffs;
use crate::holdem::{Card, Spot};
use crate::plan::range::{Board, RangePlan};
use crate::solution::store::SpotReader;
use crate::{Precision, Result};

/// Card removal takes the hands that are blocked away from all hands. If less than this share is left, what is
/// left is mostly rounding: in `f64`, and in `f32`.
const LEAST_SHARE: f64 = 1e-12;
const LEAST_SHARE_F32: f64 = 1e-5;
/// Under this much reach, `f32` runs out of exponent.
const LEAST_REACH_F32: f64 = 1e-30;

/// Divides what is weighed by the opponent's `reach` by the part of it that each hand meets, or gives NaN if that is
/// too little.
pub(super) fn per_meeting(weighed: &[f64], met: &[f64], reach: &[f64], precision: Precision) -> Vec<f64> {
    let total: f64 = reach.iter().sum();
    let least = if precision == Precision::F64 {
        LEAST_SHARE * total
    } else {
        (LEAST_SHARE_F32 * total).max(LEAST_REACH_F32)
    };
    weighed.iter().zip(met).map(|(value, &met)| if met > least { value / met } else { f64::NAN }).collect()
}

/// Finds counterfactual values in chips, within one street.
pub(super) struct Sweep<'a> {
    pub reader: &'a SpotReader<'a>,
    pub view: &'a View,
    pub hero: usize,
    pub at_deal: AtDeal<'a>,
    pub visit: Visit<'a>,
}

/// Gives the values at a deal, from the opponent's reach.
type AtDeal<'a> = &'a dyn Fn(NodeId, &[f64]) -> Result<Vec<f64>>;
/// Hears of each node's values, and the opponent's reach there.
type Visit<'a> = &'a mut dyn FnMut(NodeId, &[f64], &[f64]);

impl Sweep<'_> {
    pub(super) fn values(&mut self, id: NodeId, reach: &[f64]) -> Result<Vec<f64>> {
        let (view, hero) = (self.view, self.hero);
        let values = match self.reader.spot().0.tree.node(id) {
            Node::Fold { payoffs, .. } => {
                view.met(hero, reach).iter().map(|met| met * payoffs[hero]).collect()
            }
            Node::Showdown { payoffs, .. } => {
                let ShowdownPayoffs { win, lose, .. } = payoffs[hero];
                let settled = view.board.settle(hero, reach).into_iter();
                settled.map(|[met, lead]| (met * (win + lose) + lead * (win - lose)) / 2.0).collect()
            }
            Node::Deal { .. } => (self.at_deal)(id, reach)?,
            Node::Decision { player, actions } => {
                let mut total = vec![0.0; view.combos[hero].len()];
                for (strategy, &(_, child)) in
                    view.strategy(self.reader, id, player.0, actions.len())?.iter().zip(actions)
                {
                    let part = if player.0 == hero {
                        times(strategy, &self.values(child, reach)?)
                    } else {
                        self.values(child, &times(strategy, reach))?
                    };
                    total.iter_mut().zip(part).for_each(|(total, part)| *total += part);
                }
                total
            }
        };
        (self.visit)(id, &values, reach);
        Ok(values)
    }
}

/// The hero's values at every node of a flop or turn that is solved, as they are stored. `at_deal` gives those of
/// the engine, which has summed over all that lies below.
pub(crate) fn board_values(
    reader: &SpotReader,
    plan: &RangePlan,
    hero: usize,
    dealt: &[Card],
    at_deal: &dyn Fn(NodeId) -> Result<Vec<f64>>,
) -> Result<Vec<f64>> {
    let (spot, precision, other) = (reader.spot(), reader.store.precision, 1 - hero);
    let mut view = View::root(spot);
    let mut openings = vec![(NodeId(0), plan.weights[other].clone())];
    for &card in dealt {
        let (next, mut below) = (view.after(spot, card), Vec::new());
        while let Some((id, reach)) = openings.pop() {
            match spot.0.tree.node(id) {
                &Node::Deal { next: id } => below.push((id, carried(&next.board, other, &reach))),
                Node::Decision { player, actions } => {
                    let strategy = view.strategy(reader, id, player.0, actions.len())?;
                    let onwards =
                        |strategy| if player.0 == hero { reach.clone() } else { times(strategy, &reach) };
                    openings.extend(
                        actions
                            .iter()
                            .zip(&strategy)
                            .map(|(&(_, child), strategy)| (child, onwards(strategy))),
                    );
                }
                Node::Fold { .. } | Node::Showdown { .. } => {}
            }
        }
        (view, openings) = (next, below);
    }

    let (layout, hands) = (spot.layout(), view.combos[hero].len());
    let mut all = vec![0.0; layout.valued[layout.boards[layout.board(dealt)].street.index()] * hands];
    let in_chips = |id, reach: &[f64]| {
        let values = at_deal(id)?.into_iter().zip(view.met(hero, reach));
        Ok(values.map(|(value, met)| plan.units.scale * value + plan.units.offsets[hero] * met).collect())
    };
    let mut keep = |id: NodeId, values: &[f64], reach: &[f64]| {
        let values = per_meeting(values, &view.met(hero, reach), reach, precision);
        for (kept, value) in all[layout.places[id.0 as usize].number * hands..].iter_mut().zip(values) {
            *kept = if precision == Precision::F64 { value } else { f64::from(value as f32) };
        }
    };
    let mut sweep = Sweep { reader, view: &view, hero, at_deal: &in_chips, visit: &mut keep };
    openings.iter().try_for_each(|(id, reach)| sweep.values(*id, reach).map(drop))?;
    Ok(all)
}

/// Each of the hero's hands' chance to win plus half its chance to tie against `reach`, over all cards to come.
pub(super) fn equity(spot: &Spot, view: &View, hero: usize, reach: &[f64]) -> Vec<f64> {
    let cards = bits(spot.board()) | bits(&view.dealt);
    let left = || Card::all().filter(move |card| card.bit() & cards == 0).map(Card::bit);
    let runouts: Vec<u64> = match cards.count_ones() {
        3 => left()
            .flat_map(|turn| left().filter(move |&river| river < turn).map(move |river| turn | river))
            .collect(),
        4 => left().collect(),
        _ => Vec::new(),
    };
    let (mut met, mut lead): (Vec<f64>, Vec<f64>) =
        view.board.settle(hero, reach).into_iter().map(<(f64, f64)>::from).unzip();
    let is_met = per_meeting(&met, &met, reach, Precision::F64);
    if !runouts.is_empty() {
        (met, lead) = (vec![0.0; met.len()], vec![0.0; met.len()]);
    }
    for runout in runouts {
        let (board, _) = Board::alone(&view.combos, cards | runout);
        for (hand, [more, better]) in
            board.hands[hero].iter().zip(board.settle(hero, &carried(&board, 1 - hero, reach)))
        {
            met[usize::from(hand.above)] += more;
            lead[usize::from(hand.above)] += better;
        }
    }
    let equities = lead.iter().zip(met).map(|(lead, met)| ((1.0 + lead / met) / 2.0).clamp(0.0, 1.0));
    equities.zip(is_met).map(|(equity, one_or_nan)| equity * one_or_nan).collect()
}
