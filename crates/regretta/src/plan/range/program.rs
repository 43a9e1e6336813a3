//! Some subtrees of a level as a straight list of operations on *rows*, which are vectors over one player's
//! hands. The same program runs on every board of the level, and the fast engines interpret it.
//!
//! A *hero* is a player whose values are wanted. Rows hold the hero's own reach, the opponent's reach times
//! the opponent's weights, and the hero's counterfactual values. A *probe* is a row of the opponent's reach that leads
//! to terminals. Probes are collected and evaluated several at a time, since they share one order of hands and so can
//! share SIMD lanes.
//!
//! # An example
//!
//! On a river with a pot of 100, OOP checks to a showdown or bets 50, and IP then folds or calls. This program updates
//! OOP. `o0` to `o2` are rows over OOP's hands, and `i0` and `i1` rows over IP's. Payoffs are given in chips beyond
//! half the pot, and `total` and `lead` are the [two sums](super::Payoffs) of a probe.
//!
//! ```text
//! Prefetch   IP's state
//! Import     o0 = OOP's reach
//! Import     i0 = IP's reach
//! Descend    i1 = i0 * IP's probability to call
//! Prefetch   OOP's state
//! Terminals  probe i0:  o1  =   0 * total +  50 * lead     the showdown after a check
//!                       o2  =  50 * total                  as if every hand folded to the bet
//!            probe i1:  o2 += -50 * total + 100 * lead     the hands that call go to a showdown instead
//! Update     OOP's regrets from the values o1 and o2, and its sums from the reach o0;  o0 = the decision's value
//! Send       o0
//! ```
//!
//! Nothing reads the reach of OOP's actions or of IP's fold, so the program does not compute them.

use std::ops::Range;

use super::Level;

/// A port has a row for each of its *channels*. Reach has a channel for each hero and player, and values have two.
pub(crate) const REACH_CHANNELS: usize = 4;
pub(crate) const VALUE_CHANNELS: usize = 2;

pub(crate) fn reach_channel(hero: usize, player: usize) -> usize {
    2 * hero + player
}

/// What a sweep over the whole tree is for.
#[derive(Debug, Clone)]
pub(crate) enum Purpose {
    /// To update these heroes. Each has its own channel of values.
    Update(Range<usize>),
    /// To find this hero's value, in channel 0, and best-response value, in channel 1.
    Evaluate(usize),
}

/// A channel of values that a sweep uses, and whose values it carries.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ValueChannel {
    pub channel: usize,
    pub hero: usize,
}

impl Purpose {
    pub(crate) fn channels(&self) -> Vec<ValueChannel> {
        match *self {
            Self::Update(ref heroes) => {
                heroes.clone().map(|hero| ValueChannel { channel: hero, hero }).collect()
            }
            Self::Evaluate(hero) => {
                (0..VALUE_CHANNELS).map(|channel| ValueChannel { channel, hero }).collect()
            }
        }
    }
}

/// Which half of a sweep a program does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    /// Only carry reach to the ports.
    Down,
    /// Find the values, given those of the ports. It works out again the reach that it needs.
    Up,
}

/// When terminals are evaluated. Waiting longer fills more SIMD lanes, and keeps more rows alive.
#[derive(Debug, Clone, Copy)]
pub(crate) struct TerminalBatch {
    /// The most probes at once.
    pub probes: usize,
    /// The most operations that wait for them.
    pub waiting: usize,
}

impl TerminalBatch {
    /// Estimates the rows that one hero's batch keeps alive: its probes, and two for each operation that waits.
    pub(crate) const fn most_rows(self) -> usize {
        self.probes + 2 * self.waiting
    }
}

/// Beside its batch, a program keeps about this many rows for each action on the way to a node.
pub(crate) const ROWS_PER_ACTION: f64 = 3.0;

#[derive(Debug, Clone, Default)]
pub(crate) struct Program {
    pub operations: Vec<Operation>,
    /// How many rows over each player's hands it needs.
    pub rows: [usize; 2],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Row {
    pub player: usize,
    pub index: usize,
}

/// A row that an operation adds to, or sets if it is `fresh`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Target {
    pub row: Row,
    pub fresh: bool,
}

/// `state` is the first row of a decision's state, as in [`Node::Decision`](super::Node::Decision).
#[derive(Debug, Clone)]
pub(crate) enum Operation {
    /// Takes a subtree's reach from the port above it, on the parent board.
    Import { subtree: usize, channel: usize, to: Target },
    /// Splits reach among a decision's actions, leaving out those that nothing needs.
    Descend { state: usize, from: Row, to: Vec<Option<Target>> },
    /// Hands reach to a port.
    Export { port: usize, channel: usize, from: Row },
    /// Says which rows of each player's state are first needed from here up to the next such operation, so that
    /// they can be on their way while terminals are evaluated. A player who `updates` needs the sums too.
    Prefetch { rows: [Range<usize>; 2], updates: [bool; 2] },
    /// Adds the values of terminals.
    Terminals { hero: usize, probes: Vec<Probe> },
    /// Adds the values of a port.
    Fetch { port: usize, channel: usize, to: Target },
    /// Adds a decision's value, and updates its regrets and sums.
    Update { state: usize, reach: Row, values: Vec<Row>, to: Target },
    /// Adds the mean of some rows under a strategy that is not updated: one that is being evaluated, or a lock's.
    Mean { state: usize, values: Vec<Row>, to: Target },
    /// Adds the value of a decision's best action.
    Best { values: Vec<Row>, to: Target },
    /// Hands a subtree's values to the level above.
    Send { subtree: usize, channel: usize, from: Row },
}

/// A row of the opponent's reach, with the terminals that it leads to.
#[derive(Debug, Clone)]
pub(crate) struct Probe {
    pub from: Row,
    pub terms: Vec<Term>,
}

/// Adds `base` times a probe's total, and `margin` times its lead; see [`Payoffs`](super::Payoffs).
#[derive(Debug, Clone, Copy)]
pub(crate) struct Term {
    pub base: f64,
    pub margin: f64,
    pub to: Target,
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
}

impl Operation {
    /// Returns the player whose state it reads, and the end of those rows.
    pub(super) fn state_end(&self) -> Option<(usize, usize)> {
        match self {
            Self::Descend { state, from, to } => Some((from.player, state + to.len())),
            Self::Update { state, values, to, .. } | Self::Mean { state, values, to } => {
                Some((to.row.player, state + values.len()))
            }
            _ => None,
        }
    }
}
