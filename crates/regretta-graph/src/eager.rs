//! Runs a description as plain stream launches.

use crate::driver::{Bindings, Current};
use crate::graph::{Branching, Node, Work};
use crate::launch::Payload;
use crate::memory::Sealed;
use crate::{Buffer, Condition, Error, Gpu, Graph, Result, nvtx};

impl Graph {
    /// Launches the nodes one by one on the GPU's stream. What the graph allocates and does not free, the run frees.
    ///
    /// The host waits to read a condition, and for nothing else. Only host, allocation and foreign nodes allocate on
    /// its heap.
    pub fn run_eagerly(&self, gpu: &Gpu) -> Result<()> {
        self.check_runs_on(gpu)?;
        let (current, _range) = (gpu.context.enter()?, nvtx::range("eager run"));
        let _gate = self.uses_host_memory.then(|| gpu.context.host_gate());
        let flags = (self.condition_slots > 0).then(|| gpu.eager_flags());
        let flags = flags.as_deref();
        let eager_flags = flags.map_or(0, Buffer::address);
        let mut run = Run {
            gpu,
            current,
            flags,
            bindings: Bindings { eager_flags, transients: vec![0; self.transient_slots], ..Bindings::NONE },
        };
        run.reset_conditions(self)?;
        run.graph(self)
    }
}

struct Run<'a> {
    gpu: &'a Gpu,
    current: Current<'a>,
    flags: Option<&'a Buffer<u32>>,
    bindings: Bindings,
}

impl Run<'_> {
    fn flag(&self, condition: &Condition) -> Result<Buffer<u32>> {
        self.flags.expect("a graph with conditions has flags").slice(condition.slot..=condition.slot)
    }

    fn reset_conditions(&self, graph: &Graph) -> Result<()> {
        if self.flags.is_none() {
            return Ok(());
        }
        for own in graph.conditions.iter().filter(|known| known.is_own) {
            let flag = self.flag(&own.condition)?;
            self.current.fill(
                flag.region(),
                (own.initial, size_of::<u32>()),
                &self.bindings,
                "starting a condition",
            )?;
        }
        graph
            .nodes
            .iter()
            .flat_map(|node| node.work.graphs())
            .try_for_each(|inner| self.reset_conditions(inner))
    }

    fn value(&self, name: &str, condition: &Condition) -> Result<usize> {
        let (flag, mut bytes) = (self.flag(condition)?, [0; size_of::<u32>()]);
        self.current.read(
            flag.region(),
            &mut bytes,
            &self.bindings,
            format_args!("deciding node `{name}`"),
        )?;
        Ok(u32::from_ne_bytes(bytes) as usize)
    }

    fn graph(&mut self, graph: &Graph) -> Result<()> {
        graph.edges.order().iter().try_for_each(|node| self.node(&graph.nodes[node.0]))
    }

    fn node(&mut self, Node { name, work }: &Node) -> Result<()> {
        let (Self { gpu, current, bindings, .. }, _range) = (&mut *self, nvtx::range(name));
        let operation = format_args!("launching node `{name}`");
        match work {
            Work::Kernel(_) if work.payloads().any(|payload| matches!(payload, Payload::Graph(_))) => {
                Err(Error::node(name, "launches a graph from the device, which only a replay can do"))
            }
            Work::Kernel(launch) => current.launch(launch, bindings, operation),
            Work::Copy { from, to } => current.copy(from, to, bindings, operation),
            Work::Fill { to, pattern } => current.fill(to, *pattern, bindings, operation),
            Work::Host(call) => current.call(call, operation),
            Work::Child(graph) => self.graph(graph),
            Work::Empty => Ok(()),
            Work::Record(event) => current.record(&event.0, operation),
            Work::Wait(event) => current.wait(&event.0, operation),
            Work::Allocate { memory, slot } => {
                current.allocate(memory.bytes, operation).map(|address| bindings.transients[*slot] = address)
            }
            Work::Free { slot, .. } => current.free(&mut bindings.transients[*slot], operation),
            Work::Foreign(work) => current.enqueue(
                name,
                &|stream, bindings| work.enqueue(&gpu.context, stream, bindings),
                bindings,
            ),
            Work::Branch { kind: Branching::While, condition, bodies } => {
                while self.value(name, condition)? != 0 {
                    self.graph(&bodies[0])?;
                }
                Ok(())
            }
            Work::Branch { kind, condition, bodies } => {
                let value = self.value(name, condition)?;
                let case = if *kind == Branching::If { usize::from(value == 0) } else { value };
                bodies.get(case).map_or(Ok(()), |body| self.graph(body))
            }
        }
    }
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        // A free fails only after a fault, which the next wait reports.
        self.bindings
            .transients
            .iter_mut()
            .for_each(|address| drop(self.current.free(address, "ending a run")));
    }
}
