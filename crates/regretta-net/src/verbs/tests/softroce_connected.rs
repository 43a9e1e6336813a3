//! UC and RC.

use super::*;

#[test]
#[ignore = "needs Soft-RoCE; scripts/test-verbs runs it"]
fn writes_land_in_order_with_their_immediates() {
    for service in CONNECTED {
        let mut link = Link::new(service, 1);
        let (ours, theirs) = link.connect();
        let mut offset = 0;
        let mut expected = vec![];
        for len in [1, 0, 4095, 4096, 4097, 32768, 100_001] {
            let immediate = 0x8102_0300 + expected.len() as u32;
            link.write(ours, offset, len, immediate);
            expected.push((theirs, immediate, len as u32));
            offset += len;
        }
        link.run_until(|link| link.b.writes.len() == expected.len() && link.a.held() == 0);
        assert_eq!(link.b.writes, expected, "{service:?}");
        assert!(link.b.memory[..offset] == link.a.memory[..offset]);
        assert!(link.b.memory[offset..].iter().all(|&byte| byte == 0));
    }
}

#[test]
#[ignore = "needs Soft-RoCE; scripts/test-verbs runs it"]
fn a_fence_needs_no_key_and_follows_earlier_writes() {
    for service in CONNECTED {
        let mut link = Link::new(service, 1);
        let (ours, theirs) = link.connect();
        link.fence(ours, 1);
        link.write(ours, 0, 32768, 2);
        link.fence(ours, 3);
        link.run_until(|link| link.b.writes.len() == 3);
        assert_eq!(link.b.writes, [(theirs, 1, 0), (theirs, 2, 32768), (theirs, 3, 0)], "{service:?}");
    }
}

#[test]
#[ignore = "needs Soft-RoCE; scripts/test-verbs runs it"]
fn three_hundred_pairs_share_one_receive_queue() {
    const PAIRS: usize = 300;
    // Enough to use each shared receive twice.
    const WRITES: usize = 9000;
    const LEN: usize = 100;
    for service in CONNECTED {
        let mut link = Link::new(service, PAIRS);
        let pairs: Vec<_> = (0..PAIRS).map(|_| link.connect()).collect();
        for index in 0..WRITES {
            link.run_until(|link| link.a.nic.has_room() && index < link.b.writes.len() + 512);
            link.write(pairs[index % PAIRS].0, index * LEN, LEN, index as u32);
        }
        link.run_until(|link| link.b.writes.len() == WRITES && link.a.held() == 0);
        link.b.writes.sort_by_key(|&(_, immediate, _)| immediate);
        let expected = (0..WRITES).map(|index| (pairs[index % PAIRS].1, index as u32, LEN as u32));
        assert!(link.b.writes.iter().copied().eq(expected), "{service:?}");
        assert!(link.b.memory[..WRITES * LEN] == link.a.memory[..WRITES * LEN]);
    }
}

#[test]
#[ignore = "needs Soft-RoCE; scripts/test-verbs runs it"]
fn replacing_busy_pairs_leaks_neither_receives_nor_room() {
    for service in CONNECTED {
        let mut link = Link::new(service, 1);
        let (steady, steady_end) = link.connect();
        // These abandon more than twice the receives and the sends that a queue has.
        for round in 0..300 {
            let (ours, theirs) = link.connect();
            link.write(steady, 0, 8, round);
            (0..32).for_each(|_| link.write(ours, 0, 64, u32::MAX));
            if round % 2 == 0 {
                link.b.nic.destroy_pair(theirs);
            }
            link.write(ours, 0, 16384, u32::MAX);
            link.a.nic.destroy_pair(ours);
            link.b.nic.destroy_pair(theirs);
            link.run_until(|link| link.b.writes.len() > round as usize && link.a.held() == 0);
        }
        assert!(link.a.nic.has_room(), "{service:?}");
        assert!(link.b.writes.iter().copied().eq((0..300).map(|round| (steady_end, round, 8))));
        assert_eq!((link.a.broken, link.b.broken), (vec![], vec![]));
    }
}

#[test]
#[ignore = "needs Soft-RoCE; scripts/test-verbs runs it"]
fn nothing_lands_through_a_destroyed_pair() {
    for service in CONNECTED {
        let mut link = Link::new(service, 1);
        let (ours, theirs) = link.connect();
        link.write(ours, 0, 4096, 0);
        link.run_until(|link| link.b.writes.len() == 1);
        (0..16).for_each(|chunk| link.write(ours, chunk * 32768, 32768, 1));
        link.b.nic.destroy_pair(theirs);
        link.b.memory.fill(0);
        assert_ne!(link.connect().1, theirs);
        link.write(ours, 0, 4096, 2);
        link.settle();
        assert_eq!(link.b.writes, [(theirs, 0, 4096)], "{service:?}");
        assert!(link.b.memory.iter().all(|&byte| byte == 0));
    }
}

#[test]
#[ignore = "needs Soft-RoCE; scripts/test-verbs runs it"]
fn a_dead_reliable_path_breaks_and_a_full_pair_drops_writes() {
    let mut link = Link::new(ReliableConnected, 1);
    let (ours, theirs) = link.connect();
    link.b.nic.destroy_pair(theirs);
    (0..1000).for_each(|_| link.write(ours, 0, 8, 0));
    assert!((128..1000).contains(&link.a.held()));
    link.run_until(|link| link.a.broken.contains(&ours) && link.a.held() == 0);

    link.write(ours, 0, 8, 0);
    link.write(Pair(u32::MAX), 0, 8, 0);
    assert_eq!(link.a.held(), 0);
}

#[test]
#[ignore = "needs Soft-RoCE; scripts/test-verbs runs it"]
fn a_bad_remote_key_writes_nothing_and_spares_other_pairs() {
    for service in CONNECTED {
        let mut link = Link::new(service, 1);
        let (bad, _) = link.connect();
        let (good, good_end) = link.connect();
        let target = link.b.target(0);
        link.a.nic.write(bad, link.a.span(0, 64), Target { key: target.key ^ 0x55, ..target }, 1).unwrap();
        link.fence(good, 2);
        // UC tells the writer nothing.
        link.run_until(|link| link.a.broken.contains(&bad) == (service == ReliableConnected));
        link.run_until(|link| !link.b.writes.is_empty());
        link.settle();
        assert_eq!(link.b.writes, [(good_end, 2, 0)], "{service:?}");
        assert!(link.b.memory.iter().all(|&byte| byte == 0));
    }
}

#[test]
#[ignore = "needs Soft-RoCE; scripts/test-verbs runs it"]
fn an_armed_queue_wakes_its_poll_once_for_each_arming() {
    let mut link = Link::new(UnreliableConnected, 1);
    let (ours, _) = link.connect();
    let mut poll = mio::Poll::new().unwrap();
    let mut events = mio::Events::with_capacity(4);
    link.b.nic.watch(poll.registry(), mio::Token(7)).unwrap();
    let mut woken = |timeout| {
        poll.poll(&mut events, Some(timeout)).unwrap();
        events.iter().any(|event| event.token() == mio::Token(7))
    };
    for round in 0..4 {
        link.b.nic.arm().unwrap();
        assert!(!link.b.poll());
        assert!(!woken(Duration::from_millis(50)));
        if round % 2 == 0 {
            link.fence(ours, round);
        } else {
            link.a.nic.send(link.a.peer, 0, b"wake", None).unwrap();
            link.a.poll();
        }
        assert!(woken(PATIENCE));
        assert!(link.b.poll());
    }
    assert_eq!((link.b.writes.len(), link.b.datagrams.len()), (2, 2));
}
