//! Games in which a player forgets.
//!
//! An infoset to which its player comes by different sequences of their own is split into one *part* for each. That is the
//! coarsest refinement with perfect recall. The parts of `x` are called `x (recall 1)`, `x (recall 2)` and so on, in the
//! order of their first histories, so a file needs nothing more to tell them.

use hashbrown::HashMap;

use super::GameTree;
use super::tree::{Infoset, Sequence};
use crate::{Error, Recall, Result};

const BEFORE_NUMBER: &str = " (recall ";

pub(super) fn name_of_part(key: &str, number: u32) -> String {
    format!("{key}{BEFORE_NUMBER}{number})")
}

/// Returns the name of the infoset of which this is a part, or else the name itself.
pub(crate) fn key_of(name: &str) -> &str {
    let key =
        || name.strip_suffix(')')?.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix(BEFORE_NUMBER);
    key().unwrap_or(name)
}

/// The later parts of the infosets that were split, while a tree is built. An infoset goes by its first part.
#[derive(Default)]
pub(super) struct Parts {
    by_sequence: HashMap<(u32, u32), Infoset>,
    counts: HashMap<u32, u32>,
}

impl Parts {
    pub(super) fn find(&self, infoset: Infoset, sequence: Sequence) -> Option<Infoset> {
        self.by_sequence.get(&(infoset.0, sequence.0)).copied()
    }

    pub(super) fn add(&mut self, infoset: Infoset, sequence: Sequence, part: Infoset) {
        self.by_sequence.insert((infoset.0, sequence.0), part);
        *self.counts.entry(infoset.0).or_insert(1) += 1;
    }

    /// Counts an infoset's parts, with the first.
    pub(super) fn count(&self, infoset: Infoset) -> u32 {
        self.counts.get(&infoset.0).copied().unwrap_or(1)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.counts.is_empty()
    }

    pub(super) fn bytes(&self) -> usize {
        self.by_sequence.allocation_size() + self.counts.allocation_size()
    }
}

impl GameTree {
    /// How many infosets are parts of those in which a player forgot their own earlier moves, or what they knew at them.
    /// Such an infoset `x` has become `x (recall 1)`, `x (recall 2)` and so on, whose [key](crate::Infoset::key) is `x`.
    pub fn refined(&self) -> usize {
        self.infosets().filter(|infoset| infoset.key().len() < infoset.name().len()).count()
    }

    /// The game under the [abstraction](Self::abstracted) in which the players forget again what [refining](Self::refined)
    /// let them remember.
    ///
    /// # Errors
    ///
    /// As for that.
    pub fn as_keyed(&self) -> Result<Self> {
        self.abstracted(|infoset| infoset.key())
    }

    /// Whether its strategies are those of the rules' own infosets, neither more nor fewer.
    pub(crate) fn is_as_keyed(&self) -> bool {
        self.as_keyed().is_ok_and(|keyed| keyed.leaders == self.leaders)
    }

    /// Refuses a `recall` other than that with which a stored game was built.
    pub(crate) fn check_recall(&self, recall: Option<Recall>) -> Result<()> {
        match recall {
            Some(asked) if self.refined() > 0 && (asked == Recall::Keyed) != self.is_as_keyed() => {
                Err(other_recall(asked != Recall::Keyed))
            }
            _ => Ok(()),
        }
    }
}

/// The refusal to go on with a solve under another recall.
pub(crate) fn other_recall(was_keyed: bool) -> Error {
    let own = if was_keyed { "as it is keyed" } else { "with perfect recall" };
    Error::input(format!("the solve is of the game {own}, which ")).option("recall").text(" cannot change")
}
