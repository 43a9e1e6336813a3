//! Owners of libibverbs' objects. Each holds what it was made from, so they are destroyed in a valid order.

use std::ffi::{CStr, c_int};
use std::io;
use std::os::fd::{BorrowedFd, RawFd};
use std::ptr::{self, NonNull};
use std::sync::Arc;

use rdma_mummy_sys::*;

use crate::rdma::Registration;
use crate::{Error, Result};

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
pub(super) struct Context(Handle<ibv_context>);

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
                let context = wanted(&name).then(|| Handle::new(ibv_open_device(device), ibv_close_device));
                Listed { name, context: context.map(|opened| opened.map(Self)) }
            }
        });
        let devices = devices.collect();
        // SAFETY: devices that are open outlive the list.
        unsafe { ibv_free_device_list(list) };
        Ok(devices)
    }

    pub(super) fn raw(&self) -> *mut ibv_context {
        self.0.get()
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
        access: ibv_access_flags,
    ) -> Result<Self> {
        // SAFETY: the domain is kept, and the caller answers for the bytes.
        let handle = unsafe {
            Handle::new(ibv_reg_mr(domain.handle.get(), start.cast(), len, access.0 as c_int), ibv_dereg_mr)
        };
        let handle = handle.map_err(|cause| {
            let operation = format!("pin {len} bytes for RDMA (they must be writable, and fit `ulimit -l`)");
            Error::system(operation, &cause)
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

/// A completion queue, with a channel of its own that never blocks.
pub(super) struct CompletionQueue {
    handle: Handle<ibv_cq>,
    channel: Handle<ibv_comp_channel>,
    _context: Arc<Context>,
}

impl CompletionQueue {
    pub(super) fn new(context: &Arc<Context>, entries: usize) -> Result<Self> {
        // SAFETY: the context is open, and kept so.
        let channel =
            unsafe { Handle::new(ibv_create_comp_channel(context.raw()), ibv_destroy_comp_channel) }
                .map_err(cannot("create a completion channel"))?;
        // SAFETY: the channel is of this context, and is dropped after the queue.
        let handle = unsafe {
            let raw = ibv_create_cq(context.raw(), entries as c_int, ptr::null_mut(), channel.get(), 0);
            Handle::new(raw, ibv_destroy_cq)
        }
        .map_err(cannot("create a completion queue (it counts towards `ulimit -l`)"))?;
        let queue = Self { handle, channel, _context: context.clone() };
        // SAFETY: the descriptor is open for as long as the channel.
        rustix::io::ioctl_fionbio(unsafe { BorrowedFd::borrow_raw(queue.descriptor()) }, true)
            .map_err(|cause| Error::system("make a completion channel non-blocking", &cause.into()))?;
        Ok(queue)
    }

    pub(super) fn raw(&self) -> *mut ibv_cq {
        self.handle.get()
    }

    pub(super) fn channel(&self) -> *mut ibv_comp_channel {
        self.channel.get()
    }

    pub(super) fn descriptor(&self) -> RawFd {
        // SAFETY: the channel is live, and its descriptor never changes.
        unsafe { (*self.channel()).fd }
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
