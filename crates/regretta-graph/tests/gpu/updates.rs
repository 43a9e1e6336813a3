use regretta_graph::{Graph, Result, Updated};

use crate::Rig;

fn reason(updated: Updated) -> String {
    let Updated::Reinstantiated { reason, .. } = updated else { panic!("{updated:?}") };
    reason
}

#[test]
#[ignore = "needs a GPU"]
fn one_kernel_takes_new_arguments_in_place_unless_they_change_its_edges() -> Result<()> {
    let (rig, mut graph) = (Rig::open()?, Graph::new());
    let (x, y) = (rig.gpu.zeroed(1)?, rig.gpu.zeroed(1)?);
    graph.fill("fill", &x, 100)?;
    let add = graph.kernel("add", rig.axpy(1, &rig.gpu.upload(&[1])?, &y))?;
    let mut executable = graph.instantiate(&rig.gpu)?;
    drop(graph);
    // The launch before each update is still under way, on a buffer that only the graph holds.
    executable.launch()?;
    assert_eq!(executable.update_kernel(add, rig.axpy(2, &rig.gpu.upload(&[5])?, &y))?, Updated::InPlace);
    executable.launch()?;
    assert!(
        executable
            .update_kernel(add, rig.axpy_on(1, &x, &y, 2))
            .unwrap_err()
            .to_string()
            .contains("holds 4 bytes")
    );
    assert_eq!(reason(executable.update_kernel(add, rig.axpy(1, &x, &y))?), "`add` waits for other nodes");
    executable.launch()?;
    assert_eq!(executable.update_kernel(add, rig.axpy(10, &x, &y))?, Updated::InPlace);
    executable.launch()?;
    assert_eq!(y.to_vec()?, [1111]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_whole_graph_is_updated_in_place_or_instantiated_anew() -> Result<()> {
    let rig = Rig::open()?;
    let (x, y, pinned) = (rig.gpu.zeroed(1)?, rig.gpu.zeroed(1)?, rig.gpu.pinned::<u32>(1)?);
    let describe = |filled, inner, outer, called: u32| {
        let (mut graph, mut child) = (Graph::new(), Graph::new());
        child.kernel("inner", rig.axpy(inner, &x, &y))?;
        graph.fill("fill", &x, filled)?;
        graph.child("child", &child)?;
        let last = graph.kernel("outer", rig.axpy(outer, &x, &y))?;
        graph.host("call", &pinned, move |elements| elements[0] += called).map(|_| (graph, last))
    };
    let (first, last) = describe(1, 1, 2, 1)?;
    let mut executable = first.instantiate(&rig.gpu)?;
    drop(first);
    executable.launch()?;
    assert_eq!(executable.update(&describe(10, 3, 4, 20)?.0)?, Updated::InPlace);
    executable.launch()?;
    assert_eq!(executable.update_kernel(last, rig.axpy(97, &x, &y))?, Updated::InPlace);
    executable.launch()?;
    assert_eq!((y.to_vec()?, pinned.to_vec()?), (vec![1073], vec![41]));

    let mut longer = executable.graph().clone();
    longer.zero("more", &y)?;
    assert_eq!(reason(executable.update(&longer)?), "it has 5 nodes where it had 4");
    executable.launch()?;
    assert_eq!(y.to_vec()?, [0]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn kernels_within_a_loop_and_on_an_allocation_are_updated_too() -> Result<()> {
    let rig = Rig::open()?;
    let (sum, counter) = (rig.gpu.zeroed::<u32>(1)?, rig.gpu.zeroed(1)?);
    let describe = |filled, factor, turns| {
        let mut graph = Graph::new();
        let scratch = graph.allocate::<u32>("scratch", 1)?;
        graph.fill("fill", &scratch, filled)?;
        graph.zero("start", &counter)?;
        graph.repeat("loop", |body, again| {
            body.kernel("add", rig.axpy_on(factor, &scratch, &sum, 1))?;
            body.kernel("count", rig.count(&counter, turns, again)).map(drop)
        })?;
        graph.free("free", scratch).map(|_| graph)
    };
    let mut executable = describe(1, 1, 1)?.instantiate(&rig.gpu)?;
    executable.launch()?;
    assert_eq!(executable.update(&describe(1, 20, 1)?)?, Updated::InPlace);
    executable.launch()?;
    assert!(reason(executable.update(&describe(300, 1, 1)?)?).contains("`fill`"));
    executable.launch()?;
    assert_eq!(sum.to_vec()?, [321]);
    Ok(())
}
