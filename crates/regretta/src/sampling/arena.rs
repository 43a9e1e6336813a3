//! What a traversal needs of a game. `rules.rs` and `tree.rs` supply it, with the same draws and the same ids.

use std::sync::Arc;

use fastrand::Rng;
use twox_hash::XxHash3_128;

use crate::Result;

pub(super) trait Arena: Sized {
    type State;
    /// What it takes to go on from a decision.
    type Choice;
    /// What one thread keeps while it [describes](Self::describe) infosets.
    type Cache: Default;

    fn players(&self) -> usize;

    /// Returns how many numbers a [`Place::infoset`] may have.
    fn known_infosets(&self) -> usize {
        0
    }

    fn root(&self, seed: u64) -> Self::State;

    /// Says what happens in a state, and makes the draw if chance moves there. A terminal gives the payoff of `hero`.
    fn step(&self, state: Self::State, random: &mut Rng, hero: usize) -> Result<Step<Self>>;

    fn play(&self, choice: &Self::Choice, action: usize) -> Self::State;

    /// Returns an infoset's key, and its [`list`] of actions.
    fn describe<'a>(&'a self, choice: &'a Self::Choice, cache: &mut Self::Cache) -> (&'a str, Arc<str>);
}

pub(super) enum Step<A: Arena> {
    /// Chance has moved, or a player who has no choice.
    Moved(A::State),
    Decision(Place, A::Choice),
    Terminal(f64),
}

/// An infoset with a choice.
#[derive(Debug, Clone, Copy)]
pub(super) struct Place {
    pub id: Id,
    pub player: usize,
    pub actions: usize,
    /// Its number in the game's tree, by which a table finds it sooner.
    pub infoset: Option<u32>,
}

/// Stands for an infoset. It is a hash of the infoset's key and of its player's own moves so far, which refines a game in which a
/// player forgets. Among 10¹² infosets, two have the same with a chance of 10⁻¹⁵. Files hold these bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Id(pub [u64; 2]);

impl Id {
    /// `recall` is the player's number at first, and then what [`after`](Self::after) gave for the player's last move.
    pub(super) fn new(recall: u64, key: &str) -> Self {
        Self::of_bytes(recall, key.as_bytes())
    }

    pub(super) fn of_bytes(seed: u64, bytes: &[u8]) -> Self {
        let hash = XxHash3_128::oneshot_with_seed(seed, bytes);
        Self([hash as u64, (hash >> 64) as u64])
    }

    pub(super) fn after(self, action: usize) -> u64 {
        self.0[0].wrapping_add(action as u64)
    }
}

/// Writes the names of some actions as one text, which is a JSON array.
pub(super) fn list(names: impl Iterator<Item = impl ToString>) -> Arc<str> {
    serde_json::Value::from_iter(names.map(|name| name.to_string())).to_string().into()
}

/// Draws an index by its probability. One that has none is never drawn, however the others round.
#[inline]
pub(super) fn draw(probabilities: &[f64], random: &mut Rng) -> usize {
    let mut left = random.f64();
    for (index, probability) in probabilities.iter().enumerate() {
        left -= probability;
        if left < 0.0 {
            return index;
        }
    }
    probabilities.iter().rposition(|&probability| probability > 0.0).unwrap_or(0)
}
