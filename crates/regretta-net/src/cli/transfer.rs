//! What `send` and `listen` agree on.
//!
//! A connection runs one way, and a message is acknowledged only once the listener has posted for it. So the listener
//! says yes by posting for an empty message, and no by closing the connection in its place.
//!
//! The first message is the greeting, and then comes an empty one for each [`Check`]. The data follows, then
//! [`DEPTH`] empty messages, which use up the buffers that the listener has posted ahead. A sender sends those only if
//! its source was whole. A last empty one is posted for only once the data is stored.

use std::net::SocketAddr;

/// The longest message.
pub(super) const MESSAGE: usize = 1 << 20;

/// How many messages each end has under way.
pub(super) const DEPTH: usize = 8;

/// What a sender has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    /// A file or standard input, which must be stored.
    File,
    /// Bytes for a measurement, which may be thrown away.
    Filler,
}

impl Content {
    pub(super) fn greeting(self) -> &'static [u8] {
        match self {
            Self::File => b"regretta-net transfer 2: file",
            Self::Filler => b"regretta-net transfer 2: filler",
        }
    }

    pub(super) fn of_greeting(greeting: &[u8]) -> Option<Self> {
        [Self::File, Self::Filler].into_iter().find(|content| content.greeting() == greeting)
    }
}

/// What a listener makes sure of before it takes any data.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Check {
    Greeting,
    HasDestination,
    NoOtherTransfer,
    NothingToReplace,
    Writable,
}

impl Check {
    /// All the checks, in the order of their messages.
    pub(super) const ALL: [Self; 5] =
        [Self::Greeting, Self::HasDestination, Self::NoOtherTransfer, Self::NothingToReplace, Self::Writable];

    /// What the sender tells its user if the listener at `peer` closed the connection at this check.
    pub(super) fn refusal(self, peer: SocketAddr) -> String {
        let cause = match self {
            Self::Greeting => "it has taken another transfer under --once, or is of another release",
            Self::HasDestination => "it has nowhere to store a file; start it with --out FILE",
            Self::NoOtherTransfer => {
                "it is storing another transfer in its file; send to another listener, or later"
            }
            Self::NothingToReplace => {
                "its file exists already; move that away, or start the listener with --overwrite"
            }
            Self::Writable => "it cannot write to its --out; its own error has the cause",
        };
        format!("the listener at {peer} refused the transfer: {cause}")
    }
}
