use std::mem;

use regretta_graph::{Error, Gpu, Graph, Launch, Result};

use crate::Rig;

#[test]
#[ignore = "needs a GPU"]
fn a_bad_ordinal_is_named() {
    assert!(matches!(Gpu::open(4096), Err(Error::BadOrdinal { ordinal: 4096, count: 1.., .. })));
}

#[test]
#[ignore = "needs a GPU"]
fn bad_ptx_is_refused_with_the_compilers_log() -> Result<()> {
    let gpu = Gpu::open(0)?;
    let ptx = ".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry k() { bra NOWHERE; }\n";
    let error = gpu.module(ptx).unwrap_err();
    assert!(matches!(&error, Error::InvalidPtx { log, .. } if log.contains("NOWHERE")), "{error}");
    assert!(matches!(gpu.module("a\0b"), Err(Error::InvalidPtx { .. })));
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn an_unknown_kernel_lists_the_known_ones() -> Result<()> {
    let rig = Rig::open()?;
    // SAFETY: the check accepts no launch.
    let error = unsafe { rig.module.kernel("saxpy", |_| Err(String::new())) }.unwrap_err().to_string();
    assert!(
        error.starts_with("kernel `saxpy`: not in the module, whose kernels are [axpy, tick,"),
        "{error}"
    );
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn launches_are_held_to_the_drivers_limits_and_parameter_sizes() -> Result<()> {
    let rig = Rig::open()?;
    let (kernel, shared) = (&rig.sum_shared_and_meet, rig.gpu.properties().shared_bytes_per_block);
    let (words, resident) = (rig.gpu.zeroed::<u32>(1 << 16)?, kernel.resident_blocks(32, shared)?);
    assert_eq!(resident, rig.gpu.properties().multiprocessors);
    assert_eq!(kernel.resident_blocks(32, shared + 1)?, 0);

    let launch = |blocks, threads, bytes| {
        Launch::new(kernel, blocks, threads).shared_bytes(bytes).cooperative().writes(&words).writes(&words)
    };
    Graph::new().kernel("largest", launch(resident, 32, shared).value(0_u32))?;
    for (launch, cause) in [
        (launch(0, 32, 0).value(0_u32), "0 blocks"),
        (launch(1, 1025, 0).value(0_u32), "1025 threads"),
        (launch(1, 32, shared + 1).value(0_u32), "bytes of dynamic shared memory"),
        (launch(resident + 1, 32, shared).value(0_u32), "fit at once"),
        (launch(1, 32, 0), "2 arguments, but it takes 3"),
        (launch(1, 32, 0).value(0_u64), "its parameter has 4"),
        (launch(1, 32, 0).value(1_u32), "room for its words"),
    ] {
        let error = Graph::new().kernel("bad", launch).unwrap_err().to_string();
        assert!(error.starts_with("node `bad`") && error.contains(cause), "{error}");
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_graph_does_not_run_on_another_gpu() -> Result<()> {
    let (gpu, other, mut graph) = (Gpu::open(0)?, Gpu::open(0)?, Graph::new());
    graph.zero("clear", &gpu.zeroed::<u8>(1)?)?;
    let refused = graph.run_eagerly(&other).unwrap_err();
    assert!(matches!(&refused, Error::OtherGpu { node, .. } if node == "clear"), "{refused}");
    assert_eq!(graph.instantiate(&other).unwrap_err(), refused);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_body_taken_out_of_its_loop_does_not_run() -> Result<()> {
    let (rig, mut taken) = (Rig::open()?, Graph::new());
    let emptied = Graph::new().repeat("loop", |body, again| {
        body.kernel("count", rig.count(&rig.gpu.zeroed(1)?, 1, again))?;
        mem::swap(body, &mut taken);
        Ok(())
    });
    assert!(matches!(emptied, Err(Error::InvalidNode { node, .. }) if node == "loop"));
    assert!(matches!(taken.run_eagerly(&rig.gpu), Err(Error::InvalidNode { node, .. }) if node == "count"));
    assert!(matches!(taken.instantiate(&rig.gpu), Err(Error::InvalidNode { node, .. }) if node == "count"));
    Ok(())
}
