//! The sender's side of the handshake.

use crate::congestion::{CongestionControl, Setup};
use crate::engine::command::ConnectParams;
use crate::engine::context::Context;
use crate::engine::hello::HelloSender;
use crate::engine::io::Io;
use crate::engine::negotiation::{self, SHORTEST_HELLO};
use crate::engine::subflow::{Role, Subflow};
use crate::engine::table::Table;
use crate::protocol::wire::{self, DATA_HEADER, Hello, Packet, Welcome};
use crate::protocol::{Nanos, Sender};
use crate::udp::{self, Route};
use crate::{Error, Result};

/// Adds an outgoing subflow to the table. It sends its first hello when it is serviced.
pub(in crate::engine) fn connect(now: Nanos, io: &mut Io, table: &mut Table, params: ConnectParams) {
    let context = &*table.context;
    let config = &context.config;
    let paths = context.paths(params.index);
    let count = params.siblings.len();
    let route = Route { remote: params.peer, local: None };
    let mut subflow = Subflow::new(params.token, route, config.timeout.as_nanos() as Nanos);
    subflow.owned = true;
    subflow.siblings = Some(params.siblings);
    let opened = io
        .open_paths(paths)
        .and_then(|()| io.create_pairs(&mut subflow.link, table.subflows.vacant_key(), paths));

    let chunk = config.chunk_for(udp::payload_within(params.mtu, context.ip));
    // No datagram is longer than a chunk, so no longer one need get through.
    let longest = if io.nic.is_some() { 0 } else { chunk as usize + DATA_HEADER };
    let mut lengths: Vec<usize> = udp::payloads_to_try(params.mtu, context.ip)
        .map(|length| length.min(longest).max(SHORTEST_HELLO))
        .collect();
    lengths.dedup();
    let hello = Hello {
        connection: params.connection.into(),
        stamp: 0.into(),
        subflow: params.index as u8,
        subflows: count as u8,
        data_path: config.data_path.code(),
        credited: congestion_control(context, chunk).is_receiver_driven().into(),
        chunk: chunk.into(),
        paths: (paths as u16).into(),
        side: negotiation::own_side(io, &subflow.link, subflow.timeout, 0),
    };
    let hellos = HelloSender::new(now, params.token, hello, lengths, subflow.timeout, params.outcome);
    subflow.role = Role::Connecting(Box::new(hellos));
    if let Err(error) = opened {
        subflow.close(now, error);
    }
    table.insert(subflow);
}

/// Takes a welcome or a refusal for the subflow `token`.
pub(super) fn handle_answer(now: Nanos, io: &mut Io, table: &mut Table, token: u64, answer: &Packet<'_>) {
    let is_connecting = |&index: &usize| matches!(table.subflows[index].role, Role::Connecting(_));
    let Some(index) = table.index(token).filter(is_connecting) else { return table.context.count_stray() };
    let peer = table.schedule(index).peer;
    let context = &*table.context;
    let subflow = &mut table.subflows[index];
    let outcome = match *answer {
        Packet::Welcome(welcome, pairs) => {
            establish(now, context, io, subflow, welcome, &negotiation::pair_numbers(pairs))
        }
        Packet::Refusal(refusal) => Err(Error::Refused {
            peer,
            reason: negotiation::explain_refusal(refusal, context.config.data_path),
        }),
        Packet::ForeignRefusal(theirs) => Err(Error::Version { peer, ours: wire::VERSION, theirs }),
        _ => Ok(()),
    };
    if let Err(error) = outcome {
        subflow.close(now, error);
    }
}

/// Turns a connecting subflow into a sending one, if the welcome is valid.
fn establish(
    now: Nanos,
    context: &Context,
    io: &mut Io,
    subflow: &mut Subflow,
    welcome: &Welcome,
    pairs: &[u32],
) -> Result<()> {
    let Role::Connecting(hellos) = &subflow.role else { return Ok(()) };
    let data_path = context.config.data_path;
    let fits = usize::from(welcome.side.datagram) <= hellos.longest() && welcome.stamp.get() <= now;
    if !fits || !negotiation::is_valid(&welcome.side, &hellos.hello, data_path) {
        context.count_malformed();
        return Ok(());
    }
    let terms = negotiation::terms(data_path, &hellos.hello, welcome, subflow.token);
    let rtt = now - welcome.stamp.get();
    let sender =
        Sender::new(now, terms, rtt, congestion_control(context, terms.chunk), (context.config.choice)());
    io.connect(&mut subflow.link, &negotiation::nic_address(&welcome.side), pairs)?;
    if welcome.port.get() != 0 {
        subflow.link.route.remote.set_port(welcome.port.get());
    }
    subflow.timeout = terms.timeout;
    hellos.report(Ok(()));
    subflow.role = Role::Sending(Box::new(sender));
    Ok(())
}

fn congestion_control(context: &Context, chunk: u32) -> Box<dyn CongestionControl> {
    (context.config.control)(&Setup { chunk_size: chunk.into(), link_rate: context.link_rate })
}
