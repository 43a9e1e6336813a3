//! A free and a join use up their handle, and an update needs the only one.

use regretta_graph::{Executable, Graph, Stream, Transient};

fn after_free(graph: &mut Graph, scratch: Transient<u32>) {
    let _ = graph.free("free", scratch);
    let _ = graph.zero("late", &scratch);
}

fn after_join(main: &mut Stream<'_>) {
    let side = main.fork("side");
    main.join(side);
    let _ = side.fork("late");
}

fn while_shared(executable: &Executable, graph: &Graph) {
    let _ = executable.update(graph);
}

fn main() {}
