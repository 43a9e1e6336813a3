//! Makes a [`Program`]: walks subtrees depth first and emits their steps, with a new row for every vector.

use super::{
    Ascent, Batch, Batching, Descent, Direction, Piece, Probe, Program, Row, State, Target, Value, allocate,
};
use crate::holdem::ShowdownPayoffs;
use crate::plan::range::{Level, Node, Payoffs, RangePlan, Subtree};

impl Program {
    /// Payoffs are operands, and change nothing else in a program.
    pub(crate) fn new(
        plan: &RangePlan,
        level: &Level,
        piece: &Piece,
        hero: usize,
        direction: Direction,
        batching: Batching,
    ) -> Self {
        let mut emitter = Emitter {
            nodes: &plan.nodes,
            hero,
            direction,
            derives_folds: level.is_last(),
            most_probes: batching.probes,
            done: Vec::new(),
            batch: Batch::default(),
            rows: 0,
        };
        for subtree in piece.subtrees.clone() {
            emitter.subtree(subtree, &level.subtrees[subtree]);
        }
        let Emitter { done: mut batches, batch, rows, .. } = emitter;
        batches.push(batch);
        let visits_every_decision = direction == Direction::Down || level.is_last();
        let mut program = allocate::rows(batches, rows, batching, visits_every_decision);
        program.find_state(piece, hero);
        program
    }

    /// Gives each batch the rows of state that it is the first to come to.
    fn find_state(&mut self, piece: &Piece, hero: usize) {
        let mut opponent_end = piece.rows[1 - hero].start;
        let mut hero_end = piece.rows[hero].start;
        for batch in &mut self.batches {
            batch.opponent_state.start = opponent_end;
            batch.hero_state.start = hero_end;
            for descent in &batch.descents {
                if let Descent::Split { state, to, .. } = descent {
                    opponent_end = opponent_end.max(state.first + to.len());
                }
            }
            for ascent in &batch.ascents {
                if let Ascent::Decide { state, actions, .. } = ascent {
                    hero_end = hero_end.max(state.first + actions.len());
                }
            }
            batch.opponent_state.end = opponent_end;
            batch.hero_state.end = hero_end;
        }
    }
}

struct Emitter<'a> {
    nodes: &'a [Node],
    hero: usize,
    direction: Direction,
    /// Whether the opponent's folds may go without a probe. That shifts the payoffs below, which a port cannot do.
    derives_folds: bool,
    most_probes: usize,
    done: Vec<Batch>,
    batch: Batch,
    rows: usize,
}

/// How the walk comes to a node.
#[derive(Clone, Copy)]
struct Arrival {
    /// The opponent's.
    reach: Row,
    /// What every terminal from here on pays beyond its own payoffs.
    shift: f64,
    /// Whether the opponent has not moved since the [`Value`] began, so that its `total` is that of this reach.
    is_direct: bool,
}

/// A [`Value`] in the making.
#[derive(Clone, Copy, Default)]
struct Sum {
    value: Value,
    needs_total: bool,
}

impl Sum {
    fn add_share(&mut self, share: f64) {
        self.value.share += share;
        self.needs_total = true;
    }
}

impl Emitter<'_> {
    fn row(&mut self) -> Row {
        self.rows += 1;
        self.rows - 1
    }

    fn subtree(&mut self, subtree: usize, &Subtree { root, port, .. }: &Subtree) {
        let reach = self.row();
        self.descend(Descent::Import { port, to: reach });
        let mut sum = Sum::default();
        self.add(root, Arrival { reach, shift: 0.0, is_direct: true }, &mut sum);
        if self.direction == Direction::Up {
            let total = sum.needs_total.then(|| self.total(reach));
            self.batch.ascents.push(Ascent::Send { subtree, total, value: sum.value });
        }
    }

    /// Emits the steps that add a node's value to `sum`.
    fn add(&mut self, node: usize, arrival: Arrival, sum: &mut Sum) {
        match self.nodes[node] {
            Node::Decision { player, row, ref children, is_locked } => {
                let held = is_locked.then(|| row + children.len());
                let state = State { first: row, held };
                if player == self.hero {
                    self.heros_decision(state, children, arrival, sum);
                } else {
                    self.opponents_decision(state, children, arrival, sum);
                }
            }
            Node::Port(port) if self.direction == Direction::Down => {
                self.descend(Descent::Export { port, from: arrival.reach });
            }
            Node::Port(port) => {
                let to = self.below(sum);
                self.batch.ascents.push(Ascent::Fetch { port, to });
            }
            Node::Both(parts) => parts.into_iter().for_each(|part| self.add(part, arrival, sum)),
            Node::Terminal(payoffs) if self.direction == Direction::Up => {
                self.terminal(payoffs, arrival, sum)
            }
            Node::Terminal(_) => {}
        }
    }

    fn heros_decision(&mut self, state: State, children: &[usize], arrival: Arrival, sum: &mut Sum) {
        let mut sums = vec![Sum::default(); children.len()];
        for action in self.terminals_last(children) {
            self.add(children[action], Arrival { is_direct: true, ..arrival }, &mut sums[action]);
        }
        if self.direction == Direction::Up {
            let total = sums.iter().any(|sum| sum.needs_total).then(|| self.total(arrival.reach));
            let actions = sums.iter().map(|sum| sum.value).collect();
            let to = self.below(sum);
            self.batch.ascents.push(Ascent::Decide { state, total, actions, to });
        }
    }

    fn opponents_decision(&mut self, state: State, children: &[usize], arrival: Arrival, sum: &mut Sum) {
        let rows: Vec<Row> = children.iter().map(|_| self.row()).collect();
        self.descend(Descent::Split {
            state,
            from: arrival.reach,
            to: rows.iter().copied().map(Some).collect(),
        });

        // The reach that folds is that of the decision less that of its other actions. So all of it is paid the fold's
        // payoff, and whatever follows the other actions pays that much less.
        let derived_fold = match self.nodes[children[0]] {
            Node::Terminal(payoffs) if payoffs.is_fold && self.derives_folds && arrival.is_direct => {
                Some(payoffs.seats[self.hero].win)
            }
            _ => None,
        };
        if let Some(payoff) = derived_fold {
            sum.add_share(payoff + arrival.shift);
        }
        let shift = derived_fold.map_or(arrival.shift, |payoff| -payoff);
        for action in self.terminals_last(children) {
            if action > 0 || derived_fold.is_none() {
                self.add(children[action], Arrival { reach: rows[action], shift, is_direct: false }, sum);
            }
        }
    }

    /// Returns the order in which to visit a decision's actions. With the terminals last, the rows that their probes
    /// make are used at once, and need not be kept while the rest of the subtree is worked.
    fn terminals_last(&self, children: &[usize]) -> Vec<usize> {
        let mut actions: Vec<usize> = (0..children.len()).collect();
        actions.sort_by_key(|&action| matches!(self.nodes[children[action]], Node::Terminal(_)));
        actions
    }

    fn terminal(&mut self, payoffs: Payoffs, arrival: Arrival, sum: &mut Sum) {
        let ShowdownPayoffs { win, tie, lose } = payoffs.seats[self.hero];
        let Arrival { reach, shift, is_direct } = arrival;
        if payoffs.is_fold && is_direct {
            return sum.add_share(win + shift);
        }
        let row = self.row();
        let payoffs = ShowdownPayoffs { win: win + shift, tie: tie + shift, lose: lose + shift };
        self.probe(Probe { from: reach, payoffs, showdown: Some(row), total: None });
        if sum.value.showdown.is_none() {
            sum.value.showdown = Some(row);
        } else {
            let to = self.below(sum);
            self.batch.ascents.push(Ascent::Add { from: row, to });
        }
    }

    /// Returns a row with the compatible part of some `reach`. A showdown has usually just probed it.
    fn total(&mut self, reach: Row) -> Row {
        let row = self.row();
        match self.batch.probes.last_mut() {
            Some(probe) if probe.from == reach && probe.total.is_none() => probe.total = Some(row),
            _ => {
                let payoffs = ShowdownPayoffs { win: 0.0, tie: 0.0, lose: 0.0 };
                self.probe(Probe { from: reach, payoffs, showdown: None, total: Some(row) });
            }
        }
        row
    }

    /// Returns the target for one more part of what lies below a value.
    fn below(&mut self, sum: &mut Sum) -> Target {
        let fresh = sum.value.below.is_none();
        Target { row: *sum.value.below.get_or_insert_with(|| self.row()), fresh }
    }

    fn descend(&mut self, descent: Descent) {
        self.make_room();
        self.batch.descents.push(descent);
    }

    fn probe(&mut self, probe: Probe) {
        self.make_room();
        self.batch.probes.push(probe);
    }

    /// Starts a new batch if this one has all its probes.
    fn make_room(&mut self) {
        if self.batch.probes.len() == self.most_probes {
            self.done.push(std::mem::take(&mut self.batch));
        }
    }
}
