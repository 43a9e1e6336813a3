//! What NCCL may count on while all goes well.

use std::ffi::CStr;
use std::ptr::{null_mut, with_exposed_provenance};

use crate::link::{BLANK, Link, content};
use crate::nccl::{Entry, HOST, NULL, Net, OPTIONAL, VERSIONS, assert_logged, log};
use crate::process::{isolated, until};

const LOSSY: [(&str, &str); 2] = [("REGRETTA_NET_DROP_RATE", "10%"), ("REGRETTA_NET_MTU", "1500")];

#[test]
#[cfg(target_pointer_width = "64")]
fn every_version_describes_the_interface_in_its_own_layout() {
    isolated(&[], || {
        for version in VERSIONS {
            let net = Net::start(version);
            // SAFETY: the table starts with a string.
            assert_eq!(unsafe { CStr::from_ptr(net.entry(Entry::Name as usize).cast()) }, c"Regretta");
            // NCCL calls these if they are there: offload, merged devices and hints.
            let absent = [(8, 17), (8, 18), (9, 19), (11, 21)];
            assert!(absent.iter().all(|&(since, index)| version < since || net.entry(index).is_null()));
            assert_eq!(net.devices(), Ok(1));

            let bytes = net.properties(0).unwrap();
            let int = |offset: usize| i32::from_ne_bytes(bytes[offset..][..4].try_into().unwrap());
            let word = |offset: usize| usize::from_ne_bytes(bytes[offset..][..8].try_into().unwrap());
            // SAFETY: the properties start with a string.
            assert_eq!(unsafe { CStr::from_ptr(with_exposed_provenance(word(0))) }, c"lo");
            assert_eq!((word(8), int(24), int(28)), (0, HOST, 0), "pciPath, ptrSupport, regIsGlobal");
            let speed = if version == 8 { 32 } else { 36 };
            let link: Vec<i32> = (0..7).map(|index| int(speed + 4 * index)).collect();
            assert_eq!(link, [10_000, 0, 0, 65536, 1, 0, 0], "from speed to netDeviceVersion");
            // From version 12 on, `vProps` has room for four more devices.
            let later = if version >= 12 { 16 } else { 0 };
            if version >= 9 {
                assert_eq!((int(32), int(64), int(68)), (0, 1, 0), "forceFlush, vProps");
                assert_eq!(
                    (word(88 + later), word(96 + later)),
                    (1 << 30, 1 << 30),
                    "maxP2pBytes, maxCollBytes"
                );
            }
            assert!(version < 11 || int(104 + later) == 1, "maxMultiRequestSize");
            assert!(version < 12 || int(124) == -1, "railId, planeId");
            let size = [64, 104, 104, 112, 128][usize::from(version) - 8];
            assert!(bytes[size..].iter().all(|&byte| byte == 0xee), "version {version} wrote too much");
        }
    });
}

#[test]
fn every_version_carries_every_size_into_a_larger_receive() {
    for variables in [&[][..], &LOSSY, &[("REGRETTA_NET_ENGINES", "1")]] {
        isolated(variables, || {
            for version in VERSIONS {
                let net = Net::start(version);
                let link = Link::new(&net);
                link.carry(&[0, 1, 4, 1439, 32768, 1_000_003, 7, 0]);
                link.close();
                net.finalize();
            }
            assert_eq!(log().matches("INFO NET/Regretta : sent 2068444 bytes in 16 messages").count(), 5);
            assert_eq!(log().matches("INFO NET/Regretta : received 2068444 bytes in 16 messages").count(), 5);
            assert!(!log().contains("WARN"), "{}", log());
            assert!(variables != LOSSY || !log().contains("and 0 bytes again"), "nothing was dropped");
        });
    }
}

#[test]
fn thirty_two_requests_match_in_posting_order_and_one_more_must_wait() {
    isolated(&LOSSY, || {
        const ROOM: usize = 1 << 16;
        for version in [11, 8] {
            let net = Net::start(version);
            let link @ Link { sender, receiver, .. } = &Link::new(&net);
            for round in 0..3 {
                let messages: Vec<_> = (0..32).map(|_| content(fastrand::usize(..=ROOM))).collect();
                let sent: Vec<_> = (0..32).map(|n| sender.send(n * ROOM, &messages[n])).collect();
                assert_eq!(net.isend(sender.pointer, sender.memory, 1, sender.region), Ok(None));

                let before = |n: usize| [NULL, OPTIONAL][(n + round) % 2];
                let received: Vec<_> = (0..32).map(|n| receiver.receive(n * ROOM, ROOM, before(n))).collect();
                assert_eq!(
                    net.irecv(receiver.pointer, receiver.memory, 1, receiver.region, OPTIONAL),
                    Ok(None)
                );
                for n in (0..32).rev() {
                    assert_eq!(until(|| net.test(received[n])), Ok(messages[n].len()));
                    assert!(receiver.read(n * ROOM..n * ROOM + messages[n].len()) == messages[n]);
                }
                sent.into_iter().for_each(|sent| until(|| net.test_without_size(sent)).unwrap());
            }
            link.carry(&[1]);
        }
    });
}

#[test]
fn short_sends_go_ahead_of_a_late_receiver_but_the_last_waits_for_all() {
    for engines in ["1", "3"] {
        isolated(&[("REGRETTA_NET_ENGINES", engines), LOSSY[0]], || {
            const SIZE: usize = 128 << 10;
            let net = Net::start(11);
            let Link { sender, receiver, .. } = Link::new(&net);
            let messages: Vec<_> = (0..18).map(|_| content(SIZE)).collect();
            // Two places take turns, so each is overwritten while its message has yet to leave.
            let mut sent = vec![sender.send(0, &messages[0])];
            assert_eq!(net.test(sent[0]), Ok(None));
            for n in 1..18 {
                sent.push(sender.send(n % 2 * SIZE, &messages[n]));
                assert_eq!(net.test(sent[n - 1]), Ok((n <= 16).then_some(SIZE)));
            }
            let received: Vec<_> = (0..18).map(|n| receiver.receive(n * SIZE, SIZE, NULL)).collect();
            assert_eq!((until(|| net.test(sent[16])), until(|| net.test(sent[17]))), (Ok(SIZE), Ok(SIZE)));
            sender.close(Entry::CloseSend);
            received.into_iter().for_each(|received| assert_eq!(until(|| net.test(received)), Ok(SIZE)));
            assert!(receiver.read(0..18 * SIZE) == messages.concat());
        });
    }
}

#[test]
fn a_long_send_keeps_its_memory_until_it_has_arrived() {
    isolated(&[], || {
        let net = Net::start(11);
        let Link { sender, .. } = Link::new(&net);
        let sent = [0, 1 << 20].map(|offset| sender.send(offset, &content(1 << 20)));
        assert_eq!(net.test(sent[0]), Ok(None));
    });
}

#[test]
fn empty_messages_need_no_memory_and_host_memory_no_flush() {
    isolated(&[], || {
        for version in [11, 8] {
            let net = Net::start(version);
            let Link { sender, receiver, .. } = Link::new(&net);
            let empty = net.register(sender.pointer, null_mut(), 0, HOST).unwrap();
            let sent = net.isend(sender.pointer, null_mut(), 0, empty).unwrap().unwrap();
            let received = net.irecv(receiver.pointer, null_mut(), 0, NULL, NULL).unwrap().unwrap();
            assert_eq!((until(|| net.test(sent)), until(|| net.test(received))), (Ok(0), Ok(0)));
            assert_eq!(net.deregister(sender.pointer, empty), Ok(()));
            assert_eq!(net.iflush(receiver.pointer, receiver.memory, receiver.region), Ok(None));
        }
    });
}

#[test]
fn a_gpu_that_watches_a_receive_never_sees_a_byte_before_those_in_front_of_it() {
    let watch = |version, before| {
        let net = Net::start(version);
        let Link { sender, receiver, .. } = Link::new(&net);
        let message = content(2 << 20);
        let received = receiver.receive(0, message.len(), before);
        sender.send(0, &message);
        until(|| {
            let seen = receiver.read(0..message.len());
            assert!(seen.is_sorted_by_key(|&byte| byte == BLANK), "version {version} left a gap");
            net.test(received)
        })
        .unwrap();
        assert!(receiver.read(0..message.len()) == message);
    };
    isolated(&LOSSY, || {
        [(11, OPTIONAL), (9, OPTIONAL), (8, NULL)].into_iter().for_each(|(v, b)| watch(v, b))
    });
    isolated(&[LOSSY[0], LOSSY[1], ("NCCL_NET_OPTIONAL_RECV_COMPLETION", "0")], || watch(11, NULL));
}

#[test]
fn communicators_work_side_by_side_on_their_own_threads() {
    isolated(&[], || {
        let work = || {
            let net = Net::start(11);
            for _ in 0..5 {
                let link = Link::new(&net);
                link.carry(&[100_000]);
                link.close();
            }
            net.finalize();
        };
        std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(work))));
        assert_logged(&["INFO", "received 200000 bytes in 2 messages from 127.0.0.1:"]);
    });
}
