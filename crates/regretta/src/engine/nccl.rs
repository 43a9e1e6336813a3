//! The one collective that GPU ranks need. NCCL is loaded at run time.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use std::{ptr, thread};

use bytemuck::Pod;
use libloading::Library;
use regretta_graph::{Buffer, Foreign, Graph};

use super::gpu::Gpu;
use crate::ranks::Ranks;
use crate::{Error, ErrorKind, Result};

const LIBRARY: &str = "libnccl.so.2";
/// `ncclUint8`
const BYTES: c_int = 1;
const WATCH_EVERY: Duration = Duration::from_millis(200);

/// `ncclUniqueId`
#[derive(Clone, Copy)]
#[repr(C)]
struct Id([u8; 128]);

/// `ncclComm_t`
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Handle(*mut c_void);

// SAFETY: any thread may use a communicator. Only its error is asked for beside other calls, which NCCL allows.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

/// The functions of `nccl.h`, as they are from 2.13 on.
struct Api {
    unique_id: unsafe extern "C" fn(*mut Id) -> c_int,
    init_rank: unsafe extern "C" fn(*mut Handle, c_int, Id, c_int) -> c_int,
    all_gather: unsafe extern "C" fn(u64, u64, usize, c_int, Handle, *mut c_void) -> c_int,
    async_error: unsafe extern "C" fn(Handle, *mut c_int) -> c_int,
    destroy: unsafe extern "C" fn(Handle) -> c_int,
    error_string: unsafe extern "C" fn(c_int) -> *const c_char,
    last_error: unsafe extern "C" fn(Handle) -> *const c_char,
    _library: Library,
}

impl Api {
    /// It stays loaded, since NCCL has threads of its own.
    fn get() -> Result<&'static Self> {
        static API: OnceLock<Result<Api, libloading::Error>> = OnceLock::new();
        // SAFETY: loading NCCL runs only its own initialisers, and the types are those of its header.
        let api = API.get_or_init(|| unsafe {
            let library = Library::new(LIBRARY)?;
            Ok(Self {
                unique_id: *library.get("ncclGetUniqueId")?,
                init_rank: *library.get("ncclCommInitRank")?,
                all_gather: *library.get("ncclAllGather")?,
                async_error: *library.get("ncclCommGetAsyncError")?,
                destroy: *library.get("ncclCommDestroy")?,
                error_string: *library.get("ncclGetErrorString")?,
                last_error: *library.get("ncclGetLastError")?,
                _library: library,
            })
        });
        api.as_ref().map_err(|error| {
            let cause = std::error::Error::source(error).unwrap_or(error);
            let message = format!(
                "GPU ranks need NCCL 2.13 or later ({cause}); put the folder of {LIBRARY} in LD_LIBRARY_PATH"
            );
            Error::new(ErrorKind::Device, message)
        })
    }

    fn check(&self, result: c_int) -> Result<(), String> {
        if result == 0 {
            return Ok(());
        }
        // SAFETY: both give a string that is never freed, and the second ignores its argument.
        let [kind, detail] = unsafe {
            [(self.error_string)(result), (self.last_error)(Handle(ptr::null_mut()))]
                .map(|text| CStr::from_ptr(text).to_string_lossy())
        };
        Err(format!("NCCL failed: {kind}. {detail}").trim_end().into())
    }
}

/// A communicator of all ranks. Every graph that uses it must be dropped before it is, or that waits for ever.
pub(crate) struct Nccl {
    api: &'static Api,
    handle: Handle,
    pub ranks: Arc<dyn Ranks>,
    /// Closing the channel ends the thread.
    watch: Option<(mpsc::Sender<()>, thread::JoinHandle<()>)>,
}

impl Nccl {
    /// All ranks call it. It fails on all if NCCL is missing; after that a failure ends the job.
    pub(crate) fn join(gpu: &Gpu, ranks: &Arc<dyn Ranks>, is_shared: bool) -> Result<Arc<Self>> {
        let rank = ranks.rank() as c_int;
        let count = ranks.count() as c_int;
        // NCCL refuses two ranks of one host on one GPU, and takes them through the network if they name two.
        if is_shared && std::env::var_os("NCCL_HOSTID").is_none() {
            // SAFETY: NCCL has not started yet, and the threads of MPI and of the driver wait for work. NCCL sets
            // variables at this point too.
            unsafe { std::env::set_var("NCCL_HOSTID", format!("regretta-rank-{rank}")) };
        }
        let api = ranks.agree(Api::get())?;
        let mut id = Id([0; 128]);
        if rank == 0 {
            // SAFETY: NCCL writes one id.
            ranks.or_abort(api.check(unsafe { (api.unique_id)(&mut id) }));
        }
        let ids = ranks.exchange(id.0.to_vec());
        id.0.copy_from_slice(&ids[0]);

        // NCCL takes the GPU whose context is current, as it is for another library's work.
        let (made, handle) = mpsc::channel();
        let init = Foreign::new(move |_| {
            let mut handle = Handle(ptr::null_mut());
            // SAFETY: NCCL writes one handle.
            api.check(unsafe { (api.init_rank)(&mut handle, count, id, rank) })?;
            made.send(handle).map_err(|error| error.to_string())
        });
        // SAFETY: it launches nothing on the stream.
        ranks.or_abort(unsafe { run(gpu, "joining the ranks", init) });
        let handle = ranks.or_abort(handle.try_recv());
        let watch = Some(ranks.or_abort(watch(api, handle, ranks.clone())));
        Ok(Arc::new(Self { api, handle, ranks: ranks.clone(), watch }))
    }

    /// Returns work that fills every rank's `len` numbers from `first` on, one rank after the other, with what that
    /// rank has there. All ranks call it. It runs once now: NCCL connects on first use, and waits for all ranks to do
    /// so.
    pub(crate) fn gather<T: Pod>(
        self: &Arc<Self>,
        gpu: &Gpu,
        buffer: &Buffer<T>,
        first: usize,
        len: usize,
    ) -> Foreign {
        assert!(first + len * self.ranks.count() <= buffer.len(), "the slots lie within the exchange");
        let nccl = self.clone();
        let first = first * size_of::<T>();
        let bytes = len * size_of::<T>();
        let gather = Foreign::new(move |call| {
            let all = call.addresses()[0] + first as u64;
            let own = all + (nccl.ranks.rank() * bytes) as u64;
            // SAFETY: both lie within the buffer, and `own` is where NCCL wants it for a gather in place.
            nccl.api
                .check(unsafe { (nccl.api.all_gather)(own, all, bytes, BYTES, nccl.handle, call.stream()) })
        });
        let gather = gather.writes(buffer).apart();
        // SAFETY: it keeps to the buffer, and owns the communicator.
        self.ranks.or_abort(unsafe { run(gpu, "gathering the cards", gather.clone()) });
        gather
    }
}

/// # Safety
///
/// As for [`Graph::foreign`].
unsafe fn run(gpu: &Gpu, name: &str, work: Foreign) -> regretta_graph::Result<()> {
    let mut graph = Graph::new();
    // SAFETY: the caller vouches for the work.
    unsafe { graph.foreign(name, work) }?;
    graph.run_eagerly(gpu)?;
    gpu.synchronize()
}

/// When the network fails, NCCL's kernels wait for ever, and it tells only those who ask.
fn watch(
    api: &'static Api,
    handle: Handle,
    ranks: Arc<dyn Ranks>,
) -> std::io::Result<(mpsc::Sender<()>, thread::JoinHandle<()>)> {
    let (open, closed) = mpsc::channel();
    let thread = thread::Builder::new().spawn(move || {
        while closed.recv_timeout(WATCH_EVERY) == Err(RecvTimeoutError::Timeout) {
            let mut error = 0;
            // SAFETY: the communicator outlives this thread, and NCCL writes one result.
            let asked = unsafe { (api.async_error)(handle, &mut error) };
            ranks.or_abort(api.check(asked).and(api.check(error)));
        }
    })?;
    Ok((open, thread))
}

impl Drop for Nccl {
    fn drop(&mut self) {
        if let Some((open, thread)) = self.watch.take() {
            drop(open);
            let _ = thread.join();
        }
        // SAFETY: nothing uses the communicator any more, since all work owned it.
        unsafe { (self.api.destroy)(self.handle) };
    }
}
