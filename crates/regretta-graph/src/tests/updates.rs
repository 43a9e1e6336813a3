use super::NoGpu;
use crate::update::Changes;
use crate::{Buffer, Graph, Result};

/// A fill, then a kernel in a child, then a kernel.
fn plain(gpu: &NoGpu, filled: &Buffer<u32>, child: &Graph, priority: u8) -> Result<Graph> {
    let mut graph = Graph::new();
    graph.zero("fill", filled)?;
    graph.child("child", child)?;
    graph.kernel("last", gpu.launch(&[], &[]).priority(priority))?;
    Ok(graph)
}

/// The ways to the kernels that changed and the first other node that did, or why there is no update.
fn changes(old: &Graph, new: &Graph) -> String {
    match Changes::between(old, new) {
        Ok(Changes { kernels, other }) => {
            format!("{:?} {other:?}", Vec::from_iter(kernels.iter().map(|kernel| &kernel.0)))
        }
        Err(reason) => reason,
    }
}

#[test]
fn a_change_takes_the_cheapest_way_that_it_can() -> Result<()> {
    let gpu = NoGpu::new();
    let [x, y] = gpu.buffers();
    let child = |reads: &[&Buffer<u32>]| {
        let mut child = Graph::new();
        child.kernel("inner", gpu.launch(reads, &[])).map(|_| child)
    };
    let inner = child(&[])?;
    let old = plain(&gpu, &x, &inner, 0)?;
    assert_eq!(changes(&old, &old.clone()), "[] None");
    assert_eq!(changes(&old, &plain(&gpu, &x, &inner, 0)?), "[[2]] None");
    assert_eq!(changes(&old, &plain(&gpu, &y, &inner, 0)?), "[[2]] Some(\"fill\")");
    assert_eq!(changes(&old, &plain(&gpu, &x, &child(&[&y])?, 0)?), "[[2]] Some(\"inner\")");
    assert_eq!(changes(&old, &plain(&gpu, &x, &child(&[&x])?, 0)?), "`child` waits for other nodes");
    assert!(changes(&old, &plain(&gpu, &x, &inner, 1)?).starts_with("`last` changed its priority"));
    assert_eq!(changes(&old, &inner), "it has 1 nodes where it had 3");
    let mut other = Graph::new();
    other.empty("idle")?;
    assert_eq!(changes(&inner, &other), "`idle` is an empty node and was a kernel");
    Ok(())
}

#[test]
fn beside_a_loop_kernels_change_in_place_and_nothing_else_does() -> Result<()> {
    let gpu = NoGpu::new();
    let [x, y] = gpu.buffers();
    let looping = |filled| {
        let mut graph = Graph::new();
        graph.zero("fill", filled)?;
        graph.repeat("loop", |body, again| body.kernel("decide", gpu.decide(again)).map(drop)).map(|_| graph)
    };
    assert_eq!(changes(&looping(&x)?, &looping(&x)?), "[[1, 0, 0]] None");
    assert_eq!(
        changes(&looping(&x)?, &looping(&y)?),
        "`fill` changed, and beside `loop`, a WHILE, only kernels can"
    );
    Ok(())
}
