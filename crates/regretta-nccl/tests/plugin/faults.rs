//! Peers that fail, and callers that break the rules.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;
use std::ptr::null_mut;

use crate::link::{BLANK, End, Link, MEMORY, content};
use crate::nccl::{
    CUDA, Entry, INVALID_ARGUMENT, INVALID_USAGE, NULL, Net, OPTIONAL, REMOTE_ERROR, assert_logged,
};
use crate::process::{again, isolated, role, until};

/// Short enough to wait for, and long enough that a busy machine does not pass for a dead one.
const TIMEOUT: [(&str, &str); 1] = [("REGRETTA_NET_TIMEOUT", "3s")];

/// Connects both ways with the test over its standard streams, and then waits to be killed.
fn be_the_peer() {
    let net = Net::start(11);
    let mut theirs = [0; 128];
    let (listener, ours) = net.listen(0).unwrap();
    std::io::stderr().write_all(&[b"\nhandle\n", &ours[..]].concat()).unwrap();
    std::io::stdin().read_exact(&mut theirs).unwrap();
    End::new(&net, until(|| net.connect(0, &mut theirs)).unwrap()).send(0, b"alive");
    until(|| net.accept(listener)).unwrap();
    // If the test dies first, the input ends.
    let _ = std::io::stdin().read(&mut [0]);
}

#[test]
fn a_killed_peer_is_a_remote_error_for_sends_receives_and_new_connections() {
    if role().as_deref() == Some("peer") {
        return be_the_peer();
    }
    isolated(&TIMEOUT, || {
        let mut command = again("peer", &TIMEOUT);
        let mut peer =
            command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(peer.stderr.take().unwrap());
        output.by_ref().lines().map(Result::unwrap).find(|line| line == "handle").unwrap();
        let mut theirs = [0; 128];
        output.read_exact(&mut theirs).unwrap();

        // Versions of the interface need not agree.
        let new = Net::start(11);
        let old = Net::start(8);
        let (listener, ours) = old.listen(0).unwrap();
        peer.stdin.as_mut().unwrap().write_all(&ours).unwrap();
        let sender = End::new(&new, until(|| new.connect(0, &mut theirs)).unwrap());
        let receiver = End::new(&old, until(|| old.accept(listener)).unwrap());
        let greeting = receiver.receive(0, 100, NULL);
        assert_eq!(until(|| old.test(greeting)), Ok(5));

        let sent = sender.send(0, b"anyone?");
        let received = receiver.receive(0, 100, NULL);
        peer.kill().unwrap();
        peer.wait().unwrap();
        assert_eq!(new.connect(0, &mut theirs), Ok(None));
        assert_eq!(new.connect(0, &mut theirs), Ok(None));
        assert_eq!(until(|| new.test(sent)), Err(REMOTE_ERROR));
        assert_eq!(until(|| old.test(received)), Err(REMOTE_ERROR));
        assert_eq!(until(|| new.connect(0, &mut theirs)), Err(REMOTE_ERROR));
        assert_logged(&["WARN", "sending to 127.0.0.1:", "nothing heard from it in 3s"]);
        assert_logged(&["WARN", "receiving from 127.0.0.1:", "nothing heard from it in 3s"]);
        assert_logged(&["WARN", "connect: "]);
        sender.close(Entry::CloseSend);
        receiver.close(Entry::CloseRecv);
    });
}

#[test]
fn a_peer_that_closes_is_a_remote_error() {
    isolated(&[], || {
        let net = Net::start(11);
        let Link { sender, receiver, .. } = Link::new(&net);
        let received = receiver.receive(0, 100, NULL);
        sender.close(Entry::CloseSend);
        assert_eq!(until(|| net.test(received)), Err(REMOTE_ERROR));
        assert_logged(&["WARN", "receiving from 127.0.0.1:", "closed"]);
    });
}

#[test]
fn a_message_that_is_too_long_is_an_error_and_writes_nothing() {
    isolated(&[], || {
        for (version, before) in [(11, NULL), (11, OPTIONAL), (8, NULL)] {
            let net = Net::start(version);
            let link = Link::new(&net);
            // It leaves the plugin with buffers that would hold the message.
            link.carry(&[1000]);
            link.sender.send(0, &content(101));
            let received = link.receiver.receive(2000, 100, before);
            assert_eq!(until(|| net.test(received)), Err(INVALID_USAGE));
            assert_eq!(link.receiver.read(2000..2200), [BLANK; 200]);
        }
        assert_logged(&["WARN", "a message of 101 bytes met a receive of 100"]);
    });
}

#[test]
fn calls_that_break_the_rules_are_refused_and_harm_nothing() {
    isolated(&[], || {
        for version in [11, 8] {
            let net = Net::start(version);
            let link @ Link { sender, receiver, .. } = &Link::new(&net);
            let End { pointer, memory, region, .. } = *sender;
            let refused = [
                net.properties(1).map(drop),
                net.listen(-1).map(drop),
                net.accept(pointer).map(drop),
                net.test(NULL).map(drop),
                net.isend(NULL, memory, 1, region).map(drop),
                net.isend(pointer, memory, -1, region).map(drop),
                net.isend(pointer, memory, 1, NULL).map(drop),
                net.isend(pointer, memory, 1, receiver.region).map(drop),
                net.isend(pointer, null_mut(), 1, region).map(drop),
                net.isend(pointer, memory.wrapping_add(1), MEMORY as isize, region).map(drop),
                net.irecv(pointer, memory, 1, region, NULL).map(drop),
                net.irecv(receiver.pointer, receiver.memory, -1, receiver.region, NULL).map(drop),
                net.irecv(receiver.pointer, receiver.memory, 1 << 30, receiver.region, OPTIONAL).map(drop),
                net.deregister(pointer, receiver.region),
            ];
            assert_eq!(refused, [Err(INVALID_ARGUMENT); 14]);
            assert_eq!(net.register(pointer, memory, 1, CUDA), Err(INVALID_USAGE));
            assert_eq!(net.register_dma_buf(pointer, memory, 1, 0, -1), Err(INVALID_USAGE));
            assert_eq!(net.connect(0, &mut [0; 128]), Err(INVALID_USAGE));
            link.carry(&[10]);
        }
        assert_logged(&["WARN", "the peer does not use this plugin"]);
    });
}
