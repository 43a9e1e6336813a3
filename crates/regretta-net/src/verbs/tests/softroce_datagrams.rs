//! UD.

use super::*;
use crate::rdma::NicAddress;

#[test]
#[ignore = "needs Soft-RoCE; scripts/test-verbs runs it"]
fn datagrams_carry_header_and_payload_over_every_path() {
    // Enough to use each receive buffer twice.
    const COUNT: usize = 5000;
    let mut link = Link::new(UnreliableDatagram, 256);
    assert_eq!(link.a.nic.address().mtu, 4096);
    let len = |index: usize| [0, 1, 333, 4092][index % 4];
    for index in 0..COUNT {
        link.run_until(|link| link.a.nic.has_room() && index < link.b.datagrams.len() + 256);
        let header = (index as u32).to_be_bytes();
        let payload = link.a.span(index, len(index));
        link.a.nic.send(link.a.peer, index / 9, &header, payload).unwrap();
    }
    link.run_until(|link| link.b.datagrams.len() == COUNT && link.a.held() == 0);
    link.b.datagrams.sort();
    for (index, datagram) in link.b.datagrams.iter().enumerate() {
        assert_eq!(datagram[..4], (index as u32).to_be_bytes());
        assert_eq!(datagram[4..], link.a.memory[index..][..len(index)]);
    }
}

#[test]
#[ignore = "needs Soft-RoCE; scripts/test-verbs runs it"]
fn control_packets_still_leave_when_their_peer_is_removed() {
    for service in [UnreliableConnected, ReliableConnected, UnreliableDatagram] {
        let mut link = Link::new(service, 256);
        let packet = link.a.memory[..4096].to_vec();
        link.a.nic.send(link.a.peer, 255, &packet, None).unwrap();
        link.a.nic.remove_peer(link.a.peer);
        link.run_until(|link| !link.b.datagrams.is_empty());
        assert_eq!(link.b.datagrams, [packet]);
    }
}

#[test]
#[ignore = "needs Soft-RoCE; scripts/test-verbs runs it"]
fn a_full_outbox_drops_datagrams_and_recovers() {
    let mut link = Link::new(UnreliableDatagram, 1);
    let send = |a: &mut End| a.nic.send(a.peer, 0, b"h", a.span(0, 8)).unwrap();
    while link.a.nic.has_room() {
        send(&mut link.a);
    }
    let welcome = link.a.held();
    (0..2000).for_each(|_| send(&mut link.a));
    let taken = link.a.held();
    assert!((welcome + 65..2000).contains(&taken), "{welcome} and {taken}");
    link.run_until(|link| link.b.datagrams.len() == taken && link.a.held() == 0);
    assert!(link.a.nic.has_room());
}

#[test]
#[ignore = "needs Soft-RoCE; scripts/test-verbs runs it"]
fn a_recall_lets_go_of_every_payload_and_leaves_the_paths_usable() {
    let mut link = Link::new(UnreliableDatagram, 2);
    // The first is posted when the path changes, and the second still waits.
    for path in 0..2 {
        link.a.nic.send(link.a.peer, path, b"data", link.a.span(0, 8)).unwrap();
    }
    assert_eq!(link.a.held(), 2);
    link.a.nic.recall(link.a.peer);
    assert_eq!(link.a.held(), 0);
    link.a.nic.send(link.a.peer, 0, b"close", None).unwrap();
    link.run_until(|link| link.b.datagrams.iter().any(|datagram| datagram == b"close"));
}

#[test]
#[ignore = "needs Soft-RoCE; scripts/test-verbs runs it"]
fn a_path_whose_send_failed_works_again() {
    let mut link = Link::new(UnreliableDatagram, 1);
    for round in 1..=3 {
        link.a.nic.send(link.a.peer, 0, b"outside", link.a.span(2 * MEMORY, 8)).unwrap();
        link.a.nic.send(link.a.peer, 0, b"behind", None).unwrap();
        link.run_until(|link| link.a.held() == 0);
        link.a.nic.send(link.a.peer, 0, b"good", None).unwrap();
        link.run_until(|link| link.b.datagrams.len() == round);
    }
    assert_eq!(link.b.datagrams, [b"good"; 3]);
}

#[test]
#[ignore = "needs Soft-RoCE; scripts/test-verbs runs it"]
fn the_inbox_outlives_datagrams_that_are_too_long_for_it() {
    use crate::verbs::{device::OpenPort, nic::VerbsNic};

    let mut link = Link::new(UnreliableDatagram, 1);
    let mut device = OpenPort::new(&Config::default().rdma, ip(2)).unwrap();
    device.port.mtu = 1024;
    link.b.nic = Box::new(VerbsNic::new(&device, UnreliableConnected, 1).unwrap());
    let peer = link.a.nic.add_peer(&NicAddress { mtu: 4096, ..link.b.nic.address() }).unwrap();
    for round in 1..=3 {
        link.a.nic.send(peer, 0, &[0; 2000], None).unwrap();
        link.settle();
        link.a.nic.send(peer, 0, b"good", None).unwrap();
        link.run_until(|link| link.b.datagrams.len() == round);
    }
    assert_eq!(link.b.datagrams, [b"good"; 3]);
}

#[test]
#[ignore = "needs Soft-RoCE; scripts/test-verbs runs it"]
fn impossible_addresses_and_lengths_are_errors() {
    let Link { mut a, b } = Link::new(ReliableConnected, 1);
    let address = b.nic.address();
    for bad in [NicAddress { mtu: 0, ..address }, NicAddress { inbox: 1 << 24, ..address }] {
        assert!(matches!(a.nic.add_peer(&bad), Err(Error::Invalid { .. })));
    }
    let pair = a.nic.create_pair().unwrap();
    assert!(matches!(a.nic.connect_pair(pair, a.peer, Pair(1 << 24)), Err(Error::Invalid { .. })));

    let narrow = a.nic.add_peer(&NicAddress { mtu: 1024, ..address }).unwrap();
    let error = a.nic.send(narrow, 0, &[0; 25], a.span(0, 1000)).unwrap_err();
    assert_eq!(error.to_string(), "a datagram of 1025 bytes exceeds the MTU of 1024");
}
