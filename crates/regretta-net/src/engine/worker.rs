//! An engine's loop: take input, service the subflows that it touched, send a few chunks, and sleep if nothing moved.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, mpsc};

use super::command::Command;
use super::context::Context;
use super::handshake::{self, Acceptor};
use super::io::Io;
use super::mailbox::Inbox;
use super::sleep::{self, Spinner};
use super::subflow::Role;
use super::table::{Origin, Table};
use crate::protocol::{Grants, Nanos};
use crate::rdma::Completion;
use crate::{Error, Result};

/// How many chunks leave, and how many commands are taken, between two looks at the sockets.
const CHUNKS_PER_ROUND: usize = 8;
const COMMANDS_PER_ROUND: usize = 256;

/// A subflow's queue pairs take tens of milliseconds to set up. Between two subflows, traffic has up to this long.
const TRAFFIC_TURN: Nanos = 5_000_000;

/// The longest sleep beside a device that cannot end it.
const POLL_INTERVAL: Nanos = 100_000;

pub(super) struct Engine {
    /// It comes first so that a panic destroys the queue pairs before the subflows give their buffers back.
    io: Io,
    table: Table,
    acceptor: Acceptor,
    context: Arc<Context>,
    index: usize,
    /// A buffer for control packets.
    packet: Vec<u8>,
    commands: mpsc::Receiver<Command>,
    /// The incoming subflows that wait for credit, by their tokens.
    grants: Grants<u64>,
    events: mio::Events,
    /// The sockets that may have more to read.
    readable: Vec<usize>,
    /// When the next of the table's set-ups goes ahead of traffic.
    next_setup: Nanos,
}

impl Engine {
    /// Runs an engine on this thread, after it has told `started` whether it can. The thread moves to its cores first,
    /// so that the queues' memory is on their NUMA node.
    pub(super) fn start(
        context: Arc<Context>,
        index: usize,
        inbox: Inbox<Command>,
        started: &mpsc::Sender<Result<()>>,
    ) {
        if let Some(device) = &context.device {
            device.place_thread(context.config.engines);
        }
        let engine = Self::new(context, index, inbox);
        let _ = started.send(engine.as_ref().map(drop).map_err(Error::clone));
        if let Ok(engine) = engine {
            engine.run();
        }
    }

    fn new(context: Arc<Context>, index: usize, inbox: Inbox<Command>) -> Result<Self> {
        Ok(Self {
            io: Io::new(context.clone(), inbox.poll)?,
            table: Table::new(context.clone(), index),
            grants: Grants::new(context.downlink.clone()),
            acceptor: Acceptor::new(context.clone()),
            context,
            index,
            packet: Vec::new(),
            commands: inbox.commands,
            events: mio::Events::with_capacity(256),
            readable: Vec::new(),
            next_setup: 0,
        })
    }

    fn run(mut self) {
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

    /// Lets every subflow that has had input act on it.
    fn service(&mut self, now: Nanos) {
        for &index in &self.table.scheduled {
            let subflow = &mut self.table.subflows[index];
            if let Role::Receiving(incoming) = &mut subflow.role {
                self.grants.note(subflow.token, &mut incoming.receiver);
            }
        }
        while let Some(token) = self.grants.poll(now) {
            if let Some(Role::Receiving(incoming)) =
                self.table.schedule_by_token(token).map(|subflow| &mut subflow.role)
            {
                self.grants.serve(now, token, &mut incoming.receiver);
            }
        }
        while let Some(index) = self.table.scheduled.pop() {
            let subflow = &mut self.table.subflows[index];
            subflow.scheduled = false;
            subflow.service(now, &mut self.io, &mut self.packet);
            if subflow.is_removable() {
                self.io.detach(self.table.remove(index).link);
                continue;
            }
            if matches!(subflow.role, Role::Sending(_)) && !std::mem::replace(&mut subflow.sendable, true) {
                self.table.sendable.push_back(index);
            }
            self.table.set_timer(index);
        }
    }

    fn has_stopped(&self) -> bool {
        self.acceptor.stopping && self.table.subflows.is_empty()
    }

    /// Does one turn of the loop, and says whether anything came or went.
    fn round(&mut self) -> bool {
        let mut busy = !self.readable.is_empty();
        for _ in 0..COMMANDS_PER_ROUND {
            let Ok(command) = self.commands.try_recv() else { break };
            self.execute(self.context.now(), command);
            busy = true;
        }
        self.read_sockets();
        busy |= self.read_nic();
        // Timers come after input, so that a thread that was held up does not blame its peers.
        let now = self.context.now();
        self.table.fire_timers(now);
        busy |= !self.table.scheduled.is_empty();
        self.service(now);
        busy |= self.send_chunks();
        self.set_up(busy) || busy
    }

    /// Does the next step of a handshake that waits for queue pairs, if it is its turn. Says whether there was one.
    fn set_up(&mut self, has_traffic: bool) -> bool {
        let Some(&setup) = self.table.setups.front() else { return false };
        if !has_traffic || self.context.now() >= self.next_setup {
            self.table.setups.pop_front();
            handshake::set_up(&mut self.acceptor, &mut self.io, &mut self.table, setup);
            self.next_setup = self.context.now() + TRAFFIC_TURN;
        }
        true
    }

    /// Carries out a command. A reply that finds nobody waiting is of no concern.
    fn execute(&mut self, now: Nanos, command: Command) {
        let Self { io, table, acceptor, .. } = self;
        match command {
            Command::Connect(params) => handshake::connect(io, table, *params),
            Command::Admit(request) => acceptor.admit(now, io, table, *request, None),
            Command::Listen { socket, accept_queue, reply } => {
                let _ = reply.send(io.add_port(socket, Some(accept_queue)));
            }
            Command::Relisten { port, accept_queue, reply } => {
                let _ = reply.send(io.reopen_port(port, accept_queue));
            }
            Command::Unlisten { socket, reply } => {
                io.ports[socket].accept_queue = None;
                io.release_port(socket);
                let _ = reply.send(());
            }
            Command::Post { token, pending } => match table.schedule_by_token(token) {
                Some(subflow) => subflow.post(pending),
                None => pending.finish(Err(Error::Closed)),
            },
            Command::Stats { token, reply } => {
                let _ = reply
                    .send(table.schedule_by_token(token).map(|subflow| subflow.stats()).unwrap_or_default());
            }
            Command::SetSiblings { token, siblings } => {
                if let Some(subflow) = table.schedule_by_token(token) {
                    subflow.siblings = Some(siblings);
                }
            }
            Command::Fail { token, error } => {
                if let Some(subflow) = table.schedule_by_token(token) {
                    subflow.close(now, error);
                }
            }
            Command::Release { token, reply } => {
                if let Some(index) = table.index(token) {
                    self.release(now, index);
                    self.service(now);
                }
                if let Some(reply) = reply {
                    let _ = reply.send(());
                }
            }
            Command::Stop => {
                acceptor.stopping = true;
                let subflows: Vec<usize> = table.subflows.iter().map(|(index, _)| index).collect();
                subflows.into_iter().for_each(|index| self.release(now, index));
            }
        }
    }

    fn release(&mut self, now: Nanos, index: usize) {
        let subflow = self.table.schedule(index);
        subflow.owned = false;
        subflow.close(now, Error::Closed);
    }

    fn read_sockets(&mut self) {
        let Self { io, table, context, .. } = self;
        self.readable.retain(|&socket| {
            // The clock is read once for a socket's whole batch.
            let mut now = None;
            io.ports.get(socket).is_some_and(|port| {
                port.socket.receive(&mut io.staging, |route, datagram| {
                    table.dispatch(
                        *now.get_or_insert_with(|| context.now()),
                        Some(Origin { socket, route }),
                        datagram,
                    );
                })
            })
        });
        for (origin, datagram) in std::mem::take(&mut self.table.handshakes) {
            handshake::handle(
                self.context.now(),
                &mut self.acceptor,
                &mut self.io,
                &mut self.table,
                origin,
                &datagram,
            );
        }
    }

    fn read_nic(&mut self) -> bool {
        let Io { nic: Some(nic), pairs, .. } = &mut self.io else { return false };
        let table = &mut self.table;
        let now = self.context.now();
        let polled = nic.poll(&mut |completion| match completion {
            Completion::Datagram(datagram) => table.dispatch(now, None, datagram),
            Completion::Write { pair, immediate, len } => {
                match pairs.get(&pair).map(|&(index, path)| (&mut table.schedule(index).role, path)) {
                    Some((Role::Receiving(incoming), path)) => {
                        // The receiver counts what it drops.
                        let _ = incoming.receiver.handle_write(now, path, immediate, len);
                    }
                    _ => table.context.count_stray(),
                }
            }
            // At a receiver it shows as a silent path, which the sender resets.
            Completion::Broken(pair) => {
                if let Some(&(index, path)) = pairs.get(&pair)
                    && let Role::Sending(sender) = &mut table.schedule(index).role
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
            && self.io.has_room()
            && let Some(index) = self.table.sendable.pop_front()
        {
            let subflow = &mut self.table.subflows[index];
            subflow.sendable = subflow.send_chunk(self.context.now(), &mut self.io);
            if subflow.sendable {
                self.table.sendable.push_back(index);
                sent += 1;
            }
            self.table.set_timer(index);
        }
        sent > 0
    }

    fn sleep(&mut self) {
        if let Some(Err(error)) = self.io.nic.as_mut().map(|nic| nic.arm()) {
            self.fail_all(&error);
        }
        // Whatever comes after this wakes the poll, and the round finds whatever came before.
        self.context.mailboxes[self.index].asleep.swap(true, SeqCst);
        if !self.round() && !self.has_stopped() {
            let deadline = self.table.deadline().min(self.grants.deadline());
            let mut timeout = deadline.saturating_sub(self.context.now());
            // With no subflow, only a socket or a command can bring work.
            if self.io.nic.as_ref().is_some_and(|nic| !nic.wakes()) && !self.table.subflows.is_empty() {
                timeout = timeout.min(POLL_INTERVAL);
            }
            self.collect_events(timeout);
        }
        self.context.mailboxes[self.index].asleep.store(false, SeqCst);
    }

    fn collect_events(&mut self, timeout: Nanos) {
        sleep::poll(&mut self.io.poll, &mut self.events, timeout);
        for socket in self.events.iter().map(|event| event.token().0) {
            if self.io.ports.contains(socket) && !self.readable.contains(&socket) {
                self.readable.push(socket);
            }
        }
    }

    /// Fails every open subflow with the device's error, and says whether there was one.
    fn fail_all(&mut self, error: &Error) -> bool {
        let now = self.context.now();
        let open: Vec<usize> = self
            .table
            .subflows
            .iter()
            .filter(|(_, subflow)| subflow.is_open())
            .map(|(index, _)| index)
            .collect();
        open.iter().for_each(|&index| self.table.schedule(index).close(now, error.clone()));
        !open.is_empty()
    }
}
