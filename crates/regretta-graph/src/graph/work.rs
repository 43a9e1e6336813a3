//! What a node does, and what that uses.

use std::fmt;
use std::sync::Arc;

use super::{Branching, Condition, Foreign, Graph};
use crate::Event;
use crate::driver::{Context, HostCall};
use crate::edges::Access;
use crate::launch::Payload;
use crate::memory::Region;
use crate::validate::CheckedLaunch;

#[derive(Debug)]
pub(crate) enum Work {
    Kernel(CheckedLaunch),
    Copy {
        from: Region,
        to: Region,
    },
    /// A value, and its width in bytes.
    Fill {
        to: Region,
        pattern: (u32, usize),
    },
    Host(Arc<HostCall>),
    Child(Graph),
    Empty,
    Record(Event),
    Wait(Event),
    Allocate {
        memory: Region,
        slot: usize,
    },
    Free {
        memory: Region,
        slot: usize,
    },
    Branch {
        kind: Branching,
        condition: Condition,
        bodies: Vec<Graph>,
    },
    Foreign(Foreign),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Kernel,
    Copy,
    Fill,
    Host,
    Child,
    Empty,
    Record,
    Wait,
    Allocate,
    Free,
    Branch(Branching),
    Foreign,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Kernel => "a kernel",
            Self::Copy => "a copy",
            Self::Fill => "a fill",
            Self::Host => "a host callback",
            Self::Child => "a child graph",
            Self::Empty => "an empty node",
            Self::Record => "an event record",
            Self::Wait => "an event wait",
            Self::Allocate => "an allocation",
            Self::Free => "a free",
            Self::Branch(Branching::If) => "an IF",
            Self::Branch(Branching::While) => "a WHILE",
            Self::Branch(Branching::Switch) => "a SWITCH",
            Self::Foreign => "another library's work",
        })
    }
}

impl Work {
    pub(crate) fn kind(&self) -> Kind {
        match self {
            Self::Kernel(_) => Kind::Kernel,
            Self::Copy { .. } => Kind::Copy,
            Self::Fill { .. } => Kind::Fill,
            Self::Host(_) => Kind::Host,
            Self::Child(_) => Kind::Child,
            Self::Empty => Kind::Empty,
            Self::Record(_) => Kind::Record,
            Self::Wait(_) => Kind::Wait,
            Self::Allocate { .. } => Kind::Allocate,
            Self::Free { .. } => Kind::Free,
            Self::Branch { kind, .. } => Kind::Branch(*kind),
            Self::Foreign(_) => Kind::Foreign,
        }
    }

    /// The graphs inside it.
    pub(crate) fn graphs(&self) -> &[Graph] {
        match self {
            Self::Child(graph) => std::slice::from_ref(graph),
            Self::Branch { bodies, .. } => bodies,
            _ => &[],
        }
    }

    /// A kernel's arguments.
    pub(crate) fn payloads(&self) -> impl Iterator<Item = &Payload> {
        let arguments = if let Self::Kernel(launch) = self { launch.get().arguments() } else { &[] };
        arguments.iter().map(|argument| &argument.0)
    }

    /// That of a kernel. The GPU of other work is that of its memory.
    pub(super) fn context(&self) -> Option<&Arc<Context>> {
        if let Self::Kernel(launch) = self { Some(launch.get().kernel.function.context()) } else { None }
    }

    /// Whether it has an effect outside the graph's memory, which must keep its place among all nodes.
    pub(super) fn is_barrier(&self) -> bool {
        let is_outward = |work: &Self| match work {
            Self::Host(call) => call.memory.is_none(),
            other => matches!(other, Self::Record(_) | Self::Wait(_)),
        };
        is_outward(self) || self.graphs().iter().any(|inner| inner.find(&is_outward).is_some())
    }

    pub(super) fn uses_host_memory(&self) -> bool {
        let mut uses = false;
        self.for_each_use("", &mut |_, region, _| uses |= region.is_on_host());
        uses
    }

    /// Calls `visit` with all memory that it or a graph inside it uses, and the name of the node that does.
    pub(super) fn for_each_use<'a>(
        &'a self,
        name: &'a str,
        visit: &mut dyn FnMut(&'a str, &'a Region, Access),
    ) {
        match self {
            Self::Kernel(_) => self.payloads().for_each(|payload| match payload {
                Payload::Reads(memory) => visit(name, memory, Access::Read),
                Payload::Writes(memory) => visit(name, memory, Access::Write),
                Payload::Graph(graph) => graph.description().for_each_use(visit),
                Payload::Value(_) | Payload::Condition(_) => {}
            }),
            Self::Copy { from, to } => {
                visit(name, from, Access::Read);
                visit(name, to, Access::Write);
            }
            Self::Fill { to: memory, .. } | Self::Allocate { memory, .. } | Self::Free { memory, .. } => {
                visit(name, memory, Access::Write);
            }
            Self::Host(call) => call.memory.iter().for_each(|memory| visit(name, memory, Access::Write)),
            Self::Foreign(foreign) => {
                foreign.uses.iter().for_each(|(memory, access)| visit(name, memory, *access))
            }
            Self::Child(_) | Self::Branch { .. } => {
                self.graphs().iter().for_each(|inner| inner.for_each_use(visit))
            }
            Self::Empty | Self::Record(_) | Self::Wait(_) => {}
        }
    }

    /// The same for the conditions that it sets or goes by.
    pub(super) fn for_each_condition(&self, visit: &mut dyn FnMut(&Condition, Access)) {
        for payload in self.payloads() {
            if let Payload::Condition(condition) = payload {
                visit(condition, Access::Write);
            }
        }
        if let Self::Branch { condition, bodies, .. } = self {
            visit(condition, Access::Read);
            bodies.iter().flat_map(|body| &body.nodes).for_each(|node| node.work.for_each_condition(visit));
        }
    }
}
