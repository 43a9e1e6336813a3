//! Sets subflows up. The sender says hello until it is welcomed or refused; its first ping then confirms the subflow.

mod receiver;
mod sender;

pub(super) use receiver::Acceptor;
pub(super) use sender::connect;

use super::io::Io;
use super::negotiation::{pair_numbers, reason};
use super::table::{Origin, Table};
use crate::protocol::Nanos;
use crate::protocol::wire::{self, Packet};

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
