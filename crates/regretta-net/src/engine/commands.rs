//! What an engine does for other threads.

use super::mailbox::Command;
use super::worker::Engine;
use crate::Error;
use crate::protocol::Nanos;

impl Engine {
    /// A reply that finds nobody waiting is of no concern.
    pub(super) fn obey(&mut self, now: Nanos, command: Command) {
        match command {
            Command::Dial(dial) => self.dial(now, *dial),
            Command::Knock(knock) => self.admit(now, &knock, None),
            Command::Listen { socket, lobby, reply } => {
                let _ = reply.send(self.wires.add_port(socket, Some(lobby)));
            }
            Command::Relisten { port, lobby, reply } => {
                let _ = reply.send(self.wires.reopen_port(port, lobby));
            }
            Command::Unlisten { socket, reply } => {
                self.wires.ports[socket].lobby = None;
                self.wires.release_port(socket);
                let _ = reply.send(());
            }
            Command::Post { token, pending } => match self.table.find(token) {
                Some(lane) => lane.post(pending),
                None => pending.finish(Err(Error::Closed)),
            },
            Command::Stats { token, reply } => {
                let _ = reply.send(self.table.find(token).map(|lane| lane.stats()).unwrap_or_default());
            }
            Command::Introduce { token, siblings } => {
                self.table.find(token).into_iter().for_each(|lane| lane.siblings = Some(siblings.clone()));
            }
            Command::Fail { token, error } => {
                self.table.find(token).into_iter().for_each(|lane| lane.close(now, error.clone()));
            }
            Command::Release { token, reply } => {
                if let Some(index) = self.table.index(token) {
                    self.release(now, index);
                    self.service(now);
                }
                let _ = reply.map(|reply| reply.send(()));
            }
            Command::Stop => {
                self.stopping = true;
                let lanes: Vec<usize> = self.table.lanes.iter().map(|(index, _)| index).collect();
                lanes.into_iter().for_each(|index| self.release(now, index));
            }
        }
    }

    fn release(&mut self, now: Nanos, index: usize) {
        let lane = self.table.stir(index);
        lane.held = false;
        lane.close(now, Error::Closed);
    }
}
