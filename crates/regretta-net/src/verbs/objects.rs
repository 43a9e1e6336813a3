//! Owners of libibverbs' objects. Each holds what it was made from, so they are destroyed in a valid order.

use std::ffi::{CStr, c_int};
use std::io;
use std::os::fd::{BorrowedFd, RawFd};
use std::ptr::{self, NonNull};
use std::sync::Arc;

use rdma_mummy_sys::*;

use super::sysfs::DeviceFolder;
use crate::rdma::Registration;
use crate::{Error, MemoryKind, Result};

/// An object of the library, and the call that destroys it.
pub(super) struct Handle<T> {
    raw: NonNull<T>,
    destroy: unsafe extern "C" fn(*mut T) -> c_int,
}

// SAFETY: libibverbs is thread-safe, and ties no object to the thread that made it.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

impl<T> Handle<T> {
    /// # Safety
    ///
    /// `raw` is a new object that `destroy` frees, or else null with `errno` set.
    pub(super) unsafe fn new(
        raw: *mut T,
        destroy: unsafe extern "C" fn(*mut T) -> c_int,
    ) -> io::Result<Self> {
        NonNull::new(raw).map(|raw| Self { raw, destroy }).ok_or_else(io::Error::last_os_error)
    }

    pub(super) fn get(&self) -> *mut T {
        self.raw.as_ptr()
    }
}

impl<T> Drop for Handle<T> {
    fn drop(&mut self) {
        // SAFETY: this is the only owner. With no dependants left it fails only if the device is gone.
        unsafe { (self.destroy)(self.get()) };
    }
}

/// Reads the result of a call that returns an `errno`. Some providers return -1 and set it instead.
pub(super) fn check(code: c_int) -> io::Result<()> {
    match code {
        0 => Ok(()),
        -1 => Err(io::Error::last_os_error()),
        _ => Err(io::Error::from_raw_os_error(code.saturating_abs())),
    }
}

/// Makes the argument of a `map_err`. `operation` completes the sentence "cannot ...".
pub(super) fn cannot(operation: &str) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::system(operation, &cause)
}

/// A C structure whose unused fields are left zero.
///
/// # Safety
///
/// All zeros must be a value of the type.
pub(super) unsafe trait Zeroed: Sized {
    fn zeroed() -> Self {
        // SAFETY: the implementer promises it.
        unsafe { std::mem::zeroed() }
    }
}

macro_rules! zeroed {
    ($($name:ty),*) => {$(
        // SAFETY: it holds only integers and raw pointers.
        unsafe impl Zeroed for $name {}
    )*};
}
zeroed!(ibv_ah_attr, ibv_device_attr, ibv_gid_entry, ibv_port_attr, ibv_qp_attr, ibv_qp_init_attr);
zeroed!(ibv_recv_wr, ibv_send_wr, ibv_sge, ibv_srq_init_attr, ibv_wc);

/// An open device.
pub(super) struct Context {
    handle: Handle<ibv_context>,
    pub(super) name: String,
    pub(super) folder: DeviceFolder,
}

impl Context {
    /// Names each device whose name is `wanted`, and tries to open it. The others are only named.
    pub(super) fn open_all(wanted: impl Fn(&str) -> bool) -> io::Result<Vec<Listed>> {
        let mut count = 0;
        // SAFETY: `count` is writable. Without the library this returns null and sets `EOPNOTSUPP`.
        let list = unsafe { ibv_get_device_list(&mut count) };
        if list.is_null() {
            return Err(io::Error::last_os_error());
        }
        let devices = (0..count as usize).map(|index| {
            // SAFETY: the list has `count` devices, each with a name, and is not yet freed.
            unsafe {
                let device = *list.add(index);
                let name = CStr::from_ptr(ibv_get_device_name(device)).to_string_lossy().into_owned();
                let context = wanted(&name).then(|| Self::open(device, name.clone()));
                Listed { name, context }
            }
        });
        let devices = devices.collect();
        // SAFETY: devices that are open outlive the list.
        unsafe { ibv_free_device_list(list) };
        Ok(devices)
    }

    /// # Safety
    ///
    /// `device` is in a list that is not yet freed.
    unsafe fn open(device: *mut ibv_device, name: String) -> io::Result<Self> {
        // SAFETY: the device is valid, and its path is a string.
        unsafe {
            if (*device).transport_type == ibv_transport_type::IBV_TRANSPORT_IWARP {
                return Err(io::Error::other("iWARP has neither datagrams nor writes with an immediate"));
            }
            let path = CStr::from_ptr((*device).ibdev_path.as_ptr()).to_string_lossy();
            let folder = DeviceFolder(path.into_owned().into());
            Ok(Self { handle: Handle::new(ibv_open_device(device), ibv_close_device)?, name, folder })
        }
    }

    pub(super) fn raw(&self) -> *mut ibv_context {
        self.handle.get()
    }
}

pub(super) struct Listed {
    pub(super) name: String,
    pub(super) context: Option<io::Result<Context>>,
}

/// A protection domain.
pub(super) struct Domain {
    handle: Handle<ibv_pd>,
    _context: Arc<Context>,
}

impl Domain {
    pub(super) fn new(context: &Arc<Context>) -> Result<Self> {
        // SAFETY: the context is open, and kept so.
        let handle = unsafe { Handle::new(ibv_alloc_pd(context.raw()), ibv_dealloc_pd) };
        Ok(Self {
            handle: handle.map_err(cannot("allocate a protection domain"))?,
            _context: context.clone(),
        })
    }

    /// No flag tells it. A device that takes DMA-BUFs gets as far as refusing a bad descriptor.
    pub(super) fn takes_dma_buf(&self) -> bool {
        // SAFETY: the domain is live, and no memory is named.
        let tried = unsafe { Handle::new(ibv_reg_dmabuf_mr(self.raw(), 0, 0, 0, -1, 0), ibv_dereg_mr) };
        !tried.is_err_and(|cause| {
            matches!(cause.raw_os_error(), Some(libc::EOPNOTSUPP | libc::EPROTONOSUPPORT))
        })
    }

    pub(super) fn raw(&self) -> *mut ibv_pd {
        self.handle.get()
    }
}

/// Registered memory.
pub(super) struct Region {
    handle: Handle<ibv_mr>,
    _domain: Arc<Domain>,
}

impl Region {
    /// # Safety
    ///
    /// The `len` bytes at `start` must stay allocated until the region is dropped.
    pub(super) unsafe fn new(
        domain: &Arc<Domain>,
        start: *mut u8,
        len: usize,
        kind: MemoryKind,
        access: ibv_access_flags,
    ) -> Result<Self> {
        let address = start.addr() as u64;
        // SAFETY: the domain is kept, and the caller answers for the bytes.
        let register = |access: u32| unsafe {
            let raw = match kind {
                MemoryKind::DmaBuf { fd, offset } => {
                    ibv_reg_dmabuf_mr(domain.raw(), offset, len, address, fd, access as c_int)
                }
                MemoryKind::Host | MemoryKind::Cuda => {
                    ibv_reg_mr_iova2(domain.raw(), start.cast(), len, address, access)
                }
            };
            Handle::new(raw, ibv_dereg_mr)
        };
        // Some drivers and libraries refuse relaxed ordering, where they should ignore it.
        let strict = access.0 & !ibv_access_flags::IBV_ACCESS_RELAXED_ORDERING.0;
        let handle = match register(access.0) {
            Err(_) if strict != access.0 => register(strict),
            handle => handle,
        };
        let handle = handle.map_err(|cause| {
            let advice = match kind {
                MemoryKind::Host => "they must be writable, and fit `ulimit -l`",
                MemoryKind::Cuda => "they must be on a GPU that has GPUDirect, and fit its BAR1",
                MemoryKind::DmaBuf { .. } => "they must lie in the DMA-BUF, at the same place within a page",
            };
            Error::system(format!("pin {len} bytes for RDMA ({advice})"), &cause)
        })?;
        Ok(Self { handle, _domain: domain.clone() })
    }
}

impl Registration for Region {
    fn local_key(&self) -> u32 {
        // SAFETY: the region is live, and its keys never change.
        unsafe { (*self.handle.get()).lkey }
    }

    fn remote_key(&self) -> u32 {
        // SAFETY: as above.
        unsafe { (*self.handle.get()).rkey }
    }
}

/// A completion queue, with a channel of its own that never blocks. Some EFA devices have no channels.
pub(super) struct CompletionQueue {
    handle: Handle<ibv_cq>,
    channel: Option<Handle<ibv_comp_channel>>,
    _context: Arc<Context>,
}

impl CompletionQueue {
    pub(super) fn new(context: &Arc<Context>, entries: usize) -> Result<Self> {
        // SAFETY: the context is open, and kept so.
        let channel =
            unsafe { Handle::new(ibv_create_comp_channel(context.raw()), ibv_destroy_comp_channel) }
                .map_err(cannot("create a completion channel"))?;
        // SAFETY: the descriptor is open for as long as the channel.
        rustix::io::ioctl_fionbio(unsafe { BorrowedFd::borrow_raw((*channel.get()).fd) }, true)
            .map_err(|cause| Error::system("make a completion channel non-blocking", &cause.into()))?;
        // SAFETY: the channel is null or of this context, and is dropped after the queue.
        let create = |channel| unsafe {
            Handle::new(
                ibv_create_cq(context.raw(), entries as c_int, ptr::null_mut(), channel, 0),
                ibv_destroy_cq,
            )
        };
        let (handle, channel) = match create(channel.get()) {
            Err(cause) if cause.raw_os_error() == Some(libc::EOPNOTSUPP) => (create(ptr::null_mut()), None),
            handle => (handle, Some(channel)),
        };
        let handle = handle.map_err(cannot("create a completion queue (it counts towards `ulimit -l`)"))?;
        Ok(Self { handle, channel, _context: context.clone() })
    }

    pub(super) fn raw(&self) -> *mut ibv_cq {
        self.handle.get()
    }

    pub(super) fn channel(&self) -> Option<*mut ibv_comp_channel> {
        self.channel.as_ref().map(Handle::get)
    }

    pub(super) fn descriptor(&self) -> Option<RawFd> {
        // SAFETY: the channel is live, and its descriptor never changes.
        self.channel().map(|channel| unsafe { (*channel).fd })
    }
}

/// A shared receive queue.
pub(super) struct SharedQueue {
    handle: Handle<ibv_srq>,
    /// The device may give more than was asked.
    pub(super) capacity: usize,
    _domain: Arc<Domain>,
}

impl SharedQueue {
    pub(super) fn new(domain: &Arc<Domain>, capacity: usize) -> Result<Self> {
        let mut init = ibv_srq_init_attr::zeroed();
        init.attr.max_wr = capacity as u32;
        init.attr.max_sge = 1;
        // SAFETY: the domain is kept, and `init` is valid.
        let handle = unsafe { Handle::new(ibv_create_srq(domain.handle.get(), &mut init), ibv_destroy_srq) }
            .map_err(cannot("create a shared receive queue, which UC and RC need and UD does not"))?;
        Ok(Self { handle, capacity: init.attr.max_wr as usize, _domain: domain.clone() })
    }

    pub(super) fn raw(&self) -> *mut ibv_srq {
        self.handle.get()
    }
}

/// The route of a datagram.
pub(super) struct AddressHandle {
    handle: Handle<ibv_ah>,
    _domain: Arc<Domain>,
}

impl AddressHandle {
    pub(super) fn new(domain: &Arc<Domain>, mut route: ibv_ah_attr) -> io::Result<Self> {
        // SAFETY: the domain is kept, and `route` is valid.
        let handle = unsafe { Handle::new(ibv_create_ah(domain.handle.get(), &mut route), ibv_destroy_ah) }?;
        Ok(Self { handle, _domain: domain.clone() })
    }

    pub(super) fn raw(&self) -> *mut ibv_ah {
        self.handle.get()
    }
}
