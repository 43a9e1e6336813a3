//! Changes an instantiated graph, in the cheapest way that the change allows.

use std::sync::Arc;

use crate::build::Handles;
use crate::driver::NodeHandle;
use crate::graph::{Kind, Node, Work};
use crate::replay::Instance;
use crate::validate::CheckedLaunch;
use crate::{Executable, Graph, Launch, NodeId, Result, nvtx};

/// What an update took. Launches that are under way keep their old arguments either way.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Updated {
    /// The instantiated graph was changed.
    InPlace,
    /// It was instantiated anew.
    #[non_exhaustive]
    Reinstantiated {
        /// Why, in words for people.
        reason: String,
    },
}

/// How two descriptions of one topology differ.
#[derive(Debug, Default)]
pub(crate) struct Changes<'a> {
    /// Each with the way to it: a node's index, then for a loop or a branch a body's and a node's, and so on.
    pub(crate) kernels: Vec<(Vec<usize>, &'a str, &'a CheckedLaunch)>,
    /// The first other node that differs.
    pub(crate) other: Option<&'a str>,
}

impl<'a> Changes<'a> {
    /// Or why the two cannot share an instantiation.
    pub(crate) fn between(old: &Graph, new: &'a Graph) -> Result<Self, String> {
        let mut changes = Self::default();
        changes.collect(old, new, Some(&[]))?;
        let is_fixed = |work: &Work| matches!(work.kind(), Kind::Branch(_) | Kind::Allocate);
        match changes.other.zip(new.find(&is_fixed)) {
            Some((other, Node { name, work })) => {
                Err(format!("`{other}` changed, and beside `{name}`, {}, only kernels can", work.kind()))
            }
            None => Ok(changes),
        }
    }

    /// `way` leads to these graphs. There is none into a child graph, of which the driver has its own copy.
    fn collect(&mut self, old: &Graph, new: &'a Graph, way: Option<&[usize]>) -> Result<(), String> {
        if old.nodes.len() != new.nodes.len() {
            return Err(format!("it has {} nodes where it had {}", new.nodes.len(), old.nodes.len()));
        }
        let starts = |graph: &Graph| {
            graph.conditions.iter().map(|known| (known.condition.slot, known.initial)).collect::<Vec<_>>()
        };
        for (index, (was, node)) in old.nodes.iter().zip(&new.nodes).enumerate() {
            let (name, onwards) = (&*node.name, |more: &[usize]| way.map(|way| [way, more].concat()));
            if old.dependencies(old.edges.id(index)) != new.dependencies(new.edges.id(index)) {
                return Err(format!("`{name}` waits for other nodes"));
            }
            let is_same = match (&was.work, &node.work) {
                _ if Arc::ptr_eq(was, node) => true,
                (was, now) if was.kind() != now.kind() => {
                    return Err(format!("`{name}` is {} and was {}", now.kind(), was.kind()));
                }
                (Work::Kernel(was), Work::Kernel(launch)) => {
                    check_attributes(name, was, launch)?;
                    onwards(&[index]).map(|way| self.kernels.push((way, name, launch))).is_some()
                }
                (Work::Child(was), Work::Child(now)) => self.collect(was, now, None).map(|()| true)?,
                (
                    Work::Branch { condition: was, bodies: old_bodies, .. },
                    Work::Branch { condition, bodies, .. },
                ) => {
                    if was.slot != condition.slot
                        || old_bodies.len() != bodies.len()
                        || starts(old) != starts(new)
                    {
                        return Err(format!("`{name}` has other cases or conditions"));
                    }
                    for (case, (was, now)) in old_bodies.iter().zip(bodies).enumerate() {
                        self.collect(was, now, onwards(&[index, case]).as_deref())?;
                    }
                    true
                }
                (Work::Copy { from, to }, Work::Copy { from: new_from, to: new_to }) => {
                    from.is_like(new_from) && to.is_like(new_to)
                }
                (Work::Fill { to, pattern }, Work::Fill { to: new_to, pattern: new }) => {
                    to.is_like(new_to) && pattern == new
                }
                (Work::Allocate { memory, .. }, Work::Allocate { memory: new, .. }) => memory.is_like(new),
                (Work::Free { slot, .. }, Work::Free { slot: new, .. }) => slot == new,
                (Work::Record(was), Work::Record(now)) | (Work::Wait(was), Work::Wait(now)) => was == now,
                (was, _) => was.kind() == Kind::Empty,
            };
            self.other = self.other.or((!is_same).then_some(name));
        }
        Ok(())
    }
}

fn check_attributes(name: &str, old: &CheckedLaunch, new: &CheckedLaunch) -> Result<(), String> {
    let attributes =
        |launch: &Launch| (launch.priority, launch.shape().cooperative, launch.kernel.starts_early());
    if attributes(old.get()) == attributes(new.get()) {
        return Ok(());
    }
    Err(format!("`{name}` changed its priority, or whether it is cooperative or starts early"))
}

fn handle(handles: &[Handles], way: &[usize]) -> NodeHandle {
    match *way {
        [node, case, ref rest @ ..] => handle(&handles[node].bodies[case], rest),
        _ => handles[way[0]].last[0],
    }
}

impl Executable {
    /// Gives one kernel node another launch, which is checked as a new one is. If that is refused, nothing changes.
    pub fn update_kernel(&mut self, node: NodeId, launch: Launch) -> Result<Updated> {
        let (new, keeps_edges) = self.description.replacement(node, launch.clone())?;
        if let (Work::Kernel(was), Work::Kernel(now), Some(Instance { exec, handles })) =
            (&self.description.nodes[node.0].work, &new.work, &mut self.instance)
            && keeps_edges
            && check_attributes(&new.name, was, now).is_ok()
            && exec.set_kernels([(handle(handles, &[node.0]), &*new.name, now)]).is_ok()
        {
            self.description.nodes[node.0] = new;
            return Ok(Updated::InPlace);
        }
        let mut graph = self.description.clone();
        graph.set_kernel(node, launch)?;
        self.update(&graph)
    }

    /// Becomes `graph`: in place if that has the same nodes and edges, and by a new instantiation if not.
    ///
    /// Changes to kernels cost about a microsecond each. Any other change has the driver compare whole graphs.
    pub fn update(&mut self, graph: &Graph) -> Result<Updated> {
        graph.check_replays_on(&self.gpu, self.options)?;
        let (_range, mut built) = (nvtx::range("update"), None);
        let refusal = match (&mut self.instance, Changes::between(&self.description, graph)) {
            (None, _) => Some("its last update had failed".into()),
            (_, Err(reason)) => Some(reason),
            (Some(Instance { exec, handles }), Ok(Changes { kernels, other: None })) => {
                drop(self.gpu.context.enter()?);
                let refusal = exec
                    .set_kernels(
                        kernels.iter().map(|(way, name, launch)| (handle(handles, way), *name, *launch)),
                    )
                    .err();
                // Some kernels now use memory that the old description does not hold.
                refusal.map(|error| error.to_string()).inspect(|_| self.instance = None)
            }
            (Some(Instance { exec, .. }), Ok(Changes { other: Some(name), .. })) => {
                let (new, _) = built.insert(graph.build(&self.gpu.context)?);
                exec.update(new)?.err().map(|reason| format!("`{name}` changed, and {reason}"))
            }
        };
        if refusal.is_some() {
            let built = built.map_or_else(|| graph.build(&self.gpu.context), Ok)?;
            self.instance = Some(Instance::new(graph, built, self.options)?);
        }
        self.description = graph.clone();
        Ok(refusal.map_or(Updated::InPlace, |reason| Updated::Reinstantiated { reason }))
    }
}
