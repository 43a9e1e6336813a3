//! All that the crate cannot check takes `unsafe`.

use regretta_graph::{Foreign, Gpu, Graph, Module, Recorder, Recording};

fn misuse(gpu: &Gpu, module: &Module, graph: &mut Graph, recording: &Recording) {
    let _ = module.kernel("k", |_| Ok(()));
    let _ = graph.foreign("gemm", Foreign::new(|_| Ok(())));
    let _ = Recorder::begin(gpu, std::ptr::null_mut(), "step");
    let _ = recording.launch(std::ptr::null_mut());
}

fn main() {}
