//! A multipath software transport for GPU clusters.
//!
//! Between racks, ECMP pins a flow to one path, flows collide, and a collective runs at the pace of the slowest. This
//! transport cuts each message into chunks and sprays them over many paths, by UDP or by RDMA. Path choice, loss
//! recovery and congestion control are all software, and the first and the last are traits.
//!
//! ```
//! use std::net::Ipv4Addr;
//!
//! use regretta_net::{Config, Transport};
//!
//! let transport = Transport::new(Ipv4Addr::LOCALHOST.into(), &Config::default())?;
//! let listener = transport.listen(0)?;
//! let mut sender = transport.connect(listener.address())?;
//! let mut receiver = listener.accept()?;
//!
//! let mut message = transport.allocate(5)?;
//! message.copy_from_slice(b"hello");
//! let sent = sender.send(message);
//! let received = receiver.receive(transport.allocate(1024)?).wait()?;
//! assert_eq!(&received[..], b"hello");
//! sent.wait()?;
//! # Ok::<(), regretta_net::Error>(())
//! ```
//!
//! It is for trusted cluster networks: it neither encrypts nor authenticates, and a connection's random tokens only
//! keep stray packets out. The RDMA data paths have run on Soft-RoCE and on no hardware NIC.
//!
//! What an RDMA device reports, such as a failed request or a port that goes down, is logged through the crate `log`.

mod adapter;
mod buffer;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod config;
pub mod congestion;
mod connection;
mod engine;
mod error;
#[cfg(any(test, feature = "fuzzing"))]
#[doc(hidden)]
pub mod fuzzing;
pub mod path;
mod protocol;
mod rdma;
mod request;
pub mod sim;
mod stats;
mod transport;
mod udp;
mod values;
#[cfg(all(feature = "verbs", target_os = "linux"))]
mod verbs;

pub use adapter::{Adapter, GpuDirect, LinkLayer};
pub use buffer::{Buffer, MemoryKind, Region};
pub use config::{Config, DataPath};
pub use connection::{Connecting, Listener, Receiver, Sender};
pub use error::{Error, Result};
pub use request::Request;
pub use stats::{PathStats, Stats, TransportStats};
pub use transport::Transport;
pub use udp::local_address_towards;
