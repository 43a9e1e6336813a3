//! Counters.

use std::time::Duration;

use crate::protocol::Dropped;

/// The counters of one end of a connection. What only a sender knows is zero or empty at a receiver.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Messages that have arrived whole.
    pub messages: u64,
    /// Their bytes.
    pub bytes: u64,
    /// Chunks sent, repeats included, or chunks received.
    pub chunks: u64,
    /// Payload that was sent again.
    pub retransmitted_bytes: u64,
    /// Times that a chunk, or a part of one, was found lost.
    pub losses: u64,
    /// Probes sent after late chunks, and along paths that are down.
    pub probes: u64,
    /// Times that a path was given up.
    pub path_failures: u64,
    /// Packets with the connection's token that were dropped as impossible or cut short.
    pub malformed_packets: u64,
    /// Packets that were dropped as saying nothing new: duplicates, replays and overtaken acknowledgements.
    pub stale_packets: u64,
    /// The smoothed round-trip time.
    pub rtt: Option<Duration>,
    /// The bytes that may be in flight.
    pub window: u64,
    /// One entry for each path.
    pub paths: Vec<PathStats>,
}

/// A sender's counters for one path.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PathStats {
    /// Whether chunks may take it.
    pub up: bool,
    /// Chunks sent on it.
    pub chunks: u64,
    /// Their payload.
    pub bytes: u64,
    /// How many of them did not arrive whole.
    pub losses: u64,
    /// Its latest round-trip time.
    pub rtt: Option<Duration>,
}

/// The packets that a transport dropped before they reached any connection.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TransportStats {
    /// Packets that are not of this protocol.
    pub malformed_packets: u64,
    /// Well-formed packets that belong to no connection here.
    pub stray_packets: u64,
}

impl Stats {
    pub(crate) fn count_drop(&mut self, dropped: Option<Dropped>) {
        match dropped {
            Some(Dropped::Malformed) => self.malformed_packets += 1,
            Some(Dropped::Stale) => self.stale_packets += 1,
            None => {}
        }
    }

    /// Adds the counters of another subflow. The round-trip time is the longer one.
    pub(crate) fn add(&mut self, other: Self) {
        self.messages += other.messages;
        self.bytes += other.bytes;
        self.chunks += other.chunks;
        self.retransmitted_bytes += other.retransmitted_bytes;
        self.losses += other.losses;
        self.probes += other.probes;
        self.path_failures += other.path_failures;
        self.malformed_packets += other.malformed_packets;
        self.stale_packets += other.stale_packets;
        self.rtt = self.rtt.max(other.rtt);
        self.window = self.window.saturating_add(other.window);
        self.paths.extend(other.paths);
    }
}
