//! The crate's errors.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

/// The result of this crate's operations.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. An error on a connection ends it, and every request on it then gives the same error.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting or an argument is out of range.
    #[error("{problem}")]
    #[non_exhaustive]
    Invalid {
        /// Which one, and what it may be.
        problem: String,
    },

    /// This build or this machine cannot do what was asked.
    #[error("{problem}")]
    #[non_exhaustive]
    Unsupported {
        /// What is lacking, and the way out.
        problem: String,
    },

    /// There is no RDMA device to use.
    #[error("no usable RDMA device: {problem}")]
    #[non_exhaustive]
    NoDevice {
        /// What was looked for and what was found.
        problem: String,
    },

    /// The operating system or the RDMA device refused an operation.
    #[error("cannot {operation}: {cause}")]
    #[non_exhaustive]
    System {
        /// What was tried.
        operation: String,
        /// The class of the cause.
        kind: io::ErrorKind,
        /// The cause.
        cause: String,
    },

    /// Nothing answered a connection attempt.
    #[error(
        "no answer from {peer} in {waited:?}; check the address, that it listens, and that UDP gets through"
    )]
    #[non_exhaustive]
    NoAnswer {
        /// The address that was tried.
        peer: SocketAddr,
        /// How long the attempt lasted.
        waited: Duration,
    },

    /// The peer speaks another version of the protocol.
    #[error(
        "{peer} speaks version {theirs} of the protocol and this end version {ours}; use one release on both"
    )]
    #[non_exhaustive]
    Version {
        /// The peer.
        peer: SocketAddr,
        /// This end's version.
        ours: u8,
        /// The peer's.
        theirs: u8,
    },

    /// The peer turned the connection down.
    #[error("{peer} refused the connection: {reason}")]
    #[non_exhaustive]
    Refused {
        /// The peer.
        peer: SocketAddr,
        /// Why.
        reason: String,
    },

    /// The peer fell silent.
    #[error("lost {peer}: nothing heard from it in {waited:?}{}", meanwhile(.device_fault))]
    #[non_exhaustive]
    PeerLost {
        /// The peer.
        peer: SocketAddr,
        /// How long it was silent.
        waited: Duration,
        /// The latest fault that the RDMA device reported in that time, of this connection or another.
        device_fault: Option<String>,
    },

    /// The peer answers probes, but no data reaches it.
    #[error(
        "{peer} answers, but no data has reached it in {waited:?}; check the MTU along the way{}",
        meanwhile(.device_fault)
    )]
    #[non_exhaustive]
    Stalled {
        /// The peer.
        peer: SocketAddr,
        /// How long no data reached it.
        waited: Duration,
        /// The latest fault that the RDMA device reported in that time, of this connection or another.
        device_fault: Option<String>,
    },

    /// The peer ended the connection because of a failure on its side.
    #[error("{peer} gave up the connection after a failure on its side")]
    #[non_exhaustive]
    PeerFailed {
        /// The peer.
        peer: SocketAddr,
    },

    /// A message is longer than the buffer that was posted for it.
    #[error("a message of {length} bytes met a buffer of {capacity}; post a larger one")]
    #[non_exhaustive]
    TooLong {
        /// The message's bytes.
        length: u64,
        /// The buffer's.
        capacity: u64,
    },

    /// One end closed the connection before the request was done.
    #[error("the connection was closed")]
    Closed,

    /// A simulated flow failed.
    #[error("the simulation failed after {at:?}: {problem}")]
    #[non_exhaustive]
    Simulation {
        /// The simulated time.
        at: Duration,
        /// What happened.
        problem: String,
    },

    /// An engine thread panicked, in this crate or in a user's congestion control or path choice.
    #[error("an engine thread panicked")]
    #[non_exhaustive]
    Panicked,
}

fn meanwhile(device_fault: &Option<String>) -> String {
    device_fault.as_ref().map(|fault| format!("; meanwhile on {fault}")).unwrap_or_default()
}

impl Error {
    pub(crate) fn invalid(problem: impl Into<String>) -> Self {
        Self::Invalid { problem: problem.into() }
    }

    /// `operation` completes the sentence "cannot ...".
    pub(crate) fn system(operation: impl Into<String>, cause: &io::Error) -> Self {
        Self::System { operation: operation.into(), kind: cause.kind(), cause: cause.to_string() }
    }
}
