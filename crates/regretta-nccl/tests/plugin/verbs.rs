//! The choice of RDMA, between the two devices of scripts/testbed/softroce.sh.

use crate::link::Link;
use crate::nccl::{Net, assert_logged};
use crate::process::isolated;

/// The first device that is chosen carries messages to the last.
fn check(variables: &[(&str, &str)], devices: &str) {
    // The guest is emulated, and slow.
    let guest = [("NCCL_IB_DISABLE", ""), ("REGRETTA_NET_PATHS", "8"), ("REGRETTA_NET_TIMEOUT", "60s")];
    isolated(&[&guest, variables].concat(), || {
        for version in [12, 8] {
            let net = Net::start(version);
            assert_logged(&[&format!("using {devices} REGRETTA_NET_")]);
            let link = Link::between(&net, 0, net.devices().unwrap() - 1);
            link.carry(&[0, 4, 100_001]);
            link.close();
            net.finalize();
        }
    });
}

#[test]
#[ignore = "needs Soft-RoCE; scripts/test-verbs runs it"]
fn softroce_adapters_are_taken_whichever_interface_has_the_handshake() {
    check(&[("NCCL_SOCKET_IFNAME", "=lo,v0,v1")], "[0]rxe0:10.9.0.1/rc [1]rxe1:10.9.0.2/rc");
    check(&[("NCCL_SOCKET_IFNAME", "=lo")], "[0]rxe0:127.0.0.1/rc [1]rxe1:127.0.0.1/rc");
}

#[test]
#[ignore = "needs Soft-RoCE; scripts/test-verbs runs it"]
fn softroce_gives_way_to_the_variables() {
    let interface = ("NCCL_SOCKET_IFNAME", "=v0");
    check(&[interface, ("NCCL_IB_DISABLE", "1")], "[0]v0:10.9.0.1/udp");
    check(&[interface, ("NCCL_IB_HCA", "^rxe1"), ("REGRETTA_NET_DATA_PATH", "ud")], "[0]rxe0:10.9.0.1/ud");
    check(
        &[interface, ("REGRETTA_NET_DEVICE", "rxe0"), ("REGRETTA_NET_DATA_PATH", "uc")],
        "[0]rxe0:10.9.0.1/uc",
    );
    let fabric = [
        interface,
        ("NCCL_IB_TC", "106"),
        ("NCCL_IB_SL", "3"),
        ("NCCL_IB_GID_INDEX", "1"),
        ("NCCL_IB_PKEY", "0"),
    ];
    check(&fabric, "[0]rxe0:10.9.0.1/rc [1]rxe1:10.9.0.1/rc");
}
