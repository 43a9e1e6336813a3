//! GPUDirect, on memory that the CPU cannot touch.

use std::fs::File;
use std::os::fd::AsRawFd;

use regretta_net::{Config, DataPath, Error, MemoryKind, Region, Transport};

use super::{connect, host, on_host, open, rc};
use crate::common::{Connection, LOOPBACK, content, finish};

const HALF: usize = 1 << 20;

fn register(transport: &Transport, start: *mut u8, kind: MemoryKind) -> regretta_net::Result<Region> {
    // SAFETY: the GPU's memory is never freed.
    unsafe { transport.register(start, HALF, kind) }
}

#[test]
fn a_message_goes_from_gpu_to_gpu_and_is_visible_after_the_flush() {
    on_host("a:ndr,b:ndr", &[], || {
        host::load_peer_memory_module();
        for data_path in [DataPath::Rc, DataPath::Uc] {
            let message = content(1, HALF);
            let gpu = host::make_gpu(&[message.clone(), vec![0; HALF]].concat());
            let mut connection = connect(&rc().data_path(data_path).gpu_direct(true).drop_rate(0.1));
            let source = register(&connection.near, gpu, MemoryKind::Cuda).unwrap();
            let exported = File::open("/dev/null").unwrap();
            let kind = MemoryKind::DmaBuf { fd: exported.as_raw_fd(), offset: HALF as u64 };
            let target = register(&connection.far, gpu.wrapping_add(HALF), kind).unwrap();
            drop(exported);

            // SAFETY: nothing else uses the bytes.
            let sent = connection.sender.send(unsafe { source.buffer(0..900_001) }.unwrap());
            // SAFETY: as above.
            let received =
                finish(connection.receiver.receive(unsafe { target.buffer(0..HALF) }.unwrap())).unwrap();
            finish(sent).unwrap();
            assert_eq!((received.message_len(), received.len()), (900_001, 0));
            assert_eq!(host::read_gpu(HALF..HALF + 8), [0; 8]);
            target.flush().unwrap();
            assert!(host::read_gpu(HALF..HALF + 900_001) == message[..900_001]);
        }
    });
}

#[test]
fn a_failed_flush_names_its_cause_and_the_next_may_work() {
    on_host("a:roce", &[], || {
        host::load_peer_memory_module();
        let transport = open("a", &rc().gpu_direct(true)).unwrap();
        let region = register(&transport, host::make_gpu(&[0; HALF]), MemoryKind::Cuda).unwrap();
        host::fail_requests(host::RETRIES_EXCEEDED, 0);
        let error = region.flush().unwrap_err().to_string();
        assert!(error.starts_with("cannot flush GPU memory: transport retry"), "{error}");
        host::fail_requests(0, 0);
        region.flush().unwrap();
    });
}

#[test]
fn gpu_memory_is_refused_with_the_way_out_wherever_it_cannot_work() {
    on_host("a:ndr", &[("MOCK_QUIRKS", "no-dma-buf")], || {
        let gpu = host::make_gpu(&[0; HALF]);
        let on = rc().gpu_direct(true);
        for (config, kind, way_out) in [
            (rc(), MemoryKind::Cuda, "GPUDirect is off"),
            (on.clone(), MemoryKind::Cuda, "nvidia-peermem"),
            (on.clone(), MemoryKind::DmaBuf { fd: 0, offset: 0 }, "takes no DMA-BUF"),
            (on.clone().data_path(DataPath::Ud), MemoryKind::Cuda, "choose rc or uc"),
            (on.clone().chunk_size(1000), MemoryKind::Cuda, "a multiple of 128"),
        ] {
            let error = open("a", &config).and_then(|transport| register(&transport, gpu, kind)).unwrap_err();
            assert!(error.to_string().contains(way_out), "{error}");
        }

        host::load_peer_memory_module();
        let region = register(&open("a", &on).unwrap(), gpu, MemoryKind::Cuda).unwrap();
        let udp = Transport::new(LOOPBACK, &Config::default()).unwrap();
        let mut connection = Connection::between(udp.clone(), udp);
        // SAFETY: nothing else uses the bytes.
        let sent = connection.sender.send(unsafe { region.buffer(0..10) }.unwrap());
        assert!(matches!(finish(sent), Err(Error::Invalid { .. })));
    });
}
