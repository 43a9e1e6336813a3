//! The tables that NCCL looks up, and the older forms of the functions in [`calls`], whose rules hold here too.

use std::ffi::{CStr, c_int};
use std::ptr::null_mut;

use crate::abi::{
    Code, CommunicatorConfig, Logger, Opaque, PropertiesV8, PropertiesV9, PropertiesV11, Table, TailV11, V8,
    V9, V10, V11, V12,
};
use crate::calls::{self, length, offer, only_place, post, put};
use crate::connection::{Operation, Place};
use crate::failure::guard;
use crate::registry::Key;
use crate::setup::Communicator;
use crate::{discovery, log};

/// What `NCCL_NET` selects the plugin by.
const NAME: &CStr = c"Regretta";

macro_rules! table {
    ($($field:ident: $value:expr),* $(,)?) => {
        Table {
            name: NAME.as_ptr(),
            devices: calls::devices,
            accept: calls::accept,
            reg_mr: calls::reg_mr,
            reg_mr_dma_buf: calls::reg_mr_dma_buf,
            dereg_mr: calls::dereg_mr,
            iflush: calls::iflush,
            test: calls::test,
            close_send: calls::close,
            close_recv: calls::close,
            close_listen: calls::close,
            get_device_mr: None,
            irecv_consumed: None,
            $($field: $value),*
        }
    };
}

#[unsafe(export_name = "ncclNetPlugin_v12")]
static PLUGIN_V12: V12 = table! {
    init: calls::init,
    get_properties: calls::get_properties,
    listen: calls::listen,
    connect: calls::connect,
    isend: calls::isend,
    irecv: calls::irecv,
    tail: TailV11 { make_v_device: None, finalize: calls::finalize, set_net_attr: None },
};

#[unsafe(export_name = "ncclNetPlugin_v11")]
static PLUGIN_V11: V11 = table! {
    init: calls::init,
    get_properties: get_properties_v11,
    listen: calls::listen,
    connect: calls::connect,
    isend: calls::isend,
    irecv: calls::irecv,
    tail: TailV11 { make_v_device: None, finalize: calls::finalize, set_net_attr: None },
};

#[unsafe(export_name = "ncclNetPlugin_v10")]
static PLUGIN_V10: V10 = table! {
    init: init_v10,
    get_properties: get_properties_v9,
    listen: listen_v8,
    connect: connect_v10,
    isend: calls::isend,
    irecv: calls::irecv,
    tail: None,
};

#[unsafe(export_name = "ncclNetPlugin_v9")]
static PLUGIN_V9: V9 = table! {
    init: init_v8,
    get_properties: get_properties_v9,
    listen: listen_v8,
    connect: connect_v8,
    isend: isend_v9,
    irecv: irecv_v9,
    tail: None,
};

#[unsafe(export_name = "ncclNetPlugin_v8")]
static PLUGIN_V8: V8 = table! {
    init: init_v8,
    get_properties: get_properties_v8,
    listen: listen_v8,
    connect: connect_v8,
    isend: isend_v8,
    irecv: irecv_v8,
    tail: (),
};

unsafe extern "C" fn init_v10(logger: Option<Logger>, _profiler: Opaque) -> Code {
    // SAFETY: the caller's promises are the same.
    unsafe { init_v8(logger) }
}

unsafe extern "C" fn init_v8(logger: Option<Logger>) -> Code {
    guard("init", || {
        // SAFETY: NCCL's logger is a function of its library.
        unsafe { log::attach(logger) };
        discovery::all().map(drop)
    })
}

unsafe extern "C" fn get_properties_v11(device: c_int, result: *mut PropertiesV11) -> Code {
    guard("getProperties", || {
        let properties = PropertiesV11 { v9: calls::properties(device)?, max_multi_request_size: 1 };
        // SAFETY: the caller's promises are the same.
        unsafe { put(result, properties) }
    })
}

unsafe extern "C" fn get_properties_v9(device: c_int, result: *mut PropertiesV9) -> Code {
    // SAFETY: the caller's promises are the same.
    guard("getProperties", || unsafe { put(result, calls::properties(device)?) })
}

unsafe extern "C" fn get_properties_v8(device: c_int, result: *mut PropertiesV8) -> Code {
    guard("getProperties", || {
        let PropertiesV9 { name, pci_path, guid, ptr_support, reg_is_global, link, .. } =
            calls::properties::<4>(device)?;
        // SAFETY: the caller's promises are the same.
        unsafe { put(result, PropertiesV8 { name, pci_path, guid, ptr_support, reg_is_global, link }) }
    })
}

unsafe extern "C" fn listen_v8(device: c_int, handle: Opaque, result: *mut Opaque) -> Code {
    // SAFETY: the caller's promises are the same.
    unsafe { calls::listen(null_mut(), device, handle, result) }
}

unsafe extern "C" fn connect_v10(
    device: c_int,
    config: *const CommunicatorConfig,
    handle: Opaque,
    result: *mut Opaque,
    _offload: Opaque,
) -> Code {
    // SAFETY: the caller's promises are the same.
    let communicator = Communicator { owner: None, class: unsafe { calls::traffic_class(config) } };
    // SAFETY: as above.
    unsafe { calls::connect_for(communicator, device, handle, result) }
}

unsafe extern "C" fn connect_v8(device: c_int, handle: Opaque, result: *mut Opaque, offload: Opaque) -> Code {
    // SAFETY: the caller's promises are the same.
    unsafe { calls::connect(null_mut(), device, handle, result, offload) }
}

unsafe extern "C" fn isend_v9(
    connection: Opaque,
    start: *mut u8,
    len: usize,
    tag: c_int,
    region: Opaque,
    request: *mut Opaque,
) -> Code {
    // SAFETY: the caller's promises are the same.
    unsafe { calls::isend(connection, start, len, tag, region, null_mut(), request) }
}

unsafe extern "C" fn isend_v8(
    connection: Opaque,
    start: *mut u8,
    len: c_int,
    _tag: c_int,
    region: Opaque,
    request: *mut Opaque,
) -> Code {
    let place = || length(len).map(|len| Place { start, len, region: Key::from_pointer(region) });
    // SAFETY: the caller's promises are the same.
    guard("isend", || unsafe { offer(request, || post(connection, Operation::Send, place()?)) })
}

unsafe extern "C" fn irecv_v9(
    connection: Opaque,
    count: c_int,
    starts: *const *mut u8,
    lens: *const usize,
    tags: Opaque,
    regions: *const Opaque,
    request: *mut Opaque,
) -> Code {
    // SAFETY: the caller's promises are the same.
    unsafe { calls::irecv(connection, count, starts, lens, tags, regions, null_mut(), request) }
}

/// This version marks no receive, so a GPU may be watching any.
unsafe extern "C" fn irecv_v8(
    connection: Opaque,
    count: c_int,
    starts: *const *mut u8,
    lens: *const c_int,
    _tags: Opaque,
    regions: *const Opaque,
    request: *mut Opaque,
) -> Code {
    // SAFETY: the caller's promises are the same.
    let work =
        || unsafe { post(connection, Operation::WatchedReceive, only_place(count, starts, lens, regions)?) };
    // SAFETY: as above.
    guard("irecv", || unsafe { offer(request, work) })
}
