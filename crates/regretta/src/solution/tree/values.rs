//! Finds the value of every action and the reach of every infoset, in one pass over the terminals.

use crate::game::{Locks, Tree};

/// What the players expect while all keep to the strategy.
pub(in crate::solution) struct SequenceValues {
    /// For each sequence, its owner's expected payoff after its last action.
    pub values: Vec<f64>,
    /// For each infoset, how likely play is to come there.
    pub reach: Vec<f64>,
}

impl SequenceValues {
    /// `probabilities` has that of each sequence's last action.
    pub(in crate::solution) fn new(tree: &Tree, probabilities: &[f64]) -> Self {
        let mut own_reach = probabilities.to_vec();
        for infoset in &tree.infosets {
            for sequence in infoset.sequences() {
                own_reach[sequence] *= own_reach[infoset.parent.0 as usize];
            }
        }
        // A sequence's mass is how likely chance and the other players are to lead to its terminals. Its value is
        // counterfactual, which is to say weighed by that mass, until the division at the end.
        let mut values = vec![0.0; own_reach.len()];
        let mut masses = vec![0.0; own_reach.len()];
        tree.for_each_terminal(&Locks::new(), |chance, sequences, payoffs| {
            for (player, (sequence, payoff)) in sequences.iter().zip(payoffs).enumerate() {
                let others = sequences[..player].iter().chain(&sequences[player + 1..]);
                let mass = others.fold(chance, |mass, other| mass * own_reach[other.0 as usize]);
                values[sequence.0 as usize] += mass * payoff;
                masses[sequence.0 as usize] += mass;
            }
        });
        let mut reach = vec![0.0; tree.infosets.len()];
        for (infoset, reach) in tree.infosets.iter().zip(&mut reach).rev() {
            let mean = |of: &[f64]| {
                infoset.sequences().map(|sequence| probabilities[sequence] * of[sequence]).sum::<f64>()
            };
            let parent = infoset.parent.0 as usize;
            let mass = mean(&masses);
            values[parent] += mean(&values);
            masses[parent] += mass;
            *reach = own_reach[parent] * mass;
        }
        for (value, mass) in values.iter_mut().zip(masses) {
            *value = if mass > 0.0 { *value / mass } else { f64::NAN };
        }
        Self { values, reach }
    }
}
