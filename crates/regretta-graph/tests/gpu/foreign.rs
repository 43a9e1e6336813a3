//! Other libraries' work: cuBLAS, NCCL, and the driver itself in the part of one that misbehaves.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;
use std::sync::mpsc::{Sender, channel};

use cudarc::driver::sys;
use libloading::Library;
use regretta_graph::{Buffer, Error, Event, Foreign, Graph, Pooled, Recorder, Result, Updated};

use crate::{Rig, both_ways};

type Pointer = *mut c_void;

/// Calls a C function of a library that returns a status.
macro_rules! call {
    ($library:expr, $name:literal($($argument:expr => $type:ty),*)) => {{
        // SAFETY: each use gives the function's own signature, and valid arguments.
        let status = unsafe { $library.get::<unsafe extern "C" fn($($type),*) -> i32>($name.as_bytes()).unwrap()($($argument),*) };
        if status == 0 { Ok(()) } else { Err(format!("{} gave {status}", $name)) }
    }};
}

/// It stays loaded, since its own threads and exit handlers outlive a test.
fn load(names: &[&str]) -> &'static Library {
    // SAFETY: these libraries' initialisers are harmless.
    let found = names.iter().find_map(|name| unsafe { Library::new(*name) }.ok());
    Box::leak(Box::new(found.unwrap_or_else(|| panic!("this test needs one of {names:?}"))))
}

#[test]
#[ignore = "needs a GPU"]
fn libraries_cublas_and_nccl_run_on_forks_among_other_nodes() -> Result<()> {
    let (cublas, nccl) = (load(&["libcublas.so.13", "libcublas.so.12"]), load(&["libnccl.so.2"]));
    let (_context, mut blas, mut comm) = (Rig::open()?, null_mut(), null_mut());
    call!(cublas, "cublasCreate_v2"(&raw mut blas => *mut Pointer)).unwrap();
    call!(nccl, "ncclCommInitAll"(&raw mut comm => *mut Pointer, 1 => i32, &0 => *const i32)).unwrap();
    let (blas, comm) = (blas as usize, comm as usize);
    both_ways(|rig, prepare| {
        const N: i32 = 256;
        let len = (N * N) as usize;
        let (a, square) = (rig.gpu.zeroed::<f32>(len)?, rig.gpu.zeroed::<f32>(len)?);
        let (x, reduced, sum) = (rig.gpu.upload(&[1_u32, 2])?, rig.gpu.zeroed(2)?, rig.gpu.zeroed(2)?);
        let gemm = Foreign::new(move |call| {
            let [a, square] = call.addresses()[..] else { unreachable!() };
            call!(cublas, "cublasSetStream_v2"(blas => usize, call.stream() => Pointer))?;
            call!(cublas, "cublasSgemm_v2"(blas => usize, 0 => i32, 0 => i32, N => i32, N => i32, N => i32, &1.0 => *const f32,
                a => u64, N => i32, a => u64, N => i32, &0.0 => *const f32, square => u64, N => i32))
        });
        let all_reduce = Foreign::new(move |call| {
            let ([from, to], (uint32, add)) = ([0, 1].map(|index| call.addresses()[index]), (3, 0));
            call!(nccl, "ncclAllReduce"(from => u64, to => u64, 2 => usize, uint32 => i32, add => i32, comm => usize, call.stream() => Pointer))
        });
        let mut graph = Graph::new();
        graph.fill("halves", &a, 0.5)?;
        graph.capture("both", |main| {
            let mut side = main.fork("network");
            // SAFETY: each lists its buffers, and the handles outlive the test's graphs.
            unsafe {
                side.foreign("all-reduce", all_reduce.reads(&x).writes(&reduced))?;
                main.foreign("gemm", gemm.reads(&a).writes(&square))?;
            }
            main.join(side);
            Ok(())
        })?;
        graph.kernel("add", rig.axpy(1, &reduced, &sum))?;
        drop((a, x, reduced));
        let run = prepare(graph)?;
        run().and_then(|()| run())?;
        assert!(square.to_vec()?.iter().all(|&entry| entry == 64.0) && sum.to_vec()? == [2, 4]);
        Ok(())
    })?;
    call!(nccl, "ncclCommDestroy"(comm => usize))
        .and(call!(cublas, "cublasDestroy_v2"(blas => usize)))
        .unwrap();
    Ok(())
}

fn set(stream: Pointer, address: u64, value: u32) -> Result<(), String> {
    // SAFETY: every caller has a word at the address.
    unsafe { sys::cuMemsetD32Async(address, value, 1, stream.cast()) }
        .result()
        .map_err(|error| error.to_string())
}

/// Adds work that sets `x` to `value`, and then does `also`.
fn add(
    graph: &mut Graph,
    x: &Buffer<u32>,
    value: u32,
    also: impl Fn(Pointer) -> Result<(), String> + Send + Sync + 'static,
) -> Result<()> {
    let work = Foreign::new(move |call| {
        set(call.stream(), call.addresses()[0], value).and_then(|()| also(call.stream()))
    });
    // SAFETY: it writes only `x`.
    unsafe { graph.foreign("library", work.writes(x)) }.map(drop)
}

#[test]
#[ignore = "needs a GPU"]
fn captured_work_goes_into_bodies_and_through_updates() -> Result<()> {
    let rig = Rig::open()?;
    let (x, one) = (rig.gpu.zeroed(1)?, rig.gpu.upload(&[1])?);
    let describe = |value| {
        let mut graph = Graph::new();
        // SAFETY: it launches nothing.
        unsafe { graph.foreign("idle", Foreign::new(|_| Ok(())).writes(&x)) }?;
        add(&mut graph, &x, value, |_| Ok(())).map(|()| graph)
    };
    let mut executable = describe(5)?.instantiate(&rig.gpu)?;
    assert_eq!(executable.update(&describe(6)?)?, Updated::InPlace);
    executable.launch()?;
    assert_eq!(x.to_vec()?, [6]);

    let mut graph = Graph::new();
    let condition = graph.condition("go")?;
    graph.kernel("choose", rig.choose(&one, &condition))?;
    graph.if_then("if", &condition, |body| add(body, &x, 7, |_| Ok(())))?;
    graph.instantiate(&rig.gpu)?.launch()?;
    assert_eq!(x.to_vec()?, [7]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_closure_is_dropped_only_once_its_work_has_ended() -> Result<()> {
    struct Handle(Event, Sender<Result<bool>>);
    impl Drop for Handle {
        fn drop(&mut self) {
            self.1.send(self.0.has_happened()).unwrap();
        }
    }

    let (rig, (sender, had_ended), mut graph) = (Rig::open()?, channel(), Graph::new());
    let (end, done) = (rig.gpu.zeroed(1)?, rig.gpu.event()?);
    let handle = Handle(done.clone(), sender);
    graph.kernel("slow", rig.spin(1, 50_000, &end))?;
    let owner = Foreign::new(move |_| {
        let _owned = &handle;
        Ok(())
    });
    // SAFETY: it launches nothing.
    unsafe { graph.foreign("library", owner) }?;
    graph.record_event("done", &done)?;
    graph.run_eagerly(&rig.gpu)?;
    drop(graph);
    assert_eq!(had_ended.recv().unwrap(), Ok(true));
    Ok(())
}

fn synchronize(stream: Pointer) -> Result<(), String> {
    // SAFETY: the stream is valid.
    unsafe { sys::cuStreamSynchronize(stream.cast()) }.result().map_err(|error| error.to_string())
}

#[test]
#[ignore = "needs a GPU"]
fn a_failed_capture_names_its_node_and_cause_and_the_gpu_goes_on() -> Result<()> {
    let rig = Rig::open()?;
    let (x, side, event) = (rig.gpu.zeroed(1)?, Stream::new(), Stream::event());
    let (address, raw_side, buffer) = (x.address(), side.0 as usize, x.clone());
    let fork = move |stream: Pointer| {
        // SAFETY: the streams and the event are valid.
        unsafe {
            sys::cuEventRecord(event as _, stream.cast());
            sys::cuStreamWaitEvent(raw_side as _, event as _, 0);
        }
        set(raw_side as _, address, 1)
    };
    for in_body in [false, true] {
        let outcome = |also: Box<dyn Fn(Pointer) -> Result<(), String> + Send + Sync>| {
            let mut graph = Graph::new();
            if in_body {
                let condition = graph.condition("go")?;
                graph.if_then("if", &condition, |body| add(body, &x, 1, also))?;
            } else {
                add(&mut graph, &x, 1, also)?;
            }
            graph.instantiate(&rig.gpu).map(drop)
        };
        let assert_refused = |also, cause| match outcome(also) {
            Err(Error::Capture { node, problem, .. }) if node == "library" && problem.contains(cause) => {}
            other => panic!("{other:?} for {cause}"),
        };
        let buffer = buffer.clone();
        assert_refused(Box::new(synchronize), "a call was made that capture forbids");
        assert_refused(Box::new(fork), "never joined");
        assert_refused(Box::new(|_| Err("out of workspace".into())), "out of workspace");
        assert_refused(
            Box::new(move |_| buffer.to_vec().map(drop).map_err(|error| error.to_string())),
            "within a capture",
        );
        assert!(catch_unwind(AssertUnwindSafe(|| outcome(Box::new(|_| panic!("a bug"))))).is_err());
        outcome(Box::new(|_| Ok(())))?;
    }
    assert_eq!(x.to_vec()?, [0]);
    Ok(())
}

/// A stream of another library, in the primary context of the first GPU. That is current while it lives.
struct Stream(Pointer);

impl Stream {
    fn new() -> Self {
        let (mut context, mut stream) = (null_mut(), null_mut());
        // SAFETY: the driver is initialised, and each call writes one handle.
        unsafe {
            sys::cuDevicePrimaryCtxRetain(&mut context, 0).result().unwrap();
            sys::cuCtxPushCurrent_v2(context).result().unwrap();
            sys::cuStreamCreate(&mut stream, 1).result().unwrap();
        }
        Self(stream.cast())
    }

    fn event() -> usize {
        let mut event = null_mut();
        // SAFETY: a stream has made a context current.
        unsafe { sys::cuEventCreate(&mut event, 2) }.result().unwrap();
        event as usize
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: each undoes its part of `new`.
        unsafe {
            sys::cuStreamDestroy_v2(self.0.cast());
            sys::cuCtxPopCurrent_v2(&mut null_mut());
            sys::cuDevicePrimaryCtxRelease_v2(0);
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_failed_or_abandoned_recorder_leaves_its_stream_usable() -> Result<()> {
    let rig = Rig::open()?;
    let (x, stream) = (rig.gpu.zeroed::<u32>(1)?, Stream::new());
    // SAFETY: the stream outlives every recorder.
    let begin = |stream| unsafe { Recorder::begin(&rig.gpu, stream, "step") };
    assert!(matches!(begin(null_mut()), Err(Error::Capture { .. })));
    drop((begin(stream.0)?, set(stream.0, x.address(), 1)));
    let spoiled = begin(stream.0)?;
    assert!(synchronize(stream.0).is_err() && matches!(spoiled.end(), Err(Error::Capture { .. })));

    let recorder = begin(stream.0)?;
    set(stream.0, x.address(), 2).unwrap();
    let recording = recorder.end()?;
    assert_eq!(x.to_vec()?, [0]);
    // SAFETY: the stream and `x` outlive the replay.
    unsafe { recording.launch(stream.0) }.and_then(|()| recording.synchronize())?;
    assert!(!recording.is_in_flight() && x.to_vec()? == [2]);
    Ok(())
}
