//! A game tree as flat arrays over its sequences, for algorithms of your own.
//!
//! A *sequence* is one action at one infoset, or a player's *root*. Every array has a number for each: first come the
//! first player's, from the root on and infoset by infoset, and then the next player's. A *strategy* has the probability of
//! each action, and 1 at the roots. Values are in the game's own payoff units.
//!
//! Each method takes whole arrays. Given a [`Player`] it returns only [that player's part](SequenceForm::sequences_of), and
//! given `None` a whole array. This is CFR+:
//!
//! ```
//! use regretta::sequences::SequenceForm;
//! use regretta::{GameTree, Limits, Player};
//!
//! let form = SequenceForm::new(&GameTree::load("kuhn_poker", &Limits::default())?, &Limits::default())?;
//! let mut strategy = form.uniform();
//! let [mut regrets, mut sums] = [(); 2].map(|()| vec![0.0; form.size()]);
//! for t in 1..=1000 {
//!     for player in [Player(0), Player(1)] {
//!         let own = form.sequences_of(player);
//!         let (reach, new) = (form.reach(&strategy, player), form.regrets(&strategy, player));
//!         for (index, sequence) in own.clone().enumerate() {
//!             sums[sequence] += f64::from(t) * reach[index];
//!             regrets[sequence] = (regrets[sequence] + new[index]).max(0.0);
//!         }
//!         strategy[own].copy_from_slice(&form.normalise(&regrets, player));
//!     }
//! }
//! assert!(form.evaluate(&form.normalise(&sums, None))?.exploitability() < 1e-3);
//! # Ok::<(), regretta::Error>(())
//! ```
//!
//! A rule that looks at one infoset at a time is shorter as a [`Learner`]. A method panics if an array has another length than
//! [`SequenceForm::size`], or the game has no such player.

mod learner;
mod policies;
mod sweeps;

use std::fmt;
use std::ops::Range;

pub use learner::{Arrays, Learner, Visit};

use crate::plan::Units;
use crate::plan::sequence::Rows;
use crate::{GameTree, Limits, Player, Precision, Result};

/// A game's sequences, with chance and payoffs folded into a sparse matrix over them.
///
/// It keeps to the game's locks wherever it makes a strategy. An abstraction has no effect on it.
#[derive(Clone)]
pub struct SequenceForm {
    game: GameTree,
    /// The sequences of each player.
    players: Vec<Range<usize>>,
    /// Each player's infosets. One comes after those above it.
    choices: Vec<Vec<Choice>>,
    /// The first sequence of each infoset of the game.
    firsts: Vec<u32>,
    rows: Rows,
}

/// An infoset. Its sequences count from its player's root.
#[derive(Clone, Copy)]
struct Choice {
    infoset: u32,
    first: u32,
    end: u32,
    parent: u32,
    is_locked: bool,
}

impl Choice {
    fn actions(&self) -> Range<usize> {
        self.first as usize..self.end as usize
    }
}

impl SequenceForm {
    /// Compiles the game.
    ///
    /// # Errors
    ///
    /// If that is past the memory limit.
    pub fn new(game: &GameTree, limits: &Limits) -> Result<Self> {
        limits.check_memory("about", game.memory_bytes(Some(Precision::F32)))?;
        let tree = &*game.tree;
        let mut players: Vec<Range<usize>> = Vec::new();
        for count in tree.sizes().sequences {
            let start = players.last().map_or(0, |before| before.end);
            players.push(start..start + count as usize);
        }
        // The place in the arrays of each of the tree's sequences, whose roots come first.
        let mut places: Vec<u32> = players.iter().map(|own| own.start as u32).collect();
        let mut choices = vec![Vec::<Choice>::new(); players.len()];
        let mut firsts = Vec::with_capacity(tree.infosets.len());
        for (infoset, data) in (0..).zip(&tree.infosets) {
            let root = players[data.player().0].start as u32;
            let own = &mut choices[data.player().0];
            let first = own.last().map_or(1, |before| before.end);
            let end = first + data.actions.count;
            let parent = places[data.parent.0 as usize] - root;
            own.push(Choice { infoset, first, end, parent, is_locked: game.locks.contains_key(&infoset) });
            firsts.push(root + first);
            places.extend(root + first..root + end);
        }
        let mut unlocked = game.clone();
        unlocked.unlock();
        let rows =
            Rows::collect(&unlocked, &places, &Units { scale: 1.0, offsets: vec![0.0; players.len()] });
        Ok(Self { game: game.clone(), players, choices, firsts, rows })
    }

    /// The game.
    pub fn game(&self) -> &GameTree {
        &self.game
    }

    /// The length of a whole array.
    pub fn size(&self) -> usize {
        self.players.last().map_or(0, |last| last.end)
    }

    /// A player's part of an array. It starts with the root.
    pub fn sequences_of(&self, player: Player) -> Range<usize> {
        self.players[player.0].clone()
    }

    /// The sequence of each action of the infoset that has this [index](crate::Infoset::index).
    pub fn sequences_at(&self, infoset: usize) -> Range<usize> {
        let first = self.firsts[infoset] as usize;
        first..first + self.game.tree.infosets[infoset].actions.count as usize
    }

    /// For each sequence, the one after which its player comes to its infoset. A root has none.
    pub fn parents(&self) -> Vec<Option<usize>> {
        let mut parents = vec![None; self.size()];
        for (own, choices) in self.players.iter().zip(&self.choices) {
            for choice in choices {
                parents[own.clone()][choice.actions()].fill(Some(own.start + choice.parent as usize));
            }
        }
        parents
    }

    /// Joins the `part` of each player that is asked for. That gets the player's number and the player's own part of `array`.
    fn for_players(
        &self,
        array: &[f64],
        player: Option<Player>,
        part: impl Fn(usize, &[f64]) -> Vec<f64>,
    ) -> Vec<f64> {
        assert_eq!(array.len(), self.size(), "an array needs a number for each sequence");
        let part = |player: usize| part(player, &array[self.players[player].clone()]);
        match player {
            Some(player) => part(player.0),
            None => (0..self.players.len()).flat_map(part).collect(),
        }
    }

    fn lock(&self, choice: &Choice) -> Option<&[f64]> {
        choice.is_locked.then(|| &self.game.locks[&choice.infoset][..])
    }
}

impl fmt::Debug for SequenceForm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SequenceForm").field("game", &self.game).finish_non_exhaustive()
    }
}
