use std::thread;

use regretta_graph::{Graph, Launch, Result};

use crate::both_ways;

#[test]
#[ignore = "needs a GPU"]
fn eager_and_replayed_runs_give_the_result_of_program_order() -> Result<()> {
    const LEN: u32 = 100_003;
    let times = |factor| (0..LEN).map(|i| factor * i).collect::<Vec<u32>>();
    both_ways(|rig, prepare| {
        let x = rig.gpu.upload(&times(1))?;
        let (left, right) = (rig.gpu.upload(&times(9))?, rig.gpu.zeroed(LEN as usize)?);
        let mut graph = Graph::new();
        graph.zero("left = 0", &left)?;
        graph.copy("right = x", &x, &right)?;
        graph.kernel("left = 2x", rig.axpy(2, &x, &left))?;
        graph.kernel("right = 4x", rig.axpy(3, &x, &right))?;
        graph.kernel("left = 22x", rig.axpy(5, &right, &left))?;
        graph.zero("x = 0", &x)?;
        prepare(graph)?()?;
        assert!(left.to_vec()? == times(22));
        assert!(right.to_vec()? == times(4));
        assert!(x.to_vec()? == times(0));
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn empty_graphs_and_empty_buffers_run() -> Result<()> {
    both_ways(|rig, prepare| {
        prepare(Graph::new())?()?;
        let (x, y) = (rig.gpu.upload(&[])?, rig.gpu.zeroed(0)?);
        let mut graph = Graph::new();
        graph.zero("zero", &x)?;
        graph.copy("copy", &x, &y)?;
        graph.kernel("axpy", rig.axpy(1, &x, &y))?;
        prepare(graph)?()?;
        assert_eq!(y.to_vec()?, []);
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn a_cooperative_launch_reaches_the_driver_as_one() -> Result<()> {
    both_ways(|rig, prepare| {
        let module = rig.gpu.module(include_str!("is_cooperative.ptx"))?;
        // SAFETY: the kernel writes one word.
        let kernel = unsafe { module.kernel("is_cooperative", |launch| launch.expect_writes::<u32>(0, 1)) }?;
        let answer = rig.gpu.zeroed::<u32>(1)?;
        let mut graph = Graph::new();
        graph.kernel("ask", Launch::new(&kernel, 1, 1).cooperative().writes(&answer))?;
        prepare(graph)?()?;
        assert_eq!(answer.to_vec()?, [1]);
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn inputs_and_kernels_may_be_dropped_before_a_run_and_the_graph_during_it() -> Result<()> {
    const LEN: usize = 1 << 20;
    both_ways(|rig, prepare| {
        let (x, y) = (rig.gpu.upload(&vec![1; LEN])?, rig.gpu.zeroed(LEN)?);
        let mut graph = Graph::new();
        for _ in 0..100 {
            graph.kernel("add", rig.axpy(1, &x, &y))?;
        }
        let (run, gpu) = (prepare(graph)?, rig.gpu.clone());
        drop((x, rig));
        // Had `x` been freed, this would likely take its place.
        let _decoy = gpu.upload(&vec![7_u32; LEN])?;
        run()?;
        drop(run);
        assert!(y.to_vec()? == vec![100; LEN]);
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn other_threads_can_run_read_and_drop() -> Result<()> {
    both_ways(|rig, prepare| {
        let (x, y) = (rig.gpu.upload(&[1, 2])?, rig.gpu.zeroed(2)?);
        let mut graph = Graph::new();
        graph.kernel("add", rig.axpy(1, &x, &y))?;
        let run = prepare(graph)?;
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..25).try_for_each(|_| run()).unwrap());
            }
        });
        let last_owner = thread::spawn(move || {
            drop((run, x, rig));
            y.to_vec()
        });
        assert_eq!(last_owner.join().unwrap()?, [100, 200]);
        Ok(())
    })
}
