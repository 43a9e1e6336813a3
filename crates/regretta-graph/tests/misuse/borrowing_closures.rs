//! A graph outlives the frame that built it, so its closures cannot borrow from that.

use regretta_graph::{Foreign, Graph};

fn callback(graph: &mut Graph) {
    let local = vec![1];
    let _ = graph.callback("log", || println!("{local:?}"));
}

fn foreign() -> Foreign {
    let workspace = vec![1];
    Foreign::new(|_| Err(format!("{workspace:?}")))
}

fn main() {}
