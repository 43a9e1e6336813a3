//! Infosets that share one strategy.

use std::hash::Hash;

use hashbrown::HashMap;

use super::GameTree;
use super::views::Infoset;
use crate::{Error, Result};

impl GameTree {
    /// The same game, in which a solve plays one strategy at all infosets of a player that have the same `bucket`. They
    /// pool their regrets, so a bucket may forget anything. Best responses and exploitability stay those of the full game.
    /// It takes the place of any earlier abstraction.
    ///
    /// ```
    /// use regretta::{GameTree, Options, Stop};
    ///
    /// let options = Options::default();
    /// // Forget the first round's betting.
    /// let game = GameTree::load("leduc_poker", &options.limits)?.abstracted(|infoset| {
    ///     let name = infoset.name();
    ///     name.split_once(" / ").map_or((name, ""), |(first, second)| (&first[..2], second))
    /// })?;
    /// let solution = regretta::solve(&game, &options, &Stop::at_iterations(200))?;
    /// assert!(solution.exploitability() > 0.05);
    /// # Ok::<(), regretta::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If two infosets of a bucket have different actions.
    pub fn abstracted<'a, Bucket: Hash + Eq>(
        &'a self,
        mut bucket: impl FnMut(Infoset<'a>) -> Bucket,
    ) -> Result<Self> {
        let mut firsts = HashMap::new();
        let mut leaders = Vec::with_capacity(self.infosets().len());
        for infoset in self.infosets() {
            let first = *firsts.entry((infoset.player(), bucket(infoset))).or_insert(infoset);
            if !first.actions().eq(infoset.actions()) {
                let [one, other] = [first, infoset].map(|own| {
                    format!("`{}` has [{}]", own.name(), own.actions().collect::<Vec<_>>().join(", "))
                });
                return Err(Error::input(format!(
                    "the infosets of a bucket need the same actions, but {one} and {other}"
                )));
            }
            leaders.push(first.index() as u32);
        }
        let leaders = (firsts.len() < leaders.len()).then(|| leaders.into());
        Ok(Self { leaders, ..self.clone() })
    }

    /// How many strategies a solve finds, if the game has an [abstraction](Self::abstracted).
    pub fn buckets(&self) -> Option<usize> {
        Some(self.leaders.as_ref()?.iter().zip(0..).filter(|&(&leader, own)| leader == own).count())
    }

    /// Gives the game the abstraction of a solution's file. It is checked, since the file may be damaged.
    pub(crate) fn with_stored_leaders(&self, leaders: &[u32]) -> Result<Self> {
        if leaders.len() != self.infosets().len() {
            return Err(Error::input("its abstraction does not fit its game"));
        }
        self.abstracted(|infoset| leaders[infoset.index()])
    }
}
