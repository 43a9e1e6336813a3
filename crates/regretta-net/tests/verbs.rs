//! The library over UC, RC and UD: between the two devices of scripts/testbed/softroce.sh, and on mock devices.

#![cfg(feature = "verbs")]

mod common;
mod mock_verbs;

use std::process::Command;
use std::time::Duration;

use common::{Connection, SIZES, content, filled, finish};
use regretta_net::{Config, DataPath, Error, Transport};

const RDMA: [DataPath; 3] = [DataPath::Uc, DataPath::Rc, DataPath::Ud];

/// The guest is emulated, and slow.
fn config(data_path: DataPath) -> Config {
    Config::default().data_path(data_path).paths(8).timeout(Duration::from_secs(60))
}

fn transport(host: u8, config: &Config) -> Transport {
    Transport::new([10, 9, 0, host].into(), config).unwrap()
}

fn connect(config: &Config) -> Connection {
    Connection::between(transport(1, config), transport(2, config))
}

/// Impairs the link from the sender's device until it is dropped.
struct Netem;

impl Netem {
    fn new(settings: &str) -> Self {
        let arguments = format!("qdisc add dev v0 root netem {settings}");
        assert!(Command::new("tc").args(arguments.split(' ')).status().unwrap().success());
        Self
    }
}

impl Drop for Netem {
    fn drop(&mut self) {
        let _ = Command::new("tc").args(["qdisc", "del", "dev", "v0", "root"]).status();
    }
}

#[test]
#[ignore = "needs Soft-RoCE; scripts/test-verbs runs it"]
fn softroce_carries_every_size_with_every_congestion_control() {
    for data_path in RDMA {
        for (control, engines) in [("cubic", 1), ("swift", 2), ("eqds", 1)] {
            connect(&config(data_path).engines(engines).set("cc", control).unwrap()).carry(&SIZES);
        }
    }
}

#[test]
#[ignore = "needs Soft-RoCE; scripts/test-verbs runs it"]
fn softroce_sprays_over_256_queue_pairs_past_the_wrap_of_the_immediate() {
    for data_path in RDMA {
        let config = config(data_path).paths(256).chunk_size(4096).set("path-choice", "round-robin").unwrap();
        let mut connection = connect(&config);
        connection.carry(&[9000; 300]);
        assert!(connection.sender.stats().paths.iter().all(|path| path.chunks > 0), "{data_path}");
    }
}

#[test]
#[ignore = "needs Soft-RoCE; scripts/test-verbs runs it"]
fn softroce_recovers_what_software_drops() {
    for data_path in RDMA {
        let mut connection = connect(&config(data_path).drop_rate(0.1));
        connection.carry(&SIZES.repeat(2));
        assert!(connection.sender.stats().retransmitted_bytes > 0, "{data_path}");
    }
}

#[test]
#[ignore = "needs Soft-RoCE; scripts/test-verbs runs it"]
fn softroce_recovers_what_the_link_drops() {
    for data_path in RDMA {
        let mut connection = connect(&config(data_path));
        let _netem = Netem::new("loss 2%");
        connection.carry(&SIZES.repeat(2));
        // RC's own retransmission mostly gets there first.
        assert!(data_path == DataPath::Rc || connection.sender.stats().losses > 0, "{data_path}");
    }
}

#[test]
#[ignore = "needs Soft-RoCE; scripts/test-verbs runs it"]
fn softroce_outlasts_a_link_that_is_down_for_a_while() {
    for data_path in RDMA {
        let mut connection = connect(&config(data_path));
        let received = connection.receiver.receive(connection.far.allocate(300_000).unwrap());
        let netem = Netem::new("loss 100%");
        let sent = connection.sender.send(filled(&connection.near, 1, 300_000));
        // Long enough for RC's pairs to run out of retries.
        assert!(!sent.is_done_within(Duration::from_secs(2)));
        drop(netem);
        assert!(*finish(received).unwrap() == *content(1, 300_000), "{data_path}");
        finish(sent).unwrap();
    }
}

#[test]
#[ignore = "needs Soft-RoCE; scripts/test-verbs runs it"]
fn softroce_writes_nothing_to_a_buffer_that_a_close_gave_back() {
    for data_path in [DataPath::Uc, DataPath::Rc] {
        let mut connection = connect(&config(data_path));
        let received = connection.receiver.receive(connection.far.allocate(8000).unwrap());
        let _netem = Netem::new("delay 1500ms");
        let sent = connection.sender.send(filled(&connection.near, 1, 8000));
        while connection.sender.stats().chunks == 0 {}
        drop(connection.receiver);
        let (buffer, result) = received.wait_with_buffer();
        assert_eq!((result, finish(sent).map(drop)), (Err(Error::Closed), Err(Error::Closed)));
        std::thread::sleep(Duration::from_secs(2));
        assert!(buffer.iter().all(|&byte| byte == 0), "{data_path}");
    }
}

#[test]
#[ignore = "needs Soft-RoCE; scripts/test-verbs runs it"]
fn softroce_names_a_mismatch_of_data_paths_and_a_foreign_buffer() {
    let listener = transport(2, &config(DataPath::Ud)).listen(0).unwrap();
    let error = transport(1, &config(DataPath::Uc)).connect(listener.address()).unwrap_err().to_string();
    assert!(error.contains("its data path is ud, and this end's is uc"), "{error}");

    let mut connection = connect(&config(DataPath::Uc));
    let sent = connection.sender.send(connection.far.allocate(10).unwrap());
    assert!(matches!(finish(sent), Err(Error::Invalid { .. })));
}
