//! Memory that messages are sent from and received into.

use std::alloc::Layout;
use std::fmt;
use std::ops::{Deref, DerefMut, Range};
use std::ptr::NonNull;
use std::sync::Arc;

use crate::protocol::Advert;
use crate::rdma::{Device, Registration, Span, Target};
use crate::{Error, Result};

/// Where memory lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MemoryKind {
    /// In the host's address space, which includes CUDA's pinned memory.
    Host,
    /// On a GPU, to be pinned through the kernel module `nvidia-peermem`.
    Cuda,
    /// On a GPU that has exported it as a DMA-BUF.
    DmaBuf {
        /// The DMA-BUF's descriptor. It may be closed once the memory is registered.
        fd: i32,
        /// Where the memory starts in the DMA-BUF.
        offset: u64,
    },
}

/// Bytes that a transport can use. A request owns its buffer until it is done, so nothing else touches it meanwhile.
///
/// It derefs to its first [`len`](slice::len) bytes, which are what a send sends. A receive may fill its whole
/// [`capacity`](Self::capacity), and sets the length to that of the message. The CPU cannot reach a buffer on a GPU,
/// so that derefs to no bytes, and only [`message_len`](Self::message_len) has its length.
pub struct Buffer {
    block: Arc<Block>,
    offset: usize,
    capacity: usize,
    len: usize,
}

/// Memory that the caller owns, made usable by [`Transport::register`](crate::Transport::register).
#[derive(Clone)]
pub struct Region(Arc<Block>);

struct Block {
    start: NonNull<u8>,
    len: usize,
    kind: MemoryKind,
    /// How it was allocated, if it was by this crate.
    layout: Option<Layout>,
    pin: Option<(Arc<dyn Device>, Arc<dyn Registration>)>,
}

// SAFETY: a block is only a range of addresses. The bytes are reached through buffers, which do not overlap where
// one of them is written.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Sync for Block {}

impl Buffer {
    /// The most bytes that it holds.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Sets the length, up to the capacity. No byte changes.
    pub fn set_len(&mut self, len: usize) -> Result<()> {
        if len > self.capacity {
            return Err(Error::invalid(format!("a buffer of {} bytes cannot hold {len}", self.capacity)));
        }
        self.len = len;
        Ok(())
    }

    pub(crate) fn allocate(device: Option<&Arc<dyn Device>>, len: usize) -> Result<Self> {
        let no_memory =
            || Error::system(format!("allocate {len} bytes"), &std::io::ErrorKind::OutOfMemory.into());
        // Pinned pages hold nothing else, as a forked child may lose them.
        let align = match device {
            Some(device) if len > 0 => device.page_size(),
            _ => 16,
        };
        let layout = Layout::from_size_align(len.max(1), align).map_err(|_| no_memory())?.pad_to_align();
        // SAFETY: the layout's size is not zero.
        let start = NonNull::new(unsafe { std::alloc::alloc_zeroed(layout) }).ok_or_else(no_memory)?;
        let block = Block { start, len, kind: MemoryKind::Host, layout: Some(layout), pin: None };
        // SAFETY: the block frees the memory only after it has dropped the registration.
        let block = unsafe { block.pinned(device) }?;
        Ok(Self { block, offset: 0, capacity: len, len })
    }

    /// The bytes that a send sends, or that a receive got. Unlike `len`, it makes no reference to them.
    pub fn message_len(&self) -> usize {
        self.len
    }

    pub(crate) fn is_usable_with(&self, device: Option<&Arc<dyn Device>>) -> bool {
        let pinned_to = |device| self.block.pin.as_ref().is_some_and(|(own, _)| Arc::ptr_eq(own, device));
        self.capacity == 0 || device.map_or(self.block.kind == MemoryKind::Host, pinned_to)
    }

    /// Its address is told only to a peer that is to write to it.
    pub(crate) fn advert(&self, writes: bool) -> Advert {
        let target = match &self.block.pin {
            Some((_, keys)) if writes => Target { address: self.address(0), key: keys.remote_key() },
            _ => Target::default(),
        };
        Advert { capacity: self.capacity as u64, target }
    }

    /// A part of the message, for a device to read. `None` if it is empty.
    pub(crate) fn span(&self, offset: u64, len: u32) -> Option<Span> {
        (len > 0).then(|| Span { address: self.address(offset), len, registration: self.block.clone() })
    }

    /// A part of the message, for this thread to read.
    pub(crate) fn part(&self, offset: u64, len: u32) -> &[u8] {
        // SAFETY: the bytes are within the buffer, and nothing writes a buffer that is being sent.
        unsafe { std::slice::from_raw_parts(self.on_host(offset, len as usize), len as usize) }
    }

    /// Writes anywhere within the capacity.
    pub(crate) fn fill(&mut self, offset: u64, bytes: &[u8]) {
        // SAFETY: the bytes are within the buffer, which no other buffer overlaps while it receives.
        unsafe { self.on_host(offset, bytes.len()).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) }
    }

    /// Only the data paths that refuse GPU memory copy bytes.
    fn on_host(&self, offset: u64, len: usize) -> *mut u8 {
        assert!(len == 0 || self.block.kind == MemoryKind::Host);
        self.checked(offset, len)
    }

    /// The bytes of the message that the CPU can reach.
    fn host_len(&self) -> usize {
        if self.block.kind == MemoryKind::Host { self.len } else { 0 }
    }

    /// The protocol never asks for bytes outside the buffer, but memory safety should not rest on that.
    fn checked(&self, offset: u64, len: usize) -> *mut u8 {
        assert!(offset.checked_add(len as u64).is_some_and(|end| end <= self.capacity as u64));
        self.block.start.as_ptr().wrapping_add(self.offset + offset as usize)
    }

    fn address(&self, offset: u64) -> u64 {
        self.checked(offset, 0).expose_provenance() as u64
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the bytes are initialised and within the buffer, and no request holds it.
        unsafe { std::slice::from_raw_parts(self.checked(0, self.len), self.host_len()) }
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as in `deref`, and the buffer is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.checked(0, self.len), self.host_len()) }
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Buffer").field("len", &self.len).field("capacity", &self.capacity).finish()
    }
}

impl Region {
    /// A buffer over the bytes `range` of the region, with that length.
    ///
    /// # Safety
    ///
    /// The bytes must be initialised. While the buffer exists, nothing else may write them. If it is written or
    /// received into, nothing else may read them either.
    pub unsafe fn buffer(&self, range: Range<usize>) -> Result<Buffer> {
        if range.start > range.end || range.end > self.0.len {
            return Err(Error::invalid(format!("the bytes {range:?} are not in a region of {}", self.0.len)));
        }
        Ok(Buffer { block: self.0.clone(), offset: range.start, capacity: range.len(), len: range.len() })
    }

    /// Where it lies.
    pub fn kind(&self) -> MemoryKind {
        self.0.kind
    }

    /// Waits until the GPU can see every message that has been received into the region, which takes a round trip
    /// over PCIe. A kernel that is running already needs this before it reads them. For host memory it does nothing.
    pub fn flush(&self) -> Result<()> {
        match &self.0.pin {
            Some((device, keys)) if self.0.kind != MemoryKind::Host => {
                device.flush(Target { address: self.0.start.addr().get() as u64, key: keys.remote_key() })
            }
            _ => Ok(()),
        }
    }

    /// # Safety
    ///
    /// As for [`Transport::register`](crate::Transport::register).
    pub(crate) unsafe fn new(
        device: Option<&Arc<dyn Device>>,
        start: *mut u8,
        len: usize,
        kind: MemoryKind,
    ) -> Result<Self> {
        let start = match NonNull::new(start) {
            Some(start) => start,
            None if len == 0 => NonNull::dangling(),
            None => return Err(Error::invalid("cannot register a null pointer")),
        };
        // SAFETY: the caller keeps the memory while any region or buffer has it. A send that the device has not
        // reported yet may hold the registration a moment longer, and that holds the pages themselves.
        unsafe { Block { start, len, kind, layout: None, pin: None }.pinned(device) }.map(Self)
    }
}

impl fmt::Debug for Region {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Region").field("start", &self.0.start).field("len", &self.0.len).finish()
    }
}

impl Block {
    /// # Safety
    ///
    /// The memory must stay allocated for as long as the block.
    unsafe fn pinned(mut self, device: Option<&Arc<dyn Device>>) -> Result<Arc<Self>> {
        if let Some(device) = device
            && self.len > 0
        {
            // SAFETY: the registration goes before the memory does.
            self.pin = Some((device.clone(), unsafe { device.register(self.start, self.len, self.kind) }?));
        }
        Ok(Arc::new(self))
    }
}

/// A device that holds the block as a registration keeps the memory too.
impl Registration for Block {
    fn local_key(&self) -> u32 {
        self.pin.as_ref().map_or(0, |(_, keys)| keys.local_key())
    }

    fn remote_key(&self) -> u32 {
        self.pin.as_ref().map_or(0, |(_, keys)| keys.remote_key())
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        self.pin = None;
        if let Some(layout) = self.layout {
            // SAFETY: `allocate` made it with this layout, and no buffer or device has it any more.
            unsafe { std::alloc::dealloc(self.start.as_ptr(), layout) }
        }
    }
}
