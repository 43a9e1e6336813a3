use regretta_graph::{Graph, Result};

use crate::both_ways;

#[test]
#[ignore = "needs a GPU"]
fn an_if_an_else_and_a_switch_run_the_body_that_a_kernel_chose() -> Result<()> {
    both_ways(|rig, prepare| {
        let (choice, taken, mut graph) = (rig.gpu.zeroed(1)?, rig.gpu.zeroed::<u32>(3)?, Graph::new());
        let mark =
            |body: &mut Graph, at: usize, value| body.fill("mark", &taken.slice(at..=at)?, value).map(drop);
        graph.zero("clear", &taken)?;
        let conditions = [graph.condition("if")?, graph.condition("else")?, graph.condition("switch")?];
        conditions
            .iter()
            .try_for_each(|condition| graph.kernel("choose", rig.choose(&choice, condition)).map(drop))?;
        graph.if_then("if", &conditions[0], |body| mark(body, 0, 1))?;
        graph.if_else("else", &conditions[1], |body| mark(body, 1, 1), |body| mark(body, 1, 2))?;
        graph.switch("switch", &conditions[2], 4, |case, body| {
            if case == 1 { Ok(()) } else { mark(body, 2, 10 + case as u32) }
        })?;
        let run = prepare(graph)?;
        for (value, expected) in
            [(0, [0, 2, 10]), (3, [1, 1, 13]), (1, [1, 1, 0]), (4, [1, 1, 0]), (2, [1, 1, 12])]
        {
            choice.write(0, &[value])?;
            run()?;
            assert_eq!(taken.to_vec()?, expected, "for {value}");
        }
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn a_condition_is_zero_at_the_start_of_each_run_also_within_a_body() -> Result<()> {
    both_ways(|rig, prepare| {
        let (one, sum, mut graph) = (rig.gpu.upload(&[1])?, rig.gpu.zeroed(1)?, Graph::new());
        let (early, outer) = (graph.condition("early")?, graph.condition("outer")?);
        graph.if_then("early", &early, |body| body.kernel("add", rig.axpy(1, &one, &sum)).map(drop))?;
        graph.kernel("too late", rig.choose(&one, &early))?;
        graph.kernel("enter", rig.choose(&one, &outer))?;
        graph.if_then("outer", &outer, |body| {
            let inner = body.condition("inner")?;
            body.if_then("inner", &inner, |body| body.kernel("add", rig.axpy(10, &one, &sum)).map(drop))?;
            body.kernel("too late", rig.choose(&one, &inner))?;
            body.kernel("add", rig.axpy(100, &one, &sum)).map(drop)
        })?;
        let run = prepare(graph)?;
        run().and_then(|()| run())?;
        assert_eq!(sum.to_vec()?, [200]);
        Ok(())
    })
}
