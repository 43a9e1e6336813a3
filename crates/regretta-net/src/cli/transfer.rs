//! What `send` and `listen` agree on.
//!
//! The first message is the greeting. The data follows, then [`DEPTH`] empty messages, which use up the buffers that
//! the listener has posted ahead. A last empty one is posted for only once the data is stored, so its acknowledgement
//! tells the sender that it is.

pub(super) const GREETING: &[u8] = b"regretta-net transfer 1";

/// The longest message.
pub(super) const MESSAGE: usize = 1 << 20;

/// How many messages each end has under way.
pub(super) const DEPTH: usize = 8;
