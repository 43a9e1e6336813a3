//! The functions that NCCL calls, as version 12 of the interface has them.
//!
//! # Safety
//!
//! All of them rely on NCCL's side of the interface. A pointer to a result, a handle or an array is null or valid for
//! the call. A request is one that `isend` or `irecv` gave, on a connection that is still open. Registered memory stays
//! until it is deregistered, and NCCL leaves a request's bytes alone until it is done, unless it marks the receive.

use std::ffi::c_int;
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use regretta_net::MemoryKind;

use crate::abi::{
    CUDA_MEMORY, Code, CommunicatorConfig, DMA_BUF_MEMORY, HOST_MEMORY, Link, Logger, OPTIONAL_COMPLETION,
    Opaque, PropertiesV9, PropertiesV12, UNDEFINED,
};
use crate::connection::{Connection, Operation, Place};
use crate::devices::TrafficClass;
use crate::failure::{Failure, Result, guard};
use crate::handle::Handle;
use crate::registry::{self, Key};
use crate::request::Slot;
use crate::setup::Communicator;
use crate::{discovery, log, settings, setup};

/// The longest message that NCCL is asked to keep to.
const MAX_MESSAGE: usize = 1 << 30;

/// NCCL calls it for each communicator, and some releases call `finalize` even if it fails.
pub(crate) unsafe extern "C" fn init(
    context: *mut Opaque,
    _communicator: u64,
    config: *const CommunicatorConfig,
    logger: Option<Logger>,
    _profiler: Opaque,
) -> Code {
    guard("init", || {
        // SAFETY: NCCL's logger is a function of its library.
        unsafe { log::attach(logger) };
        // SAFETY: see the module.
        unsafe { put(context, null_mut()) }?;
        discovery::all()?;
        // SAFETY: see the module.
        unsafe { put(context, Communicator::open(traffic_class(config)).pointer()) }
    })
}

pub(crate) unsafe fn traffic_class(config: *const CommunicatorConfig) -> TrafficClass {
    // SAFETY: see the module.
    let class = unsafe { config.as_ref() }?.traffic_class;
    (class != c_int::from(UNDEFINED)).then_some(class)
}

pub(crate) extern "C" fn finalize(context: Opaque) -> Code {
    guard("finalize", || {
        if let Some(key) = Key::from_pointer(context) {
            registry::remove_all_of(key);
            registry::remove(key);
        }
        Ok(())
    })
}

pub(crate) unsafe extern "C" fn devices(count: *mut c_int) -> Code {
    // SAFETY: see the module.
    guard("devices", || unsafe { put(count, discovery::all()?.len() as c_int) })
}

pub(crate) unsafe extern "C" fn get_properties(device: c_int, result: *mut PropertiesV12) -> Code {
    guard("getProperties", || {
        let position = discovery::get(device)?.position;
        let properties = PropertiesV12 {
            v9: properties(device)?,
            max_multi_request_size: 1,
            rail_id: position.rail.unwrap_or(UNDEFINED),
            plane_id: position.plane.unwrap_or(UNDEFINED),
        };
        // SAFETY: see the module.
        unsafe { put(result, properties) }
    })
}

pub(crate) fn properties<const MERGED: usize>(number: c_int) -> Result<PropertiesV9<MERGED>> {
    let device = discovery::get(number)?;
    let mut ptr_support = HOST_MEMORY;
    if device.gpu_direct.peer_memory {
        ptr_support |= CUDA_MEMORY;
    }
    if device.gpu_direct.dma_buf {
        ptr_support |= DMA_BUF_MEMORY;
    }
    let mut physical = [0; MERGED];
    physical[0] = number;
    Ok(PropertiesV9 {
        name: device.name.as_ptr(),
        pci_path: device.pci_path.as_ref().map_or(null(), |path| path.as_ptr()),
        guid: device.guid,
        ptr_support,
        reg_is_global: 0,
        force_flush: 0,
        link: Link {
            speed: device.speed,
            port: device.port,
            latency: 0.0,
            max_comms: 1 << 16,
            // With more, NCCL would match messages by tag and not by order.
            max_recvs: 1,
            offload_type: 0,
            offload_version: 0,
        },
        physical_count: 1,
        physical,
        max_p2p_bytes: MAX_MESSAGE,
        max_coll_bytes: MAX_MESSAGE,
    })
}

pub(crate) unsafe extern "C" fn listen(
    context: Opaque,
    device: c_int,
    handle: Opaque,
    result: *mut Opaque,
) -> Code {
    guard("listen", || {
        let (listener, contents) = setup::listen(Communicator::find(Key::from_pointer(context)), device)?;
        // SAFETY: see the module.
        let written = unsafe { put(handle.cast(), contents).and_then(|()| put(result, listener.pointer())) };
        written.inspect_err(|_| registry::remove(listener))
    })
}

pub(crate) unsafe extern "C" fn connect(
    context: Opaque,
    device: c_int,
    handle: Opaque,
    result: *mut Opaque,
    _offload: Opaque,
) -> Code {
    // SAFETY: see the module.
    unsafe { connect_for(Communicator::find(Key::from_pointer(context)), device, handle, result) }
}

pub(crate) unsafe fn connect_for(
    communicator: Communicator,
    device: c_int,
    handle: Opaque,
    result: *mut Opaque,
) -> Code {
    guard("connect", || {
        // SAFETY: see the module. Any bytes are a handle.
        let handle = unsafe { handle.cast::<Handle>().as_mut() }.ok_or_else(null_pointer)?;
        let work = || Ok(setup::connect(communicator, device, handle)?.map(Key::pointer));
        // SAFETY: see the module.
        unsafe { offer(result, work) }
    })
}

pub(crate) unsafe extern "C" fn accept(listener: Opaque, result: *mut Opaque, _offload: Opaque) -> Code {
    let work = || Ok(setup::accept(Key::from_pointer(listener))?.map(Key::pointer));
    // SAFETY: see the module.
    guard("accept", || unsafe { offer(result, work) })
}

/// Closes a listener or either end of a connection. After a failed set-up NCCL passes null.
pub(crate) extern "C" fn close(thing: Opaque) -> Code {
    guard("close", || {
        if let Some(key) = Key::from_pointer(thing) {
            registry::remove(key);
        }
        Ok(())
    })
}

pub(crate) unsafe extern "C" fn reg_mr(
    connection: Opaque,
    start: *mut u8,
    len: usize,
    kind: c_int,
    result: *mut Opaque,
) -> Code {
    let work = || {
        let kind = match kind {
            HOST_MEMORY => MemoryKind::Host,
            CUDA_MEMORY => MemoryKind::Cuda,
            _ => return Err(Failure::argument(format!("there is no kind of memory {kind}"))),
        };
        // SAFETY: see the module.
        Ok(Some(unsafe { find(connection)?.register(start, len, kind) }?.pointer()))
    };
    // SAFETY: see the module.
    guard("regMr", || unsafe { offer(result, work) })
}

/// NCCL closes `fd` as soon as this returns.
pub(crate) unsafe extern "C" fn reg_mr_dma_buf(
    connection: Opaque,
    start: *mut u8,
    len: usize,
    _kind: c_int,
    offset: u64,
    fd: c_int,
    result: *mut Opaque,
) -> Code {
    let kind = MemoryKind::DmaBuf { fd, offset };
    // SAFETY: see the module.
    let work = || Ok(Some(unsafe { find(connection)?.register(start, len, kind) }?.pointer()));
    // SAFETY: see the module.
    guard("regMrDmaBuf", || unsafe { offer(result, work) })
}

/// Deregisters memory. After a failed set-up NCCL passes null.
pub(crate) extern "C" fn dereg_mr(connection: Opaque, region: Opaque) -> Code {
    guard("deregMr", || {
        Key::from_pointer(region).map_or(Ok(()), |region| find(connection)?.deregister(region))
    })
}

pub(crate) unsafe extern "C" fn isend(
    connection: Opaque,
    start: *mut u8,
    len: usize,
    _tag: c_int,
    region: Opaque,
    _profile: Opaque,
    request: *mut Opaque,
) -> Code {
    let place = Place { start, len, region: Key::from_pointer(region) };
    // SAFETY: see the module.
    guard("isend", || unsafe { offer(request, || post(connection, Operation::Send, place)) })
}

pub(crate) unsafe extern "C" fn irecv(
    connection: Opaque,
    count: c_int,
    starts: *const *mut u8,
    lens: *const usize,
    _tags: Opaque,
    regions: *const Opaque,
    _profiles: Opaque,
    request: *mut Opaque,
) -> Code {
    static MARKS_RECEIVES: LazyLock<bool> = LazyLock::new(settings::nccl_marks_receives);
    guard("irecv", || {
        // SAFETY: see the module.
        let watched = unsafe { get(request) }?.addr() == OPTIONAL_COMPLETION || !*MARKS_RECEIVES;
        let operation = if watched { Operation::WatchedReceive } else { Operation::Receive };
        // SAFETY: see the module.
        unsafe { offer(request, || post(connection, operation, only_place(count, starts, lens, regions)?)) }
    })
}

/// A flush takes microseconds, so it is done when this returns, and gives no request.
pub(crate) unsafe extern "C" fn iflush(
    connection: Opaque,
    count: c_int,
    starts: *const *mut u8,
    lens: *const c_int,
    regions: *const Opaque,
    request: *mut Opaque,
) -> Code {
    let work = || {
        // SAFETY: see the module.
        let place = unsafe { only_place(count, starts, lens, regions) }?;
        find(connection)?.flush(place).map(|()| None)
    };
    // SAFETY: see the module.
    guard("iflush", || unsafe { offer(request, work) })
}

pub(crate) unsafe extern "C" fn test(request: Opaque, done: *mut c_int, size: *mut c_int) -> Code {
    guard("test", || {
        // SAFETY: see the module. A slot lasts as long as its connection.
        let slot = unsafe { put(done, 0).and(request.cast::<Slot>().as_ref().ok_or_else(null_pointer)) }?;
        let Some(len) = slot.poll()? else { return Ok(()) };
        if !size.is_null() {
            // SAFETY: see the module. No request is longer than an `int` can say.
            unsafe { put(size, len as c_int) }?;
        }
        // SAFETY: see the module.
        unsafe { put(done, 1) }
    })
}

/// The one buffer of a receive.
pub(crate) unsafe fn only_place<Len: Copy + TryInto<usize>>(
    count: c_int,
    starts: *const *mut u8,
    lens: *const Len,
    regions: *const Opaque,
) -> Result<Place> {
    if count != 1 {
        return Err(Failure::argument(format!("a receive takes one buffer, and not {count}")));
    }
    // SAFETY: see the module.
    let (start, len, region) = unsafe { (get(starts)?, get(lens)?, get(regions)?) };
    Ok(Place { start, len: length(len)?, region: Key::from_pointer(region) })
}

pub(crate) fn length(len: impl TryInto<usize>) -> Result<usize> {
    len.try_into().map_err(|_| Failure::argument("the size is negative"))
}

pub(crate) unsafe fn post(connection: Opaque, operation: Operation, place: Place) -> Result<Option<Opaque>> {
    let connection = find(connection)?;
    // SAFETY: see the module.
    let slot = unsafe { connection.post(operation, place) }?;
    Ok(slot.map(|slot| std::ptr::from_ref(slot).cast_mut().cast()))
}

/// Stores what `work` gives. The result is null if that is nothing yet, or an error.
pub(crate) unsafe fn offer(result: *mut Opaque, work: impl FnOnce() -> Result<Option<Opaque>>) -> Result {
    // SAFETY: see the module.
    unsafe { put(result, null_mut()) }?;
    // SAFETY: see the module.
    work()?.map_or(Ok(()), |pointer| unsafe { put(result, pointer) })
}

pub(crate) unsafe fn put<T>(pointer: *mut T, value: T) -> Result {
    // SAFETY: see the module.
    (!pointer.is_null()).then(|| unsafe { pointer.write(value) }).ok_or_else(null_pointer)
}

unsafe fn get<T: Copy>(pointer: *const T) -> Result<T> {
    // SAFETY: see the module.
    unsafe { pointer.as_ref() }.copied().ok_or_else(null_pointer)
}

fn find(connection: Opaque) -> Result<std::sync::Arc<Connection>> {
    registry::get(Key::from_pointer(connection), "connection")
}

fn null_pointer() -> Failure {
    Failure::argument("a pointer is null")
}
