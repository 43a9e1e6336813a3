//! Sets subflows up. The sender says hello until it is welcomed or refused; its first ping then confirms the subflow.
//!
//! Where chunks are writes, three steps need a system call or three for each queue pair: the sender creates its pairs,
//! the receiver creates and connects its own, and the sender connects. A job that starts may ask an engine for
//! thousands, so these steps wait in the table's `setups`, and take turns with traffic. No timeout runs out on that wait:
//!
//! | Waiting for | Keeps the other end waiting by |
//! |---|---|
//! | The sender's new pairs | Nothing: no hello has left, and the timeout has not started |
//! | The receiver's pairs | Answering hellos as busy |
//! | The sender's connecting | Repeating the hello |

mod receiver;
mod sender;

pub(super) use receiver::Acceptor;
pub(super) use sender::connect;

use super::io::Io;
use super::negotiation::{pair_numbers, reason};
use super::table::{Origin, Setup, Table};
use crate::protocol::Nanos;
use crate::protocol::wire::{self, Packet};

/// Does a step that has waited for its turn.
pub(super) fn set_up(acceptor: &mut Acceptor, io: &mut Io, table: &mut Table, setup: Setup) {
    match setup {
        Setup::Open { token } => sender::open(io, table, token),
        Setup::Admit { peer_token } => acceptor.admit_waiting(io, table, peer_token),
        Setup::Establish { token } => sender::establish(io, table, token),
    }
}

/// Passes a packet of the handshake to the side that it is for.
pub(super) fn handle(
    now: Nanos,
    acceptor: &mut Acceptor,
    io: &mut Io,
    table: &mut Table,
    origin: Origin,
    datagram: &[u8],
) {
    let Some((token, packet)) = wire::parse(datagram) else { return };
    match packet {
        Packet::ForeignHello => acceptor.refuse(io, origin, token, reason::VERSION),
        Packet::Hello(hello, pairs) => {
            if let Some(request) = acceptor.check_hello(io, origin, token, hello, pair_numbers(pairs)) {
                acceptor.assign(now, io, table, request, origin.socket);
            }
        }
        answer => sender::handle_answer(now, io, table, token, &answer),
    }
}
