//! Writes a program as the words that `kernels/range.cuh` interprets.
//!
//! An operation is four words, perhaps with more after them. The first holds a byte for its kind, a byte for its
//! player, and its size in bytes. Rows are given by their byte in the scratch.

use crate::engine::gpu::Chunk;
use crate::engine::real::Real;
use crate::plan::range::program::{Operation, Probe, Program, REACH_LANES, Row, Target, VALUE_LANES};
use crate::{Error, Result};

/// How many probes are settled at once.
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
    Settle,
    Expect,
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

/// An operation but for its size.
struct Words {
    kind: Kind,
    player: usize,
    fields: [u32; 3],
    rest: Vec<u32>,
}

impl Encoder {
    pub(super) fn encode<T: Real>(&self, program: &Program) -> Result<Vec<u32>> {
        let (mut out, end) =
            (Vec::new(), Words { kind: Kind::End, player: 0, fields: [0; 3], rest: Vec::new() });
        for words in
            program.operations.iter().map(|operation| self.operation::<T>(operation)).chain([Ok(end)])
        {
            let Words { kind, player, fields, rest } = words?;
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
        let (subtrees, ports) = (self.subtrees, self.ports);
        Ok(match *operation {
            Operation::Import { subtree, lane, to } => {
                port(Kind::Import, to.row, [subtree, subtrees, lane, REACH_LANES], self.place(to.row))
            }
            Operation::Export { port: index, lane, from } => {
                port(Kind::Export, from, [index, ports, lane, REACH_LANES], self.place(from))
            }
            Operation::Fetch { port: index, lane, to } => {
                port(Kind::Fetch, to.row, [index, ports, lane, VALUE_LANES], self.target(to))
            }
            Operation::Send { subtree, lane, from } => {
                port(Kind::Export, from, [subtree, subtrees, lane, VALUE_LANES], self.place(from))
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
            Operation::Expect { ref rows, learns } => {
                let rest = rows.iter().flat_map(|rows| [rows.start as u32, rows.len() as u32]).collect();
                Words {
                    kind: Kind::Expect,
                    player: 0,
                    fields: [u32::from(learns[0]) | u32::from(learns[1]) << 1, 0, 0],
                    rest,
                }
            }
            Operation::Settle { hero, ref probes } => self.settle::<T>(hero, probes)?,
        })
    }

    fn settle<T: Real>(&self, hero: usize, probes: &[Probe]) -> Result<Words> {
        let mut rest: Vec<u32> =
            probes.iter().cycle().take(PROBES).map(|probe| self.place(probe.from)).collect();
        let mut counts = [0u8; PROBES];
        for (count, probe) in counts.iter_mut().zip(probes) {
            *count = probe.terms.len().try_into().map_err(|_| too_wide())?;
            for term in &probe.terms {
                rest.extend(bytemuck::cast_slice::<T, u32>(&[term.sure, term.stake].map(T::narrow)));
                rest.push(self.target(term.to));
                rest.resize(rest.len().next_multiple_of(4), 0);
            }
        }
        let [low, high]: [u32; 2] = bytemuck::cast(counts);
        Ok(Words { kind: Kind::Settle, player: hero, fields: [low, high, probes.len() as u32], rest })
    }
}

/// Moves a row to or from a lane of one of a board's ports in the exchange.
fn port(kind: Kind, row: Row, [index, count, lane, lanes]: [usize; 4], place: u32) -> Words {
    Words {
        kind,
        player: row.player,
        fields: [(index * lanes + lane) as u32, (count * lanes) as u32, place],
        rest: Vec::new(),
    }
}

/// The `short` kinds are for two and three actions. The other has the count before the rows.
fn decision(short: Option<[Kind; 2]>, any: Kind, row: Row, fields: [u32; 3], mut rest: Vec<u32>) -> Words {
    let kind = short.and_then(|kinds| kinds.get(rest.len() - 2).copied()).unwrap_or_else(|| {
        rest.insert(0, rest.len() as u32);
        any
    });
    Words { kind, player: row.player, fields, rest }
}

fn too_wide() -> Error {
    Error::limit(
        "a decision has more actions than the GPU engine takes; use fewer sizes, or solve on the CPU",
    )
}
