//! Many connections at once, on devices that take their time over each queue pair.

use std::time::{Duration, Instant};

use regretta_net::{Config, DataPath, Receiver, Sender, Transport};

use super::{host, on_host, open, rc};
use crate::common::{Connection, PATIENCE};

const TIMEOUT: Duration = Duration::from_secs(1);

/// Starts `count` connections from each of `senders` at once.
fn connect_all(senders: &[Transport], receiver: &Transport, count: usize) -> (Vec<Sender>, Vec<Receiver>) {
    let listener = receiver.listen(0).unwrap();
    let attempts =
        senders.iter().flat_map(|sender| (0..count).map(|_| sender.start_connect(listener.address())));
    let attempts: Vec<_> = attempts.collect();
    let senders: Vec<_> = attempts.into_iter().map(|attempt| attempt.unwrap().wait().unwrap()).collect();
    let receivers = senders.iter().map(|_| listener.accept_within(PATIENCE).unwrap().unwrap()).collect();
    (senders, receivers)
}

/// The busiest engine needs some 1,500 pairs, of four calls each, which is twice the timeout.
fn check_storm(senders: usize, receiver_engines: usize) {
    let config = rc().paths(32).timeout(TIMEOUT);
    let near: Vec<_> = (0..senders).map(|_| open("a", &config).unwrap()).collect();
    let far = open("b", &config.engines(receiver_engines)).unwrap();
    let mut earlier = Connection::between(near[0].clone(), far.clone());
    let start = Instant::now();
    let _connections = connect_all(&near, &far, 48 / senders);
    assert!(start.elapsed() > TIMEOUT);
    earlier.carry(&[100_000]);
}

#[test]
fn a_receiver_that_is_busy_for_longer_than_the_timeout_loses_no_connection() {
    on_host("a:roce,b:roce", &[("MOCK_PAIR_DELAY_US", "300")], || check_storm(8, 1));
}

#[test]
fn a_sender_that_is_busy_for_longer_than_the_timeout_loses_no_connection() {
    on_host("a:roce,b:roce", &[("MOCK_PAIR_DELAY_US", "400")], || check_storm(1, 8));
}

#[test]
fn an_engine_with_many_pairs_gives_fewer_paths_unless_their_number_was_chosen() {
    on_host("a:roce,b:roce", &[], || {
        let paths = |config: Config| {
            let (senders, _receivers) =
                connect_all(&[open("a", &config).unwrap()], &open("b", &config).unwrap(), 224);
            senders.iter().map(|sender| sender.stats().paths.len()).collect::<Vec<_>>()
        };
        let config = Config::default().data_path(DataPath::Rc);
        assert_eq!(paths(config.clone()), [&[64; 16][..], &[8; 208]].concat());
        assert_eq!(host::trace("connect").len(), 2 * (16 * 64 + 208 * 8));
        assert_eq!(paths(config.paths(16)), [16; 224]);
    });
}
