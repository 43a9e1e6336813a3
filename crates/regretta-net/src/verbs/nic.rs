//! One engine's queues: sizes them, and hands each completion to the part that posted its request.

use std::sync::Arc;

use mio::unix::SourceFd;
use mio::{Interest, Registry, Token};

use super::completions::{BATCH, Completions, Work};
use super::device::OpenPort;
use super::faults::Faults;
use super::inbox::Inbox;
use super::objects::{SharedQueue, cannot};
use super::outbox::{self, Outbox};
use super::pairs::{self, Pairs};
use crate::rdma::{Completion, Nic, NicAddress, Pair, Peer, Service, Span, Target};
use crate::{Error, Result};

/// The bytes of the inbox where datagrams carry chunks.
const DATA_INBOX_BYTES: usize = 8 << 20;
const MOST_INBOX_SLOTS: usize = 8192;
/// Where they carry only control packets, a small inbox and a few paths do.
const CONTROL_INBOX_SLOTS: usize = 1024;
const CONTROL_PATHS: usize = 16;

pub(super) struct VerbsNic {
    address: NicAddress,
    capacity: u64,
    inbox: Inbox,
    outbox: Outbox,
    /// UD has no connected pairs.
    pairs: Option<Pairs>,
    completions: Completions,
    faults: Arc<Faults>,
}

impl VerbsNic {
    pub(super) fn new(device: &OpenPort, service: Service, paths: usize) -> Result<Self> {
        let port = &device.port;
        let (slots, paths, receives) = if service == Service::UnreliableDatagram {
            (DATA_INBOX_BYTES / usize::from(port.mtu), paths, None)
        } else {
            let receives = SharedQueue::new(&device.domain, pairs::RECEIVES.min(port.max_shared_requests))?;
            (CONTROL_INBOX_SLOTS, paths.min(CONTROL_PATHS), Some(receives))
        };
        let slots = slots.min(MOST_INBOX_SLOTS).min(port.max_requests);

        // Every request that can be posted has an entry, however many pairs there are. Shared receives have two,
        // since writes may land while their queue is filled to the brim.
        let connected = receives.as_ref().map_or(0, |receives| pairs::WRITES + 2 * receives.capacity);
        let completions = Completions::new(&port.context, slots + outbox::SLOTS + connected)?;

        let reliable = service == Service::ReliableConnected;
        let pairs =
            receives.map(|receives| Pairs::new(device, &completions, receives, reliable)).transpose()?;
        let inbox = Inbox::new(device, &completions, slots as u16)?;
        let outbox = Outbox::new(device, paths.max(1))?;
        let address = device.address(inbox.number());
        // Writes need no buffers of ours.
        let capacity = if pairs.is_some() { u64::MAX } else { slots as u64 * u64::from(port.mtu) };
        Ok(Self { address, capacity, inbox, outbox, pairs, completions, faults: device.faults.clone() })
    }
}

impl Nic for VerbsNic {
    fn address(&self) -> NicAddress {
        self.address
    }

    fn capacity(&self) -> u64 {
        self.capacity
    }

    fn add_peer(&mut self, address: &NicAddress) -> Result<Peer> {
        self.outbox.add_peer(address)
    }

    fn remove_peer(&mut self, peer: Peer) {
        self.outbox.remove_peer(peer);
    }

    fn recall(&mut self, peer: Peer) {
        self.outbox.recall(peer, &mut self.completions);
    }

    fn has_room(&self) -> bool {
        self.pairs.as_ref().map_or_else(|| self.outbox.has_room(), Pairs::has_room)
    }

    fn send(&mut self, peer: Peer, path: usize, header: &[u8], payload: Option<Span>) -> Result<()> {
        self.outbox.send(peer, path, header, payload, &mut self.completions)
    }

    fn create_pair(&mut self) -> Result<Pair> {
        self.pairs.as_mut().ok_or_else(no_pairs)?.create(&self.completions)
    }

    fn connect_pair(&mut self, pair: Pair, peer: Peer, remote: Pair) -> Result<()> {
        self.pairs.as_mut().ok_or_else(no_pairs)?.connect(pair, &self.outbox.address_of(peer)?, remote)
    }

    fn destroy_pair(&mut self, pair: Pair) {
        if let Some(pairs) = &mut self.pairs {
            pairs.destroy(pair, &mut self.completions);
        }
    }

    fn write(&mut self, pair: Pair, payload: Option<Span>, target: Target, immediate: u32) -> Result<()> {
        if let Some(pairs) = &mut self.pairs {
            pairs.write(pair, payload, target, immediate);
        }
        Ok(())
    }

    fn poll(&mut self, each: &mut dyn FnMut(Completion<'_>)) -> Result<bool> {
        let Self { inbox, outbox, pairs, completions, faults, .. } = self;
        outbox.flush(completions)?;
        if completions.fetched.is_empty() {
            completions.fetch()?;
        }
        let mut found = !completions.fetched.is_empty();
        for _ in 0..BATCH {
            let Some(done) = completions.fetched.pop_front() else { break };
            match done.work {
                Work::Receive { slot } => {
                    if let Some(status) = done.failure {
                        faults.report_completion(format_args!("the receipt of a datagram"), status);
                    }
                    if let Some(datagram) = inbox.take(slot, &done, completions)? {
                        each(Completion::Datagram(datagram));
                    }
                }
                Work::Send { path, slot } => match done.failure {
                    Some(status) => outbox.fail(path as usize, slot, status, completions),
                    None => outbox.finish(path as usize, slot),
                },
                Work::SharedReceive | Work::Write => {
                    if let Some(completion) = pairs.as_mut().and_then(|pairs| pairs.finish(&done)) {
                        each(completion);
                    }
                }
            }
        }
        inbox.refill()?;
        if let Some(pairs) = pairs {
            pairs.refill()?;
            if let Some(pair) = pairs.next_refused() {
                each(Completion::Broken(pair));
                found = true;
            }
        }
        faults.check().map(|()| found)
    }

    fn arm(&mut self) -> Result<()> {
        self.completions.arm()
    }

    fn wakes(&self) -> bool {
        self.completions.queue.channel().is_some()
    }

    fn watch(&self, registry: &Registry, token: Token) -> Result<()> {
        let Some(descriptor) = self.completions.queue.descriptor() else { return Ok(()) };
        registry
            .register(&mut SourceFd(&descriptor), token, Interest::READABLE)
            .map_err(cannot("watch a completion channel"))
    }
}

fn no_pairs() -> Error {
    Error::invalid("UD has no connected queue pairs")
}
