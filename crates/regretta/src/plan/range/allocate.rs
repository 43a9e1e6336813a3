//! Register allocation for programs: it drops the operations whose rows nothing reads, and lets rows that are not
//! needed at once share a *place* in the scratch.
//!
//! The emitter makes a new row for every vector. A pass backwards finds the last operation that reads each row. A pass
//! forwards then gives a row a place at its first write, and frees that place at its last read:
//!
//! ```text
//! emitted                            allocated                          free afterwards
//! Import   -> a                      Import   -> 0
//! Descend  a -> b, c                 Descend  0 -> 0, (none)            nothing reads c, and b takes the place of a
//! Descend  b -> d, e                 Descend  0 -> 0, 1
//! Export   d                         Export   0                         0
//! Export   e                         Export   1                         0, 1
//! ```
//!
//! An operation may write the place that it has just read, since each hand is read before it is written. Evaluating
//! terminals mixes the hands, but it reads one player's rows and writes the other's, and each player has separate
//! places.

use super::program::{Operation, Program, Row, Target};

enum Use<'a> {
    Read(&'a mut Row),
    Write(&'a mut Target),
}

impl Operation {
    /// Returns its reads and writes, in the order in which it makes them for any one hand.
    fn uses(&mut self) -> Vec<Use<'_>> {
        use Use::{Read, Write};
        match self {
            Self::Import { to, .. } | Self::Fetch { to, .. } => vec![Write(to)],
            Self::Prefetch { .. } => Vec::new(),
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
            Self::Terminals { probes, .. } => {
                let mut uses = Vec::new();
                for probe in probes {
                    uses.extend(probe.terms.iter_mut().map(|term| Write(&mut term.to)));
                    uses.push(Read(&mut probe.from));
                }
                uses
            }
        }
    }
}

/// What is known of an emitted row. Operations are named by their index among the emitted ones.
#[derive(Clone, Copy, Default)]
struct Lifetime {
    last_read: Option<usize>,
    /// The first operation that has it as a probe.
    probed_by: Option<usize>,
    /// It has none until it is first written.
    place: Option<usize>,
}

/// One player's places.
#[derive(Default)]
struct Places {
    count: usize,
    /// The last to be freed is last, and is taken first since it is still in the cache.
    free: Vec<usize>,
}

impl Places {
    /// Takes a free place, if possible one that is `preferred`. Only if none is free does it make a new one.
    fn take(&mut self, preferred: impl Fn(usize) -> bool) -> usize {
        match self.free.iter().rposition(|&place| preferred(place)) {
            Some(position) => self.free.remove(position),
            None => self.free.pop().unwrap_or_else(|| {
                self.count += 1;
                self.count - 1
            }),
        }
    }
}

/// Turns emitted operations into a program.
///
/// A GPU reads the probes of one operation side by side, which is fastest from different banks of shared memory. So
/// where it costs no extra row, those probes get places that differ modulo the number of `banks`.
pub(super) fn rows(operations: Vec<Operation>, banks: usize) -> Program {
    let (operations, mut lifetimes) = find_lifetimes(operations);
    let mut places: [Places; 2] = Default::default();
    // For each operation, a bit for each bank that one of its probes lies in.
    let mut taken_banks = vec![0_u64; operations.len()];
    let bank = |place: usize| 1 << (place % banks);

    let mut allocated = Vec::new();
    for (index, operation) in operations.into_iter().enumerate() {
        let Some(mut operation) = operation else { continue };
        for used in operation.uses() {
            match used {
                Use::Read(row) => {
                    let lifetime = lifetimes[row.index];
                    row.index = lifetime
                        .place
                        .expect("every action leads to a terminal or a port, which writes its row");
                    if lifetime.last_read == Some(index) {
                        places[row.player].free.push(row.index);
                    }
                }
                Use::Write(to) => {
                    let Lifetime { place, probed_by, .. } = &mut lifetimes[to.row.index];
                    to.fresh = place.is_none();
                    to.row.index = *place.get_or_insert_with(|| {
                        let taken = probed_by.map_or(0, |prober| taken_banks[prober]);
                        let place = places[to.row.player].take(|place| taken & bank(place) == 0);
                        if let Some(prober) = *probed_by {
                            taken_banks[prober] |= bank(place);
                        }
                        place
                    });
                }
            }
        }
        allocated.push(operation);
    }
    Program { operations: allocated, rows: places.map(|places| places.count) }
}

/// Goes backwards to find each row's lifetime. An operation that only makes reach which nothing reads becomes `None`.
fn find_lifetimes(mut operations: Vec<Operation>) -> (Vec<Option<Operation>>, Vec<Lifetime>) {
    let mut rows = 0;
    for used in operations.iter_mut().flat_map(Operation::uses) {
        if let Use::Write(to) = used {
            rows = rows.max(to.row.index + 1);
        }
    }
    let mut lifetimes = vec![Lifetime::default(); rows];
    let mut operations: Vec<_> = operations.into_iter().map(Some).collect();
    for (index, entry) in operations.iter_mut().enumerate().rev() {
        let is_read = |to: &Target| lifetimes[to.row.index].last_read.is_some();
        entry.take_if(|operation| match operation {
            Operation::Import { to, .. } | Operation::Mean { to, .. } => !is_read(to),
            Operation::Descend { to, .. } => {
                to.iter_mut().for_each(|to| *to = to.filter(is_read));
                to.iter().all(Option::is_none)
            }
            _ => false,
        });
        let Some(operation) = entry else { continue };
        let has_probes = matches!(operation, Operation::Terminals { .. });
        for used in operation.uses() {
            if let Use::Read(row) = used {
                let lifetime = &mut lifetimes[row.index];
                lifetime.last_read.get_or_insert(index);
                if has_probes {
                    lifetime.probed_by = Some(index);
                }
            }
        }
    }
    (operations, lifetimes)
}
