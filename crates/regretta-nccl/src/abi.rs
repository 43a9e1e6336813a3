//! The C types of NCCL's network interface, versions 8 to 12.

use std::ffi::{c_char, c_int, c_ulong, c_void};

/// A pointer that this side does not look behind, or one that NCCL does not.
pub(crate) type Opaque = *mut c_void;

/// `ncclResult_t`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub(crate) enum Code {
    Success = 0,
    SystemError = 2,
    InternalError = 3,
    InvalidArgument = 4,
    InvalidUsage = 5,
    RemoteError = 6,
}

/// `ncclDebugLogger_t`: level, subsystems, file, line, and then as `printf`.
pub(crate) type Logger = unsafe extern "C" fn(c_int, c_ulong, *const c_char, c_int, *const c_char, ...);

pub(crate) const HANDLE_SIZE: usize = 128;
pub(crate) const MAX_REQUESTS: usize = 32;
/// The kinds of memory, which are also the bits of `ptr_support`.
pub(crate) const HOST_MEMORY: c_int = 1;
pub(crate) const CUDA_MEMORY: c_int = 2;
pub(crate) const DMA_BUF_MEMORY: c_int = 4;
/// A traffic class, a rail or a plane that is not set.
pub(crate) const UNDEFINED: i16 = -1;
/// What `*request` holds on the way into `irecv` if the GPU does not wait for `test`.
pub(crate) const OPTIONAL_COMPLETION: usize = 1;

/// `ncclNetCommConfig_t`.
#[repr(C)]
pub(crate) struct CommunicatorConfig {
    pub(crate) traffic_class: c_int,
}

#[repr(C)]
pub(crate) struct PropertiesV8 {
    pub(crate) name: *const c_char,
    pub(crate) pci_path: *const c_char,
    pub(crate) guid: u64,
    pub(crate) ptr_support: c_int,
    pub(crate) reg_is_global: c_int,
    pub(crate) link: Link,
}

/// Version 10 has the same. Later ones start with it, and from 12 on a device may be merged from 8.
#[repr(C)]
pub(crate) struct PropertiesV9<const MERGED: usize = 4> {
    pub(crate) name: *const c_char,
    pub(crate) pci_path: *const c_char,
    pub(crate) guid: u64,
    pub(crate) ptr_support: c_int,
    pub(crate) reg_is_global: c_int,
    pub(crate) force_flush: c_int,
    pub(crate) link: Link,
    pub(crate) physical_count: c_int,
    pub(crate) physical: [c_int; MERGED],
    pub(crate) max_p2p_bytes: usize,
    pub(crate) max_coll_bytes: usize,
}

#[repr(C)]
pub(crate) struct PropertiesV11 {
    pub(crate) v9: PropertiesV9,
    pub(crate) max_multi_request_size: c_int,
}

#[repr(C)]
pub(crate) struct PropertiesV12 {
    pub(crate) v9: PropertiesV9<8>,
    pub(crate) max_multi_request_size: c_int,
    pub(crate) rail_id: i16,
    pub(crate) plane_id: i16,
}

/// A run of fields that all versions of the properties have.
#[repr(C)]
pub(crate) struct Link {
    /// Mbit/s.
    pub(crate) speed: c_int,
    pub(crate) port: c_int,
    pub(crate) latency: f32,
    pub(crate) max_comms: c_int,
    pub(crate) max_recvs: c_int,
    pub(crate) offload_type: c_int,
    pub(crate) offload_version: c_int,
}

/// A function that NCCL lets a plugin leave out.
pub(crate) type Absent = Option<unsafe extern "C" fn()>;

/// `ncclNet_v8_t` to `ncclNet_v12_t`. The parameters are the functions whose types differ between them, and those
/// that later versions append.
#[repr(C)]
pub(crate) struct Table<Init, Properties, Listen, Connect, Isend, Irecv, Tail> {
    pub(crate) name: *const c_char,
    pub(crate) init: Init,
    pub(crate) devices: unsafe extern "C" fn(*mut c_int) -> Code,
    pub(crate) get_properties: unsafe extern "C" fn(c_int, *mut Properties) -> Code,
    pub(crate) listen: Listen,
    pub(crate) connect: Connect,
    pub(crate) accept: unsafe extern "C" fn(Opaque, *mut Opaque, Opaque) -> Code,
    pub(crate) reg_mr: unsafe extern "C" fn(Opaque, *mut u8, usize, c_int, *mut Opaque) -> Code,
    pub(crate) reg_mr_dma_buf:
        unsafe extern "C" fn(Opaque, *mut u8, usize, c_int, u64, c_int, *mut Opaque) -> Code,
    pub(crate) dereg_mr: extern "C" fn(Opaque, Opaque) -> Code,
    pub(crate) isend: Isend,
    pub(crate) irecv: Irecv,
    pub(crate) iflush:
        unsafe extern "C" fn(Opaque, c_int, *const *mut u8, *const c_int, *const Opaque, *mut Opaque) -> Code,
    pub(crate) test: unsafe extern "C" fn(Opaque, *mut c_int, *mut c_int) -> Code,
    pub(crate) close_send: extern "C" fn(Opaque) -> Code,
    pub(crate) close_recv: extern "C" fn(Opaque) -> Code,
    pub(crate) close_listen: extern "C" fn(Opaque) -> Code,
    pub(crate) get_device_mr: Absent,
    pub(crate) irecv_consumed: Absent,
    pub(crate) tail: Tail,
}

// SAFETY: a table holds only functions and the address of a constant string.
unsafe impl<A, B, C, D, E, F, G> Sync for Table<A, B, C, D, E, F, G> {}

#[repr(C)]
pub(crate) struct TailV11 {
    pub(crate) make_v_device: Absent,
    pub(crate) finalize: extern "C" fn(Opaque) -> Code,
    pub(crate) set_net_attr: Absent,
}

pub(crate) type V8 = Table<InitV8, PropertiesV8, ListenV8, ConnectV8, IsendV8, IrecvV8, ()>;
pub(crate) type V9 = Table<InitV8, PropertiesV9, ListenV8, ConnectV8, IsendV9, IrecvV9, Absent>;
pub(crate) type V10 = Table<InitV10, PropertiesV9, ListenV8, ConnectV10, IsendV10, IrecvV10, Absent>;
pub(crate) type V11 = Table<InitV11, PropertiesV11, ListenV11, ConnectV11, IsendV10, IrecvV10, TailV11>;
pub(crate) type V12 = Table<InitV11, PropertiesV12, ListenV11, ConnectV11, IsendV10, IrecvV10, TailV11>;

type InitV8 = unsafe extern "C" fn(Option<Logger>) -> Code;
type InitV10 = unsafe extern "C" fn(Option<Logger>, Opaque) -> Code;
type InitV11 =
    unsafe extern "C" fn(*mut Opaque, u64, *const CommunicatorConfig, Option<Logger>, Opaque) -> Code;

type ListenV8 = unsafe extern "C" fn(c_int, Opaque, *mut Opaque) -> Code;
type ListenV11 = unsafe extern "C" fn(Opaque, c_int, Opaque, *mut Opaque) -> Code;

type ConnectV8 = unsafe extern "C" fn(c_int, Opaque, *mut Opaque, Opaque) -> Code;
type ConnectV10 = unsafe extern "C" fn(c_int, *const CommunicatorConfig, Opaque, *mut Opaque, Opaque) -> Code;
type ConnectV11 = unsafe extern "C" fn(Opaque, c_int, Opaque, *mut Opaque, Opaque) -> Code;

type IsendV8 = unsafe extern "C" fn(Opaque, *mut u8, c_int, c_int, Opaque, *mut Opaque) -> Code;
type IsendV9 = unsafe extern "C" fn(Opaque, *mut u8, usize, c_int, Opaque, *mut Opaque) -> Code;
type IsendV10 = unsafe extern "C" fn(Opaque, *mut u8, usize, c_int, Opaque, Opaque, *mut Opaque) -> Code;

type IrecvV8 = unsafe extern "C" fn(
    Opaque,
    c_int,
    *const *mut u8,
    *const c_int,
    Opaque,
    *const Opaque,
    *mut Opaque,
) -> Code;
type IrecvV9 = unsafe extern "C" fn(
    Opaque,
    c_int,
    *const *mut u8,
    *const usize,
    Opaque,
    *const Opaque,
    *mut Opaque,
) -> Code;
type IrecvV10 = unsafe extern "C" fn(
    Opaque,
    c_int,
    *const *mut u8,
    *const usize,
    Opaque,
    *const Opaque,
    Opaque,
    *mut Opaque,
) -> Code;
