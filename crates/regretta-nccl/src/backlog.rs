//! Sends that NCCL is told are done before they have arrived.
//!
//! NCCL keeps only eight messages in flight on a connection, of 128 KiB between two ranks, so a receiver that is
//! briefly late stops the sender's GPU. Over TCP the kernel's buffers cover for that. Over UDP, copies of short
//! messages do.
//!
//! The last send that NCCL holds is never reported early, nor before the others have arrived. So NCCL keeps polling
//! while any is under way: it learns of every error, and closes no connection that has something left to deliver.

use regretta_net::{Request, Result};

/// A longer message is sent from where it lies.
pub(crate) const LONGEST_COPY: usize = 256 << 10;

const MOST_EARLY: usize = 16;

#[derive(Default)]
pub(crate) struct Backlog {
    /// The sends that NCCL has posted and not yet been told the end of.
    held: usize,
    early: Vec<Request>,
}

impl Backlog {
    pub(crate) fn note_posted(&mut self) {
        self.held += 1;
    }

    /// Whether NCCL may be told that this send has ended.
    pub(crate) fn may_report(&mut self, request: &Request, copied: bool) -> Result<bool> {
        self.early
            .extract_if(.., |request| request.is_done())
            .try_for_each(|request| request.wait().map(drop))?;
        Ok(match self.held {
            1 => request.is_done() && self.early.is_empty(),
            _ => request.is_done() || (copied && self.early.len() < MOST_EARLY),
        })
    }

    /// NCCL is told of it now.
    pub(crate) fn report(&mut self, request: Request) -> Result<()> {
        self.held -= 1;
        if request.is_done() {
            return request.wait().map(drop);
        }
        self.early.push(request);
        Ok(())
    }
}
