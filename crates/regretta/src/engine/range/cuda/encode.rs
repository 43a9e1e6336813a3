//! Writes a program as the words that `kernels/range.cuh` interprets.
//!
//! An operation is a header of four words, perhaps with more words after it, padded to a multiple of four. The first
//! word holds a byte for its kind, a byte for its player, and its size in bytes. A row is given by its byte in the
//! scratch. A *target* is a row whose lowest bit says whether to add to it rather than set it.
//!
//! ```text
//! kind                   the header's other words                         after the header
//! Import, Export, Fetch  the port's row, the rows of a board, own row     nothing
//! Descend                first row of state, reach, 0                     each action's row of reach, or NO_ROW
//! Update                 first row of state, reach, target                each action's row of values
//! Mean, Best             first row of state or 0, 0, target               each action's row of values
//! Prefetch               a bit for each player who updates, 0, 0          each player's first row of state and count
//! Terminals              a byte for each probe's terms (2 words), probes  8 rows of reach, then the terms
//! ```
//!
//! The count of a decision's actions comes before their rows, unless its kind says that there are two or three.

use crate::engine::gpu::Chunk;
use crate::engine::real::Real;
use crate::plan::range::program::{Operation, Probe, Program, REACH_CHANNELS, Row, Target, VALUE_CHANNELS};
use crate::{Error, Result};

/// How many probes are evaluated at once.
pub(super) const PROBES: usize = 8;
const NO_ROW: u32 = u32::MAX;

/// `Kind` in `kernels/range.cuh`.
#[derive(Clone, Copy)]
enum Kind {
    Descend2,
    Descend3,
    Update2,
    Update3,
    Mean2,
    Mean3,
    Import,
    Export,
    Fetch,
    Descend,
    Update,
    Mean,
    Best,
    Terminals,
    Prefetch,
    End,
}

/// What the programs of one launch share.
pub(super) struct Encoder {
    /// Where each player's rows start in the scratch, and how far apart they are, in bytes.
    pub starts: [usize; 2],
    pub strides: [usize; 2],
    pub subtrees: usize,
    pub ports: usize,
    pub predicts: bool,
}

/// An encoded operation, before its size is known.
struct Words {
    kind: Kind,
    player: usize,
    fields: [u32; 3],
    rest: Vec<u32>,
}

impl Encoder {
    pub(super) fn encode<T: Real>(&self, program: &Program) -> Result<Vec<u32>> {
        let mut all: Vec<Words> = program
            .operations
            .iter()
            .map(|operation| self.operation::<T>(operation))
            .collect::<Result<_>>()?;
        all.push(Words { kind: Kind::End, player: 0, fields: [0; 3], rest: Vec::new() });
        let mut out = Vec::new();
        for Words { kind, player, fields, rest } in all {
            let size =
                u16::try_from(size_of::<Chunk>() * (1 + rest.len().div_ceil(4))).map_err(|_| too_wide())?;
            out.push(kind as u32 | (player as u32) << 8 | u32::from(size) << 16);
            out.extend(fields.iter().chain(&rest));
            out.resize(out.len().next_multiple_of(4), 0);
        }
        Ok(out)
    }

    fn place(&self, row: Row) -> u32 {
        (self.starts[row.player] + row.index * self.strides[row.player]) as u32
    }

    fn target(&self, to: Target) -> u32 {
        self.place(to.row) | u32::from(!to.fresh)
    }

    fn operation<T: Real>(&self, operation: &Operation) -> Result<Words> {
        let places = |rows: &[Row]| rows.iter().map(|&row| self.place(row)).collect();
        let subtree_row =
            |subtree, channel, channels| PortRow::new(subtree, self.subtrees, channel, channels);
        let port_row = |port, channel, channels| PortRow::new(port, self.ports, channel, channels);
        Ok(match *operation {
            Operation::Import { subtree, channel, to } => {
                subtree_row(subtree, channel, REACH_CHANNELS).words(Kind::Import, to.row, self.place(to.row))
            }
            Operation::Export { port, channel, from } => {
                port_row(port, channel, REACH_CHANNELS).words(Kind::Export, from, self.place(from))
            }
            Operation::Fetch { port, channel, to } => {
                port_row(port, channel, VALUE_CHANNELS).words(Kind::Fetch, to.row, self.target(to))
            }
            Operation::Send { subtree, channel, from } => {
                subtree_row(subtree, channel, VALUE_CHANNELS).words(Kind::Export, from, self.place(from))
            }
            Operation::Descend { state, from, ref to } => {
                let rows = to.iter().map(|to| to.map_or(NO_ROW, |to| self.place(to.row))).collect();
                decision(
                    Some([Kind::Descend2, Kind::Descend3]),
                    Kind::Descend,
                    from,
                    [state as u32, self.place(from), 0],
                    rows,
                )
            }
            Operation::Update { state, reach, ref values, to } => {
                let fields = [state as u32, self.place(reach), self.target(to)];
                decision(
                    (!self.predicts && size_of::<T>() == 4).then_some([Kind::Update2, Kind::Update3]),
                    Kind::Update,
                    reach,
                    fields,
                    places(values),
                )
            }
            Operation::Mean { state, ref values, to } => decision(
                Some([Kind::Mean2, Kind::Mean3]),
                Kind::Mean,
                to.row,
                [state as u32, 0, self.target(to)],
                places(values),
            ),
            Operation::Best { ref values, to } => {
                decision(None, Kind::Best, to.row, [0, 0, self.target(to)], places(values))
            }
            Operation::Prefetch { ref rows, updates } => {
                let rest = rows.iter().flat_map(|rows| [rows.start as u32, rows.len() as u32]).collect();
                Words {
                    kind: Kind::Prefetch,
                    player: 0,
                    fields: [u32::from(updates[0]) | u32::from(updates[1]) << 1, 0, 0],
                    rest,
                }
            }
            Operation::Terminals { hero, ref probes } => self.terminals::<T>(hero, probes)?,
        })
    }

    fn terminals<T: Real>(&self, hero: usize, probes: &[Probe]) -> Result<Words> {
        let mut rest: Vec<u32> =
            probes.iter().cycle().take(PROBES).map(|probe| self.place(probe.from)).collect();
        let mut counts = [0u8; PROBES];
        for (count, probe) in counts.iter_mut().zip(probes) {
            *count = probe.terms.len().try_into().map_err(|_| too_wide())?;
            for term in &probe.terms {
                rest.extend(bytemuck::cast_slice::<T, u32>(&[term.base, term.margin].map(T::narrow)));
                rest.push(self.target(term.to));
                rest.resize(rest.len().next_multiple_of(4), 0);
            }
        }
        let [low, high]: [u32; 2] = bytemuck::cast(counts);
        Ok(Words { kind: Kind::Terminals, player: hero, fields: [low, high, probes.len() as u32], rest })
    }
}

/// A channel of one of a board's ports in the exchange.
struct PortRow {
    /// Its place among the board's rows.
    index: usize,
    rows_per_board: usize,
}

impl PortRow {
    fn new(port: usize, ports: usize, channel: usize, channels: usize) -> Self {
        Self { index: port * channels + channel, rows_per_board: ports * channels }
    }

    /// Returns the operation that moves a `row` of the scratch, which lies at `place`, to here or from here.
    fn words(self, kind: Kind, row: Row, place: u32) -> Words {
        let fields = [self.index as u32, self.rows_per_board as u32, place];
        Words { kind, player: row.player, fields, rest: Vec::new() }
    }
}

/// Returns an operation on a decision. The `short` kinds are for two and three actions, and `any` is for the rest.
fn decision(short: Option<[Kind; 2]>, any: Kind, row: Row, fields: [u32; 3], mut rest: Vec<u32>) -> Words {
    let kind = match (short, rest.len()) {
        (Some([two, _]), 2) => two,
        (Some([_, three]), 3) => three,
        (_, actions) => {
            rest.insert(0, actions as u32);
            any
        }
    };
    Words { kind, player: row.player, fields, rest }
}

fn too_wide() -> Error {
    Error::limit(
        "a decision has more actions than the GPU engine takes; use fewer sizes, or solve on the CPU",
    )
}
