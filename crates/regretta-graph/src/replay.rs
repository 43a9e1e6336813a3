//! Turns a description into a CUDA graph.

use crate::driver::{GraphBuilder, GraphExec, Place, Scope};
use crate::graph::Work;
use crate::{Gpu, Graph, NodeId, Result};

/// An instantiated graph. It keeps alive all that it touches, and dropping it waits for its launches.
#[derive(Debug)]
pub struct Executable(GraphExec);

impl Executable {
    /// Starts one replay, after all work launched before. It neither waits nor allocates.
    pub fn launch(&self) -> Result<()> {
        self.0.launch()
    }
}

impl Graph {
    /// Builds the CUDA graph and uploads it. Nodes added later do not change the result.
    pub fn instantiate(&self, gpu: &Gpu) -> Result<Executable> {
        self.check_runs_on(gpu)?;
        let mut builder = GraphBuilder::new(&gpu.context)?;
        let root = builder.root();
        add_nodes(self, &mut builder, root)?;
        builder.instantiate().map(Executable)
    }
}

fn add_nodes(graph: &Graph, builder: &mut GraphBuilder<'_>, scope: Scope) -> Result<()> {
    let mut handles = Vec::with_capacity(graph.nodes.len());
    for (index, node) in graph.nodes.iter().enumerate() {
        let after = graph.dependencies(NodeId(index)).iter().map(|earlier| handles[earlier.0]).collect();
        let place = Place { scope, after, name: &node.name };
        handles.push(match &node.work {
            Work::Kernel(launch) => builder.kernel(&place, launch)?,
            Work::Copy { from, to } => builder.copy(&place, from, to)?,
            Work::Zero(memory) => builder.zero(&place, memory)?,
            Work::Repeat(body) => {
                let (handle, inner) = builder.repeat(&place)?;
                add_nodes(body, builder, inner)?;
                handle
            }
        });
    }
    Ok(())
}
