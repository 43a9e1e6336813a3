//! Work that another library launches.

use std::ffi::c_void;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use super::{Graph, NodeId, Work};
use crate::driver::{Bindings, Context};
use crate::edges::Access;
use crate::memory::Region;
use crate::{Memory, Result};

type Enqueue = dyn Fn(&ForeignCall<'_>) -> Result<(), String> + Send + Sync;

/// A closure that has another library, such as cuBLAS or NCCL, launch work on a stream, with the memory that this
/// uses. An eager run calls it each time. An instantiation calls it once, and captures the stream.
#[derive(Clone)]
#[must_use = "it does nothing until it is added to a graph"]
pub struct Foreign {
    closure: Arc<Closure>,
    pub(super) uses: Vec<(Region, Access)>,
    pub(crate) is_apart: bool,
}

/// It may own what its work uses, so it outlasts the work on each GPU that has called it.
struct Closure {
    enqueue: Arc<Enqueue>,
    callers: Mutex<Vec<Arc<Context>>>,
}

impl Drop for Closure {
    fn drop(&mut self) {
        for context in self.callers.get_mut().unwrap_or_else(PoisonError::into_inner) {
            let enqueue = self.enqueue.clone();
            context.when_idle(move || drop(enqueue));
        }
    }
}

/// What the closure of a [`Foreign`] is given.
#[derive(Debug)]
pub struct ForeignCall<'a> {
    stream: *mut c_void,
    addresses: &'a [u64],
}

impl ForeignCall<'_> {
    /// The `CUstream`, or `cudaStream_t`, to launch on. Its context is current. It is valid only during this call.
    pub fn stream(&self) -> *mut c_void {
        self.stream
    }

    /// The address of each memory that was listed, in order.
    pub fn addresses(&self) -> &[u64] {
        self.addresses
    }
}

impl Foreign {
    /// The closure returns the library's complaint, if it has one. It cannot use this crate's GPU. It is dropped only
    /// once its work has ended, so it may own the library's handle.
    pub fn new(enqueue: impl Fn(&ForeignCall<'_>) -> Result<(), String> + Send + Sync + 'static) -> Self {
        let closure = Closure { enqueue: Arc::new(enqueue), callers: Mutex::default() };
        Self { closure: Arc::new(closure), uses: Vec::new(), is_apart: false }
    }

    /// Lists memory that the work only reads. The graph keeps it alive.
    pub fn reads(mut self, memory: &impl Memory) -> Self {
        self.uses.push((memory.region().clone(), Access::Read));
        self
    }

    /// Lists memory that the work writes, and may also read. The graph keeps it alive.
    pub fn writes(mut self, memory: &impl Memory) -> Self {
        self.uses.push((memory.region().clone(), Access::Write));
        self
    }

    /// Captures the work as a child graph, which cannot allocate. NCCL needs this wherever a graph has more than one
    /// of its calls: it takes all captures into one graph for the same, and goes on with streams that have left it.
    pub fn apart(mut self) -> Self {
        self.is_apart = true;
        self
    }

    pub(crate) fn enqueue(
        &self,
        context: &Arc<Context>,
        stream: *mut c_void,
        bindings: &Bindings,
    ) -> Result<(), String> {
        let mut callers = self.closure.callers.lock().unwrap_or_else(PoisonError::into_inner);
        if !callers.iter().any(|caller| Arc::ptr_eq(caller, context)) {
            callers.push(context.clone());
        }
        drop(callers);
        let addresses: Vec<_> = self.uses.iter().map(|(memory, _)| bindings.address(memory)).collect();
        (self.closure.enqueue)(&ForeignCall { stream, addresses: &addresses })
    }
}

impl fmt::Debug for Foreign {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Foreign").field("uses", &self.uses).finish_non_exhaustive()
    }
}

impl Graph {
    /// Adds another library's work.
    ///
    /// # Safety
    ///
    /// Of this crate's memory, the work may read only what `work` lists, and write only what it lists as written.
    /// Anything else that it uses, such as a library's handle or workspace, must stay valid until every run and
    /// executable of this graph has ended, and must not be raced on by another node: order such nodes in one
    /// [stream](Self::capture). Work that it forks to other streams must be joined back before the closure returns.
    #[allow(unsafe_code)]
    pub unsafe fn foreign(&mut self, name: &str, work: Foreign) -> Result<NodeId> {
        self.add(name, Work::Foreign(work))
    }
}
