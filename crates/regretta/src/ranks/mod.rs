//! The processes of a job, and the little that the solver asks of what joins them.

#[cfg(test)]
pub(crate) mod threads;

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// One process's hold on the others. A process makes one call at a time, from any thread; only
/// [`abort`](Self::abort) may come during another. A rank that is lost ends the job, so no call fails.
pub trait Ranks: Send + Sync {
    /// This process's number, from 0.
    fn rank(&self) -> usize;

    /// How many there are.
    fn count(&self) -> usize;

    /// Messages from one rank to another arrive in order.
    fn send(&self, to: usize, message: &[u8]);

    /// A long wait leaves the CPU to others.
    fn receive(&self, from: usize) -> Vec<u8>;

    /// Fills `all` with every rank's `own`, in order. All ranks call it, with equal lengths.
    fn gather(&self, own: &[u64], all: &mut [u64]);

    /// The first `count` ranks as a job of their own, if this is one of them. All ranks call it.
    fn first(&self, count: usize) -> Option<Arc<dyn Ranks>>;

    /// Ends every rank with an error, when the others may be waiting for this one.
    fn abort(&self, cause: &str) -> !;
}

impl dyn Ranks {
    /// Every rank's `own`, in order. All ranks call it.
    pub fn exchange<T: Serialize + DeserializeOwned>(&self, own: T) -> Vec<T> {
        if self.rank() > 0 {
            self.send(0, &self.encode(&own));
            return self.decode(&self.receive(0));
        }
        let others = (1..self.count()).map(|rank| self.decode(&self.receive(rank)));
        let all: Vec<T> = std::iter::once(own).chain(others).collect();
        let message = self.encode(&all);
        (1..self.count()).for_each(|rank| self.send(rank, &message));
        all
    }

    /// Makes a failure on one rank a failure on all. All ranks call it.
    ///
    /// # Errors
    ///
    /// The first rank's that has one, with its number unless that is 0.
    pub fn agree<T>(&self, result: Result<T>) -> Result<T> {
        let own = result.as_ref().err().map(|error| error.0.clone());
        match self.exchange(own).into_iter().enumerate().find_map(|(rank, failure)| Some((rank, failure?))) {
            None => result,
            Some((0, details)) => Err(Error(details)),
            Some((rank, details)) => Err(Error(details).at(format_args!("rank {rank}"))),
        }
    }

    /// The first rank whose `own` is not that of rank 0, with both. All ranks call it.
    pub fn odd_one<T: Serialize + DeserializeOwned + PartialEq>(&self, own: T) -> Option<(usize, [T; 2])> {
        let mut all = self.exchange(own).into_iter().enumerate();
        let (_, first) = all.next()?;
        all.find(|(_, other)| *other != first).map(|(rank, other)| (rank, [first, other]))
    }

    /// What `result` holds. For work that the other ranks wait for.
    pub(crate) fn or_abort<T>(&self, result: Result<T, impl std::fmt::Display>) -> T {
        result.unwrap_or_else(|error| self.abort(&error.to_string()))
    }

    /// A value as a message.
    pub fn encode(&self, value: &impl Serialize) -> Vec<u8> {
        self.or_abort(serde_json::to_vec(value))
    }

    /// The value in a message.
    pub fn decode<T: DeserializeOwned>(&self, message: &[u8]) -> T {
        self.or_abort(
            serde_json::from_slice(message).map_err(|_| "a message from another rank is not understood"),
        )
    }
}
