//! Finding a device, and what it is told.

use std::fs;
use std::process::Command;

use regretta_net::{Adapter, DataPath, LinkLayer, Transport};

use super::{connect, host, on_host, open, rc, warnings};
use crate::common::{Connection, LOOPBACK, SIZES};

#[test]
fn each_active_port_is_an_adapter_in_the_order_of_pci() {
    on_host("a:ndr,b:xdr,c:down,d:dual,e:roce,f:efa,g:iwarp", &[], || {
        let adapters = Adapter::list().unwrap();
        let described = adapters.iter().map(|adapter| {
            let Adapter { link_layer, rate, guid, pci_path, .. } = adapter;
            let pci = pci_path.as_ref().unwrap().file_name().unwrap().display();
            format!("{adapter} {link_layer} {}G {guid:x} {pci}", rate / 1_000_000_000)
        });
        let expected = [
            "f:1 EFA 100G a0b0c006 0000:40:00.0",
            "e:1 RoCE 100G a0b0c005 0000:50:00.0",
            "d:1 InfiniBand 400G a0b0c004 0000:60:00.0",
            "d:2 InfiniBand 400G a0b0c004 0000:60:00.0",
            "b:1 InfiniBand 800G a0b0c002 0000:80:00.0",
            "a:1 InfiniBand 400G a0b0c001 0000:90:00.0",
        ];
        assert_eq!(described.collect::<Vec<_>>(), expected);
        for adapter in adapters {
            let has_address = adapter.addresses.contains(&[10, 7, 0, 5].into());
            assert_eq!(has_address, adapter.link_layer == LinkLayer::Roce);
        }
    });
}

#[test]
fn a_host_with_no_usable_port_says_why_of_each_device() {
    on_host("a:down,b:iwarp", &[], || {
        let error = Adapter::list().unwrap_err().to_string();
        assert!(error.contains("a (no active port), b (cannot be used: iWARP"), "{error}");
    });
}

#[test]
fn an_ipoib_address_picks_its_port_among_several() {
    on_host("a:ndr,b:dual,c:roce", &[], || {
        let error = Transport::new(LOOPBACK, &rc()).unwrap_err().to_string();
        assert!(error.contains("name the one"), "{error}");

        // Flags and a queue pair, and then the GID of the second device's second port.
        let address = "00:00:10:49:fe:80:00:00:00:00:00:00:02:00:00:00:00:00:02:02\n";
        host::write_sysfs("class/net/lo/address", address);
        Connection::between(Transport::new(LOOPBACK, &rc()).unwrap(), open("b:1", &rc()).unwrap())
            .carry(&[9000]);
        assert_eq!(
            host::distinct("connect"),
            ["connect b:1 sl=0 class=0 gid=0", "connect b:2 sl=0 class=0 gid=0"]
        );
    });
}

#[test]
fn infiniband_carries_every_data_path_at_its_service_level_and_in_its_partition() {
    on_host("a:ndr,b:xdr", &[], || {
        for data_path in [DataPath::Rc, DataPath::Uc, DataPath::Ud] {
            connect(&rc().data_path(data_path).service_level(5).pkey_index(1)).carry(&SIZES);
        }
        assert_eq!(
            host::distinct("connect"),
            ["connect a:1 sl=5 class=0 gid=0", "connect b:1 sl=5 class=0 gid=0"]
        );
        assert_eq!(host::distinct("route"), ["route a:1 sl=5 class=0 gid=0", "route b:1 sl=5 class=0 gid=0"]);
        assert_eq!(host::distinct("init"), ["init pkey=1"]);
    });
}

#[test]
fn roce_sends_in_its_traffic_class_from_the_routable_v2_gid_unless_told_another() {
    on_host("a:roce,b:roce", &[], || {
        let near = open("a", &rc().traffic_class(106)).unwrap();
        Connection::between(near, open("b", &rc().gid_index(2)).unwrap()).carry(&SIZES);
        assert_eq!(
            host::distinct("connect"),
            ["connect a:1 sl=0 class=106 gid=3", "connect b:1 sl=0 class=0 gid=2"]
        );
        assert_eq!(
            host::distinct("route"),
            ["route a:1 sl=0 class=106 gid=3", "route b:1 sl=0 class=0 gid=2"]
        );
    });
}

#[test]
fn the_command_passes_its_rdma_options_on() {
    on_host("a:roce", &[], || {
        let options =
            "--traffic-class 106 --service-level 3 --gid-index 1 --pkey-index 1 --relaxed-ordering off";
        // Two ranks in two processes would be on two mock fabrics, so it sends to this process, and gives up soon.
        let listener = open("a", &rc()).unwrap().listen(0).unwrap();
        let peer = listener.address().to_string();
        let mut command = Command::new(env!("CARGO_BIN_EXE_regretta-net"));
        command.args(["send", &peer, "--bytes", "1", "--data-path", "rc", "--paths", "1", "--timeout", "1s"]);
        let output = command.args(options.split(' ')).output().unwrap();
        assert!(host::trace("connect").contains(&"connect a:1 sl=3 class=106 gid=1".into()), "{output:?}");
        assert!(host::trace("init").contains(&"init pkey=1".into()));
        assert!(host::trace("register").iter().any(|line| line.ends_with("relaxed=0 remote_write=1")));
    });
}

#[test]
fn a_setting_that_the_port_lacks_is_refused_with_what_it_has() {
    on_host("a:roce", &[], || {
        for (device, config, way_out) in [
            ("a", rc().gid_index(5), "no GID at index 5; it has 0 (fe80::200:0:0:101), 1 ("),
            ("a", rc().pkey_index(2), "no partition key at index 2"),
            ("a", rc().pkey_index(0x8001), "its table of 3, and not the key"),
            ("a", rc().service_level(16), "from 0 to 15"),
            ("a:2", rc(), "an active port of `a:2`; found a (port 1: RoCE"),
        ] {
            let error = open(device, &config).unwrap_err().to_string();
            assert!(error.contains(way_out), "{error}");
        }
        let error = Transport::new(LOOPBACK, &rc().data_path(DataPath::Udp).traffic_class(8)).unwrap_err();
        assert!(error.to_string().contains("a traffic class is set, but the data path is udp"), "{error}");
    });
}

fn check_efa() {
    connect(&rc().data_path(DataPath::Ud).paths(16)).carry(&SIZES);
    assert_eq!(host::trace("route").len(), 2, "each peer needs one route");
    assert_eq!(warnings(), [""; 0]);
    let error = open("a", &rc()).unwrap_err().to_string();
    assert!(error.contains("UD does not"), "{error}");
}

#[test]
fn efa_carries_datagrams() {
    on_host("a:efa,b:efa", &[], check_efa);
}

#[test]
fn efa_without_completion_channels_is_polled() {
    on_host("a:efa,b:efa", &[("MOCK_QUIRKS", "no-channel")], || {
        check_efa();
        // An engine that slept until its next timer would take a good part of the timeout for each message.
        let mut connection = connect(&rc().data_path(DataPath::Ud).timeout(100 * crate::common::PATIENCE));
        std::thread::sleep(std::time::Duration::from_millis(50));
        connection.carry(&[1]);
    });
}

#[test]
fn fork_safety_comes_first_and_pinned_pages_hold_nothing_else() {
    on_host("a:ndr", &[], || {
        Adapter::list().unwrap();
        let _buffers = [1, 100, 5000].map(|len| open("a", &rc()).unwrap().allocate(len).unwrap());
        assert_eq!(host::trace("fork_init").len(), 1);
        assert_eq!(warnings(), [""; 0]);
        let registered = host::trace("register");
        assert!(
            registered.len() > 3 && registered.iter().all(|line| line.contains("in_page=0 ")),
            "{registered:?}"
        );
    });
}

#[test]
fn it_warns_if_it_is_too_late_for_fork_safety() {
    on_host("a:ndr", &[("MOCK_QUIRKS", "late-fork-init")], || {
        open("a", &rc()).unwrap();
        assert!(warnings()[0].contains("set RDMAV_FORK_SAFE=1"));
    });
}

#[test]
fn buffers_have_relaxed_ordering_by_default_and_peers_may_write_them_only_where_chunks_are_writes() {
    on_host("a:ndr", &[], || {
        for config in [rc(), rc().relaxed_ordering(false), rc().data_path(DataPath::Ud)] {
            open("a", &config).unwrap().allocate(77).unwrap();
        }
        let rights = ["relaxed=1 remote_write=1", "relaxed=0 remote_write=1", "relaxed=1 remote_write=0"];
        assert_eq!(
            host::trace("register len=77 "),
            rights.map(|rights| format!("register len=77 in_page=0 {rights}"))
        );
    });
}

#[test]
fn a_driver_that_refuses_relaxed_ordering_goes_without() {
    on_host("a:ndr,b:ndr", &[("MOCK_QUIRKS", "no-relaxed-ordering")], || connect(&rc()).carry(&[100_000]));
}

/// The cores that a thread may use, as the kernel lists them.
fn allowed_cores(thread: &std::path::Path) -> String {
    let status = fs::read_to_string(thread.join("status")).unwrap();
    status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:")).unwrap().trim().into()
}

#[test]
fn engines_keep_to_the_cores_near_the_device_if_each_has_one() {
    on_host("a:ndr", &[], || {
        let all = allowed_cores("/proc/thread-self".as_ref());
        let near = all.rsplit([',', '-']).next().unwrap();
        host::write_sysfs("class/infiniband/a/device/local_cpulist", &format!("{near},1000-1100\n"));
        let first_engines = || {
            let threads = fs::read_dir("/proc/self/task").unwrap().map(|thread| thread.unwrap().path());
            let is_first = |thread: &std::path::PathBuf| {
                fs::read_to_string(thread.join("comm")).is_ok_and(|name| name == "regretta-net-0\n")
            };
            threads.filter(is_first).map(|thread| allowed_cores(&thread)).collect::<Vec<_>>()
        };
        let _transports = [rc(), rc().numa(false), rc().engines(2)].map(|config| open("a", &config).unwrap());
        assert_eq!(first_engines(), [near, &all, &all]);
        assert_eq!(allowed_cores("/proc/thread-self".as_ref()), all);
    });
}
