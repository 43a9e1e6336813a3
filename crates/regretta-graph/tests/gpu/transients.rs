use regretta_graph::{Graph, Instantiation, Result};

use crate::{Rig, both_ways};

#[test]
#[ignore = "needs a GPU"]
fn an_allocation_serves_the_nodes_up_to_its_free() -> Result<()> {
    both_ways(|rig, prepare| {
        let (sum, mut graph) = (rig.gpu.zeroed::<u32>(4)?, Graph::new());
        let (scratch, nothing) = (graph.allocate::<u32>("scratch", 8)?, graph.allocate::<u16>("nothing", 0)?);
        graph.fill("three", &scratch, 3)?;
        graph.copy("keep", &sum.slice(..2)?, &scratch.slice(6..)?)?;
        graph.kernel("add", rig.axpy_on(1, &scratch.slice(4..)?, &sum, 4))?;
        graph.free("free", scratch)?;
        graph.free("free nothing", nothing)?;
        let run = prepare(graph)?;
        (0..3).try_for_each(|_| run())?;
        assert_eq!(sum.to_vec()?, [9, 9, 9, 9]);
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn what_is_not_freed_needs_auto_free_and_can_be_read_until_the_next_launch() -> Result<()> {
    let (rig, mut graph) = (Rig::open()?, Graph::new());
    let result = graph.allocate::<u16>("result", 1 << 20)?;
    graph.fill("fill", &result, 0x0102)?;
    assert!(graph.instantiate(&rig.gpu).unwrap_err().to_string().contains("`result`: is never freed"));
    graph.run_eagerly(&rig.gpu)?;

    let mut options = Instantiation::default();
    (options.auto_free, options.upload) = (true, false);
    let (executable, twin) =
        (graph.instantiate_with(&rig.gpu, options)?, graph.instantiate_with(&rig.gpu, options)?);
    assert!(executable.to_vec(&result).is_err());
    (0..3).try_for_each(|_| executable.launch().and(twin.launch()))?;
    assert!(executable.to_vec(&result)?.iter().all(|&element| element == 0x0102));
    Ok(())
}
