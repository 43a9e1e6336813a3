//! Captures what another library launches on a stream.

use std::ffi::c_void;
use std::sync::{Arc, Mutex, PoisonError};
use std::{mem, ptr};

use super::restriction::{CAPTURE, Restriction};
use super::sys::{self, CUresult, CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL as MODE};
use super::{
    BuiltGraph, Context, Current, Flags, GraphBuilder, GraphExec, Handle, NodeHandle, Place, RawEvent, check,
    describe,
};
use crate::{Error, Result};

/// A stream in capture. Dropping it ends the capture and throws its graph away, so the stream is usable again.
#[derive(Debug)]
pub(crate) struct OpenCapture {
    name: String,
    stream: sys::CUstream,
    /// Where the work goes. If it is null, the driver makes a graph.
    graph: BuiltGraph,
    /// `None` once it has ended.
    restriction: Option<Restriction>,
}

impl OpenCapture {
    /// # Safety
    ///
    /// `stream` must be a stream of the context that outlives the capture.
    pub(crate) unsafe fn begin(context: &Arc<Context>, stream: *mut c_void, name: &str) -> Result<Self> {
        let (_current, stream) = (context.enter()?, stream.cast());
        // SAFETY: the caller vouches for the stream.
        let result = unsafe { sys::cuStreamBeginCapture_v2(stream, MODE) };
        if result != CUresult::CUDA_SUCCESS {
            let cause = describe(result);
            return Err(refusal(
                name,
                format!("the stream is the default one or is being captured already: {cause}"),
            ));
        }
        Ok(Self::begun(name, stream, BuiltGraph::owning(ptr::null_mut(), context)))
    }

    fn begun(name: &str, stream: sys::CUstream, graph: BuiltGraph) -> Self {
        Self { name: name.into(), stream, graph, restriction: Some(Restriction::new(CAPTURE)) }
    }

    /// The nodes that the stream's next work would wait for. There are none in a capture that is spoiled.
    fn last_nodes(&self) -> Vec<NodeHandle> {
        let (mut status, mut nodes, mut count) =
            (sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE, ptr::null(), 0);
        let (id, graph) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the driver points `nodes` at `count` handles, which stay valid until the next call on the stream.
        unsafe {
            sys::cuStreamGetCaptureInfo_v2(self.stream, &mut status, id, graph, &mut nodes, &mut count);
            (0..count).filter(|_| !nodes.is_null()).map(|index| NodeHandle(*nodes.add(index))).collect()
        }
    }

    fn close(&mut self) -> Result<()> {
        if self.restriction.take().is_none() {
            return Ok(());
        }
        // A capture that fails destroys its graph, also one that it was given.
        let (context, mut raw) = (self.graph.context.clone(), ptr::null_mut());
        self.graph.raw = raw;
        let _current = context.enter()?;
        // SAFETY: this thread began the capture, and the driver writes one handle.
        let problem = match unsafe { sys::cuStreamEndCapture(self.stream, &mut raw) } {
            CUresult::CUDA_SUCCESS => {
                self.graph.raw = raw;
                return Ok(());
            }
            CUresult::CUDA_ERROR_STREAM_CAPTURE_UNJOINED => "work was forked to another stream and never joined back".into(),
            CUresult::CUDA_ERROR_STREAM_CAPTURE_INVALIDATED => {
                "a call was made that capture forbids, such as a synchronisation, a plain allocation or a use of the default stream".into()
            }
            other => describe(other),
        };
        Err(refusal(&self.name, problem))
    }

    fn end(mut self) -> Result<BuiltGraph> {
        self.close()?;
        let nothing = BuiltGraph::owning(ptr::null_mut(), &self.graph.context);
        Ok(mem::replace(&mut self.graph, nothing))
    }

    pub(crate) fn instantiate(self) -> Result<StreamGraph> {
        let graph = self.end()?;
        let last_launch = RawEvent::new(&graph.context, false)?;
        // A library's allocations that the graph does not free would otherwise stop its second launch.
        let exec = GraphExec::new(graph, Flags { auto_free: true, ..Flags::default() }, Vec::new())?;
        Ok(StreamGraph(Some(Box::new((Mutex::new(exec), last_launch)))))
    }
}

impl Drop for OpenCapture {
    fn drop(&mut self) {
        let _ = self.close();
    }
}

fn refusal(node: &str, problem: String) -> Error {
    Error::Capture { node: node.into(), problem }
}

/// A graph that is launched on other libraries' streams, with the event after its last launch. It is `None` only
/// while it is dropped.
#[derive(Debug)]
pub(crate) struct StreamGraph(Option<Box<(Mutex<GraphExec>, RawEvent)>>);

impl StreamGraph {
    /// # Safety
    ///
    /// `stream` must be a stream of the graph's context, and all that was captured must still be valid.
    pub(crate) unsafe fn launch(&self, stream: *mut c_void) -> Result<()> {
        let Some((exec, last_launch)) = self.0.as_deref() else { return Ok(()) };
        let _current = last_launch.context.enter()?;
        let exec = exec.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the caller vouches for both. Launches of one graph never overlap, so the last one ends last.
        unsafe {
            check(sys::cuGraphLaunch(exec.raw, stream.cast()), "launching a recording")?;
            check(sys::cuEventRecord(last_launch.raw, stream.cast()), "launching a recording")
        }
    }

    pub(crate) fn last_launch(&self) -> Option<&RawEvent> {
        self.0.as_deref().map(|(_, last_launch)| last_launch)
    }
}

impl Drop for StreamGraph {
    fn drop(&mut self) {
        if let Some(parts) = self.0.take() {
            parts.1.context.clone().release(move || {
                let _ = parts.1.synchronize();
                drop(parts);
            });
        }
    }
}

/// A stream for one capture, so that no other thread's work ends up in it.
struct SpareStream(Handle<sys::CUstream_st>);

impl Drop for SpareStream {
    fn drop(&mut self) {
        // SAFETY: its builder has the context current, and its capture has ended.
        unsafe { sys::cuStreamDestroy_v2(self.0.get()) };
    }
}

/// Has another library launch its work on a stream, or says why it could not.
pub(crate) type Enqueue<'a> = &'a dyn Fn(*mut c_void, &super::Bindings) -> Result<(), String>;

impl GraphBuilder<'_> {
    /// Returns the nodes with which the work ends.
    pub(crate) fn capture(
        &mut self,
        place: &Place<'_>,
        is_apart: bool,
        enqueue: Enqueue,
    ) -> Result<Vec<NodeHandle>> {
        let (mut raw, flags) = (ptr::null_mut(), sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32);
        // SAFETY: the context is current, and the driver writes one handle.
        place.check(unsafe { sys::cuStreamCreate(&mut raw, flags) })?;
        let (_stream, context) = (SpareStream(Handle(raw)), self.graph.context.clone());
        // A failure would destroy a body under its node, so work for one becomes a child graph.
        let is_in_body = place.scope != self.root();
        let capture = if is_in_body || is_apart {
            // SAFETY: the stream is this context's, and is dropped after the capture.
            unsafe { OpenCapture::begin(&context, raw.cast(), place.name) }?
        } else {
            let (after, count) = (place.dependencies(), place.after.len());
            // SAFETY: the graph and the dependencies are valid, and null edge data means ordinary edges.
            place.check(unsafe {
                sys::cuStreamBeginCaptureToGraph(raw, self.graph.raw, after, ptr::null(), count, MODE)
            })?;
            OpenCapture::begun(
                place.name,
                raw,
                BuiltGraph::owning(mem::replace(&mut self.graph.raw, ptr::null_mut()), &context),
            )
        };
        let (outcome, last_nodes) = (enqueue(raw.cast(), &self.graph.bindings), capture.last_nodes());
        let mut captured = match (capture.end(), outcome) {
            (Ok(captured), Ok(())) => captured,
            (Err(Error::Capture { node, problem }), Err(message)) => {
                return Err(refusal(&node, format!("{problem} ({message})")));
            }
            (_, Err(message)) => return Err(refusal(place.name, message)),
            (Err(error), _) => return Err(error),
        };
        if is_in_body {
            let misfit = |_| {
                refusal(
                    place.name,
                    "it has a host, event or allocation node, which a conditional body cannot hold".into(),
                )
            };
            return Ok(vec![self.child(place, captured).map_err(misfit)?]);
        }
        if is_apart {
            return Ok(vec![self.child(place, captured)?]);
        }
        mem::swap(&mut self.graph.raw, &mut captured.raw);
        Ok(last_nodes)
    }
}

impl Current<'_> {
    /// The eager counterpart of [`GraphBuilder::capture`], under the same restriction.
    pub(crate) fn enqueue(&self, name: &str, enqueue: Enqueue, bindings: &super::Bindings) -> Result<()> {
        let _restriction = Restriction::new(CAPTURE);
        enqueue(self.context.stream.cast(), bindings).map_err(|message| refusal(name, message))
    }
}
