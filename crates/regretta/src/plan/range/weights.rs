//! How likely each hand is to be dealt.

use super::CARDS;
use crate::holdem::cards::bits;
use crate::holdem::{Combo, Range, Spot};

/// Both ranges as the engines weigh them.
#[derive(Debug)]
pub(crate) struct Weights {
    /// For each of a player's hands, in the order of the scope, scaled to a sum of 1. A hand that shares a card
    /// with all of the opponent's is never dealt, and has none.
    pub hands: [Vec<f64>; 2],
    /// The sum of the products of the weights, over the pairs of hands that can be dealt. Card removal takes the
    /// other pairs away from all pairs, so the smaller this is, the fewer digits are left.
    pub mass: f64,
}

impl Weights {
    pub(crate) fn new(spot: &Spot) -> Self {
        let ranges = &spot.data.ranges;
        let dealt = [0, 1].map(|player| {
            let present = Range::from_fn(|combo| f64::from(ranges[1 - player].weight(combo) > 0.0));
            let opponents = compatible_weight(&present);
            let weight = |combo| if opponents(combo) > 0.0 { ranges[player].weight(combo) } else { 0.0 };
            let total: f64 = Combo::all().map(weight).sum();
            Range::from_fn(|combo| weight(combo) / total)
        });
        let without_bunching = compatible_weight(&dealt[1]);
        let against = |own: Combo| {
            let Some(bunching) = &spot.data.bunching else { return without_bunching(own) };
            let (weights, board) = (bunching.weights(), bits(spot.board()));
            let others = dealt[1].combos().filter(|(other, _)| other.bits() & own.bits() == 0);
            others.map(|(other, weight)| weight * weights.of(board | own.bits() | other.bits())).sum()
        };
        Self {
            mass: dealt[0].combos().map(|(combo, weight)| weight * against(combo)).sum(),
            hands: [0, 1].map(|player| {
                spot.data.scope.hands[player].iter().map(|&combo| dealt[player].weight(combo)).collect()
            }),
        }
    }
}

/// Returns the weight of those of a range's combos that share no card with a given one.
fn compatible_weight(range: &Range) -> impl Fn(Combo) -> f64 {
    let total = range.total_weight();
    let mut by_card = [0.0; CARDS];
    for (combo, weight) in range.combos() {
        combo.cards().iter().for_each(|card| by_card[card.index()] += weight);
    }
    move |combo| {
        total + range.weight(combo) - combo.cards().iter().map(|card| by_card[card.index()]).sum::<f64>()
    }
}
