//! Closing, aborting and unloading.

use crate::link::{BLANK, Link, content};
use crate::nccl::{Entry, NULL, Net, OPTIONAL, REMOTE_ERROR, VERSIONS};
use crate::process::{await_threads, isolated, threads, until};

#[test]
fn threads_stop_with_the_last_close_and_the_library_loads_again() {
    isolated(&[], || {
        let before = threads();
        for version in VERSIONS {
            // As NCCL's own threads may, it ends after the library is unloaded.
            let rank = std::thread::spawn(move || {
                let net = Net::start(version);
                await_threads(before + 1);
                let links = [Link::new(&net), Link::new(&net)];
                assert_eq!(threads(), before + 3);
                links[1].carry(&[1000]);
                links.into_iter().for_each(Link::close);
                await_threads(before + 1);
                net.finalize();
            });
            rank.join().unwrap();
        }
    });
}

#[test]
fn finalize_ends_what_its_communicator_left_open_and_nothing_else() {
    isolated(&[], || {
        let before = threads();
        let aborted = Net::start(11);
        let other = Net::start(11);
        let link = Link::new(&other);
        let (listener, mut handle) = aborted.listen(0).unwrap();
        assert_eq!(aborted.connect(0, &mut handle), Ok(None));
        Link::new(&aborted).receiver.receive(0, 100, NULL);
        aborted.finalize();
        assert!(aborted.accept(listener).is_err());
        link.carry(&[1000]);
        link.close();
        await_threads(before);
    });
}

#[test]
fn an_old_nccl_may_unload_the_library_with_a_listener_open() {
    isolated(&[], || {
        let (_, mut handle) = Net::start(8).listen(0).unwrap();
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        assert!(maps.contains("libnccl_net_regretta.so"), "the listener's thread has lost its code");
        let net = Net::start(8);
        until(|| net.connect(0, &mut handle)).unwrap();
    });
}

#[test]
fn memory_that_is_deregistered_under_a_receive_is_not_written() {
    isolated(&[], || {
        for before in [NULL, OPTIONAL] {
            let net = Net::start(11);
            let Link { sender, receiver, .. } = Link::new(&net);
            let received = receiver.receive(0, 1000, before);
            net.deregister(receiver.pointer, receiver.region).unwrap();
            let sent = sender.send(0, &content(1000));
            assert_eq!(until(|| net.test(sent)), Err(REMOTE_ERROR));
            assert!(net.test(received).is_err());
            assert_eq!(receiver.read(0..1000), [BLANK; 1000]);
            net.close(Entry::CloseRecv, receiver.pointer);
        }
    });
}

#[test]
fn nccl_may_close_what_it_failed_to_open() {
    isolated(&[], || {
        let net = Net::start(11);
        assert_eq!(net.deregister(NULL, NULL), Ok(()));
        [Entry::CloseSend, Entry::CloseRecv, Entry::CloseListen]
            .into_iter()
            .for_each(|entry| net.close(entry, NULL));
    });
}
