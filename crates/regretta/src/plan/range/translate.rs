//! Walks subtrees depth first and lists their operations, with a new row for every vector.

use super::program::{Batch, Direction, Operation, Piece, Probe, Purpose, Row, Target, Term, reach_lane};
use super::{Level, LockRows, Node, Payoffs, RangePlan};

pub(super) fn operations(
    plan: &RangePlan,
    level: &Level,
    piece: &Piece,
    purpose: &Purpose,
    direction: Direction,
    batch: Batch,
) -> Vec<Operation> {
    let (operations, pending) = (Vec::new(), Default::default());
    let mut translator = Translator { plan, purpose, direction, batch, operations, pending, rows: 0 };
    for subtree in piece.subtrees.clone() {
        translator.subtree(subtree, level.subtrees[subtree].root);
    }
    (0..2).for_each(|hero| translator.settle(hero));
    translator.operations
}

struct Translator<'a> {
    plan: &'a RangePlan,
    purpose: &'a Purpose,
    direction: Direction,
    batch: Batch,
    operations: Vec<Operation>,
    pending: [Pending; 2],
    rows: usize,
}

/// A hero's terminals that are not yet settled, and the operations that wait for them.
#[derive(Default)]
struct Pending {
    probes: Vec<Probe>,
    waiting: Vec<Operation>,
}

/// A hero's rows at a node.
#[derive(Clone)]
struct View {
    hero: usize,
    /// By player.
    reach: [Row; 2],
    /// Where the node's values go: a lane and a row for each kind of value.
    values: Vec<(usize, Row)>,
}

fn target(row: Row) -> Target {
    Target { row, fresh: false }
}

impl Translator<'_> {
    fn row(&mut self, player: usize) -> Row {
        self.rows += 1;
        Row { player, index: self.rows - 1 }
    }

    fn subtree(&mut self, subtree: usize, root: usize) {
        let mut views = Vec::new();
        for lanes in self.purpose.lanes().chunk_by(|a, b| a.1 == b.1) {
            let hero = lanes[0].1;
            let reach = [0, 1].map(|player| self.row(player));
            for row in reach {
                self.operations.push(Operation::Import {
                    subtree,
                    lane: reach_lane(hero, row.player),
                    to: target(row),
                });
            }
            views.push(View {
                hero,
                reach,
                values: lanes.iter().map(|&(lane, _)| (lane, self.row(hero))).collect(),
            });
        }
        self.node(root, &views);
        for view in views {
            for (lane, from) in view.values {
                self.after_terminals(view.hero, Operation::Send { subtree, lane, from });
            }
        }
    }

    fn node(&mut self, node: usize, views: &[View]) {
        match self.plan.nodes[node] {
            Node::Decision { player, row, ref children, is_locked } => {
                self.decision((player, row, is_locked), children, views)
            }
            Node::Port(port) => views.iter().for_each(|view| self.port(port, view)),
            Node::Terminal(Payoffs { base: sure, margin: stake }) if self.direction == Direction::Up => {
                views.iter().for_each(|view| self.terminal(sure[view.hero], stake, view));
            }
            Node::Terminal(_) => {}
        }
    }

    /// Every hero descends before any updates, so heroes who update together all see the old strategy.
    fn decision(
        &mut self,
        (player, state, is_locked): (usize, usize, bool),
        children: &[usize],
        views: &[View],
    ) {
        let lock = is_locked.then(|| LockRows::new(state, children.len()));
        let mut below: Vec<Vec<View>> = vec![views.to_vec(); children.len()];
        for (index, view) in views.iter().enumerate() {
            let (from, actions) = (view.reach[player], children.len());
            let mut reach = self.descend(state, from, actions);
            if let Some(lock) = lock {
                let fixed = self.descend(lock.fixed, from, actions);
                for (reach, fixed) in reach.iter_mut().zip(fixed) {
                    let values = vec![std::mem::replace(reach, self.row(player)), fixed];
                    self.operations.push(Operation::Mean { state: lock.gate, values, to: target(*reach) });
                }
            }
            for (child, reach) in below.iter_mut().map(|views| &mut views[index]).zip(reach) {
                child.reach[player] = reach;
                if view.hero == player {
                    child.values.iter_mut().for_each(|(_, row)| *row = self.row(player));
                }
            }
        }
        let fold = self.derivable_fold(children);
        for (action, (&child, below)) in children.iter().zip(&below).enumerate() {
            let Some(sure) = fold else {
                self.node(child, below);
                continue;
            };
            // The reach that folds is that of the decision less that of its other actions.
            for (view, below) in views.iter().zip(below) {
                match (view.hero == player, action) {
                    (true, 0) => self.terminal(sure[player], 0.0, below),
                    (true, _) => {}
                    (false, 0) => self.terminal(sure[view.hero], 0.0, view),
                    (false, _) => self.terminal(-sure[view.hero], 0.0, below),
                }
            }
            if action > 0 {
                self.node(child, below);
            }
        }

        let Some(index) = views.iter().position(|view| view.hero == player) else { return };
        for (kind, &(lane, total)) in views[index].values.iter().enumerate() {
            let by_action = || below.iter().map(|views| views[index].values[kind].1).collect();
            let (values, to) = (by_action(), target(if is_locked { self.row(player) } else { total }));
            let operation = match self.purpose {
                Purpose::Learn(_) => {
                    Operation::Update { state, reach: views[index].reach[player], values, to }
                }
                Purpose::Judge(_) if lane == 0 => Operation::Mean { state, values, to },
                Purpose::Judge(_) => Operation::Best { values, to },
            };
            self.after_terminals(player, operation);
            if let Some(lock) = lock {
                let fixed = self.row(player);
                self.after_terminals(
                    player,
                    Operation::Mean { state: lock.fixed, values: by_action(), to: target(fixed) },
                );
                let values = vec![to.row, fixed];
                self.after_terminals(player, Operation::Mean { state: lock.gate, values, to: target(total) });
            }
        }
    }

    /// The reach of each action.
    fn descend(&mut self, state: usize, from: Row, actions: usize) -> Vec<Row> {
        let rows: Vec<_> = (0..actions).map(|_| self.row(from.player)).collect();
        self.operations.push(Operation::Descend {
            state,
            from,
            to: rows.iter().map(|&row| Some(target(row))).collect(),
        });
        rows
    }

    /// The payoffs of a decision's first action, if it is a fold and every other action's reach is probed anyway.
    /// The fold then needs no probe of its own, which saves a fifth of them on the river.
    fn derivable_fold(&self, children: &[usize]) -> Option<[f64; 2]> {
        let nodes = &self.plan.nodes;
        let Node::Terminal(Payoffs { base: sure, margin: 0.0 }) = nodes[children[0]] else { return None };
        let is_probed = |&child: &usize| match &nodes[child] {
            Node::Decision { children, .. } => matches!(nodes[children[0]], Node::Terminal(_)),
            other => matches!(other, Node::Terminal(_)),
        };
        (self.direction == Direction::Up && children[1..].iter().all(is_probed)).then_some(sure)
    }

    fn port(&mut self, port: usize, view: &View) {
        if self.direction == Direction::Up {
            let fetches =
                view.values.iter().map(|&(lane, to)| Operation::Fetch { port, lane, to: target(to) });
            return self.operations.extend(fetches);
        }
        // A judge needs no reach of the hero's own.
        let needed = |row: &Row| row.player != view.hero || matches!(self.purpose, Purpose::Learn(_));
        for from in view.reach.into_iter().filter(needed) {
            self.operations.push(Operation::Export { port, lane: reach_lane(view.hero, from.player), from });
        }
    }

    fn terminal(&mut self, sure: f64, stake: f64, view: &View) {
        let from = view.reach[1 - view.hero];
        let terms = view.values.iter().map(|&(_, to)| Term { sure, stake, to: target(to) });
        if let Some(probe) = self.pending[view.hero].probes.iter_mut().find(|probe| probe.from == from) {
            for term in terms {
                match probe.terms.iter_mut().find(|known| known.to.row == term.to.row) {
                    Some(known) => (known.sure, known.stake) = (known.sure + sure, known.stake + stake),
                    None => probe.terms.push(term),
                }
            }
            return;
        }
        if self.pending[view.hero].probes.len() == self.batch.probes {
            self.settle(view.hero);
        }
        self.pending[view.hero].probes.push(Probe { from, terms: terms.collect() });
    }

    fn after_terminals(&mut self, hero: usize, operation: Operation) {
        if self.direction == Direction::Down {
            return;
        }
        let pending = &mut self.pending[hero];
        pending.waiting.push(operation);
        if pending.probes.is_empty() || pending.waiting.len() > self.batch.waiting {
            self.settle(hero);
        }
    }

    fn settle(&mut self, hero: usize) {
        let Pending { probes, waiting } = std::mem::take(&mut self.pending[hero]);
        self.operations.extend((!probes.is_empty()).then_some(Operation::Settle { hero, probes }));
        self.operations.extend(waiting);
    }
}
