//! What a device reports reaches the log and the error.

use std::time::Duration;

use regretta_net::Error;

use super::{connect, host, on_host, rc, wait_until, warnings};
use crate::common::{filled, finish};

#[test]
fn a_failed_write_is_logged_with_its_cause_and_named_in_the_error() {
    on_host("a:ndr,b:ndr", &[], || {
        let mut connection = connect(&rc().timeout(Duration::from_secs(1)));
        host::fail_requests(host::RETRIES_EXCEEDED, 0x81);
        let _received = connection.receiver.receive(connection.far.allocate(100_000).unwrap());
        let error = finish(connection.sender.send(filled(&connection.near, 1, 100_000))).unwrap_err();

        let fault = "a:1: a write to fe80::200:0:0:201 (LID 21) failed: transport retry counter exceeded (status 12, \
                     vendor error 0x81)";
        assert!(matches!(error, Error::Stalled { .. }) && error.to_string().contains(fault), "{error}");
        let warnings = warnings();
        assert!(warnings[0].starts_with(fault), "{warnings:?}");
        assert!(warnings[2].ends_with("(4 such faults so far)"), "{warnings:?}");
    });
}

#[test]
fn events_are_logged_and_acknowledged_and_only_a_fatal_one_ends_connections() {
    on_host("a:dual,b:ndr", &[], || {
        let mut connection = connect(&rc());
        // Of another port, of this one, and one that is newer than this crate.
        host::raise_event(c"a", host::PORT_ERROR, 2);
        host::raise_event(c"a", host::PORT_ERROR, 1);
        host::raise_event(c"a", 77, 0);
        wait_until(|| host::trace("ack_event").len() == 3);
        assert_eq!(
            warnings(),
            ["a:1: the port went down", "a:1: the device reports the event 77 of ibv_event_type"]
        );
        connection.carry(&[100_000]);

        host::raise_event(c"a", host::DEVICE_FATAL, 0);
        let error = finish(connection.sender.send(filled(&connection.near, 1, 10))).unwrap_err();
        assert!(error.to_string().starts_with("cannot use a:1: the device had a fatal error"), "{error}");
    });
}
