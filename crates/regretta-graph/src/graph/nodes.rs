//! Adds the nodes that hold no decision.

use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::Pod;

use super::control::MAX_DEPTH;
use super::{Graph, Kind, Node, NodeId, Work, same_gpu};
use crate::driver::HostCall;
use crate::edges::Edges;
use crate::edges::Resource;
use crate::launch::Payload;
use crate::memory::{Backing, Region, Sealed};
use crate::validate::CheckedLaunch;
use crate::{Error, Event, HostBuffer, Launch, Memory, Result, Transient};

impl Graph {
    /// Adds a kernel, if the launch fits the kernel's limits and parameters and passes its check.
    pub fn kernel(&mut self, name: &str, launch: Launch) -> Result<NodeId> {
        let work = self.checked(name, launch)?;
        self.add(name, work)
    }

    fn checked(&self, name: &str, launch: Launch) -> Result<Work> {
        for argument in launch.arguments() {
            match &argument.0 {
                Payload::Condition(condition) if !self.can_set(condition) => {
                    return Err(Error::node(
                        name,
                        "takes the condition of a loop that it is not in, or of another graph",
                    ));
                }
                Payload::Graph(graph) => same_gpu(name, launch.kernel.function.context(), graph.context())?,
                _ => {}
            }
        }
        CheckedLaunch::new(name, launch).map(Work::Kernel)
    }

    /// Gives a kernel node another launch, which is checked as a new one is. Edges follow its new buffers.
    pub fn set_kernel(&mut self, node: NodeId, launch: Launch) -> Result<()> {
        let (new, keeps_edges) = self.replacement(node, launch)?;
        let old = std::mem::replace(&mut self.nodes[node.0], new);
        if !keeps_edges && let Err(error) = self.infer_all_edges() {
            self.nodes[node.0] = old;
            return Err(error);
        }
        Ok(())
    }

    /// The node with another launch, and whether that leaves the edges as they are.
    pub(crate) fn replacement(&self, node: NodeId, launch: Launch) -> Result<(Arc<Node>, bool)> {
        let Node { name, work: old } = self.node(node)?;
        if old.kind() != Kind::Kernel {
            return Err(Error::node(name, format!("is {}, not a kernel", old.kind())));
        }
        let new = self.checked(name, launch)?;
        // The allocations that it had were live at its place, whatever became of them later.
        let mut at_its_place = Self { context: self.context.clone(), ..Self::default() };
        old.for_each_use(name, &mut |_, region, _| {
            at_its_place.live.extend(region.allocation().is_none().then(|| (region.clone(), String::new())));
        });
        at_its_place.admit(name, &new)?;
        let keeps_edges = self.hazards(old) == self.hazards(&new);
        Ok((Arc::new(Node { name: name.clone(), work: new }), keeps_edges))
    }

    /// On an error the edges stay as they were.
    fn infer_all_edges(&mut self) -> Result<()> {
        let none = Edges::at_depth(self.edges.depth);
        let old = std::mem::replace(&mut self.edges, none);
        let mut stated = old.stated.iter().peekable();
        let mut infer = || {
            for index in 0..self.nodes.len() {
                self.infer_edges(index);
                // Each edge goes in as soon as it can, as most did at first, since later nodes' edges depend on it.
                while let Some(&[from, to]) = stated.next_if(|[from, to]| from.0.max(to.0) <= index) {
                    self.edge(from, to)?;
                }
            }
            Ok(())
        };
        infer().inspect_err(|_| self.edges = old.clone())
    }

    /// Adds a copy between two memories of one length, of which at most one is the host's.
    pub fn copy<T>(
        &mut self,
        name: &str,
        from: &impl Memory<Element = T>,
        to: &impl Memory<Element = T>,
    ) -> Result<NodeId> {
        let (from, to) = (from.region().clone(), to.region().clone());
        let problem = if from.bytes != to.bytes {
            let [from, to] = [from, to].map(|region| region.bytes / size_of::<T>());
            format!("copies {from} elements to a buffer of {to}")
        } else if from.overlaps(&to) {
            "copies a buffer to itself".into()
        } else if from.is_on_host() && to.is_on_host() {
            "copies from the host to the host; use a host node".into()
        } else {
            return self.add(name, Work::Copy { from, to });
        };
        Err(Error::node(name, problem))
    }

    /// Adds a node that sets every byte of some device memory to zero.
    pub fn zero(&mut self, name: &str, memory: &impl Memory) -> Result<NodeId> {
        self.set(name, memory.region(), (0, 1))
    }

    /// Adds a node that sets every element of some device memory to `value`, which has 1, 2 or 4 bytes.
    pub fn fill<T: Pod>(
        &mut self,
        name: &str,
        memory: &impl Memory<Element = T>,
        value: T,
    ) -> Result<NodeId> {
        let pattern = match *bytemuck::bytes_of(&value) {
            [byte] => byte.into(),
            [a, b] => u16::from_ne_bytes([a, b]).into(),
            [a, b, c, d] => u32::from_ne_bytes([a, b, c, d]),
            _ => {
                return Err(Error::node(
                    name,
                    format!("fills with {} bytes, and a fill takes 1, 2 or 4", size_of::<T>()),
                ));
            }
        };
        self.set(name, memory.region(), (pattern, size_of::<T>()))
    }

    fn set(&mut self, name: &str, to: &Region, pattern: (u32, usize)) -> Result<NodeId> {
        if to.is_on_host() {
            return Err(Error::node(name, "fills host memory; use a host node"));
        }
        self.add(name, Work::Fill { to: to.clone(), pattern })
    }

    /// Adds a call on one of the driver's threads, which is lent the elements of `buffer`.
    ///
    /// It must not use the GPU: this crate's calls there give [`Error::Forbidden`]. A panic in it becomes
    /// [`Error::CallbackPanicked`] at the next wait.
    pub fn host<T: Pod>(
        &mut self,
        name: &str,
        buffer: &HostBuffer<T>,
        call: impl Fn(&mut [T]) + Send + Sync + 'static,
    ) -> Result<NodeId> {
        let callback =
            Box::new(move |bytes: &mut [u8]| call(bytemuck::try_cast_slice_mut(bytes).unwrap_or_default()));
        let call = HostCall { name: name.into(), memory: Some(buffer.region().clone()), callback };
        self.add(name, Work::Host(Arc::new(call)))
    }

    /// As [`host`](Self::host) with no buffer. It comes after all earlier nodes, and before all later ones.
    pub fn callback(&mut self, name: &str, call: impl Fn() + Send + Sync + 'static) -> Result<NodeId> {
        let call = HostCall { name: name.into(), memory: None, callback: Box::new(move |_| call()) };
        self.add(name, Work::Host(Arc::new(call)))
    }

    /// Adds a copy of another graph as one node. CUDA lets it hold no allocation, loop or branch.
    pub fn child(&mut self, name: &str, graph: &Graph) -> Result<NodeId> {
        let misfit = graph.find(&|work| matches!(work.kind(), Kind::Allocate | Kind::Branch(_)));
        if let Some(Node { name: inner, work }) = misfit {
            return Err(Error::node(
                name,
                format!("a child graph cannot hold `{inner}`, which is {}", work.kind()),
            ));
        }
        if graph.body.is_some() || !graph.conditions.is_empty() {
            return Err(Error::node(name, "a child graph cannot be a body, or have a condition"));
        }
        if graph.height() >= MAX_DEPTH {
            return Err(Error::node(name, format!("child graphs nest at most {MAX_DEPTH} deep")));
        }
        self.add(name, Work::Child(graph.clone()))
    }

    /// Adds a node that does nothing, for [edges](Self::edge) to meet in.
    pub fn empty(&mut self, name: &str) -> Result<NodeId> {
        self.add(name, Work::Empty)
    }

    /// Adds a record of `event`, after all earlier nodes and before all later ones.
    pub fn record_event(&mut self, name: &str, event: &Event) -> Result<NodeId> {
        self.add(name, Work::Record(event.clone()))
    }

    /// Adds a wait for `event`, after all earlier nodes and before all later ones.
    pub fn wait_event(&mut self, name: &str, event: &Event) -> Result<NodeId> {
        self.add(name, Work::Wait(event.clone()))
    }

    /// Adds an allocation of `len` elements, with any contents, for later nodes of this graph. It lasts until it is
    /// [freed](Self::free), or with [`auto_free`](crate::Instantiation::auto_free) until the next launch.
    pub fn allocate<T: Pod>(&mut self, name: &str, len: usize) -> Result<Transient<T>> {
        let bytes = len.checked_mul(size_of::<T>()).filter(|&bytes| bytes <= isize::MAX as usize);
        let bytes =
            bytes.ok_or_else(|| Error::node(name, format!("{len} elements are more than any GPU holds")))?;
        let slot = self.transient_slots;
        let memory =
            Region { backing: Backing::Transient { resource: Resource::new(), slot }, start: 0, bytes };
        self.add(name, Work::Allocate { memory: memory.clone(), slot })?;
        self.live.push((memory.clone(), name.into()));
        self.transient_slots += 1;
        Ok(Transient { region: memory, len, element: PhantomData })
    }

    /// Adds a node that frees an allocation, after all that use it. A later node that does is refused.
    pub fn free<T>(&mut self, name: &str, memory: Transient<T>) -> Result<NodeId> {
        let Backing::Transient { resource, slot } = memory.region.backing else {
            unreachable!("only a graph makes a transient")
        };
        let node = self.add(name, Work::Free { memory: memory.region, slot })?;
        self.live.retain(|(live, _)| live.resource() != resource);
        Ok(node)
    }
}
