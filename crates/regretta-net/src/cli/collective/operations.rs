//! The three collectives over arrays of `f32`, and what each should give.

use super::Collective;
use super::mesh::Mesh;
use crate::{Buffer, Result};

pub(super) const ELEMENT: usize = size_of::<f32>();

/// One rank's array, in a piece for each rank.
pub(super) struct Work {
    collective: Collective,
    /// The elements of each piece. An all-reduce's may differ by one.
    lens: Vec<usize>,
    /// A piece is absent while a request has it.
    pieces: Vec<Option<Buffer>>,
    /// An all-to-all's inputs, or an all-reduce's one incoming piece.
    spares: Vec<Option<Buffer>>,
    /// Makes each run's inputs differ from those before.
    salt: usize,
}

impl Work {
    /// `size` is rounded down to whole elements, or whole pieces, but not to nothing.
    pub(super) fn new(mesh: &Mesh, collective: Collective, size: u64, salt: usize) -> Result<Self> {
        let ranks = mesh.ranks();
        let elements = usize::try_from(size).unwrap_or(usize::MAX) / ELEMENT;
        let lens: Vec<usize> = match collective {
            Collective::AllReduce => {
                (0..ranks).map(|piece| (elements.max(1) + ranks - 1 - piece) / ranks).collect()
            }
            Collective::AllGather | Collective::AllToAll => vec![(elements / ranks).max(1); ranks],
        };
        let spares = match collective {
            Collective::AllReduce => &lens[..1],
            Collective::AllGather => &[],
            Collective::AllToAll => &lens[..],
        };
        let allocate = |lens: &[usize]| {
            lens.iter().map(|len| mesh.transport.allocate(len * ELEMENT).map(Some)).collect::<Result<_>>()
        };
        let mut work = Self { collective, pieces: allocate(&lens)?, spares: allocate(spares)?, lens, salt };
        work.prepare(mesh, salt);
        Ok(work)
    }

    pub(super) fn elements(&self) -> usize {
        self.lens.iter().sum()
    }

    /// Writes the inputs, and into every output a value that is never right.
    pub(super) fn prepare(&mut self, mesh: &Mesh, salt: usize) {
        self.salt = salt;
        let own = |piece, index| input(salt, mesh.rank, piece, index);
        for (piece, buffer) in self.pieces.iter_mut().flatten().enumerate() {
            let is_input = self.collective == Collective::AllReduce
                || self.collective == Collective::AllGather && piece == mesh.rank;
            fill(buffer, |index| if is_input { own(piece, index) } else { f32::NAN });
        }
        for (piece, buffer) in self.spares.iter_mut().flatten().enumerate() {
            fill(buffer, |index| own(piece, index));
        }
    }

    pub(super) fn run(&mut self, mesh: &mut Mesh) -> Result<()> {
        match self.collective {
            Collective::AllReduce => self.reduce_scatter(mesh).and_then(|()| self.all_gather(mesh)),
            Collective::AllGather => self.all_gather(mesh),
            Collective::AllToAll => self.all_to_all(mesh),
        }
    }

    /// Counts the wrong or missing elements after one run from [`prepare`](Self::prepare).
    pub(super) fn count_wrong(&self, mesh: &Mesh) -> u64 {
        let expected = |piece, index| match self.collective {
            Collective::AllReduce => (0..mesh.ranks()).map(|rank| input(self.salt, rank, piece, index)).sum(),
            Collective::AllGather => input(self.salt, piece, piece, index),
            Collective::AllToAll => input(self.salt, piece, mesh.rank, index),
        };
        let right = self.pieces.iter().flatten().enumerate().map(|(piece, buffer)| {
            values(buffer).enumerate().filter(|&(index, value)| value == expected(piece, index)).count()
        });
        (self.elements() - right.sum::<usize>()) as u64
    }

    /// Round the ring, after which each rank has the sum of its own piece.
    fn reduce_scatter(&mut self, mesh: &mut Mesh) -> Result<()> {
        for step in 1..mesh.ranks() {
            let outgoing = mesh.before(step);
            let incoming = mesh.before(step + 1);
            let received = mesh.receive(mesh.before(1), take(&mut self.spares[0]));
            let sent = mesh.send(mesh.after(1), take(&mut self.pieces[outgoing]));
            let addends = received.wait()?;
            let mut sum = take(&mut self.pieces[incoming]);
            for (sum, addend) in sum.as_chunks_mut().0.iter_mut().zip(values(&addends)) {
                *sum = (f32::from_le_bytes(*sum) + addend).to_le_bytes();
            }
            self.spares[0] = Some(addends);
            self.pieces[incoming] = Some(sum);
            self.pieces[outgoing] = Some(sent.wait()?);
        }
        Ok(())
    }

    /// Round the ring. All receives are posted first, so that no step waits for an advert.
    fn all_gather(&mut self, mesh: &mut Mesh) -> Result<()> {
        let steps = 1..mesh.ranks();
        let received =
            steps.clone().map(|step| mesh.receive(mesh.before(1), take(&mut self.pieces[mesh.before(step)])));
        let received: Vec<_> = received.collect();
        let mut latest = take(&mut self.pieces[mesh.rank]);
        let mut sent = Vec::new();
        for received in received {
            sent.push(mesh.send(mesh.after(1), latest));
            latest = received.wait()?;
        }
        self.pieces[mesh.after(1)] = Some(latest);
        for (step, sent) in sent.into_iter().enumerate() {
            self.pieces[mesh.before(step)] = Some(sent.wait()?);
        }
        Ok(())
    }

    fn all_to_all(&mut self, mesh: &mut Mesh) -> Result<()> {
        let requests = (1..mesh.ranks()).map(|step| {
            let from = mesh.before(step);
            let to = mesh.after(step);
            (
                from,
                mesh.receive(from, take(&mut self.pieces[from])),
                to,
                mesh.send(to, take(&mut self.spares[to])),
            )
        });
        let requests: Vec<_> = requests.collect();
        if let (Some(output), Some(input)) = (&mut self.pieces[mesh.rank], &self.spares[mesh.rank]) {
            output.copy_from_slice(input);
        }
        for (from, received, to, sent) in requests {
            self.pieces[from] = Some(received.wait()?);
            self.spares[to] = Some(sent.wait()?);
        }
        Ok(())
    }
}

/// A whole number under 2^15, so that sums over 256 ranks are exact in any order.
fn input(salt: usize, rank: usize, piece: usize, index: usize) -> f32 {
    let key = (salt as u64) << 56 ^ (rank as u64) << 48 ^ (piece as u64) << 40 ^ index as u64;
    let hash = key.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 49) as f32
}

fn values(buffer: &[u8]) -> impl Iterator<Item = f32> {
    buffer.as_chunks().0.iter().copied().map(f32::from_le_bytes)
}

fn fill(buffer: &mut [u8], value: impl Fn(usize) -> f32) {
    for (index, bytes) in buffer.as_chunks_mut().0.iter_mut().enumerate() {
        *bytes = value(index).to_le_bytes();
    }
}

fn take(place: &mut Option<Buffer>) -> Buffer {
    place.take().expect("no request has it between steps")
}
