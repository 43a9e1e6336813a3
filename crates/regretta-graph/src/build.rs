//! Turns a description into one of the driver's graphs.

use std::sync::Arc;

use crate::driver::{BuiltGraph, Context, GraphBuilder, NodeHandle, Place, Scope};
use crate::graph::{Branching, Kind, Node, Work};
use crate::{Error, Graph, Result};

/// The CUDA version that brought ELSE and SWITCH.
const MANY_BODIES: (u32, u32) = (12, 8);

/// What a node became in the driver.
#[derive(Debug, Clone, Default)]
pub(crate) struct Handles {
    /// Those that a later node waits for. Only captured work has more or fewer than one.
    pub(crate) last: Vec<NodeHandle>,
    /// For each body of a loop or a branch, its nodes.
    pub(crate) bodies: Vec<Vec<Handles>>,
}

impl Graph {
    pub(crate) fn build(&self, context: &Arc<Context>) -> Result<(BuiltGraph, Vec<Handles>)> {
        self.check_driver(context.properties().driver_version)?;
        if context.properties().is_under_mps {
            self.check_for_mps()?;
        }
        let mut builder = GraphBuilder::new(context)?;
        builder.graph.bindings.handles = vec![0; self.condition_slots];
        builder.graph.bindings.transients = vec![0; self.transient_slots];
        let root = builder.root();
        let handles = add_nodes(self, &mut builder, context, root)?;
        Ok((builder.graph, handles))
    }

    pub(crate) fn check_driver(&self, found: (u32, u32)) -> Result<()> {
        let is_late = |work: &Work| work.kind() == Kind::Branch(Branching::Switch) || work.graphs().len() > 1;
        match (found < MANY_BODIES).then(|| self.find(&is_late)).flatten() {
            Some(Node { name, work }) => {
                let feature = if work.kind() == Kind::Branch(Branching::If) { "an ELSE" } else { "a SWITCH" };
                Err(Error::Unsupported { node: name.clone(), feature, needs: MANY_BODIES, found })
            }
            None => Ok(()),
        }
    }

    /// CUDA's programming guide permits cooperative launches in a conditional body "so long as MPS is not in use".
    fn check_for_mps(&self) -> Result<()> {
        let is_cooperative =
            |work: &Work| matches!(work, Work::Kernel(launch) if launch.get().shape().cooperative);
        for node in &self.nodes {
            // A child graph is checked when it is built.
            let Work::Branch { bodies, .. } = &node.work else { continue };
            if let Some(kernel) = bodies.iter().find_map(|body| body.find(&is_cooperative)) {
                let problem = format!(
                    "the GPU is shared through MPS, under which CUDA forbids a cooperative launch in the body \
                     of `{}`; run the graph eagerly, or launch the kernel outside the body",
                    node.name
                );
                return Err(Error::node(&kernel.name, problem));
            }
        }
        Ok(())
    }
}

fn add_nodes(
    graph: &Graph,
    builder: &mut GraphBuilder<'_>,
    context: &Arc<Context>,
    scope: Scope,
) -> Result<Vec<Handles>> {
    for own in graph.conditions.iter().filter(|known| known.is_own) {
        builder.condition(scope, own.condition.slot, own.initial)?;
    }
    let mut handles = vec![Handles::default(); graph.nodes.len()];
    for &id in graph.edges.order() {
        let Node { name, work } = &*graph.nodes[id.0];
        let mut after = Vec::new();
        // Captured work that launched nothing stands for its own dependencies, which the driver takes only once.
        for &handle in graph.dependencies(id).iter().flat_map(|earlier| &handles[earlier.0].last) {
            after.extend((!after.contains(&handle)).then_some(handle));
        }
        let (place, mut inner) = (Place { scope, after, name }, Vec::new());
        let node = match work {
            Work::Kernel(launch) if graph.starts_early(id) => builder.early_kernel(&place, launch),
            Work::Kernel(launch) => builder.kernel(&place, launch),
            Work::Copy { from, to } => builder.copy(&place, from, to),
            Work::Fill { to, pattern } => builder.fill(&place, to, *pattern),
            Work::Host(call) => builder.host(&place, call),
            Work::Child(child) => builder.child(&place, child.build(context)?.0),
            Work::Empty => place.add_empty(),
            Work::Record(event) => builder.record(&place, &event.0),
            Work::Wait(event) => builder.wait(&place, &event.0),
            Work::Allocate { memory, slot } => builder.allocate(&place, *slot, memory.bytes),
            Work::Free { slot, .. } => builder.free(&place, *slot),
            Work::Branch { kind, condition, bodies } => {
                let (node, scopes) = builder.branch(&place, *kind, condition.slot, bodies.len())?;
                for (body, scope) in bodies.iter().zip(scopes) {
                    inner.push(add_nodes(body, builder, context, scope)?);
                }
                Ok(node)
            }
            Work::Foreign(work) => {
                handles[id.0].last = builder.capture(&place, work.is_apart, &|stream, bindings| {
                    work.enqueue(context, stream, bindings)
                })?;
                continue;
            }
        };
        handles[id.0] = Handles { last: vec![node?], bodies: inner };
    }
    Ok(handles)
}
