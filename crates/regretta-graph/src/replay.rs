//! Instantiated graphs: for the host to launch, or for a kernel.

use std::sync::Arc;

use bytemuck::Pod;

use crate::build::Handles;
use crate::driver::{BuiltGraph, Context, Flags, GraphExec};
use crate::graph::{Kind, Node};
use crate::memory::Backing;
use crate::{Error, Gpu, Graph, Pooled, Result, Transient, nvtx};

/// How a graph is instantiated. Start from the default and set fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instantiation {
    /// Whether to move the graph to the device now, which spares its first launch the cost. The default is to.
    pub upload: bool,
    /// Whether each launch first frees what the one before left allocated. Without this, which is the default, a
    /// graph must free all that it allocates.
    pub auto_free: bool,
}

impl Default for Instantiation {
    fn default() -> Self {
        Self { upload: true, auto_free: false }
    }
}

/// An instantiated graph. It keeps alive all that it touches, and dropping it waits for its launches.
#[derive(Debug)]
pub struct Executable {
    /// `None` after an update that failed half way. It must go before the description does.
    pub(crate) instance: Option<Instance>,
    pub(crate) description: Graph,
    pub(crate) options: Instantiation,
    pub(crate) gpu: Gpu,
}

#[derive(Debug)]
pub(crate) struct Instance {
    pub(crate) exec: GraphExec,
    pub(crate) handles: Vec<Handles>,
}

impl Instance {
    pub(crate) fn new(
        graph: &Graph,
        (built, handles): (BuiltGraph, Vec<Handles>),
        options: Instantiation,
    ) -> Result<Self> {
        let slot = |(memory, _): &(crate::memory::Region, _)| {
            if let Backing::Transient { slot, .. } = memory.backing { Some(slot) } else { None }
        };
        let flags = Flags { upload: options.upload, auto_free: options.auto_free, device_launch: false };
        Ok(Self {
            exec: GraphExec::new(built, flags, graph.live.iter().filter_map(slot).collect())?,
            handles,
        })
    }
}

impl Graph {
    /// Builds the CUDA graph and uploads it. Nodes added later do not change the result.
    pub fn instantiate(&self, gpu: &Gpu) -> Result<Executable> {
        self.instantiate_with(gpu, Instantiation::default())
    }

    /// As [`instantiate`](Self::instantiate), with options.
    pub fn instantiate_with(&self, gpu: &Gpu, options: Instantiation) -> Result<Executable> {
        self.check_replays_on(gpu, options)?;
        let _range = nvtx::range("instantiate");
        let instance = Instance::new(self, self.build(&gpu.context)?, options)?;
        Ok(Executable { instance: Some(instance), description: self.clone(), options, gpu: gpu.clone() })
    }

    pub(crate) fn check_replays_on(&self, gpu: &Gpu, options: Instantiation) -> Result<()> {
        self.check_runs_on(gpu)?;
        match self.live.first().filter(|_| !options.auto_free) {
            Some((_, name)) => {
                Err(Error::node(name, "is never freed; free it, or instantiate with `auto_free`"))
            }
            None => Ok(()),
        }
    }

    /// Instantiates it for a kernel of another graph to [launch](crate::Launch::graph). CUDA lets it hold only
    /// kernels, copies, fills and child graphs, and it may use no pinned memory.
    pub fn instantiate_for_device(&self, gpu: &Gpu) -> Result<DeviceGraph> {
        self.check_runs_on(gpu)?;
        self.check_for_device()?;
        let flags = Flags { upload: true, device_launch: true, ..Flags::default() };
        let exec = GraphExec::new(self.build(&gpu.context)?.0, flags, Vec::new())?;
        Ok(DeviceGraph(Arc::new((exec, self.clone(), gpu.context.clone()))))
    }

    pub(crate) fn check_for_device(&self) -> Result<()> {
        let is_plain =
            |kind| matches!(kind, Kind::Kernel | Kind::Copy | Kind::Fill | Kind::Child | Kind::Foreign);
        if let Some(Node { name, work }) = self.find(&|work| !is_plain(work.kind())) {
            return Err(Error::node(
                name,
                format!("a graph that the device launches cannot hold {}", work.kind()),
            ));
        }
        // It runs beside the rest of the graph that launched it, where a host node might be lent the memory.
        let mut pinned = None;
        self.for_each_use(&mut |name, memory, _| pinned = pinned.or(memory.is_on_host().then_some(name)));
        match pinned {
            Some(name) => Err(Error::node(name, "a graph that the device launches cannot use pinned memory")),
            None if self.nodes.is_empty() => {
                Err(Error::invalid("a graph that the device launches cannot be empty"))
            }
            None => Ok(()),
        }
    }
}

impl Executable {
    /// Starts one replay, after all work launched before. It does not allocate. It waits only if it uses pinned
    /// memory, while another thread reads or writes some.
    pub fn launch(&self) -> Result<()> {
        let _range = nvtx::range("replay");
        self.exec()?.launch(self.description.uses_host_memory)
    }

    /// The description as it stands, after any updates.
    pub fn graph(&self) -> &Graph {
        &self.description
    }

    /// Waits for the last launch, and returns what it left in an allocation that the graph does not free.
    pub fn to_vec<T: Pod>(&self, memory: &Transient<T>) -> Result<Vec<T>> {
        if !self.description.live.iter().any(|(live, _)| live.resource() == memory.region.resource()) {
            return Err(Error::invalid("the allocation is freed by its graph, or is another graph's"));
        }
        let (exec, current, mut data) =
            (self.exec()?, self.gpu.context.enter()?, vec![T::zeroed(); memory.len]);
        let read = || {
            current.read(
                &memory.region,
                bytemuck::cast_slice_mut(&mut data),
                exec.bindings(),
                "reading an allocation",
            )
        };
        exec.after_launch(read)
            .unwrap_or_else(|| Err(Error::invalid("nothing is allocated before the first launch")))?;
        Ok(data)
    }

    fn exec(&self) -> Result<&GraphExec> {
        let broken = || Error::invalid("the graph's last update failed; update it again before it is used");
        self.instance.as_ref().map(|instance| &instance.exec).ok_or_else(broken)
    }
}

impl Pooled for Executable {
    fn bytes(&self) -> u64 {
        self.description.bytes()
    }

    fn is_in_flight(&self) -> bool {
        self.exec().is_ok_and(GraphExec::is_in_flight)
    }
}

/// A graph that a kernel launches. Clones share it, and any graph that has such a kernel keeps it alive.
#[derive(Clone, Debug)]
pub struct DeviceGraph(Arc<(GraphExec, Graph, Arc<Context>)>);

impl DeviceGraph {
    pub(crate) fn exec(&self) -> &GraphExec {
        &self.0.0
    }

    pub(crate) fn description(&self) -> &Graph {
        &self.0.1
    }

    pub(crate) fn context(&self) -> &Arc<Context> {
        &self.0.2
    }
}
