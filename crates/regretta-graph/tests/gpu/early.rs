//! Kernels that start early see all that came before them.

use regretta_graph::{Buffer, Graph, Kernel, Launch, Result, Updated};

use crate::{Rig, both_ways};

const BLOCKS: u32 = 300;
const LINKS: u32 = 40;

fn declare(rig: &Rig, name: &str, check: fn(&Launch) -> Result<(), String>) -> Result<Kernel> {
    // SAFETY: the callers' checks cover every access of their kernels.
    unsafe { rig.module.kernel(name, check) }
}

/// Adds a chain in which each kernel reads what the one before it writes as it ends.
fn add_chain(rig: &Rig, graph: &mut Graph, numbers: &[Buffer<u32>; 2]) -> Result<()> {
    let shift = declare(rig, "early_shift", |launch| {
        let blocks = launch.shape().blocks as usize;
        launch.expect_reads::<u32>(1, blocks).and(launch.expect_writes::<u32>(2, blocks))
    })?;
    assert_eq!(shift.starts_early(), rig.gpu.properties().compute_capability >= (9, 0));
    for link in 0..LINKS as usize {
        let launch = Launch::new(&shift, BLOCKS, 1).value(20_000_u64);
        graph.kernel("shift", launch.reads(&numbers[link % 2]).writes(&numbers[1 - link % 2]))?;
    }
    Ok(())
}

fn zeros(rig: &Rig) -> Result<[Buffer<u32>; 2]> {
    Ok([rig.gpu.zeroed(BLOCKS as usize)?, rig.gpu.zeroed(BLOCKS as usize)?])
}

#[test]
#[ignore = "needs a GPU"]
fn a_chain_keeps_its_order_alone_in_a_child_and_in_a_loop() -> Result<()> {
    both_ways(|rig, prepare| {
        let (numbers, counter, mut chain) = (zeros(&rig)?, rig.gpu.zeroed(1)?, Graph::new());
        add_chain(&rig, &mut chain, &numbers)?;
        let mut graph = chain.clone();
        graph.child("child", &chain)?;
        graph.repeat("loop", |body, again| {
            add_chain(&rig, body, &numbers)?;
            body.kernel("count", rig.count(&counter, 3, again)).map(drop)
        })?;
        let run = prepare(graph)?;
        run()?;
        run()?;
        assert_eq!(numbers[0].to_vec()?, [2 * 5 * LINKS; BLOCKS as usize]);
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn a_chain_can_be_instantiated_for_the_device() -> Result<()> {
    let (rig, mut chain) = (Rig::open()?, Graph::new());
    add_chain(&rig, &mut chain, &zeros(&rig)?)?;
    chain.instantiate_for_device(&rig.gpu).map(drop)
}

#[test]
#[ignore = "needs a GPU"]
fn a_kernel_that_does_not_wait_never_takes_the_place_of_one_that_does() -> Result<()> {
    let (rig, mut graph) = (Rig::open()?, Graph::new());
    let counters = rig.gpu.zeroed::<u32>(32)?;
    let tick = |name| {
        let kernel =
            declare(&rig, name, |launch| launch.expect_writes::<u32>(0, launch.shape().block[0] as usize));
        kernel.map(|kernel| Launch::new(&kernel, 1, 32).writes(&counters))
    };
    graph.kernel("first", tick("early_tick")?)?;
    let second = graph.kernel("second", tick("early_tick")?)?;
    let mut executable = graph.instantiate(&rig.gpu)?;
    assert_eq!(executable.update_kernel(second, tick("early_tick")?)?, Updated::InPlace);
    executable.launch()?;
    let is_in_place = executable.update_kernel(second, tick("tick")?)? == Updated::InPlace;
    assert_eq!(is_in_place, rig.gpu.properties().compute_capability < (9, 0));
    executable.launch()?;
    assert_eq!(counters.to_vec()?, [4; 32]);
    Ok(())
}
