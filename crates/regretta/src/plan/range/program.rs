//! Some subtrees of a level as a straight list of operations on *rows*, which are vectors over one player's
//! hands. The same program runs on every board of the level, and the fast engines interpret it.
//!
//! A *hero* is a player whose values are wanted. Rows hold the hero's own reach, the opponent's reach times
//! the opponent's weights, and the hero's counterfactual values. Terminals are collected and settled several at
//! a time, since they share one order of hands and so can share SIMD lanes.

use std::ops::Range;

use super::{Level, RangePlan, allocate, translate};

/// At each port, reach has a row for each hero and player, and values have two rows.
pub(crate) const REACH_LANES: usize = 4;
pub(crate) const VALUE_LANES: usize = 2;

pub(crate) fn reach_lane(hero: usize, player: usize) -> usize {
    2 * hero + player
}

/// What a sweep over the whole tree is for.
#[derive(Debug, Clone)]
pub(crate) enum Purpose {
    /// To update these heroes. Each has its own lane of values.
    Learn(Range<usize>),
    /// To find this hero's value, in lane 0, and best-response value, in lane 1.
    Judge(usize),
}

impl Purpose {
    /// Whose values each lane holds.
    pub(crate) fn lanes(&self) -> Vec<(usize, usize)> {
        match self {
            Self::Learn(heroes) => heroes.clone().map(|hero| (hero, hero)).collect(),
            &Self::Judge(hero) => vec![(0, hero), (1, hero)],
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

/// When terminals are settled. Waiting longer fills more lanes, and keeps more rows alive.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Batch {
    /// The most probes at once.
    pub probes: usize,
    /// The most operations that wait for them.
    pub waiting: usize,
}

impl Batch {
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
    Import { subtree: usize, lane: usize, to: Target },
    /// Splits reach among a decision's actions, leaving out those that nothing needs.
    Descend { state: usize, from: Row, to: Vec<Option<Target>> },
    /// Hands reach to a port.
    Export { port: usize, lane: usize, from: Row },
    /// Says which rows of each player's state are first needed from here up to the next such operation, so that
    /// they can be on their way while terminals are settled. A player who `learns` needs the sums too.
    Expect { rows: [Range<usize>; 2], learns: [bool; 2] },
    /// Adds the values of terminals.
    Settle { hero: usize, probes: Vec<Probe> },
    /// Adds the values of a port.
    Fetch { port: usize, lane: usize, to: Target },
    /// Adds a decision's value, and updates its regrets and sums.
    Update { state: usize, reach: Row, values: Vec<Row>, to: Target },
    /// Adds the mean of some rows under a strategy that is not learned: one that is being judged, or a lock's.
    Mean { state: usize, values: Vec<Row>, to: Target },
    /// Adds the value of a decision's best action.
    Best { values: Vec<Row>, to: Target },
    /// Hands a subtree's values to the level above.
    Send { subtree: usize, lane: usize, from: Row },
}

/// A row of the opponent's reach, with the terminals that it leads to.
#[derive(Debug, Clone)]
pub(crate) struct Probe {
    pub from: Row,
    pub terms: Vec<Term>,
}

/// Adds `sure` times the opponent's reach, and `stake` times its weaker part less its stronger.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Term {
    pub sure: f64,
    pub stake: f64,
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
    /// About `count` pieces of like size, or one for each subtree if there are fewer.
    pub(crate) fn pieces(&self, count: usize) -> Vec<Piece> {
        let size = |index: usize| 1 + self.subtrees[index].terminals + self.subtrees[index].ports.len();
        let total: usize = (0..self.subtrees.len()).map(size).sum();
        let (mut pieces, mut start, mut done) = (Vec::new(), 0, 0);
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

impl Program {
    pub(crate) fn new(
        plan: &RangePlan,
        level: &Level,
        piece: &Piece,
        (purpose, direction): (&Purpose, Direction),
        batch: Batch,
    ) -> Self {
        let Self { operations, rows } = allocate::rows(
            translate::operations(plan, level, piece, purpose, direction, batch),
            batch.probes,
        );
        let updates = |player| {
            operations.iter().any(|o| matches!(o, Operation::Update { to, .. } if to.row.player == player))
        };
        let (learns, mut ends, mut announced) =
            ([0, 1].map(updates), piece.rows.clone().map(|rows| rows.start), Vec::new());
        for stretch in operations.chunk_by(|_, next| !matches!(next, Operation::Settle { .. })) {
            let starts = ends;
            stretch
                .iter()
                .filter_map(Operation::state_end)
                .for_each(|(player, end)| ends[player] = ends[player].max(end));
            announced.extend(
                (ends != starts)
                    .then(|| Operation::Expect { rows: [0, 1].map(|p| starts[p]..ends[p]), learns }),
            );
            announced.extend_from_slice(stretch);
        }
        Self { operations: announced, rows }
    }
}

impl Operation {
    /// The player whose state it reads, and the end of those rows.
    fn state_end(&self) -> Option<(usize, usize)> {
        match self {
            Self::Descend { state, from, to } => Some((from.player, state + to.len())),
            Self::Update { state, values, to, .. } | Self::Mean { state, values, to } => {
                Some((to.row.player, state + values.len()))
            }
            _ => None,
        }
    }
}
