//! Drops the operations whose rows nothing reads, and lets rows that are not needed at once share a place.

use super::program::{Operation, Program, Row, Target};

enum Use<'a> {
    Read(&'a mut Row),
    Write(&'a mut Target),
}

impl Operation {
    /// In the order in which the operation makes them, for any one hand.
    fn uses(&mut self) -> Vec<Use<'_>> {
        use Use::{Read, Write};
        match self {
            Self::Import { to, .. } | Self::Fetch { to, .. } => vec![Write(to)],
            Self::Expect { .. } => Vec::new(),
            Self::Export { from, .. } | Self::Send { from, .. } => vec![Read(from)],
            Self::Descend { from, to, .. } => {
                [Read(from)].into_iter().chain(to.iter_mut().flatten().map(Write)).collect()
            }
            Self::Update { reach, values, to, .. } => {
                values.iter_mut().chain([reach]).map(Read).chain([Write(to)]).collect()
            }
            Self::Mean { values, to, .. } | Self::Best { values, to } => {
                values.iter_mut().map(Read).chain([Write(to)]).collect()
            }
            Self::Settle { probes, .. } => probes
                .iter_mut()
                .flat_map(|probe| {
                    probe.terms.iter_mut().map(|term| Write(&mut term.to)).chain([Read(&mut probe.from)])
                })
                .collect(),
        }
    }
}

/// What is known of a row before it has a place.
#[derive(Clone, Copy, Default)]
struct Life {
    /// The last operation that reads it.
    last_read: Option<usize>,
    /// The first that settles it.
    settled: Option<usize>,
    place: Option<usize>,
}

/// Where it costs no extra row, the probes of one operation get places that differ modulo `width`. A GPU can
/// then read them side by side from different banks.
pub(super) fn rows(operations: Vec<Operation>, width: usize) -> Program {
    let (operations, mut lives) = trace(operations);
    let (mut program, mut free) = (Program::default(), [Vec::<usize>::new(), Vec::new()]);
    let mut taken_banks = vec![0u64; operations.len()];
    for (index, operation) in operations.into_iter().enumerate() {
        let Some(mut operation) = operation else { continue };
        for used in operation.uses() {
            match used {
                Use::Read(row) => {
                    let life = lives[row.index];
                    row.index =
                        life.place.expect("every action leads to a terminal or a port, which writes its row");
                    // A later write of this operation may take the place. Settling mixes the hands, but it
                    // reads one player's rows and writes the other's.
                    free[row.player].extend((life.last_read == Some(index)).then_some(row.index));
                }
                Use::Write(to) => {
                    let (life, free) = (&mut lives[to.row.index], &mut free[to.row.player]);
                    to.fresh = life.place.is_none();
                    to.row.index = *life.place.get_or_insert_with(|| {
                        if free.is_empty() {
                            free.push(program.rows[to.row.player]);
                            program.rows[to.row.player] += 1;
                        }
                        let taken = life.settled.map_or(0, |settle| taken_banks[settle]);
                        let choice = free.iter().rposition(|place| taken >> (place % width) & 1 == 0);
                        let place = free.remove(choice.unwrap_or(free.len() - 1));
                        life.settled.inspect(|&settle| taken_banks[settle] |= 1 << (place % width));
                        place
                    });
                }
            }
        }
        program.operations.push(operation);
    }
    program
}

/// Goes backwards, to find each row's life and blank the operations that only make reach that nothing reads.
fn trace(mut operations: Vec<Operation>) -> (Vec<Option<Operation>>, Vec<Life>) {
    let written = |used| if let Use::Write(to) = used { to.row.index + 1 } else { 0 };
    let mut lives = vec![
        Life::default();
        operations.iter_mut().flat_map(Operation::uses).map(written).max().unwrap_or(0)
    ];
    let mut operations: Vec<_> = operations.into_iter().map(Some).collect();
    for (index, entry) in operations.iter_mut().enumerate().rev() {
        let is_read = |to: &Target| lives[to.row.index].last_read.is_some();
        entry.take_if(|operation| match operation {
            Operation::Import { to, .. } | Operation::Mean { to, .. } => !is_read(to),
            Operation::Descend { to, .. } => {
                to.iter_mut().for_each(|to| *to = to.filter(is_read));
                to.iter().all(Option::is_none)
            }
            _ => false,
        });
        let settles = matches!(entry, Some(Operation::Settle { .. }));
        for used in entry.iter_mut().flat_map(Operation::uses) {
            if let Use::Read(row) = used {
                let life = &mut lives[row.index];
                life.last_read.get_or_insert(index);
                life.settled = settles.then_some(index).or(life.settled);
            }
        }
    }
    (operations, lives)
}
