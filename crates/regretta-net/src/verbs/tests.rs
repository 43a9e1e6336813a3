//! Drives the traits between the two Soft-RoCE devices of `scripts/testbed/softroce.sh`.

mod softroce_connected;
mod softroce_datagrams;
mod softroce_device;

use std::net::{IpAddr, Ipv4Addr};
use std::ptr::NonNull;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::rdma::Service::{self, *};
use crate::rdma::{Completion, Device, Nic, Pair, Peer, Registration, Span, Target};
use crate::{Config, DataPath, Error, MemoryKind, Result};

fn open(name: Option<&str>, ip: IpAddr) -> Result<Arc<dyn Device>> {
    let mut config = Config::default().data_path(DataPath::Rc);
    config.rdma.device = name.map(Into::into);
    super::open(&config, ip)
}

#[test]
fn a_missing_device_is_named_in_the_error() {
    let error = open(Some("absent0"), Ipv4Addr::LOCALHOST.into()).err().unwrap();
    assert!(matches!(error, Error::NoDevice { .. }), "{error:?}");
    assert!(error.to_string().starts_with("no usable RDMA device: looked for an active port of `absent0`; "));
}

#[test]
#[ignore = "needs Soft-RoCE; scripts/test-verbs runs it"]
fn softroce_devices_are_chosen_by_name_or_address() {
    let gid = |name, ip| open(name, ip).unwrap().nic(UnreliableDatagram, 1).unwrap().address().gid;
    assert_eq!(gid(None, ip(2)), [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255, 10, 9, 0, 2]);
    assert_eq!(gid(Some("rxe0"), ip(2))[12..], [10, 9, 0, 1]);
    // A veth link claims 10 Gbit/s.
    assert_eq!(open(None, ip(1)).unwrap().link_rate(), 10_000_000_000);

    let error = open(None, ip(3)).err().unwrap().to_string();
    for part in ["10.9.0.3", "rxe0 (", "10.9.0.1", "rxe1 (", "10.9.0.2", "name the one"] {
        assert!(error.contains(part), "{error}");
    }
    let error = open(Some("absent0"), ip(1)).err().unwrap().to_string();
    assert!(error.contains("rxe0") && error.contains("rxe1"), "{error}");
}

const CONNECTED: [Service; 2] = [UnreliableConnected, ReliableConnected];
const MEMORY: usize = 1 << 20;
const PATIENCE: Duration = Duration::from_secs(20);

fn ip(host: u8) -> IpAddr {
    Ipv4Addr::new(10, 9, 0, host).into()
}

/// A queue, its memory, and all that it has reported.
struct End {
    nic: Box<dyn Nic>,
    registration: Arc<dyn Registration>,
    memory: Vec<u8>,
    device: Arc<dyn Device>,
    peer: Peer,
    datagrams: Vec<Vec<u8>>,
    writes: Vec<(Pair, u32, u32)>,
    broken: Vec<Pair>,
}

impl End {
    fn new(host: u8, service: Service, paths: usize, mut memory: Vec<u8>) -> Self {
        let device = open(None, ip(host)).unwrap();
        // SAFETY: the memory is dropped after the queue and the registration.
        let registration = unsafe {
            device.register(NonNull::new(memory.as_mut_ptr()).unwrap(), memory.len(), MemoryKind::Host)
        };
        let nic = device.nic(service, paths).unwrap();
        let registration = registration.unwrap();
        Self {
            nic,
            registration,
            memory,
            device,
            peer: Peer(0),
            datagrams: vec![],
            writes: vec![],
            broken: vec![],
        }
    }

    fn span(&self, offset: usize, len: usize) -> Option<Span> {
        let address = self.target(offset).address;
        Some(Span { address, len: len as u32, registration: self.registration.clone() })
    }

    fn target(&self, offset: usize) -> Target {
        Target { address: (self.memory.as_ptr().addr() + offset) as u64, key: self.registration.remote_key() }
    }

    /// How many spans the queue still holds.
    fn held(&self) -> usize {
        Arc::strong_count(&self.registration) - 1
    }

    fn poll(&mut self) -> bool {
        let mut each = |completion: Completion<'_>| match completion {
            Completion::Datagram(bytes) => self.datagrams.push(bytes.to_vec()),
            Completion::Write { pair, immediate, len } => self.writes.push((pair, immediate, len)),
            Completion::Broken(pair) => self.broken.push(pair),
        };
        self.nic.poll(&mut each).unwrap()
    }
}

/// Two ends that know each other. The memory of `a` is random, and that of `b` zero.
struct Link {
    a: End,
    b: End,
}

impl Link {
    fn new(service: Service, paths: usize) -> Self {
        let mut random = vec![0; MEMORY];
        fastrand::Rng::with_seed(1).fill(&mut random);
        let mut a = End::new(1, service, paths, random);
        let mut b = End::new(2, service, paths, vec![0; MEMORY]);
        a.peer = a.nic.add_peer(&b.nic.address()).unwrap();
        b.peer = b.nic.add_peer(&a.nic.address()).unwrap();
        Self { a, b }
    }

    fn connect(&mut self) -> (Pair, Pair) {
        let ours = self.a.nic.create_pair().unwrap();
        let theirs = self.b.nic.create_pair().unwrap();
        self.a.nic.connect_pair(ours, self.a.peer, theirs).unwrap();
        self.b.nic.connect_pair(theirs, self.b.peer, ours).unwrap();
        (ours, theirs)
    }

    /// Writes `len` bytes from `a` to the same offset in `b`.
    fn write(&mut self, pair: Pair, offset: usize, len: usize, immediate: u32) {
        self.a.nic.write(pair, self.a.span(offset, len), self.b.target(offset), immediate).unwrap();
    }

    fn fence(&mut self, pair: Pair, immediate: u32) {
        self.a.nic.write(pair, None, Target::default(), immediate).unwrap();
    }

    #[track_caller]
    fn run_until(&mut self, done: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        while !done(self) {
            let Self { a, b } = self;
            let datagrams = b.datagrams.len();
            let writes = b.writes.len();
            let held = a.held();
            assert!(
                start.elapsed() < PATIENCE,
                "stuck at {datagrams} datagrams and {writes} writes, with {held} held and {:?} broken",
                a.broken
            );
            if !(a.poll() | b.poll()) {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
    }

    /// Gives what must not happen time to happen.
    fn settle(&mut self) {
        let start = Instant::now();
        self.run_until(|_| start.elapsed() > Duration::from_millis(300));
    }
}
