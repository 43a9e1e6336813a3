//! How to read the solution of a game tree.

pub(super) mod path;

use std::fmt;

use super::Solution;
use crate::game::{Infoset, Locks, Tree, find};
use crate::{GameTree, Player, Result};

impl Solution<GameTree> {
    /// The strategy at every infoset, in the order in which a depth-first walk of the game first meets them.
    pub fn infosets(&self) -> impl ExactSizeIterator<Item = InfosetStrategy<'_>> {
        (0..self.game.0.infosets.len() as u32)
            .map(|index| InfosetStrategy { solution: self, infoset: Infoset(index) })
    }

    /// The infoset that has this name, among those of `player` or of all. It searches them; to read many, go through
    /// [`infosets`](Self::infosets).
    ///
    /// # Errors
    ///
    /// If there is none, with the nearest names, or if several players have one.
    pub fn infoset(&self, name: &str, player: Option<Player>) -> Result<InfosetStrategy<'_>> {
        Ok(InfosetStrategy { solution: self, infoset: find::named(&*self.game.0, player, name)? })
    }

    /// The infoset that a line of actions leads to, such as `K, Q, bet`. Those of chance are in it too, and an
    /// action may also be given by its position, as in `#1`. The empty line gives the first infoset.
    ///
    /// # Errors
    ///
    /// If an action does not exist, or no player moves at the end. The message lists what could come next.
    pub fn infoset_at(&self, line: &str) -> Result<InfosetStrategy<'_>> {
        Ok(InfosetStrategy { solution: self, infoset: find::at_line(&*self.game.0, line)? })
    }

    /// The infosets at and under the histories that a line, a name, both or neither pick out.
    pub(super) fn infosets_under(
        &self,
        line: Option<&str>,
        name: Option<(Option<Player>, &str)>,
    ) -> Result<impl Iterator<Item = InfosetStrategy<'_>>> {
        let chosen = find::under(&*self.game.0, line, name)?;
        Ok(self.infosets().filter(move |infoset| chosen[infoset.infoset.0 as usize]))
    }
}

/// What each sequence is worth to its owner while all keep to the strategy.
pub(super) struct Worth {
    /// The expected payoff after its last action.
    pub values: Vec<f64>,
    /// For each infoset, how likely play is to come there.
    pub reach: Vec<f64>,
}

impl Worth {
    pub(super) fn new(tree: &Tree, probabilities: &[f64]) -> Self {
        let mut own = probabilities.to_vec();
        for infoset in &tree.infosets {
            infoset.sequences().for_each(|sequence| own[sequence] *= own[infoset.parent.0 as usize]);
        }
        // Both are weighed by how likely chance and the other players are to lead there.
        let (mut values, mut masses) = (vec![0.0; own.len()], vec![0.0; own.len()]);
        tree.for_each_terminal(&Locks::new(), |chance, sequences, payoffs| {
            for (player, (sequence, payoff)) in sequences.iter().zip(payoffs).enumerate() {
                let others = sequences[..player].iter().chain(&sequences[player + 1..]);
                let mass = others.fold(chance, |mass, other| mass * own[other.0 as usize]);
                values[sequence.0 as usize] += mass * payoff;
                masses[sequence.0 as usize] += mass;
            }
        });
        let mut reach = vec![0.0; tree.infosets.len()];
        for (infoset, reach) in tree.infosets.iter().zip(&mut reach).rev() {
            let mean = |of: &[f64]| {
                infoset.sequences().map(|sequence| probabilities[sequence] * of[sequence]).sum::<f64>()
            };
            let (parent, value, mass) = (infoset.parent.0 as usize, mean(&values), mean(&masses));
            values[parent] += value;
            masses[parent] += mass;
            *reach = own[parent] * mass;
        }
        values
            .iter_mut()
            .zip(masses)
            .for_each(|(value, mass)| *value = if mass > 0.0 { *value / mass } else { f64::NAN });
        Self { values, reach }
    }
}

/// What a player does at one infoset.
#[derive(Clone, Copy)]
pub struct InfosetStrategy<'a> {
    solution: &'a Solution,
    infoset: Infoset,
}

impl<'a> InfosetStrategy<'a> {
    /// Who moves here.
    pub fn player(&self) -> Player {
        self.solution.game.0.infoset(self.infoset).player()
    }

    /// The infoset's name. No other infoset of the player has it.
    pub fn name(&self) -> &'a str {
        self.solution.game.0.infoset_name(self.infoset)
    }

    /// Whether the player has not moved before.
    pub fn is_first_move(&self) -> bool {
        let tree = &self.solution.game.0;
        (tree.infoset(self.infoset).parent.0 as usize) < tree.players()
    }

    /// Whether the strategy here was [fixed](GameTree::lock), and not solved for.
    pub fn is_locked(&self) -> bool {
        self.solution.game.1.contains_key(&self.infoset.0)
    }

    /// The name of each action.
    pub fn actions(&self) -> impl ExactSizeIterator<Item = &'a str> + use<'a> {
        let tree = &self.solution.game.0;
        tree.action_names(tree.infoset(self.infoset).actions)
    }

    /// The probability of each action.
    pub fn frequencies(&self) -> &'a [f64] {
        &self.solution.probabilities[self.solution.game.0.infoset(self.infoset).sequences()]
    }

    /// How likely play is to come here. The first call of this or of a value takes a pass over the game.
    pub fn reach(&self) -> f64 {
        self.worth().reach[self.infoset.0 as usize]
    }

    /// The player's expected payoff after each action. It is NaN if chance and the others never lead here.
    pub fn action_values(&self) -> &'a [f64] {
        &self.worth().values[self.solution.game.0.infoset(self.infoset).sequences()]
    }

    /// The player's expected payoff here, or NaN as for [`action_values`](Self::action_values).
    pub fn value(&self) -> f64 {
        self.frequencies()
            .iter()
            .zip(self.action_values())
            .map(|(probability, value)| probability * value)
            .sum()
    }

    fn worth(&self) -> &'a Worth {
        let Solution { game, probabilities, worth, .. } = self.solution;
        worth.get_or_init(|| Worth::new(&game.0, probabilities))
    }
}

impl fmt::Debug for InfosetStrategy<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} at {:?}: ", self.player(), self.name())?;
        f.debug_map().entries(self.actions().zip(self.frequencies())).finish()
    }
}
