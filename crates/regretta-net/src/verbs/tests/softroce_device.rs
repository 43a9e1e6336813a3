//! What the device reports, and the flush.

use std::process::Command;

use rdma_mummy_sys::ibv_access_flags as Access;

use super::*;
use crate::verbs::device::OpenPort;
use crate::verbs::flush::Flusher;
use crate::verbs::objects::Region;

#[test]
#[ignore = "needs Soft-RoCE; scripts/test-verbs runs it"]
fn a_write_with_a_wrong_key_is_reported_with_its_cause_and_its_peer() {
    let mut link = Link::new(ReliableConnected, 1);
    let (pair, _) = link.connect();
    let target = Target { key: 0x7777_7777, ..link.b.target(0) };
    link.a.nic.write(pair, link.a.span(0, 100), target, 0).unwrap();
    link.run_until(|link| !link.a.broken.is_empty());
    let fault = link.a.device.fault_within(PATIENCE).unwrap();
    assert!(
        fault.starts_with("rxe0:1: a write to 10.9.0.2 failed: remote access error (status 10"),
        "{fault}"
    );
}

#[test]
#[ignore = "needs Soft-RoCE; scripts/test-verbs runs it"]
fn a_new_address_is_reported_as_a_change_of_gids() {
    let device = open(None, ip(1)).unwrap();
    assert_eq!(device.fault_within(PATIENCE), None);
    for action in ["add", "del"] {
        let status = Command::new("ip").args(["address", action, "10.9.1.1/32", "dev", "v0"]).status();
        assert!(status.unwrap().success());
    }
    let start = Instant::now();
    while !device.fault_within(PATIENCE).is_some_and(|fault| fault.contains("table of GIDs changed")) {
        assert!(start.elapsed() < PATIENCE);
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Host memory stands in for a GPU's.
#[test]
#[ignore = "needs Soft-RoCE; scripts/test-verbs runs it"]
fn a_flush_reads_through_a_pair_that_is_connected_to_itself() {
    let device = OpenPort::new(&Config::default().rdma, ip(1)).unwrap();
    let mut memory = vec![0_u8; 64];
    let access = Access::IBV_ACCESS_LOCAL_WRITE | Access::IBV_ACCESS_REMOTE_READ;
    // SAFETY: the memory is dropped after the region.
    let region =
        unsafe { Region::new(&device.domain, memory.as_mut_ptr(), 64, MemoryKind::Host, access) }.unwrap();
    let target = Target { address: memory.as_ptr().addr() as u64, key: region.remote_key() };
    let mut flusher = Flusher::new(&device).unwrap();
    (0..3).for_each(|_| flusher.flush(target).unwrap());
    let error = flusher.flush(Target { address: target.address + 64, ..target }).unwrap_err();
    assert!(error.to_string().contains("remote access error"), "{error}");
}
