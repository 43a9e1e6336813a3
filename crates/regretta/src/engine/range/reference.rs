//! The algorithm on the range plan, stated as plainly as we can, in `f64`.

use std::sync::Arc;

use hashbrown::HashMap;

use super::footprint::{Footprint, fixed_bytes};
use super::{Array, Backend, Driver, Port, RangeEngine};
use crate::engine::{Algorithm, normalise};
use crate::holdem::Street;
use crate::plan::range::matrices::Matrices;
use crate::plan::range::showdown::Terminal;
use crate::plan::range::{Board, Node, Payoffs, PlanSize, ROOT_REACH, RangePlan, Span};
use crate::{Result, Rule, Strategy};

/// It keeps every [`Array`], whatever the rule.
const ARRAYS: usize = 3;

pub(crate) fn engine(plan: Arc<RangePlan>, algorithm: Algorithm) -> Box<dyn RangeEngine> {
    let arrays = std::array::from_fn(|_| vec![0.0; plan.entries()]);
    let mut firsts = vec![Vec::new(); plan.levels.len()];
    plan.blocks().for_each(|block| firsts[block.level].push(block.entries().start));
    let of_level = |level: usize| {
        let (distinct, places) = plan.distinct_matrices(level);
        let matrices: Vec<_> =
            distinct.into_iter().map(|board| Arc::new(plan.matrices(level, board))).collect();
        places.into_iter().map(|place| matrices[place].clone()).collect()
    };
    let matrices = (0..plan.levels.len()).map(of_level).collect();
    Driver::boxed(
        plan.clone(),
        algorithm,
        Reference { plan, algorithm, firsts, matrices, arrays, ports: HashMap::new() },
    )
}

/// Returns the host memory of a solve by this engine.
pub(crate) fn footprint(size: &PlanSize) -> Footprint {
    let mut by_street = [0.0; Street::COUNT];
    for level in &size.levels {
        // Each sweep copies one of the arrays, and the ports keep a row of values each.
        let state = (ARRAYS + 1) as f64 * level.entries(|hands| hands);
        let ports = level.ports * (level.boards.len() * size.most_hands) as f64;
        by_street[level.street.index()] =
            level.plan_bytes() + (state + ports + level.matrix_numbers) * size_of::<f64>() as f64;
    }
    by_street[size.levels[size.levels.len() - 1].street.index()] += fixed_bytes(size);
    Footprint { by_street, threads: 0.0 }
}

struct Reference {
    plan: Arc<RangePlan>,
    algorithm: Algorithm,
    /// For each level, the first entry of each board and player.
    firsts: Vec<Vec<usize>>,
    /// By level and board.
    matrices: Vec<Vec<Arc<Matrices>>>,
    /// By [`Array`].
    arrays: [Vec<f64>; ARRAYS],
    /// The values of the last sweep that followed a strategy.
    ports: HashMap<Port, Vec<f64>>,
}

impl Reference {
    /// Returns the hero's values at the root, while both play in proportion to the positive parts of `weights`.
    fn sweep(&mut self, hero: usize, weights: &[f64], aim: Aim) -> Vec<f64> {
        let Self { plan, algorithm, firsts, matrices, arrays, ports } = self;
        let reach = [0, 1].map(|player| {
            let reach = |above: u16| {
                if player == hero { ROOT_REACH } else { plan.weights[player][usize::from(above)] }
            };
            plan.root_board().hands[player].iter().map(|hand| reach(hand.above)).collect()
        });
        let mut sweep =
            Sweep { plan, rule: &algorithm.rule, firsts, matrices, arrays, ports, hero, weights, aim };
        sweep.values(0, 0, plan.levels[0].subtrees[0].root, &reach)
    }

    fn entries(&mut self, span: &Span, array: Array) -> &mut [f64] {
        let first = self.firsts[span.level][2 * span.board + span.player] + span.rows.start * span.hands;
        &mut self.arrays[array as usize][first..][..span.rows.len() * span.hands]
    }

    fn weights(&self, strategy: Strategy) -> Vec<f64> {
        self.arrays[Array::of(strategy, &self.algorithm.rule) as usize].clone()
    }
}

/// What the hero does at a decision.
#[derive(Clone, Copy)]
enum Aim {
    /// Follows the strategy and updates its regrets, in the iteration with this number.
    Update(f64),
    Follow,
    BestRespond,
}

struct Sweep<'a> {
    plan: &'a RangePlan,
    rule: &'a Rule,
    firsts: &'a [Vec<usize>],
    matrices: &'a [Vec<Arc<Matrices>>],
    arrays: &'a mut [Vec<f64>; ARRAYS],
    ports: &'a mut HashMap<Port, Vec<f64>>,
    hero: usize,
    weights: &'a [f64],
    aim: Aim,
}

impl Sweep<'_> {
    /// Returns the counterfactual value of each of the hero's hands at a node.
    fn values(&mut self, level: usize, board: usize, node: usize, reach: &[Vec<f64>; 2]) -> Vec<f64> {
        let plan = self.plan;
        let hero = self.hero;
        let weights = self.weights;
        match plan.nodes[node] {
            Node::Terminal(Payoffs { seats, .. }) => {
                let board = &plan.levels[level].boards[board];
                board.evaluate(Terminal::Showdown(seats[hero]), hero, &reach[1 - hero])
            }
            Node::Port(index) => {
                let mut values = match plan.levels[level].ports[index] {
                    Some(subtree) => self.deal(level + 1, &plan.levels[level].boards[board], subtree, reach),
                    None => vec![0.0; reach[hero].len()],
                };
                if let Ok(product) = plan.products[level].binary_search_by_key(&index, |product| product.port)
                {
                    let factors = plan.products[level][product].factors[hero];
                    add(&mut values, self.matrices[level][board].evaluate(factors, hero, &reach[1 - hero]));
                }
                if matches!(self.aim, Aim::Follow) {
                    self.ports.insert(Port { level, board, index }, values.clone());
                }
                values
            }
            Node::Both([first, second]) => {
                let mut values = self.values(level, board, first, reach);
                add(&mut values, self.values(level, board, second, reach));
                values
            }
            Node::Decision { player, row, ref children, is_locked } => {
                let hands = reach[player].len();
                let first = self.firsts[level][2 * board + player];
                let entry = move |row: usize, hand: usize| first + row * hands + hand;
                let entries = |hand| (row..row + children.len()).map(move |row| entry(row, hand));
                let strategy: Vec<Vec<f64>> = (0..hands).map(|hand| self.strategy(entries(hand))).collect();
                let is_held = |hand: usize| is_locked && weights[entry(row + children.len(), hand)] > 0.0;
                let uniform = if let Aim::Update(t) = self.aim { self.rule.uniform_share(t) } else { 0.0 };
                let mut by_action = Vec::new();
                for (action, &child) in children.iter().enumerate() {
                    let mut reach = reach.clone();
                    for (reach, strategy) in reach[player].iter_mut().zip(&strategy) {
                        *reach *= (1.0 - uniform) * strategy[action] + uniform / children.len() as f64;
                    }
                    by_action.push(self.values(level, board, child, &reach));
                }
                let value = |hand: usize| {
                    let values = by_action.iter().map(|values| values[hand]);
                    if player != hero {
                        values.sum()
                    } else if is_held(hand) {
                        values.zip(&strategy[hand]).map(|(value, share)| value * share).sum()
                    } else {
                        self.choose(entries(hand), &strategy[hand], values, reach[hero][hand])
                    }
                };
                (0..reach[hero].len()).map(value).collect()
            }
        }
    }

    fn strategy(&self, entries: impl Iterator<Item = usize>) -> Vec<f64> {
        let mut strategy: Vec<f64> = entries.map(|entry| self.weights[entry].max(0.0)).collect();
        normalise(&mut strategy);
        strategy
    }

    /// Returns the value of one of the hero's hands at one of the hero's decisions.
    fn choose(
        &mut self,
        entries: impl Iterator<Item = usize> + Clone,
        strategy: &[f64],
        values: impl Iterator<Item = f64> + Clone,
        reach: f64,
    ) -> f64 {
        let mean = values.clone().zip(strategy).map(|(value, probability)| value * probability).sum();
        let t = match self.aim {
            Aim::Follow => return mean,
            Aim::BestRespond => return values.fold(f64::NEG_INFINITY, f64::max),
            Aim::Update(t) => t,
        };
        let [regrets, sums, predictions] = &mut *self.arrays;
        let older_weight = ((t - 1.0) / t).powf(self.rule.gamma + 1.0);
        let reach = reach + self.rule.extra_reach(t) * ROOT_REACH;
        let stored = |regrets: &[f64]| entries.clone().map(|entry| regrets[entry]).collect::<Vec<_>>();
        let new: Vec<f64> = values.map(|value| value - mean).collect();
        let shaping = self.rule.shaping(t);
        let shaped = shaping.shape(&stored(regrets), &new);
        for ((entry, shaped), probability) in entries.clone().zip(shaped).zip(strategy) {
            (regrets[entry], predictions[entry]) = self.rule.apply(t, regrets[entry], shaped);
            sums[entry] = sums[entry] * older_weight + reach * probability / t;
        }
        mean + shaping.gain(&stored(regrets), &new)
    }

    /// Returns the mean over the next card of the values of a subtree of `level`.
    fn deal(&mut self, level: usize, parent: &Board, subtree: usize, reach: &[Vec<f64>; 2]) -> Vec<f64> {
        let below = &self.plan.levels[level];
        let hero = self.hero;
        let mut total = vec![0.0; reach[hero].len()];
        for index in parent.children.clone() {
            let board = &below.boards[index];
            let reach =
                [0, 1].map(|p| board.hands[p].iter().map(|hand| reach[p][usize::from(hand.above)]).collect());
            let values = self.values(level, index, below.subtrees[subtree].root, &reach);
            for (hand, value) in board.hands[hero].iter().zip(values) {
                total[usize::from(hand.above)] += board.weight * value;
            }
        }
        parent.symmetrise(hero, &mut total, &mut vec![[0.0; 2]; reach[hero].len()], below.chance);
        total
    }
}

fn add(values: &mut [f64], more: Vec<f64>) {
    values.iter_mut().zip(more).for_each(|(value, more)| *value += more);
}

impl Backend for Reference {
    fn iterate(&mut self, iterations: std::ops::Range<u64>) -> Result<()> {
        for t in iterations {
            for heroes in self.algorithm.passes(2) {
                let weights = self.weights(Strategy::Current);
                heroes.for_each(|hero| drop(self.sweep(hero, &weights, Aim::Update(t as f64))));
            }
        }
        Ok(())
    }

    fn evaluate(&mut self, hero: usize) -> Result<[Vec<f64>; 2]> {
        let weights = self.weights(self.algorithm.strategy);
        Ok([Aim::Follow, Aim::BestRespond].map(|aim| self.sweep(hero, &weights, aim)))
    }

    fn port_values(&mut self, _: usize, port: Port) -> Result<Vec<f64>> {
        Ok(self.ports[&port].clone())
    }

    fn restart(&mut self, plan: &Arc<RangePlan>) -> Result<()> {
        self.plan = plan.clone();
        self.arrays.iter_mut().for_each(|array| array.fill(0.0));
        Ok(())
    }

    fn read(&mut self, span: &Span, array: Array) -> Result<Vec<f64>> {
        Ok(self.entries(span, array).to_vec())
    }

    fn write(&mut self, span: &Span, array: Array, entries: &[f64]) -> Result<()> {
        self.entries(span, array).copy_from_slice(entries);
        Ok(())
    }
}
