//! What the tests of every data path share.

#![allow(dead_code, unreachable_pub, reason = "each test file uses a part")]

use std::net::{IpAddr, Ipv4Addr};
use std::time::Duration;

use regretta_net::{Buffer, Config, Receiver, Request, Sender, Transport};

pub const LOOPBACK: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);

/// Only a hang takes this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// Around the edges of a datagram and of a chunk.
pub const SIZES: [usize; 12] = [0, 1, 1437, 1438, 1439, 32767, 32768, 32769, 0, 100_000, 65536, 1_000_003];

pub struct Connection {
    pub sender: Sender,
    pub receiver: Receiver,
    pub near: Transport,
    pub far: Transport,
}

impl Connection {
    pub fn on_loopback(config: &Config) -> Self {
        Self::between(Transport::new(LOOPBACK, config).unwrap(), Transport::new(LOOPBACK, config).unwrap())
    }

    pub fn between(near: Transport, far: Transport) -> Self {
        let listener = far.listen(0).unwrap();
        let sender = near.connect(listener.address()).unwrap();
        let receiver = listener.accept_within(PATIENCE).unwrap().unwrap();
        Self { sender, receiver, near, far }
    }

    /// Sends them all at once into buffers that are a little too long, and checks every byte of those.
    pub fn carry(&mut self, sizes: &[usize]) {
        let sent: Vec<_> =
            (0..).zip(sizes).map(|(seed, &len)| self.sender.send(filled(&self.near, seed, len))).collect();
        let received: Vec<_> =
            sizes.iter().map(|len| self.receiver.receive(self.far.allocate(len + 9).unwrap())).collect();
        for ((seed, &len), received) in (0..).zip(sizes).zip(received) {
            let mut buffer = finish(received).unwrap();
            assert!(*buffer == *content(seed, len), "message {seed} of {len} bytes came as {}", buffer.len());
            buffer.set_len(len + 9).unwrap();
            assert_eq!(buffer[len..], [0; 9]);
        }
        for sent in sent {
            finish(sent).unwrap();
        }
    }
}

pub fn content(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

pub fn filled(transport: &Transport, seed: u64, len: usize) -> Buffer {
    let mut buffer = transport.allocate(len).unwrap();
    buffer.copy_from_slice(&content(seed, len));
    buffer
}

pub fn finish(request: Request) -> regretta_net::Result<Buffer> {
    assert!(request.is_done_within(PATIENCE), "the request hangs");
    request.wait()
}
