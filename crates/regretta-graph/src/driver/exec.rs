//! Instantiates, launches and updates the driver's executable graphs.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{mem, ptr};

use super::launch::with_parameters;
use super::sys::{self, CUgraphInstantiate_flags as Flag, CUresult};
use super::{Bindings, BuiltGraph, Handle, NodeHandle, RawEvent, check};
use crate::Result;
use crate::validate::CheckedLaunch;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Flags {
    pub(crate) upload: bool,
    pub(crate) auto_free: bool,
    pub(crate) device_launch: bool,
}

#[derive(Debug)]
pub(crate) struct GraphExec {
    pub(super) raw: sys::CUgraphExec,
    /// The graph that it was instantiated from, whose nodes name its own for good.
    pub(super) graph: BuiltGraph,
    /// The slots of the allocations that the graph leaves to its next launch.
    unfreed: Vec<usize>,
    launches: Mutex<Launches>,
}

#[derive(Debug, Default)]
struct Launches {
    any: bool,
    /// Whether one came after `mark`. A launch records no event, so that it costs no more than the driver's call.
    unmarked: bool,
    mark: Option<RawEvent>,
}

// SAFETY: any thread may use the driver's graph objects, one at a time.
unsafe impl Send for GraphExec {}
// SAFETY: every call through a shared reference holds the lock.
unsafe impl Sync for GraphExec {}

impl GraphExec {
    pub(crate) fn new(graph: BuiltGraph, flags: Flags, unfreed: Vec<usize>) -> Result<Self> {
        let (context, mut raw) = (graph.context.clone(), ptr::null_mut());
        let _current = context.enter()?;
        let bits = [
            (flags.auto_free, Flag::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH),
            (flags.device_launch, Flag::CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH),
            (graph.has_priorities, Flag::CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY),
        ];
        let bits = bits.into_iter().filter(|&(is_set, _)| is_set).map(|(_, flag)| u64::from(flag.0)).sum();
        // SAFETY: the graph is valid, and the driver writes one handle.
        let result = unsafe { sys::cuGraphInstantiateWithFlags(&mut raw, graph.raw, bits) };
        check(result, "instantiating a graph")?;
        let exec = Self { raw, graph, unfreed, launches: Mutex::default() };
        if flags.upload {
            // SAFETY: both handles are valid.
            check(unsafe { sys::cuGraphUpload(raw, context.stream) }, "uploading a graph")?;
        }
        Ok(exec)
    }

    /// What a kernel launches it by.
    pub(super) fn handle(&self) -> u64 {
        self.raw as u64
    }

    pub(crate) fn bindings(&self) -> &Bindings {
        &self.graph.bindings
    }

    fn launches(&self) -> MutexGuard<'_, Launches> {
        self.launches.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn launch(&self, uses_host_memory: bool) -> Result<()> {
        let context = &self.graph.context;
        let (_current, _gate) = (context.enter()?, uses_host_memory.then(|| context.host_gate()));
        let mut launches = self.launches();
        // SAFETY: all that the nodes use is held, and waits for the stream before it goes.
        check(unsafe { sys::cuGraphLaunch(self.raw, context.stream) }, "launching a graph")?;
        (launches.any, launches.unmarked) = (true, true);
        Ok(())
    }

    /// Runs `work` between two launches, if there has been one.
    pub(crate) fn after_launch<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let launches = self.launches();
        launches.any.then(work)
    }

    /// It may also count work that was launched between its last launch and the first time that this was asked.
    pub(crate) fn is_in_flight(&self) -> bool {
        let Ok(current) = self.graph.context.enter() else { return true };
        let launches = &mut *self.launches();
        if launches.unmarked && !current.is_idle() {
            let mark = RawEvent::new(&self.graph.context, false);
            let Ok(mark) = mark.and_then(|mark| current.record(&mark, "marking a launch").map(|()| mark))
            else {
                return true;
            };
            launches.mark = Some(mark);
        }
        launches.unmarked = false;
        launches.mark.take_if(|mark| mark.has_happened().unwrap_or(true));
        launches.mark.is_some()
    }

    /// Gives kernel nodes of the original graph other launches. On an error, some may have theirs already.
    pub(crate) fn set_kernels<'a>(
        &mut self,
        kernels: impl IntoIterator<Item = (NodeHandle, &'a str, &'a CheckedLaunch)>,
    ) -> Result<()> {
        let _current = self.graph.context.enter()?;
        kernels.into_iter().try_for_each(|(node, name, launch)| {
            // SAFETY: as for adding the node. Launches under way keep the old parameters.
            let result = with_parameters(launch, &self.graph.bindings, |params| unsafe {
                sys::cuGraphExecKernelNodeSetParams_v2(self.raw, node.0, params)
            });
            check(result, format_args!("updating node `{name}`"))
        })
    }

    /// Takes on the parameters of a graph of the same topology, or returns the driver's reason not to.
    pub(crate) fn update(&mut self, new: &mut BuiltGraph) -> Result<Result<(), &'static str>> {
        let context = self.graph.context.clone();
        let current = context.enter()?;
        // The outcome is read as a plain number, since a later driver may have more of them.
        let mut info = mem::MaybeUninit::<sys::CUgraphExecUpdateResultInfo>::zeroed();
        // SAFETY: both graphs are valid, and the driver fills in the struct, which starts with the outcome.
        let (result, outcome) = unsafe {
            (
                sys::cuGraphExecUpdate_v2(self.raw, new.raw, info.as_mut_ptr()),
                info.as_ptr().cast::<u32>().read(),
            )
        };
        if result != CUresult::CUDA_SUCCESS {
            return Ok(Err(match outcome {
                2 | 3 => "the driver found other nodes or edges, in a child graph or in captured work",
                4 | 7 => "the driver cannot change a kernel in that way",
                5 => "the driver cannot change a copy or a fill in that way",
                8 => "the driver cannot change a node's attributes",
                _ => "the driver cannot update such a graph",
            }));
        }
        // Launches under way still use the old ones, and `new` is soon dropped.
        mem::swap(&mut self.graph.in_use, &mut new.in_use);
        if !new.in_use.is_empty() {
            current.drain();
        }
        Ok(Ok(()))
    }
}

impl Drop for GraphExec {
    fn drop(&mut self) {
        let (raw, in_use, context) =
            (Handle(self.raw), mem::take(&mut self.graph.in_use), &self.graph.context);
        let (transients, device) = (&self.graph.bindings.transients, context.device);
        let is_outstanding = |&address: &u64| address != 0 && self.launches().any;
        let outstanding: Vec<_> =
            self.unfreed.iter().map(|&slot| transients[slot]).filter(is_outstanding).collect();
        let allocates = !transients.is_empty();
        context.when_idle(move || {
            // SAFETY: the handle is owned and its launches have ended, so what the last one allocated is unused.
            unsafe {
                outstanding.into_iter().for_each(|address| _ = sys::cuMemFree_v2(address));
                sys::cuGraphExecDestroy(raw.get());
                if allocates {
                    sys::cuDeviceGraphMemTrim(device);
                }
            }
            drop(in_use);
        });
    }
}
