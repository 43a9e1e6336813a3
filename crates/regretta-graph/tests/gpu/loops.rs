use regretta_graph::{Graph, Launch, Result};

use crate::both_ways;

#[test]
#[ignore = "needs a GPU"]
fn a_loop_takes_its_turns_on_every_run() -> Result<()> {
    both_ways(|rig, prepare| {
        for turns in [1, 2, 100] {
            let (one, counter) = (rig.gpu.upload(&[1])?, rig.gpu.zeroed(1)?);
            let (sum, result) = (rig.gpu.zeroed(1)?, rig.gpu.zeroed(1)?);
            let mut graph = Graph::new();
            graph.zero("before", &sum)?;
            graph.repeat("loop", |body, again| {
                body.kernel("add", rig.axpy(3, &one, &sum))?;
                body.kernel("count", rig.count(&counter, turns, again)).map(drop)
            })?;
            graph.copy("after", &sum, &result)?;
            let run = prepare(graph)?;
            for runs in 1..=3 {
                run()?;
                assert_eq!(counter.to_vec()?, [runs * turns]);
                assert_eq!(result.to_vec()?, [3 * turns]);
            }
        }
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn each_loops_condition_starts_true_and_stays_so_until_cleared() -> Result<()> {
    both_ways(|rig, prepare| {
        let counter = rig.gpu.zeroed::<u32>(1)?;
        let mut graph = Graph::new();
        for multiple in [5_u32, 7] {
            graph.repeat("loop", |body, again| {
                let launch = Launch::new(&rig.count_and_only_clear, 1, 1).writes(&counter).value(multiple);
                body.kernel("count", launch.condition(again)).map(drop)
            })?;
        }
        let run = prepare(graph)?;
        for expected in [7, 14, 21, 28, 35, 42] {
            run()?;
            assert_eq!(counter.to_vec()?, [expected]);
        }
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn a_body_can_copy_and_zero() -> Result<()> {
    both_ways(|rig, prepare| {
        let (value, scratch, counter) = (rig.gpu.upload(&[1])?, rig.gpu.zeroed(1)?, rig.gpu.zeroed(1)?);
        let mut graph = Graph::new();
        graph.repeat("triple", |body, again| {
            body.zero("clear", &scratch)?;
            body.kernel("multiply", rig.axpy(3, &value, &scratch))?;
            body.copy("keep", &scratch, &value)?;
            body.kernel("count", rig.count(&counter, 4, again)).map(drop)
        })?;
        prepare(graph)?()?;
        assert_eq!(value.to_vec()?, [81]);
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn a_body_can_hold_a_cooperative_launch_with_over_48_kb_of_shared_memory() -> Result<()> {
    const WORDS: u32 = 15_000;
    both_ways(|rig, prepare| {
        let blocks = rig.sum_shared_and_meet.resident_blocks(128, 4 * WORDS)?;
        assert!(blocks >= rig.gpu.properties().multiprocessors);
        let totals = rig.gpu.zeroed::<u32>(blocks as usize)?;
        let (arrivals, counter) = (rig.gpu.zeroed::<u32>(1)?, rig.gpu.zeroed(1)?);
        let mut graph = Graph::new();
        graph.repeat("loop", |body, again| {
            let launch =
                Launch::new(&rig.sum_shared_and_meet, blocks, 128).shared_bytes(4 * WORDS).cooperative();
            body.kernel("sum", launch.writes(&totals).writes(&arrivals).value(WORDS))?;
            body.kernel("count", rig.count(&counter, 3, again)).map(drop)
        })?;
        prepare(graph)?()?;
        assert_eq!(totals.to_vec()?, vec![3 * (0..WORDS).sum::<u32>(); blocks as usize]);
        assert_eq!(arrivals.to_vec()?, [3 * blocks]);
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn while_loops_nest_and_may_take_no_turn() -> Result<()> {
    both_ways(|rig, prepare| {
        let (enter, one, sum) = (rig.gpu.zeroed(1)?, rig.gpu.upload(&[1])?, rig.gpu.zeroed(1)?);
        let (counters, mut graph) = ([rig.gpu.zeroed(1)?, rig.gpu.zeroed(1)?], Graph::new());
        graph.repeat("outer", |body, again| {
            let inner = body.condition("inner")?;
            body.kernel("enter", rig.choose(&enter, &inner))?;
            body.while_loop("inner", &inner, |body| {
                body.kernel("add", rig.axpy(1, &one, &sum))?;
                body.kernel("count", rig.count(&counters[0], 4, &inner)).map(drop)
            })?;
            body.kernel("count", rig.count(&counters[1], 3, again)).map(drop)
        })?;
        let run = prepare(graph)?;
        run()?;
        assert_eq!(sum.to_vec()?, [0]);
        enter.write(0, &[1])?;
        run()?;
        assert_eq!(sum.to_vec()?, [12]);
        Ok(())
    })
}
