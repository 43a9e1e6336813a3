use super::NoGpu;
use crate::{Graph, Launch, Result};

#[test]
fn a_drawing_has_every_node_edge_and_body_with_its_names_escaped() -> Result<()> {
    let (gpu, mut graph) = (NoGpu::new(), Graph::new());
    let (x, condition) = (gpu.buffer(4), graph.condition("go")?);
    graph.zero("say \"x\"\\", &x)?;
    let step = Launch::new(&gpu.kernel(&[8]), [2, 3], 64).priority(1).reads(&x);
    graph.if_else("pick", &condition, |_| Ok(()), |body| body.kernel("step", step).map(drop))?;
    let expected = r#"digraph {
  compound=true;
  node [shape=box];
  n0 [label="say \"x\"\\\na fill of 16 bytes"];
  n1 [label="pick\nan IF", shape=diamond];
  n0 -> n1;
  subgraph cluster_n1_1 {
    label="else";
    n1_1_0 [label="step\nk<<<2×3, 64>>>, priority 1"];
  }
  n1 -> n1_1_0 [style=dashed, lhead=cluster_n1_1];
}
"#;
    assert_eq!(graph.to_dot(), expected);
    Ok(())
}
