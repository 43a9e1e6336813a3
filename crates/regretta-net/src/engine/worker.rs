//! An engine's loop: take input, service the lanes that it touched, send a few chunks, and sleep if nothing moved.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, mpsc};

use super::Context;
use super::lane::Role;
use super::mailbox::{Command, Inbox};
use super::sleep::{self, Spinner};
use super::table::{Origin, Table};
use super::wires::Wires;
use crate::protocol::{Grants, Nanos};
use crate::rdma::Completion;
use crate::{Error, Result};

/// How many chunks leave, and how many commands are taken, between two looks at the sockets.
const CHUNKS_PER_ROUND: usize = 8;
const COMMANDS_PER_ROUND: usize = 256;

pub(super) struct Engine {
    /// It comes first so that a panic destroys the queue pairs before the lanes give their buffers back.
    pub(super) wires: Wires,
    pub(super) table: Table,
    pub(super) context: Arc<Context>,
    pub(super) index: usize,
    /// The incoming lanes from the oldest that is not confirmed on: their tokens, and when each may be forgotten.
    pub(super) unconfirmed: VecDeque<(u64, Nanos)>,
    /// Scratch for a control packet.
    pub(super) packet: Vec<u8>,
    pub(super) stopping: bool,
    commands: mpsc::Receiver<Command>,
    /// By token.
    grants: Grants<u64>,
    events: mio::Events,
    /// The sockets that may have more to read.
    readable: Vec<usize>,
}

impl Engine {
    pub(super) fn new(context: Arc<Context>, index: usize, inbox: Inbox) -> Result<Self> {
        Ok(Self {
            wires: Wires::new(context.clone(), inbox.poll)?,
            table: Table::new(context.clone(), index),
            grants: Grants::new(context.downlink.clone()),
            context,
            index,
            unconfirmed: VecDeque::new(),
            packet: Vec::new(),
            stopping: false,
            commands: inbox.commands,
            events: mio::Events::with_capacity(256),
            readable: Vec::new(),
        })
    }

    pub(super) fn run(mut self) {
        let mut spinner = Spinner::default();
        while !self.has_stopped() {
            self.collect_events(0);
            let busy = self.round();
            if spinner.should_sleep(self.context.now(), busy) {
                self.sleep();
            }
        }
        // The last answers may still be waiting to be posted.
        self.read_nic();
    }

    pub(super) fn count_malformed(&self) {
        self.context.malformed.fetch_add(1, Relaxed);
    }

    /// Lets every lane that has had input act on it.
    pub(super) fn service(&mut self, now: Nanos) {
        for &index in &self.table.stirred {
            let lane = &mut self.table.lanes[index];
            if let Role::Receiving(incoming) = &mut lane.role {
                self.grants.note(lane.token, &mut incoming.receiver);
            }
        }
        while let Some(token) = self.grants.poll(now) {
            if let Some(Role::Receiving(incoming)) = self.table.find(token).map(|lane| &mut lane.role) {
                self.grants.serve(now, token, &mut incoming.receiver);
            }
        }
        while let Some(index) = self.table.stirred.pop() {
            let lane = &mut self.table.lanes[index];
            lane.stirred = false;
            lane.service(now, &mut self.wires, &mut self.packet);
            if lane.is_over() {
                self.wires.detach(self.table.remove(index).link);
                continue;
            }
            if matches!(lane.role, Role::Sending(_)) && !std::mem::replace(&mut lane.ready, true) {
                self.table.ready.push_back(index);
            }
            self.table.set_timer(index);
        }
    }

    fn has_stopped(&self) -> bool {
        self.stopping && self.table.lanes.is_empty()
    }

    /// Says whether anything came or went.
    fn round(&mut self) -> bool {
        let mut busy = !self.readable.is_empty();
        for _ in 0..COMMANDS_PER_ROUND {
            let Ok(command) = self.commands.try_recv() else { break };
            self.obey(self.context.now(), command);
            busy = true;
        }
        self.read_sockets();
        busy |= self.read_nic();
        // Timers come after input, so that a thread that was held up does not blame its peers.
        let now = self.context.now();
        self.table.fire_timers(now);
        busy |= !self.table.stirred.is_empty();
        self.service(now);
        self.send_chunks() || busy
    }

    fn read_sockets(&mut self) {
        let Self { wires, table, context, .. } = self;
        self.readable.retain(|&socket| {
            let mut now = None;
            wires.ports.get(socket).is_some_and(|port| {
                port.socket.receive(&mut wires.staging, |route, datagram| {
                    table.dispatch(
                        *now.get_or_insert_with(|| context.now()),
                        Some(Origin { socket, route }),
                        datagram,
                    );
                })
            })
        });
        for (origin, datagram) in std::mem::take(&mut self.table.greetings) {
            self.greet(self.context.now(), origin, &datagram);
        }
    }

    fn read_nic(&mut self) -> bool {
        let Wires { nic: Some(nic), pairs, .. } = &mut self.wires else { return false };
        let (table, now) = (&mut self.table, self.context.now());
        let polled = nic.poll(&mut |completion| match completion {
            Completion::Datagram(datagram) => table.dispatch(now, None, datagram),
            Completion::Write { pair, immediate, len } => {
                match pairs.get(&pair).map(|&(index, path)| (&mut table.stir(index).role, path)) {
                    Some((Role::Receiving(incoming), path)) => {
                        // The receiver counts what it drops.
                        let _ = incoming.receiver.handle_write(now, path, immediate, len);
                    }
                    _ => table.count_stray(),
                }
            }
            // At a receiver it shows as a silent path, which the sender resets.
            Completion::Broken(pair) => {
                if let Some(&(index, path)) = pairs.get(&pair)
                    && let Role::Sending(sender) = &mut table.stir(index).role
                {
                    sender.path_broke(now, path);
                }
            }
        });
        polled.unwrap_or_else(|error| self.fail_all(&error))
    }

    fn send_chunks(&mut self) -> bool {
        let mut sent = 0;
        while sent < CHUNKS_PER_ROUND
            && self.wires.has_room()
            && let Some(index) = self.table.ready.pop_front()
        {
            let lane = &mut self.table.lanes[index];
            lane.ready = lane.send_chunk(self.context.now(), &mut self.wires);
            if lane.ready {
                self.table.ready.push_back(index);
                sent += 1;
            }
            self.table.set_timer(index);
        }
        sent > 0
    }

    fn sleep(&mut self) {
        if let Some(Err(error)) = self.wires.nic.as_mut().map(|nic| nic.arm()) {
            self.fail_all(&error);
        }
        // Whatever comes after this wakes the poll, and the round finds whatever came before.
        self.context.mailboxes[self.index].asleep.swap(true, SeqCst);
        if !self.round() && !self.has_stopped() {
            let deadline = self.table.deadline().min(self.grants.deadline());
            self.collect_events(deadline.saturating_sub(self.context.now()));
        }
        self.context.mailboxes[self.index].asleep.store(false, SeqCst);
    }

    fn collect_events(&mut self, timeout: Nanos) {
        sleep::poll(&mut self.wires.poll, &mut self.events, timeout);
        for socket in self.events.iter().map(|event| event.token().0) {
            if self.wires.ports.contains(socket) && !self.readable.contains(&socket) {
                self.readable.push(socket);
            }
        }
    }

    /// The device has failed. Says whether any lane was left to tell.
    fn fail_all(&mut self, error: &Error) -> bool {
        let now = self.context.now();
        let open: Vec<usize> =
            self.table.lanes.iter().filter(|(_, lane)| lane.is_open()).map(|(index, _)| index).collect();
        open.iter().for_each(|&index| self.table.stir(index).close(now, error.clone()));
        !open.is_empty()
    }
}
