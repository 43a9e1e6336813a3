//! The plugin on hosts with InfiniBand, RoCE and EFA adapters, which the transport's mock of libibverbs stands in for.

#[path = "../../../regretta-net/tests/mock_verbs/host.rs"]
mod host;

use std::ffi::CStr;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::process::Output;
use std::ptr::with_exposed_provenance;

use crate::link::{Link, content};
use crate::nccl::{CUDA, HOST, INVALID_USAGE, NULL, Net, OPTIONAL, VERSIONS, assert_logged, log};
use crate::process::{isolated_with, role, until};

const DMA_BUF: i32 = 4;

fn on_host(devices: &str, variables: &[(&str, &str)], body: impl FnOnce()) -> Option<Output> {
    let root = tempfile::tempdir().unwrap();
    let mock = role().is_none().then(|| host::variables(root.path(), devices));
    let variables = [&[("NCCL_IB_DISABLE", ""), ("MOCK_DEVICES", devices)], variables].concat();
    isolated_with(&variables, mock.into_iter().flatten(), body)
}

struct Properties(Vec<u8>);

impl Properties {
    fn of(net: &Net, device: i32) -> Self {
        Self(net.properties(device).unwrap())
    }

    fn field<const LEN: usize>(&self, offset: usize) -> [u8; LEN] {
        self.0[offset..][..LEN].try_into().unwrap()
    }

    fn int(&self, offset: usize) -> i32 {
        i32::from_ne_bytes(self.field(offset))
    }

    fn text(&self, offset: usize) -> &str {
        let pointer = with_exposed_provenance(usize::from_ne_bytes(self.field(offset)));
        // SAFETY: the callers name fields that are strings, which last as long as the process.
        unsafe { CStr::from_ptr(pointer) }.to_str().unwrap()
    }
}

/// Each device's name, PCI address, GUID, port and speed.
fn describe(net: &Net) -> Vec<String> {
    let described = (0..net.devices().unwrap()).map(|device| {
        let properties = Properties::of(net, device);
        let pci = properties.text(8).rsplit('/').next().unwrap();
        let guid = u64::from_ne_bytes(properties.field(16));
        format!("{} {pci} {guid:x} {} {}", properties.text(0), properties.int(40), properties.int(36))
    });
    described.collect()
}

#[test]
fn an_infiniband_host_gets_a_device_for_each_port_and_rdma_unasked() {
    on_host("mlx5_0:ndr,mlx5_1:xdr,mlx5_2:roce,mlx5_3:down,mlx4_0:dual,irdma0:iwarp", &[], || {
        let expected = [
            "mlx4_0:1 0000:50:00.0 a0b0c005 1 400000",
            "mlx4_0:2 0000:50:00.0 a0b0c005 2 400000",
            "mlx5_1 0000:80:00.0 a0b0c002 1 800000",
            "mlx5_0 0000:90:00.0 a0b0c001 1 400000",
        ];
        assert_eq!(describe(&Net::start(12)), expected);
        for version in VERSIONS {
            let net = Net::start(version);
            assert_eq!(Properties::of(&net, 3).int(24), HOST, "ptrSupport");
            let link = Link::between(&net, 1, 3);
            link.carry(&[0, 4, 100_001]);
            link.close();
            net.finalize();
        }
        let connected = ["connect mlx4_0:2 sl=0 class=0 gid=0", "connect mlx5_0:1 sl=0 class=0 gid=0"];
        assert_eq!(host::distinct("connect"), connected);
        assert_logged(&["INFO", "[3]mlx5_0:127.0.0.1/rc"]);
        assert_logged(&["INFO", "passing over mlx5_2:1, which is RoCE"]);
        assert_logged(&["INFO", "of 4 paths"]);
        assert!(!log().contains("WARN"), "{}", log());
    });
}

#[test]
fn a_slower_kind_of_port_and_one_without_an_address_are_passed_over() {
    on_host("a:roce,b:roce,c:ndr", &[("MOCK_QUIRKS", "slow-infiniband,first-without-address")], || {
        assert_eq!(describe(&Net::start(12)), ["b 0000:80:00.0 a0b0c002 1 100000"]);
        assert_logged(&["passing over a:1, which has only link-local addresses"]);
        assert_logged(&["passing over c:1, which is InfiniBand"]);
    });
}

#[test]
fn the_functions_of_a_card_share_its_pci_path() {
    on_host("a:ndr,b:ndr", &[], || {
        let function = host::sysfs().join("devices/pci0000:00/0000:90:00.1");
        let link = host::sysfs().join("class/infiniband/b/device");
        std::fs::create_dir(&function).unwrap();
        std::fs::remove_file(&link).unwrap();
        std::os::unix::fs::symlink(function, link).unwrap();
        let expected = ["a 0000:90:00.0 a0b0c001 1 400000", "b 0000:90:00.0 a0b0c002 1 400000"];
        assert_eq!(describe(&Net::start(12)), expected);
    });
}

#[test]
fn variables_pick_the_adapters_and_version_12_tells_their_rails() {
    const HOST: &str = "mlx5_0:ndr,mlx5_1:roce,mlx5_10:roce";
    on_host(HOST, &[("NCCL_IB_HCA", "=mlx5_1:1:3:2,mlx5_10")], || {
        let net = Net::start(12);
        let rail_and_plane =
            |device| [124, 126].map(|at| i16::from_ne_bytes(Properties::of(&net, device).field(at)));
        assert_eq!([0, 1].map(rail_and_plane), [[-1, -1], [3, 2]]);
        assert_logged(&["using [0]mlx5_10:127.0.0.1/rc [1]mlx5_1:127.0.0.1/rc"]);
    });
    on_host(HOST, &[("NCCL_IB_HCA", "mlx5_0"), ("REGRETTA_NET_DEVICE", "mlx5_1")], || {
        assert_eq!(describe(&Net::start(11)), ["mlx5_1 0000:80:00.0 a0b0c002 1 100000"]);
    });
}

#[test]
fn rdma_that_is_there_and_unused_is_warned_of_aloud_unless_udp_was_asked_for() {
    for (devices, list, reason) in
        [("a:down", "", "a (no active port)"), ("a:ndr", "b", "none of the active ports a:1")]
    {
        let output = on_host(devices, &[("NCCL_IB_HCA", list)], || {
            Link::new(&Net::start(12)).carry(&[1]);
            assert_logged(&["WARN", "taking UDP", "this host has RDMA (a)", reason]);
        });
        assert!(output.is_none_or(|output| String::from_utf8_lossy(&output.stderr).contains(reason)));
    }
    for (devices, variable) in [("a:ndr", ("NCCL_IB_DISABLE", "1")), ("", ("NCCL_IB_TC", "nonsense"))] {
        on_host(devices, &[variable], || {
            Net::start(12);
            assert_logged(&["INFO", "[0]lo:127.0.0.1/udp"]);
            assert!(!log().contains("WARN"), "{}", log());
        });
    }
}

#[test]
fn efa_takes_datagrams_unasked_and_says_that_they_have_no_gpudirect() {
    on_host("a:efa,b:efa", &[("REGRETTA_NET_GPU_DIRECT", "on")], || {
        let net = Net::start(12);
        Link::between(&net, 0, 1).carry(&[0, 100_001]);
        assert_eq!(Properties::of(&net, 0).int(24), HOST, "ptrSupport");
        assert_logged(&["INFO", "[1]a:127.0.0.1/ud"]);
        assert_logged(&["WARN", "GPUDirect needs the data path rc or uc"]);
    });
}

/// Connects two devices for a communicator of that traffic class.
fn connect_in_class(version: u8, class: i32) {
    let mut net = Net::load(version);
    net.traffic_class = class;
    net.init().unwrap();
    Link::between(&net, 0, 1).carry(&[10]);
}

#[test]
fn nccls_variables_reach_the_queue_pairs_and_come_before_a_communicators_class() {
    let variables = [
        ("NCCL_IB_TC", "0x6a"),
        ("NCCL_IB_SL", "010"),
        ("NCCL_IB_PKEY", "1"),
        ("NCCL_IB_GID_INDEX", "1"),
        ("NCCL_IB_PCI_RELAXED_ORDERING", "0"),
    ];
    for (devices, route) in [("a:roce,b:roce", "sl=8 class=106 gid=1"), ("a:ndr,b:ndr", "sl=8 class=0 gid=0")]
    {
        on_host(devices, &variables, || {
            connect_in_class(12, 3);
            assert_eq!(host::distinct("connect"), ["a", "b"].map(|name| format!("connect {name}:1 {route}")));
            assert_eq!(host::distinct("init"), ["init pkey=1"]);
            assert!(host::trace("register").iter().all(|line| line.contains("relaxed=0")));
        });
    }
}

#[test]
fn each_communicator_has_its_own_traffic_class() {
    on_host("a:roce,b:roce", &[("NCCL_IB_TC", "-1"), ("NCCL_IB_PCI_RELAXED_ORDERING", "2")], || {
        // The connections stay open. Version 10 tells the class only to the end that connects, which is on `b`.
        for (version, class) in [(12, 16), (11, 32), (10, 48), (12, -1)] {
            connect_in_class(version, class);
        }
        let classes = [("a", 0), ("a", 16), ("a", 32), ("b", 0), ("b", 16), ("b", 32), ("b", 48)];
        let expected = classes.map(|(name, class)| format!("connect {name}:1 sl=0 class={class} gid=3"));
        assert_eq!(host::distinct("connect"), expected);
    });
    on_host("a:ndr,b:ndr", &[], || {
        connect_in_class(12, 7);
        assert_eq!(
            host::distinct("connect"),
            ["a", "b"].map(|name| format!("connect {name}:1 sl=7 class=0 gid=0"))
        );
        let mut net = Net::load(12);
        net.traffic_class = 106;
        net.init().unwrap();
        assert_eq!(net.listen(0).err(), Some(INVALID_USAGE));
        assert_logged(&["WARN", "traffic class 106", "from 0 to 15"]);
    });
}

#[test]
fn a_bad_rdma_variable_fails_init_and_is_not_answered_with_udp() {
    for (name, value, way_out) in [
        ("NCCL_IB_TC", "high", "NCCL_IB_TC=high: write a whole number"),
        ("NCCL_IB_SL", "16", "NCCL_IB_SL=16: the service level is 16; it must be from 0 to 15"),
        ("NCCL_IB_GID_INDEX", "7", "a:1 has no GID at index 7"),
        ("NCCL_IB_PKEY", "0x8001", "and not the key"),
        ("NCCL_IB_HCA", "a:one", "NCCL_IB_HCA=a:one: `one` is no port"),
        ("REGRETTA_NET_DEVICE", "b", "REGRETTA_NET_DEVICE=b: it leaves none of the active ports a:1"),
    ] {
        on_host("a:roce", &[(name, value)], || {
            assert!(Net::load(12).init().is_err());
            assert_logged(&["WARN", way_out]);
        });
    }
}

#[test]
fn a_devices_events_reach_nccls_log() {
    on_host("a:ndr", &[], || {
        let net = Net::start(12);
        let _link = Link::new(&net);
        host::raise_event(c"a", host::PORT_ERROR, 1);
        until(|| Ok::<_, ()>(host::trace("ack_event").pop())).unwrap();
        assert_logged(&["WARN", "a:1: the port went down"]);
    });
}

#[test]
fn gpudirect_is_offered_only_when_it_is_on_and_in_the_ways_that_the_host_has() {
    for (switch, quirks, has_module, support) in
        [("", "", true, HOST), ("on", "", false, HOST | DMA_BUF), ("1", "no-dma-buf", true, HOST | CUDA)]
    {
        on_host("a:ndr", &[("REGRETTA_NET_GPU_DIRECT", switch), ("MOCK_QUIRKS", quirks)], || {
            if has_module {
                host::load_peer_memory_module();
            }
            assert_eq!(Properties::of(&Net::start(12), 0).int(24), support);
        });
    }
}

#[test]
fn gpu_memory_is_sent_received_and_flushed_without_the_cpu_in_every_version() {
    const HALF: usize = 1 << 18;
    on_host("a:ndr,b:ndr", &[("REGRETTA_NET_GPU_DIRECT", "on")], || {
        host::load_peer_memory_module();
        for (version, before) in
            VERSIONS.into_iter().flat_map(|version| [(version, NULL), (version, OPTIONAL)])
        {
            let net = Net::start(version);
            let Link { sender, receiver, .. } = Link::between(&net, 0, 1);
            let message = content(HALF);
            let source = host::make_gpu(&[message.clone(), vec![0; HALF]].concat());
            let target = source.wrapping_add(HALF);
            let source_region = net.register(sender.pointer, source, HALF, CUDA).unwrap();
            let exported = File::open("/dev/null").unwrap();
            let region =
                net.register_dma_buf(receiver.pointer, target, HALF, HALF as u64, exported.as_raw_fd());
            let region = region.unwrap();

            let sent = net.isend(sender.pointer, source, 200_000, source_region).unwrap().unwrap();
            let received =
                net.irecv(receiver.pointer, target, HALF as isize, region, before).unwrap().unwrap();
            assert_eq!((until(|| net.test(received)), until(|| net.test(sent))), (Ok(200_000), Ok(200_000)));
            assert_eq!(host::read_gpu(HALF..HALF + 8), [0; 8]);
            assert_eq!(net.iflush(receiver.pointer, target, region), Ok(None));
            assert!(host::read_gpu(HALF..HALF + 200_000) == message[..200_000]);
        }
    });
}
