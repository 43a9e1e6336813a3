use super::NoGpu;
use crate::{Graph, NodeId, Result};

#[test]
fn readers_wait_for_the_writer_but_not_for_each_other() -> Result<()> {
    let (gpu, mut graph) = (NoGpu::new(), Graph::new());
    let [a, b] = gpu.buffers();
    let write = graph.zero("write", &a)?;
    let read = graph.kernel("read", gpu.launch(&[&a], &[]))?;
    let copy = graph.copy("copy", &a, &b)?;
    assert_eq!(graph.dependencies(read), [write]);
    assert_eq!(graph.dependencies(copy), [write]);
    Ok(())
}

#[test]
fn a_writer_waits_for_every_reader_before_it() -> Result<()> {
    let (gpu, mut graph) = (NoGpu::new(), Graph::new());
    let [a] = gpu.buffers();
    let first = graph.kernel("first", gpu.launch(&[&a], &[]))?;
    let second = graph.kernel("second", gpu.launch(&[&a], &[]))?;
    let write = graph.kernel("write", gpu.launch(&[], &[&a]))?;
    assert_eq!(graph.dependencies(write), [first, second]);
    Ok(())
}

#[test]
fn a_writer_waits_for_the_last_writer_through_any_clone_of_the_buffer() -> Result<()> {
    let (gpu, mut graph) = (NoGpu::new(), Graph::new());
    let [a, b] = gpu.buffers();
    let alias = b.clone();
    let copy = graph.copy("copy", &a, &b)?;
    let zero = graph.zero("zero", &alias)?;
    assert_eq!(graph.dependencies(zero), [copy]);
    Ok(())
}

#[test]
fn a_node_that_takes_a_buffer_twice_does_not_wait_for_itself() -> Result<()> {
    let (gpu, mut graph) = (NoGpu::new(), Graph::new());
    let [a] = gpu.buffers();
    let node = graph.kernel("in place", gpu.launch(&[&a], &[&a, &a]))?;
    assert_eq!(graph.dependencies(node), []);
    Ok(())
}

#[test]
fn a_loop_is_ordered_by_what_its_body_uses() -> Result<()> {
    let (gpu, mut graph) = (NoGpu::new(), Graph::new());
    let [input, output, unrelated] = gpu.buffers();
    let prepare = graph.zero("prepare", &input)?;
    graph.zero("unrelated", &unrelated)?;
    let repeat = graph.repeat("loop", |body, again| {
        body.kernel("step", gpu.launch(&[&input], &[&output]))?;
        body.kernel("decide", gpu.decide(again)).map(drop)
    })?;
    let reads_input = graph.kernel("reads input", gpu.launch(&[&input], &[]))?;
    let reads_output = graph.kernel("reads output", gpu.launch(&[&output], &[]))?;
    assert_eq!(graph.dependencies(repeat), [prepare]);
    assert_eq!(graph.dependencies(reads_input), [prepare]);
    assert_eq!(graph.dependencies(reads_output), [repeat]);
    assert_eq!(graph.kernel_count(), 4);
    Ok(())
}

#[test]
fn kernels_that_set_one_condition_do_not_overlap() -> Result<()> {
    let gpu = NoGpu::new();
    let repeat = Graph::new().repeat("loop", |body, again| {
        let first = body.kernel("first", gpu.decide(again))?;
        let second = body.kernel("second", gpu.decide(again))?;
        assert_eq!(body.dependencies(second), [first]);
        Ok(())
    });
    repeat.map(drop)
}

/// Holds the edges of random graphs to the definition, with sets of buffers and of nodes as bit masks.
#[test]
fn edges_order_exactly_the_conflicting_nodes_and_none_is_implied() -> Result<()> {
    let gpu = NoGpu::new();
    let buffers = gpu.buffers::<8>();
    let chosen = |mask: u64| (0..8).filter(|i| mask >> i & 1 == 1).map(|i| &buffers[i]).collect::<Vec<_>>();
    let mut state = 1_u64;
    let mut random = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        state >> 56
    };
    for _ in 0..100 {
        let mut graph = Graph::new();
        let (mut uses, mut ancestors) = (Vec::<(u64, u64)>::new(), Vec::<u64>::new());
        for _ in 0..40 {
            let (reads, writes) = (random() & random(), random() & random() & random());
            let node = graph.kernel("node", gpu.launch(&chosen(reads), &chosen(writes)))?;

            let conflicts = |&i: &usize| uses[i].1 & (reads | writes) != 0 || uses[i].0 & writes != 0;
            let conflicting: Vec<_> = (0..uses.len()).filter(conflicts).collect();
            let implied = conflicting.iter().fold(0, |mask, &i| mask | ancestors[i]);
            let direct = conflicting.iter().filter(|&i| implied >> i & 1 == 0);
            assert_eq!(graph.dependencies(node), direct.map(|&i| NodeId(i, 0)).collect::<Vec<_>>());

            ancestors.push(conflicting.iter().fold(implied, |mask, &i| mask | 1 << i));
            uses.push((reads, writes));
        }
    }
    Ok(())
}

#[test]
fn a_kernel_starts_early_only_after_one_other_kernel() -> Result<()> {
    let (gpu, mut graph) = (NoGpu::new(), Graph::new());
    let [a, b] = gpu.buffers();
    let early = |mut launch: crate::Launch| {
        launch.kernel.starts_early = true;
        launch
    };
    let nodes = [
        graph.kernel("first", early(gpu.launch(&[], &[&a])))?,
        graph.kernel("plain", gpu.launch(&[], &[&a]))?,
        graph.kernel("after a kernel", early(gpu.launch(&[], &[&a])))?,
        graph.zero("zero", &b)?,
        graph.kernel("after a memset", early(gpu.launch(&[], &[&b])))?,
        graph.kernel("after two", early(gpu.launch(&[&a], &[&b])))?,
    ];
    assert_eq!(nodes.map(|node| graph.starts_early(node)), [false, false, true, false, false, false]);
    Ok(())
}
