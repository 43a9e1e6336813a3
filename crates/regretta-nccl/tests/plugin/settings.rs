//! The environment's variables.

use crate::link::Link;
use crate::nccl::{INVALID_USAGE, Net, assert_logged};
use crate::process::isolated;

#[test]
fn a_bad_variable_fails_init_and_is_named_with_the_way_out() {
    for (name, value, way_out) in [
        ("REGRETTA_NET_PATHS", "0", "from 1 to 256"),
        ("REGRETTA_NET_PATHS", "many", "a whole number"),
        ("REGRETTA_NET_CC", "%s%n", "choose cubic, swift or eqds"),
        ("REGRETTA_NET_PATH_CHOICE", "best", "choose two-choices"),
        ("REGRETTA_NET_DATA_PATH", "tcp", "choose auto, udp"),
        ("REGRETTA_NET_DROP_RATE", "2", "a share from 0 to 1"),
        ("REGRETTA_NET_TIMEOUT", "soon", "such as"),
        ("REGRETTA_NET_CHUNK_SIZE", "1GiB", "from 256 to"),
        ("REGRETTA_NET_ENGINES", "-1", "a whole number"),
        ("REGRETTA_NET_MTU", "500", "from 1280 to"),
        ("REGRETTA_NET_LINK_RATE", "10GB", "bits a second"),
        ("REGRETTA_NET_NUMA", "near", "on or off"),
        ("REGRETTA_NET_GPU_DIRECT", "maybe", "on or off"),
        ("REGRETTA_NET_PATH", "8", "DEVICE, PATHS"),
        ("NCCL_SOCKET_IFNAME", "=l", "lo"),
        ("NCCL_SOCKET_FAMILY", "4", "choose AF_INET or AF_INET6"),
    ] {
        let given = format!("{name}={value}");
        let output = isolated(&[(name, value)], || {
            for version in [11, 8] {
                let mut net = Net::load(version);
                assert_eq!(net.init(), Err(INVALID_USAGE));
                net.finalize();
            }
            assert_logged(&["WARN", &given, way_out]);
        });
        // NCCL hides warnings unless NCCL_DEBUG is set.
        assert!(
            output.is_none_or(|output| String::from_utf8_lossy(&output.stderr).matches(&given).count() == 1)
        );
    }
}

#[test]
fn good_variables_reach_the_transport() {
    let variables = [
        ("REGRETTA_NET_PATHS", "5"),
        ("REGRETTA_NET_PATH_CHOICE", "round-robin"),
        ("REGRETTA_NET_CC", "swift"),
        ("REGRETTA_NET_CHUNK_SIZE", "4KiB"),
        ("REGRETTA_NET_LINK_RATE", "10G"),
        ("REGRETTA_NET_DATA_PATH", "auto"),
        ("REGRETTA_NET_MTU", ""),
        ("NCCL_SOCKET_FAMILY", "AF_INET"),
    ];
    isolated(&variables, || {
        let net = Net::start(11);
        let link = Link::new(&net);
        // Three chunks, twice.
        link.carry(&[12_000]);
        link.close();
        assert_logged(&["INFO", "[0]lo:127.0.0.1/udp", "REGRETTA_NET_CC=swift"]);
        assert_logged(&["INFO", "over 5 of 5 paths"]);
    });
}

#[test]
fn rdma_that_is_asked_for_is_not_replaced_by_udp() {
    isolated(&[("REGRETTA_NET_DEVICE", "absent0")], || {
        assert!(Net::load(11).init().is_err());
        assert_logged(&[
            "WARN",
            "REGRETTA_NET_DEVICE=absent0",
            if cfg!(feature = "verbs") { "active port" } else { "--features verbs" },
        ]);
    });
    isolated(&[("REGRETTA_NET_DEVICE", "absent0"), ("REGRETTA_NET_DATA_PATH", "udp")], || {
        assert_eq!(Net::load(11).init(), Err(INVALID_USAGE));
        assert_logged(&["WARN", "REGRETTA_NET_DEVICE", "unset one"]);
    });
}

#[test]
#[cfg(not(feature = "verbs"))]
fn a_build_without_verbs_takes_udp_and_says_why_aloud_where_there_is_rdma() {
    for (device, level) in [("", "INFO"), ("mlx5_0", "WARN")] {
        let sysfs = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(sysfs.path().join("class/infiniband").join(device)).unwrap();
        let root = [("SYSFS_PATH", sysfs.path().display().to_string())];
        crate::process::isolated_with(&[("NCCL_IB_DISABLE", "0"), ("TEST_DEVICE", device)], root, || {
            Link::new(&Net::start(11)).carry(&[1]);
            assert_logged(&[level, "taking UDP", device, "this build has no RDMA"]);
            assert_logged(&["INFO", "[0]lo:127.0.0.1/udp"]);
        });
    }
}
