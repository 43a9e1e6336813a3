//! Loops and branches that the device decides.

use super::{Depth, Graph, NodeId, Work};
use crate::edges::{Access, Edges, Resource};
use crate::{Error, Result};

/// An eager run has a flag for each.
pub(crate) const MAX_CONDITIONS: usize = 1024;
/// Building and running recurse into bodies and child graphs.
pub(super) const MAX_DEPTH: usize = 64;

/// A number on the device that decides one loop or branch. A kernel sets it, through
/// [`Launch::condition`](crate::Launch::condition).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    pub(crate) resource: Resource,
    pub(crate) slot: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Declared {
    pub(crate) condition: Condition,
    name: String,
    /// Its value at the start of each run.
    pub(crate) initial: u32,
    /// Whether it is this graph's, and not that of one around it.
    pub(crate) is_own: bool,
    is_used: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Branching {
    If,
    While,
    Switch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Body {
    /// Tells it from any graph that might be put in its place.
    identity: Resource,
    depth: usize,
    is_in_loop: bool,
}

type Describe<'a> = &'a mut dyn FnMut(usize, &mut Graph) -> Result<()>;

impl Graph {
    /// Declares a condition for one later loop or branch of this graph. It is 0 at the start of each run, and
    /// keeps whatever a kernel sets it to.
    pub fn condition(&mut self, name: &str) -> Result<Condition> {
        self.declare(name, 0)
    }

    fn declare(&mut self, name: &str, initial: u32) -> Result<Condition> {
        if self.condition_slots == MAX_CONDITIONS {
            return Err(Error::node(name, format!("a graph has at most {MAX_CONDITIONS} conditions")));
        }
        let condition = Condition { resource: Resource::new(), slot: self.condition_slots };
        self.conditions.push(Declared {
            condition: condition.clone(),
            name: name.into(),
            initial,
            is_own: true,
            is_used: false,
        });
        self.condition_slots += 1;
        Ok(condition)
    }

    /// Adds an IF, whose body runs if the condition is not 0.
    ///
    /// A body holds no host, event or allocation node. If `describe` fails, the graph stays as it was.
    pub fn if_then(
        &mut self,
        name: &str,
        condition: &Condition,
        describe: impl FnOnce(&mut Graph) -> Result<()>,
    ) -> Result<NodeId> {
        self.branch(name, (Branching::If, 1), condition, &mut once(describe))
    }

    /// As [`if_then`](Self::if_then), with a second body for 0. A replay needs CUDA 12.8.
    pub fn if_else(
        &mut self,
        name: &str,
        condition: &Condition,
        then: impl FnOnce(&mut Graph) -> Result<()>,
        otherwise: impl FnOnce(&mut Graph) -> Result<()>,
    ) -> Result<NodeId> {
        let (mut then, mut otherwise) = (once(then), once(otherwise));
        let mut describe =
            |case, body: &mut Graph| if case == 0 { then(case, body) } else { otherwise(case, body) };
        self.branch(name, (Branching::If, 2), condition, &mut describe)
    }

    /// Adds a SWITCH, which runs the body that the condition numbers, or none if it is past the last. `describe` is
    /// called for each of the `cases`. A replay needs CUDA 12.8.
    pub fn switch(
        &mut self,
        name: &str,
        condition: &Condition,
        cases: usize,
        mut describe: impl FnMut(usize, &mut Graph) -> Result<()>,
    ) -> Result<NodeId> {
        if cases == 0 {
            return Err(Error::node(name, "a SWITCH needs at least one case"));
        }
        self.branch(name, (Branching::Switch, cases), condition, &mut describe)
    }

    /// Adds a WHILE, whose body runs for as long as the condition is not 0. A kernel in the body must take it.
    pub fn while_loop(
        &mut self,
        name: &str,
        condition: &Condition,
        describe: impl FnOnce(&mut Graph) -> Result<()>,
    ) -> Result<NodeId> {
        self.branch(name, (Branching::While, 1), condition, &mut once(describe))
    }

    /// Adds a WHILE with a condition of its own that starts true, so that the body runs at least once. Within
    /// another loop, use [`while_loop`](Self::while_loop) and set the condition before it.
    pub fn repeat(
        &mut self,
        name: &str,
        describe: impl FnOnce(&mut Graph, &Condition) -> Result<()>,
    ) -> Result<NodeId> {
        // CUDA resets a condition once for each launch, so an inner loop would start only once.
        if self.body.is_some_and(|body| body.is_in_loop) {
            return Err(Error::node(name, "a loop's body cannot hold another `repeat`; use `while_loop`"));
        }
        let condition = self.declare(name, 1)?;
        self.while_loop(name, &condition, |body| describe(body, &condition))
            .inspect_err(|_| drop(self.conditions.pop()))
    }

    fn branch(
        &mut self,
        name: &str,
        (kind, cases): (Branching, usize),
        condition: &Condition,
        describe: Describe,
    ) -> Result<NodeId> {
        let is_free = |known: &Declared| known.condition == *condition && known.is_own && !known.is_used;
        let Some(declared) = self.conditions.iter().position(is_free) else {
            return Err(Error::node(
                name,
                "its condition must be declared in this graph or body, and decide no other node",
            ));
        };
        let depth = self.body.map_or(0, |body| body.depth) + 1;
        if depth > MAX_DEPTH {
            return Err(Error::node(name, format!("loops and branches nest at most {MAX_DEPTH} deep")));
        }
        let is_in_loop = kind == Branching::While || self.body.is_some_and(|body| body.is_in_loop);
        let (mut bodies, mut condition_slots) = (Vec::new(), self.condition_slots);
        for case in 0..cases {
            let own = Some(Body { identity: Resource::new(), depth, is_in_loop });
            let mut body = Self {
                has_stated_edges: self.has_stated_edges,
                context: self.context.clone(),
                body: own,
                edges: Edges::at_depth(depth as Depth),
                conditions: self
                    .conditions
                    .iter()
                    .map(|known| Declared { is_own: false, ..known.clone() })
                    .collect(),
                live: self.live.clone(),
                condition_slots,
                ..Self::default()
            };
            describe(case, &mut body)?;
            if body.body != own {
                return Err(Error::node(name, "its body was replaced by another graph; add that as a child"));
            }
            body.check_conditions()?;
            condition_slots = body.condition_slots;
            bodies.push(body);
        }
        let (work, mut is_set) = (Work::Branch { kind, condition: condition.clone(), bodies }, false);
        work.for_each_condition(&mut |other, access| is_set |= other == condition && access == Access::Write);
        if kind == Branching::While && !is_set {
            return Err(Error::node(
                name,
                "no kernel in the body takes the condition, so it would never end",
            ));
        }
        let node = self.add(name, work)?;
        (self.conditions[declared].is_used, self.condition_slots) = (true, condition_slots);
        Ok(node)
    }

    /// That of a `repeat` is for its body alone.
    pub(super) fn can_set(&self, condition: &Condition) -> bool {
        self.conditions
            .iter()
            .any(|known| known.condition == *condition && !(known.is_used && known.initial != 0))
    }

    /// The driver refuses a condition that decides nothing.
    pub(super) fn check_conditions(&self) -> Result<()> {
        match self.conditions.iter().find(|known| known.is_own && !known.is_used) {
            Some(idle) => Err(Error::node(&idle.name, "is a condition that decides no loop or branch")),
            None => Ok(()),
        }
    }
}

fn once(describe: impl FnOnce(&mut Graph) -> Result<()>) -> impl FnMut(usize, &mut Graph) -> Result<()> {
    let mut describe = Some(describe);
    move |_, body| describe.take().map_or(Ok(()), |describe| describe(body))
}
