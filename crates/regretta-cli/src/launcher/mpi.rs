//! Ranks that MPI joins.

use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{panic, thread};

use mpi::Threading;
use mpi::environment::Universe;
use mpi::topology::{Color, SimpleCommunicator};
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, MatchedReceiveVec, Source};

use super::environment::WAY_OUT;
use super::{Launch, Member, Ranks};
use crate::failure::{Failure, OTHER};

/// MPI counts in 32 bits. A message goes in parts of this size, and ends with a shorter one.
const PART: usize = 1 << 30;
/// MPI's own waits keep a core busy. Ours do so for this long, and then sleep up to the next.
const EAGER: Duration = Duration::from_millis(2);
const LONGEST_SLEEP: Duration = Duration::from_millis(5);
const SLOW_START: Duration = Duration::from_secs(20);

/// Starts MPI, or says why its ranks cannot work together.
pub(super) fn join(launch: Launch) -> Result<Member, String> {
    let (universe, threading) = start(launch).ok_or("MPI was started twice")?;
    let world = universe.world();
    if world.size() as usize != launch.count {
        return Err(format!(
            "the launcher has started {} ranks and MPI has joined {}; use the launcher of the MPI that regretta \
             was built with",
            launch.count,
            world.size()
        ));
    }
    if threading < Threading::Serialized {
        return Err("this MPI cannot be called from threads; build regretta with another".into());
    }
    // The other ranks would wait for ever for one that panics, and so would the end of MPI.
    let universe = ManuallyDrop::new(universe);
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        report(panic);
        SimpleCommunicator::world().abort(OTHER.into())
    }));
    Ok(Member {
        ranks: Mpi::of(world),
        host: mpi::environment::processor_name().unwrap_or_default(),
        leave: Box::new(|| drop(ManuallyDrop::into_inner(universe))),
    })
}

/// MPI waits without end for ranks that run no regretta, as in the shell of `srun -n 8 --pty bash`. They cannot be told
/// from ranks that are slow to start, so after a while this says what it is waiting for.
fn start(launch: Launch) -> Option<(Universe, Threading)> {
    let (_starting, started) = mpsc::channel::<()>();
    let _ = thread::Builder::new().spawn(move || {
        if started.recv_timeout(SLOW_START) == Err(mpsc::RecvTimeoutError::Timeout) {
            let Launch { rank, count } = launch;
            let note = format!(
                "rank {rank} is waiting for all {count} ranks to start regretta; start it on each, {WAY_OUT}\n"
            );
            let _ = io::stderr().write_all(note.as_bytes());
        }
    });
    mpi::initialize_with_threading(Threading::Serialized)
}

struct Mpi {
    communicator: SimpleCommunicator,
    rank: usize,
    count: usize,
}

// SAFETY: MPI was started for calls from any thread, one at a time, which is how `Ranks` is used.
unsafe impl Send for Mpi {}
// SAFETY: as above.
unsafe impl Sync for Mpi {}

impl Mpi {
    fn of(communicator: SimpleCommunicator) -> Arc<dyn Ranks> {
        Arc::new(Self {
            rank: communicator.rank() as usize,
            count: communicator.size() as usize,
            communicator,
        })
    }
}

fn patiently<T>(mut poll: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        match (poll(), started.elapsed()) {
            (Some(result), _) => return result,
            (None, waited) if waited < EAGER => thread::yield_now(),
            (None, waited) => thread::sleep((waited / 16).min(LONGEST_SLEEP)),
        }
    }
}

impl Ranks for Mpi {
    fn rank(&self) -> usize {
        self.rank
    }

    fn count(&self) -> usize {
        self.count
    }

    fn send(&self, to: usize, message: &[u8]) {
        let to = self.communicator.process_at_rank(to as i32);
        for part in message.chunks(PART).chain(message.len().is_multiple_of(PART).then_some(&[][..])) {
            mpi::request::scope(|scope| {
                let mut request = Some(to.immediate_send(scope, part));
                patiently(|| request.take()?.test().map_err(|pending| request = Some(pending)).ok());
            });
        }
    }

    fn receive(&self, from: usize) -> Vec<u8> {
        let from = self.communicator.process_at_rank(from as i32);
        let part = || patiently(|| from.immediate_matched_probe()).matched_receive_vec::<u8>().0;
        let mut message = part();
        let mut last = message.len();
        while last == PART {
            let more = part();
            last = more.len();
            message.extend(more);
        }
        message
    }

    fn gather(&self, own: &[u64], all: &mut [u64]) {
        if i32::try_from(all.len()).is_err() {
            self.abort("the values at the first deal take over 16 GB; use fewer sizes before it");
        }
        self.communicator.all_gather_into(own, all);
    }

    fn first(&self, count: usize) -> Option<Arc<dyn Ranks>> {
        let color = if self.rank < count { Color::with_value(0) } else { Color::undefined() };
        self.communicator.split_by_color(color).map(Self::of)
    }

    fn abort(&self, cause: &str) -> ! {
        Failure::new(OTHER, format!("rank {}: {cause}", self.rank)).report();
        SimpleCommunicator::world().abort(OTHER.into())
    }
}
