//! Graphs within graphs, and graphs that the device launches.

use regretta_graph::{Graph, Launch, Result};

use crate::{Rig, both_ways};

#[test]
#[ignore = "needs a GPU"]
fn a_child_runs_as_often_as_it_is_added_and_a_clone_goes_its_own_way() -> Result<()> {
    both_ways(|rig, prepare| {
        let (one, sum, mut child, mut graph) =
            (rig.gpu.upload(&[1])?, rig.gpu.zeroed(1)?, Graph::new(), Graph::new());
        child.kernel("add", rig.axpy(1, &one, &sum))?;
        graph.child("once", &child)?;
        graph.child("nothing", &Graph::new())?;
        let mut longer = graph.clone();
        let condition = longer.condition("go")?;
        longer.kernel("choose", rig.choose(&one, &condition))?;
        longer.if_then("if", &condition, |body| body.child("twice", &child).map(drop))?;
        drop(child);
        [prepare(graph)?, prepare(longer.clone())?, prepare(longer)?].iter().try_for_each(|run| run())?;
        assert_eq!(sum.to_vec()?, [5]);
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn a_kernel_launches_a_graph_at_once_or_at_the_tail() -> Result<()> {
    let rig = Rig::open()?;
    let check = |launch: &Launch| launch.expect_graph(0).and(launch.expect_writes::<u32>(2, 1));
    // SAFETY: it launches its graph, and updates the first element of its buffer.
    let launcher = unsafe { rig.gpu.module(include_str!("launcher.ptx"))?.kernel("launch", check) }?;
    for at_tail in [0_u32, 1] {
        let (sum, launches, mut inner, mut outer) =
            (rig.gpu.zeroed(1)?, rig.gpu.zeroed::<u32>(1)?, Graph::new(), Graph::new());
        inner.kernel("add", rig.axpy(5, &rig.gpu.upload(&[1])?, &sum))?;
        let launch = Launch::new(&launcher, 1, 1).graph(&inner.instantiate_for_device(&rig.gpu)?);
        outer.kernel("launch", launch.value(at_tail).writes(&launches))?;
        assert!(outer.run_eagerly(&rig.gpu).unwrap_err().to_string().contains("only a replay"));
        let executable = outer.instantiate(&rig.gpu)?;
        drop((inner, outer));
        (0..3).try_for_each(|_| executable.launch())?;
        assert_eq!((launches.to_vec()?, sum.to_vec()?), (vec![3], vec![15]));
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn grids_and_blocks_have_three_dimensions() -> Result<()> {
    both_ways(|rig, prepare| {
        // SAFETY: it updates two elements.
        let kernel =
            unsafe { rig.module.kernel("count_threads", |launch| launch.expect_writes::<u32>(0, 2)) }?;
        let (counts, mut graph) = (rig.gpu.zeroed::<u32>(2)?, Graph::new());
        graph.kernel("count", Launch::new(&kernel, [2, 3, 5], [4, 7, 2]).writes(&counts))?;
        prepare(graph)?()?;
        assert_eq!(counts.to_vec()?, [2 * 5 * 4 * 2, 2 * 3 * 4 * 7]);
        Ok(())
    })
}
