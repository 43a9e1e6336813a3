//! What a host node or a capture is lent does not outlive the loan.

use std::sync::mpsc::SyncSender;

use regretta_graph::{Graph, HostBuffer};

fn elements(graph: &mut Graph, pinned: &HostBuffer<u32>, out: SyncSender<&'static mut [u32]>) {
    let _ = graph.host("leak", pinned, move |elements| out.send(elements).unwrap());
}

fn stream(graph: &mut Graph) {
    let mut kept = None;
    let _ = graph.capture("step", |main| Ok(kept = Some(main.fork("side"))));
}

fn main() {}
