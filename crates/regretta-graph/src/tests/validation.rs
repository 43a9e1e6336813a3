use std::sync::Arc;

use super::NoGpu;
use crate::driver::Function;
use crate::memory::Sealed;
use crate::{ArgumentKind, Error, Graph, Kernel, Launch, Result};

fn refusal(launch: Launch) -> String {
    let mut graph = Graph::new();
    let error = graph.kernel("step", launch).unwrap_err();
    assert_eq!(graph.kernel_count(), 0);
    error.to_string().strip_prefix("node `step`: kernel `k`: ").expect("names node and kernel").to_owned()
}

#[test]
fn a_shape_past_the_kernels_limits_is_refused() {
    let kernel = NoGpu::new().kernel(&[]);
    let shape = |blocks, threads, bytes| Launch::new(&kernel, blocks, threads).shared_bytes(bytes);
    assert!(Graph::new().kernel("largest", shape((1 << 31) - 1, 512, 65_536)).is_ok());
    assert_eq!(refusal(shape(0, 1, 0)), "0 blocks, but it takes 1 to 2147483647");
    assert_eq!(refusal(shape(1 << 31, 1, 0)), "2147483648 blocks, but it takes 1 to 2147483647");
    assert_eq!(refusal(shape(1, 0, 0)), "0 threads in a block, but it takes 1 to 512");
    assert_eq!(refusal(shape(1, 513, 0)), "513 threads in a block, but it takes 1 to 512");
    assert_eq!(refusal(shape(1, 1, 65_537)), "65537 bytes of dynamic shared memory, but it takes 0 to 65536");
}

#[test]
fn arguments_must_match_the_parameters_in_number_and_size() {
    let gpu = NoGpu::new();
    let launch = Launch::new(&gpu.kernel(&[8, 4]), 1, 1).reads(&gpu.buffer(1));
    assert_eq!(refusal(launch.clone()), "1 arguments, but it takes 2");
    assert_eq!(refusal(launch.clone().value(1_u32).value(1_u32)), "3 arguments, but it takes 2");
    assert_eq!(refusal(launch.value(1_u64)), "argument 1 has 8 bytes, but its parameter has 4");
}

#[test]
fn the_kernels_own_check_runs_at_every_add() {
    let gpu = NoGpu::new();
    let kernel = Kernel::new(Function::detached(&gpu.0, &[4, 8, 8]), |launch| {
        let len = launch.expect_value::<u32>(0)? as usize;
        launch.expect_reads::<u32>(1, len)?;
        launch.expect_writes::<u32>(2, len)
    });
    let (short, long) = (gpu.buffer(4), gpu.buffer(5));
    let five = || Launch::new(&kernel, 1, 1).value(5_u32);
    assert!(Graph::new().kernel("fits", five().reads(&long).writes(&long)).is_ok());
    assert_eq!(
        refusal(five().reads(&short).writes(&long)),
        "argument 1 holds 16 bytes, but the kernel uses 20"
    );
    assert_eq!(
        refusal(five().reads(&long).writes(&short)),
        "argument 2 holds 16 bytes, but the kernel uses 20"
    );
    assert_eq!(refusal(five().value(0_u64).writes(&long)), "argument 1 must be a buffer");
    assert_eq!(refusal(five().reads(&long).reads(&long)), "argument 2 must be a buffer passed with `writes`");
}

#[test]
fn a_check_sees_each_arguments_kind_length_and_value() {
    let gpu = NoGpu::new();
    let launch = gpu.launch(&[&gpu.buffer(3)], &[&gpu.buffer(0)]).value(1.5_f32);
    let seen: Vec<_> =
        launch.arguments().iter().map(|a| (a.kind(), a.byte_len(), a.value::<f32>())).collect();
    assert_eq!(
        seen,
        [
            (ArgumentKind::Reads, 12, None),
            (ArgumentKind::Writes, 0, None),
            (ArgumentKind::Value, 4, Some(1.5))
        ]
    );
    assert_eq!(launch.expect_value::<f64>(2), Err("argument 2 must be a value of 8 bytes".to_owned()));
    assert_eq!(launch.expect_condition(2), Err("argument 2 must be a condition".to_owned()));
    assert_eq!(launch.expect_value::<f32>(3), Err("argument 3 must be a value".to_owned()));
}

#[test]
fn a_copy_needs_two_buffers_of_one_length() {
    let gpu = NoGpu::new();
    let (short, long) = (gpu.buffer(4), gpu.buffer(5));
    let copy = |from, to| Graph::new().copy("save", from, to).unwrap_err().to_string();
    assert_eq!(copy(&long, &short), "node `save`: copies 5 elements to a buffer of 4");
    assert_eq!(copy(&long, &long), "node `save`: copies a buffer to itself");
}

#[test]
fn a_loop_in_which_no_kernel_takes_the_condition_is_refused() {
    let gpu = NoGpu::new();
    let endless =
        Err(Error::node("loop", "no kernel in the body takes the condition, so it would never end"));
    let mut graph = Graph::new();
    assert_eq!(graph.repeat("loop", |_, _| Ok(())), endless);
    assert_eq!(graph.repeat("loop", |body, _| body.kernel("step", gpu.launch(&[], &[])).map(drop)), endless);
    assert_eq!(graph.kernel_count(), 0);
}

#[test]
fn a_condition_is_refused_outside_its_own_loop() -> Result<()> {
    let (gpu, mut graph) = (NoGpu::new(), Graph::new());
    let mut kept = None;
    graph.repeat("first", |body, again| {
        body.kernel("decide", gpu.decide(kept.insert(again.clone()))).map(drop)
    })?;
    let stray = gpu.decide(&kept.unwrap());
    let refused =
        Err(Error::node("stray", "takes the condition of a loop that it is not in, or of another graph"));
    assert_eq!(graph.kernel("stray", stray.clone()), refused);
    assert_eq!(graph.repeat("second", |body, _| body.kernel("stray", stray).map(drop)), refused);
    Ok(())
}

#[test]
fn a_loop_within_a_loop_is_refused() {
    let nested = Graph::new().repeat("outer", |body, _| body.repeat("inner", |_, _| Ok(())).map(drop));
    assert_eq!(
        nested,
        Err(Error::node("inner", "a loop's body cannot hold another `repeat`; use `while_loop`"))
    );
}

#[test]
fn buffers_and_kernels_of_another_gpu_are_refused() -> Result<()> {
    let (gpu, other, mut graph) = (NoGpu::new(), NoGpu::new(), Graph::new());
    let (ours, theirs) = (gpu.buffer(1), other.buffer(1));
    let refused = Err(Error::OtherGpu { node: "mixed".to_owned() });
    assert_eq!(graph.kernel("mixed", gpu.launch(&[&theirs], &[])), refused);
    assert_eq!(graph.copy("mixed", &theirs, &ours), refused);

    graph.zero("first", &ours)?;
    assert_eq!(graph.zero("mixed", &theirs), refused);
    assert_eq!(graph.kernel("mixed", other.launch(&[], &[])), refused);
    assert_eq!(
        graph.repeat("loop", |body, again| body.kernel("mixed", other.decide(again)).map(drop)),
        refused
    );
    Ok(())
}

#[test]
fn reads_and_writes_past_the_end_are_refused() {
    let buffer = NoGpu::new().buffer(4);
    let past = |operation, offset, count| Err(Error::OutOfBounds { operation, offset, count, len: 4 });
    assert_eq!(buffer.write(3, &[0, 0]), past("write", 3, 2));
    assert_eq!(buffer.read(5, &mut []), past("read", 5, 0));
    assert_eq!(buffer.read(usize::MAX, &mut [0]), past("read", usize::MAX, 1));
}

#[test]
fn a_graph_keeps_its_buffers_and_kernels_until_it_is_dropped() -> Result<()> {
    let (gpu, mut graph) = (NoGpu::new(), Graph::new());
    let (kernel, buffer) = (gpu.kernel(&[8]), gpu.buffer(1));
    graph.kernel("step", Launch::new(&kernel, 1, 1).writes(&buffer))?;
    let (function, memory) =
        (Arc::downgrade(&kernel.function), Arc::downgrade(buffer.region().allocation().unwrap()));
    drop((kernel, buffer));
    assert_eq!((function.strong_count(), memory.strong_count()), (1, 1));
    drop(graph);
    assert_eq!((function.strong_count(), memory.strong_count()), (0, 0));
    Ok(())
}
