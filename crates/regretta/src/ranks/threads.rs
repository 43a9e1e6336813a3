//! Ranks that are threads, for tests.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};

use super::Ranks;

/// Runs `work` as each of `count` ranks.
pub(crate) fn run<T: Send>(count: usize, work: impl Fn(Arc<dyn Ranks>) -> T + Sync) -> Vec<T> {
    let (mut outboxes, mut inboxes) = (vec![Vec::new(); count], Vec::new());
    for _ in 0..count {
        let inbox = outboxes.iter_mut().map(|outbox| {
            let (sender, receiver) = channel();
            outbox.push(sender);
            Mutex::new(receiver)
        });
        inboxes.push(inbox.collect::<Arc<[_]>>());
    }
    std::thread::scope(|scope| {
        let ranks = outboxes.into_iter().zip(inboxes).enumerate();
        let threads: Vec<_> = ranks
            .map(|(rank, (outbox, inbox))| {
                let work = &work;
                scope.spawn(move || work(Arc::new(Thread { rank, outbox, inbox })))
            })
            .collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// One that ends closes its channels, so those that wait for it panic.
struct Thread {
    rank: usize,
    outbox: Vec<Sender<Vec<u8>>>,
    inbox: Arc<[Mutex<Receiver<Vec<u8>>>]>,
}

impl Ranks for Thread {
    fn rank(&self) -> usize {
        self.rank
    }

    fn count(&self) -> usize {
        self.outbox.len()
    }

    fn send(&self, to: usize, message: &[u8]) {
        let _ = self.outbox[to].send(message.into());
    }

    fn receive(&self, from: usize) -> Vec<u8> {
        self.inbox[from].lock().unwrap().recv().unwrap()
    }

    fn gather(&self, own: &[u64], all: &mut [u64]) {
        (0..self.count()).for_each(|rank| self.send(rank, bytemuck::cast_slice(own)));
        let parts: Vec<_> = (0..self.count()).map(|rank| self.receive(rank)).collect();
        bytemuck::cast_slice_mut(all).copy_from_slice(&parts.concat());
    }

    fn first(&self, count: usize) -> Option<Arc<dyn Ranks>> {
        let (rank, outbox, inbox) = (self.rank, self.outbox[..count].to_vec(), self.inbox.clone());
        (rank < count).then(|| Arc::new(Self { rank, outbox, inbox }) as _)
    }

    fn abort(&self, cause: &str) -> ! {
        panic!("rank {} aborts: {cause}", self.rank)
    }
}
