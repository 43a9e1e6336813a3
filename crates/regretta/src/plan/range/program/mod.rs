//! Some subtrees of a level as a *program*: a straight list of steps on *rows*, which are vectors over one player's
//! hands. The same program runs on every board of the level, and the fast engines interpret it.
//!
//! A program finds the counterfactual values of one player, the *hero*. It is a list of batches, each in three parts:
//!
//! 1. *Descents* work on rows of the opponent's reach, which leaves out the weights of the range. That reach is what the
//!    opponent's strategy sums need, so they are updated here, and the hero needs no reach at all.
//! 2. *Probes* weigh some of those rows and turn them into rows of the hero's values. Only this mixes the hands. All
//!    probes of a board share one order of hands, so those of a batch share SIMD lanes.
//! 3. *Ascents* work on rows of the hero's values, and update the hero's regrets.
//!
//! Every sum has its place in the tree, so a result depends neither on the size of a batch nor on the pieces.
//!
//! # An example
//!
//! On a river with a pot of 100, OOP checks to a showdown or bets 50, and IP then folds or calls. This program is
//! OOP's. `r0` and `r1` are rows of reach and `v0` to `v2` rows of values. Payoffs are in chips beyond half the pot.
//!
//! ```text
//! Import  r0 = IP's reach
//! Split   r1 = r0 * IP's probability to call
//! Probe   r1: v0 = a showdown that pays 50, -50 and -150
//! Probe   r0: v1 = a showdown that pays 50, 0 and -50;  v2 = the compatible reach
//! Decide  v0 = the value of the choice between v1 and 50 * v2 + v0
//! Send    v0
//! ```
//!
//! A fold has no probe. The bet is paid 50 as if every hand folded, and the showdown after a call pays 50 less.

mod allocate;
mod emit;

use std::ops::Range;

use super::Level;
use crate::holdem::ShowdownPayoffs;

/// An evaluation has two rows of values for each port: under the strategy, and under a best response. An update has one.
pub(crate) const VALUE_CHANNELS: usize = 2;

/// Which half of a sweep a program does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    /// Only descend: through every decision of the opponent, and to the ports.
    Down,
    /// Find the values, given those of the ports. On the last level it descends through every decision of the
    /// opponent. On the others it works out again only the reach that it needs.
    Up,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Program {
    pub batches: Vec<Batch>,
    /// How many rows of the opponent's reach it needs.
    pub reach_rows: usize,
    /// How many rows of the hero's values it needs.
    pub value_rows: usize,
    /// Unless all [places](Places) are shared, ascents write the rows of values from here on, and no others.
    pub first_target_row: Row,
}

/// How programs are fitted to an engine.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Batching {
    /// The most probes in a batch.
    pub probes: usize,
    pub places: Places,
}

/// Which rows may share a place in an engine's scratch.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Places {
    /// Rows of reach and rows of values are numbered apart.
    Apart,
    /// They are numbered together, which takes fewer.
    Shared {
        /// So many of the first rows hold nothing while probes run, so that those can use their memory. Probes write their
        /// totals elsewhere, and their showdowns at the end.
        passing: usize,
        /// Whether the rows that ascents write are among the rest, rather than after them.
        with_targets: bool,
    },
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Batch {
    pub descents: Vec<Descent>,
    pub probes: Vec<Probe>,
    pub ascents: Vec<Ascent>,
    /// The opponent's rows of state that no earlier batch has come to, up to the last that this one needs. State is in
    /// prefix order, so these ranges stream through a piece's rows, and can be fetched ahead.
    pub opponent_state: Range<usize>,
    /// The same for the hero's.
    pub hero_state: Range<usize>,
}

/// The number of a row of reach or of values. A step may write the row that it has just read.
pub(crate) type Row = usize;

/// A row of values that a step adds to, or sets if it is `fresh`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Target {
    pub row: Row,
    pub fresh: bool,
}

/// Where a decision's state lies among its player's rows on a board.
#[derive(Debug, Clone, Copy)]
pub(crate) struct State {
    /// The first action's row. The other actions follow.
    pub first: usize,
    /// If the decision is [locked](super::Locked), the row that is positive for the hands that are held. Those have the
    /// fixed strategy in every array of state, and nothing updates them. Their value is the mean under that strategy,
    /// also for a best response.
    pub held: Option<usize>,
}

/// A step on the opponent's hands.
#[derive(Debug, Clone)]
pub(crate) enum Descent {
    /// Takes a subtree's reach from the port above it, on the parent board.
    Import { port: usize, to: Row },
    /// Splits reach among a decision's actions, and may update its sums. An action whose reach nothing reads has no row.
    Split { state: State, from: Row, to: Vec<Option<Row>> },
    /// Hands reach to a port.
    Export { port: usize, from: Row },
}

/// Sums a row of the opponent's reach, times the weights of the range, over the hands that share no card with each of the
/// hero's.
#[derive(Debug, Clone)]
pub(crate) struct Probe {
    pub from: Row,
    /// What the hero gets against a weaker, an equal and a stronger hand.
    pub payoffs: ShowdownPayoffs,
    /// The row for the sum of those payoffs.
    pub showdown: Option<Row>,
    /// The row for the plain sum: the compatible reach.
    pub total: Option<Row>,
}

/// A step on the hero's hands. In an evaluation each row of values is two: under the strategy, and under a best response.
#[derive(Debug, Clone)]
pub(crate) enum Ascent {
    /// Adds the values of a port.
    Fetch { port: usize, to: Target },
    /// Adds a row. Only unusual trees need it: those in which several showdowns follow one move of the hero's.
    Add { from: Row, to: Target },
    /// Adds a decision's value, and updates it unless this is an evaluation.
    Decide { state: State, total: Option<Row>, actions: Vec<Value>, to: Target },
    /// Hands a subtree's values to the level above.
    Send { subtree: usize, total: Option<Row>, value: Value },
}

/// The value of an action or a subtree: `share * total + showdown + below`, with the `total` of its step. A row that is
/// missing counts as zero.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Value {
    /// What is paid whatever the hands are.
    pub share: f64,
    pub showdown: Option<Row>,
    /// The sum over the hero's next decisions and the ports.
    pub below: Option<Row>,
}

/// Subtrees in a run, which one program covers.
#[derive(Debug, Clone)]
pub(crate) struct Piece {
    pub subtrees: Range<usize>,
    pub rows: [Range<usize>; 2],
    pub ports: Range<usize>,
}

impl Level {
    /// Returns about `count` pieces of like size, or one for each subtree if there are fewer.
    pub(crate) fn pieces(&self, count: usize) -> Vec<Piece> {
        let size = |index: usize| 1 + self.subtrees[index].terminals + self.subtrees[index].ports.len();
        let total: usize = (0..self.subtrees.len()).map(size).sum();
        let mut pieces = Vec::new();
        let mut start = 0;
        let mut done = 0;
        for (index, last) in self.subtrees.iter().enumerate() {
            let share = done * count / total;
            done += size(index);
            if done * count / total > share || count >= self.subtrees.len() {
                let first = &self.subtrees[start];
                let rows = [0, 1].map(|player| first.rows[player].start..last.rows[player].end);
                pieces.push(Piece {
                    subtrees: start..index + 1,
                    rows,
                    ports: first.ports.start..last.ports.end,
                });
                start = index + 1;
            }
        }
        pieces
    }

    /// Returns whether its subtrees end in terminals alone.
    pub(crate) fn is_last(&self) -> bool {
        self.subtrees.last().is_none_or(|last| last.ports.end == 0)
    }
}

impl Batching {
    /// Returns an upper estimate of a program's rows of reach and of values, if up to so many actions are `offered` along
    /// a line.
    pub(crate) fn most_rows(self, offered: f64) -> [f64; 2] {
        [(2 * self.probes + 2) as f64 + offered, (2 * self.probes + 2) as f64 + 2.0 * offered]
    }
}
