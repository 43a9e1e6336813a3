//! The canonical order of a spot's numbers, which `docs/format.md` fixes for good. It follows from the betting
//! tree and the scope alone, and owes nothing to a plan or an engine.

use std::ops::Range;
use std::sync::Arc;

use super::betting::{Node, NodeId};
use super::runouts::Runouts;
use super::spot::SpotData;
use super::{Card, Street};

#[derive(Debug, Clone)]
pub(crate) struct Layout {
    runouts: Arc<Runouts>,
    /// For each run-out: street by street, and within a street by their cards.
    pub boards: Vec<StoredBoard>,
    /// For each node of the betting tree.
    pub places: Vec<NodeOffsets>,
    /// For each street and player, the decisions with a choice.
    choices: [[Vec<NodeId>; 2]; Street::COUNT],
    /// For each street, each player's rows.
    rows: [[usize; 2]; Street::COUNT],
    /// For each street, the nodes that have values. The river's have none.
    pub valued: [usize; Street::COUNT],
    /// The length of an array of state without the river, and with it.
    entries: [u64; 2],
    /// The length of each player's part of the array of values.
    pub values: [u64; 2],
}

/// Where the numbers of a run-out lie.
#[derive(Debug, Clone)]
pub(crate) struct StoredBoard {
    pub street: Street,
    /// How many of each player's hands it leaves.
    pub hands: [usize; 2],
    first_entry: u64,
    first_values: [u64; 2],
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct NodeOffsets {
    /// A decision's first row, among its player's on the street.
    pub row: usize,
    /// Its number among the nodes of the street.
    pub number: usize,
}

/// Some of a player's rows of state on a board. A row has an entry for each hand that the board leaves.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Rows {
    pub board: usize,
    pub player: usize,
    pub rows: Range<usize>,
}

impl Layout {
    pub(super) fn new(spot: &SpotData) -> Self {
        let runouts = &spot.summary.counts.runouts;
        let mut layout = Self {
            runouts: runouts.clone(),
            boards: Vec::with_capacity(runouts.all.len()),
            places: vec![NodeOffsets::default(); spot.tree.nodes.len()],
            choices: Default::default(),
            rows: [[0; 2]; Street::COUNT],
            valued: [0; Street::COUNT],
            entries: [0; 2],
            values: [0; 2],
        };
        layout.place_nodes(spot);
        layout.valued[Street::River.index()] = 0;
        for layer in &runouts.layers {
            for runout in &runouts.all[layer.runouts.clone()] {
                layout.add_board(layer.street, runout.hands);
            }
        }
        layout
    }

    fn place_nodes(&mut self, spot: &SpotData) {
        let mut streets = vec![Street::of(&spot.board).index(); spot.tree.nodes.len()];
        for (index, node) in spot.tree.nodes.iter().enumerate() {
            let street = streets[index];
            self.places[index].number = self.valued[street];
            self.valued[street] += 1;
            match node {
                Node::Deal { next } => streets[next.0 as usize] = street + 1,
                Node::Decision { player, actions } => {
                    actions.iter().for_each(|(_, child)| streets[child.0 as usize] = street);
                    self.places[index].row = self.rows[street][player.0];
                    if actions.len() > 1 {
                        self.rows[street][player.0] += actions.len();
                        self.choices[street][player.0].push(NodeId(index as u32));
                    }
                }
                Node::Fold { .. } | Node::Showdown { .. } => {}
            }
        }
    }

    fn add_board(&mut self, street: Street, hands: [usize; 2]) {
        self.boards.push(StoredBoard {
            street,
            hands,
            first_entry: self.entries[1],
            first_values: self.values,
        });
        for (player, hands) in hands.into_iter().enumerate() {
            self.entries[1] += (self.rows[street.index()][player] * hands) as u64;
            self.values[player] += (self.valued[street.index()] * hands) as u64;
        }
        if street < Street::River {
            self.entries[0] = self.entries[1];
        }
    }

    /// Returns the length of an array of state.
    pub(crate) fn len(&self, with_rivers: bool) -> u64 {
        self.entries[usize::from(with_rivers)]
    }

    /// Returns all rows of each board and player, in the order of an array of state.
    pub(crate) fn blocks(&self, with_rivers: bool) -> impl Iterator<Item = Rows> {
        let boards = self.boards.iter().enumerate();
        boards
            .filter(move |(_, board)| with_rivers || board.street < Street::River)
            .flat_map(|(board, _)| [0, 1].map(|player| self.block(board, player)))
    }

    /// Returns all rows of one board and player.
    fn block(&self, board: usize, player: usize) -> Rows {
        Rows { board, player, rows: 0..self.rows[self.boards[board].street.index()][player] }
    }

    /// Returns the decisions whose rows these are. The rows must not begin or end within a decision.
    pub(crate) fn decisions(&self, rows: &Rows) -> &[NodeId] {
        let all = &self.choices[self.boards[rows.board].street.index()][rows.player];
        let before = |row: usize| all.partition_point(|id| self.places[id.0 as usize].row < row);
        &all[before(rows.rows.start)..before(rows.rows.end)]
    }

    /// Returns the rows of those of a player's decisions on a board that are among some nodes of the tree.
    pub(crate) fn rows_among(&self, board: usize, player: usize, nodes: Range<NodeId>) -> Rows {
        let street = self.boards[board].street.index();
        let all = &self.choices[street][player];
        let row = |node: NodeId| match all.get(all.partition_point(|&id| id < node)) {
            Some(id) => self.places[id.0 as usize].row,
            None => self.rows[street][player],
        };
        Rows { board, player, rows: row(nodes.start)..row(nodes.end) }
    }

    /// Cuts some rows between decisions, into pieces of about `len` entries.
    pub(crate) fn pieces(&self, mut rest: Rows, len: usize) -> impl Iterator<Item = Rows> {
        let rows = len.div_ceil(self.boards[rest.board].hands[rest.player].max(1));
        std::iter::from_fn(move || {
            let later = Rows { rows: (rest.rows.start + rows).min(rest.rows.end)..rest.rows.end, ..rest };
            let end =
                self.decisions(&later).first().map_or(rest.rows.end, |id| self.places[id.0 as usize].row);
            let piece = Rows { rows: rest.rows.start..end, ..rest };
            rest.rows.start = end;
            (!piece.rows.is_empty()).then_some(piece)
        })
    }

    /// Returns where some rows lie in an array of state.
    pub(crate) fn entries(&self, Rows { board, player, rows }: &Rows) -> Range<u64> {
        let StoredBoard { street, hands, first_entry, .. } = self.boards[*board];
        let first = first_entry + (player * self.rows[street.index()][0] * hands[0]) as u64;
        first + (rows.start * hands[*player]) as u64..first + (rows.end * hands[*player]) as u64
    }

    /// Returns the rows that make up some entries of an array of state. The entries must not begin or end within a row.
    pub(crate) fn rows_in(&self, entries: Range<u64>) -> impl Iterator<Item = Rows> {
        let first = self.boards.partition_point(|board| board.first_entry <= entries.start) - 1;
        let end = self.boards.partition_point(|board| board.first_entry < entries.end);
        let blocks = (first..end).flat_map(|board| [0, 1].map(|player| self.block(board, player)));
        blocks.filter_map(move |block| {
            let all = self.entries(&block);
            let shared = all.start.max(entries.start)..all.end.min(entries.end);
            let row =
                |entry: u64| (entry - all.start) as usize / self.boards[block.board].hands[block.player];
            (!shared.is_empty()).then(|| Rows { rows: row(shared.start)..row(shared.end), ..block })
        })
    }

    /// Returns where a player's values at a node of the flop or the turn lie in the array of values.
    pub(crate) fn values_at(&self, board: usize, player: usize, node: NodeId) -> Range<u64> {
        let StoredBoard { hands, first_values, .. } = self.boards[board];
        let before = self.places[node.0 as usize].number * hands[player];
        let first = player as u64 * self.values[0] + first_values[player] + before as u64;
        first..first + hands[player] as u64
    }

    /// Returns the board with these cards, which must be solved, and the lowest of their class.
    pub(crate) fn board(&self, dealt: &[Card]) -> usize {
        self.runouts.find(dealt).expect("the board is solved")
    }
}
