//! Builds a graph from streams, which fork and join.

use std::cell::{Cell, RefCell};
use std::marker::PhantomData;

use bytemuck::Pod;

use super::{Foreign, Graph, NodeId};
use crate::{Error, Launch, Memory, Result};

/// A stream within [`Graph::capture`]. Each of its nodes waits for the one before.
#[derive(Debug)]
#[must_use = "a fork must be joined"]
pub struct Stream<'a> {
    shared: &'a Shared,
    /// Keeps one capture's streams from passing for those of a capture within it.
    invariant: PhantomData<Cell<&'a ()>>,
    /// Among the forks. The capture's own stream has none.
    fork: Option<usize>,
    /// What its next node waits for.
    last: Vec<NodeId>,
}

#[derive(Debug)]
struct Shared {
    graph: RefCell<Graph>,
    /// The name of each fork, until it is joined.
    forks: RefCell<Vec<Option<String>>>,
}

impl Graph {
    /// Adds the work that `record` puts on a stream and its forks, and returns the nodes with which that ends.
    ///
    /// The order of the streams comes on top of the edges that are inferred, so these nodes mix freely with any
    /// others. If `record` fails or panics, or leaves a fork unjoined, the graph stays as it was. Only what is put on
    /// a stream is recorded: a buffer's `write` within `record` happens at once.
    pub fn capture(
        &mut self,
        name: &str,
        record: impl FnOnce(&mut Stream<'_>) -> Result<()>,
    ) -> Result<Vec<NodeId>> {
        let shared = Shared { graph: RefCell::new(self.clone()), forks: RefCell::default() };
        let mut stream = Stream { shared: &shared, invariant: PhantomData, fork: None, last: Vec::new() };
        record(&mut stream)?;
        let last = stream.last;
        if let Some(fork) = shared.forks.into_inner().into_iter().flatten().next() {
            return Err(Error::Capture {
                node: name.into(),
                problem: format!("the fork `{fork}` was never joined"),
            });
        }
        *self = shared.graph.into_inner();
        Ok(last)
    }
}

fn nested<E>(_: E) -> Error {
    Error::invalid("a stream was used from within `Stream::add`")
}

impl Stream<'_> {
    /// Starts a stream whose work comes after this one's so far, and may overlap with what follows here.
    pub fn fork(&self, name: &str) -> Self {
        let forks = &mut self.shared.forks.borrow_mut();
        forks.push(Some(name.into()));
        Self { fork: Some(forks.len() - 1), last: self.last.clone(), ..*self }
    }

    /// Makes what follows here wait for all work of a fork.
    pub fn join(&mut self, fork: Self) {
        fork.fork.inspect(|&index| self.shared.forks.borrow_mut()[index] = None);
        let (both, graph) = ([&self.last[..], &fork.last].concat(), self.shared.graph.try_borrow());
        // An inferred edge may go with an update, so only a stated one makes a node needless here.
        let stated = graph.as_ref().map_or(&[][..], |graph| &graph.edges.stated);
        let is_implied = |node| stated.iter().any(|&[from, to]| from == node && both.contains(&to));
        self.last = both.iter().copied().filter(|&node| !is_implied(node)).collect();
        self.last.sort_unstable();
        self.last.dedup();
    }

    /// Makes what follows here wait for a node that is in the graph already.
    pub fn after(&mut self, node: NodeId) -> Result<()> {
        self.shared.graph.try_borrow().map_err(nested)?.node(node)?;
        self.last.push(node);
        Ok(())
    }

    /// Puts on the stream, one after the other, any nodes that `add` adds to the graph. `add` must not use a stream.
    pub fn add<T>(&mut self, add: impl FnOnce(&mut Graph) -> Result<T>) -> Result<T> {
        let graph = &mut *self.shared.graph.try_borrow_mut().map_err(nested)?;
        let first = graph.nodes.len();
        let result = add(graph);
        for index in first..graph.nodes.len() {
            let node = graph.edges.id(index);
            std::mem::replace(&mut self.last, vec![node])
                .into_iter()
                .try_for_each(|earlier| graph.edge(earlier, node))?;
        }
        result
    }

    /// As [`Graph::kernel`].
    pub fn kernel(&mut self, name: &str, launch: Launch) -> Result<NodeId> {
        self.add(|graph| graph.kernel(name, launch))
    }

    /// As [`Graph::copy`].
    pub fn copy<T>(
        &mut self,
        name: &str,
        from: &impl Memory<Element = T>,
        to: &impl Memory<Element = T>,
    ) -> Result<NodeId> {
        self.add(|graph| graph.copy(name, from, to))
    }

    /// As [`Graph::fill`].
    pub fn fill<T: Pod>(
        &mut self,
        name: &str,
        memory: &impl Memory<Element = T>,
        value: T,
    ) -> Result<NodeId> {
        self.add(|graph| graph.fill(name, memory, value))
    }

    /// As [`Graph::foreign`].
    ///
    /// # Safety
    ///
    /// As for [`Graph::foreign`].
    #[allow(unsafe_code)]
    pub unsafe fn foreign(&mut self, name: &str, work: Foreign) -> Result<NodeId> {
        // SAFETY: the caller's contract is the same.
        self.add(|graph| unsafe { graph.foreign(name, work) })
    }
}
