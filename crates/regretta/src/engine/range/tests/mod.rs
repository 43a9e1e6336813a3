//! Property tests on seeded random spots. Every fast engine goes through the same checks.

mod cpu;
mod cuda;
pub(crate) mod random_spot;
mod reference;
mod waves;

use std::sync::Arc;

use fastrand::Rng;

use super::{Array, RangeEngine, RangeState};
use crate::engine::Algorithm;
use crate::engine::gpu::Capacity;
use crate::holdem::{ShowdownPayoffs, Spot};
use crate::plan::range::{Cut, Node, PAYOFF_SIZE, ROOT_REACH, RangePlan, Weights};
use crate::{Limits, Precision, Rule, Strategy, Updates};

/// Two GPUs and a method, for which the tests of memory lay plans out.
pub(super) const H100: Capacity = Capacity { multiprocessors: 132, shared_bytes: 227 << 10 };
pub(super) const T4: Capacity = Capacity { multiprocessors: 40, shared_bytes: 64 << 10 };
pub(super) const ALGORITHM: Algorithm =
    Algorithm { rule: Rule::LADCFR, updates: Updates::Alternating, strategy: Strategy::Average };

fn parse(text: &str) -> Spot {
    Spot::parse(text, &Limits::with_memory(u64::MAX)).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// All arrays of an engine, in the order of the plan's blocks.
#[derive(PartialEq)]
struct State {
    iteration: u64,
    regrets: Vec<f64>,
    sums: Vec<f64>,
    /// The predictions, if the rule has them.
    strategy: Vec<f64>,
}

fn read_arrays(plan: &RangePlan, rule: &Rule, state: &mut dyn RangeState) -> [Vec<f64>; 3] {
    let mut arrays: [Vec<f64>; 3] = Default::default();
    for block in plan.blocks() {
        for &array in Array::all(rule) {
            arrays[array as usize].extend(state.read(&block.span(), array).unwrap());
        }
    }
    arrays
}

/// A spot, and a way to solve it.
struct Case {
    seed: u64,
    text: String,
    plan: Arc<RangePlan>,
    algorithm: Algorithm,
    precision: Precision,
}

impl Case {
    fn new(seed: u64, text: String) -> Self {
        let mut random = Rng::with_seed(seed);
        let rule = random.choice([Rule::for_spots(), vec![Rule::LADCFR; 3]].concat()).unwrap();
        let algorithm = Algorithm {
            rule: Rule { tremble: if seed % 3 == 1 { 1.0 } else { 0.0 }, ..rule },
            updates: if random.u8(..3) > 0 { Updates::Alternating } else { Updates::Simultaneous },
            strategy: if random.u8(..4) > 0 { Strategy::Average } else { Strategy::Current },
        };
        let precision = [Precision::F64, Precision::F32, Precision::Bits16][random.usize(..3)];
        let spot = parse(&text);
        let cut = if random.bool() { Cut::EARLY } else { Cut::LATE };
        Self {
            seed,
            plan: Arc::new(RangePlan::compile(&spot, Weights::new(&spot), cut, None)),
            text,
            algorithm,
            precision,
        }
    }

    fn random(seed: u64) -> Self {
        Self::new(seed, random_spot::any(seed))
    }

    fn with_matrices(seed: u64) -> Self {
        Self::new(seed, random_spot::with_matrices(seed))
    }

    /// Gives every showdown any win, tie and loss for each seat, and every fold any payoff, as prizes would.
    fn with_any_payoffs(mut self) -> Self {
        let mut random = Rng::with_seed(self.seed);
        let mut payoff = || PAYOFF_SIZE * (random.f64() - 0.5);
        for node in &mut Arc::get_mut(&mut self.plan).unwrap().nodes {
            let Node::Terminal(terminal) = node else { continue };
            for seat in &mut terminal.seats {
                let win = payoff();
                let [tie, lose] = if terminal.is_fold { [win; 2] } else { [payoff(), payoff()] };
                *seat = ShowdownPayoffs { win, tie, lose };
            }
        }
        self
    }

    fn reference(&self) -> Box<dyn RangeEngine> {
        super::reference::engine(self.plan.clone(), self.algorithm)
    }

    fn state(&self, engine: &mut dyn RangeEngine) -> State {
        let [regrets, sums, strategy] = read_arrays(&self.plan, &self.algorithm.rule, engine);
        State { iteration: engine.iteration(), regrets, sums, strategy }
    }

    fn set_state(&self, engine: &mut dyn RangeEngine, state: &State) {
        let arrays = [&state.regrets, &state.sums, &state.strategy];
        for block in self.plan.blocks() {
            for &array in Array::all(&self.algorithm.rule) {
                engine.write(&block.span(), array, &arrays[array as usize][block.entries()]).unwrap();
            }
        }
        engine.set_iteration(state.iteration);
    }

    /// Numbers that 16 bits hold exactly. Regrets are large beside an iteration's, or zero with all of a hand's
    /// so that it plays uniformly; either way the second player meets no strategy that rounding decides.
    fn random_state(&self) -> State {
        let mut random = Rng::with_seed(self.seed);
        let mut draw = |unit: f64, low: i32| -> Vec<f64> {
            let number = |random: &mut Rng| unit * f64::from(random.i32(low..8)) * 2.0 + unit;
            (0..self.plan.entries())
                .map(|_| if random.u8(..8) == 0 && low == 0 { 0.0 } else { number(&mut random) })
                .collect()
        };
        let regrets = draw(2048.0, 2);
        let sums = draw(ROOT_REACH / 32.0, 0);
        let strategy = if self.algorithm.rule.predicts() { draw(128.0, -8) } else { Vec::new() };
        let flip = |(index, regret): (usize, &f64)| {
            if index % 5 == 0 && self.algorithm.updates == Updates::Simultaneous { -regret } else { *regret }
        };
        let mut state = State {
            iteration: 2 + self.seed % 500,
            regrets: regrets.iter().enumerate().map(flip).collect(),
            strategy,
            sums,
        };
        // An engine may leave out the mean over hands that are alike at a cut, where no solve needs it.
        if self.plan.is_river() && self.plan.levels.len() > 1 {
            let arrays = [&mut state.regrets, &mut state.strategy, &mut state.sums];
            arrays.into_iter().filter(|array| !array.is_empty()).for_each(|array| self.make_alike(array));
        }
        state
    }

    /// Gives each hand the entries of the hand that stands for it.
    fn make_alike(&self, entries: &mut [f64]) {
        for block in self.plan.blocks() {
            let hands = &self.plan.levels[block.level].boards[block.board].hands[block.player];
            for row in entries[block.entries()].chunks_mut(block.hands.max(1)) {
                hands.iter().enumerate().for_each(|(index, hand)| row[index] = row[usize::from(hand.like)]);
            }
        }
    }

    /// One evaluation and one iteration from a random state agree with the reference engine's.
    fn assert_steps_like_the_reference(&self, engine: &mut dyn RangeEngine) {
        let state = self.random_state();
        let mut reference = self.reference();
        let (arithmetic, storage) = match self.precision {
            Precision::F64 => (1e-12, 1e-12),
            Precision::F32 => (3e-6, 3e-6),
            _ => (3e-6, 1e-3),
        };
        let close = |what: &str, got: &[f64], want: &[f64], tolerance: f64| {
            assert_eq!(got.len(), want.len());
            for (index, (got, want)) in got.iter().zip(want).enumerate() {
                let seed = self.seed;
                let text = &self.text;
                assert!(
                    (got - want).abs() <= tolerance,
                    "seed {seed}: {what} {index} is {got} for {want}\n{text}"
                );
            }
        };
        let payoffs = 2.0 * self.plan.largest_payoff / self.plan.mass;
        if self.algorithm.rule.trembles() {
            // Both players meet uniform play, so rounding decides no strategy here either.
            engine.iterate(1).unwrap();
            reference.iterate(1).unwrap();
            let got = self.state(&mut *engine);
            let want = self.state(&mut *reference);
            close("first sum", &got.sums, &want.sums, 2.0 * storage * ROOT_REACH);
            if self.algorithm.rule.name() != "ladcfr" {
                close("first regret", &got.regrets, &want.regrets, storage * 65536.0);
            }
            self.set_state(&mut *engine, &state);
            self.set_state(&mut *reference, &state);
        }
        for _ in 0..2 {
            let got = engine.evaluate().unwrap();
            let want = reference.evaluate().unwrap();
            close("value", &got.values, &want.values, arithmetic * payoffs);
            close(
                "best response",
                &got.best_response_values,
                &want.best_response_values,
                arithmetic * payoffs,
            );
            self.set_state(&mut *reference, &state);
            self.set_state(&mut *engine, &state);
        }
        engine.iterate(1).unwrap();
        reference.iterate(1).unwrap();
        let got = self.state(&mut *engine);
        let want = self.state(&mut *reference);
        close("regret", &got.regrets, &want.regrets, storage * 65536.0);
        close("prediction", &got.strategy, &want.strategy, storage * 65536.0);
        close("sum", &got.sums, &want.sums, storage * ROOT_REACH);
    }

    /// A fresh engine that is paused, evaluated and reloaded on its way ends exactly where `plain` ends.
    fn assert_same_bits(&self, engine: &mut dyn RangeEngine, plain: &mut dyn RangeEngine) {
        engine.iterate(3).unwrap();
        let saved = self.state(&mut *engine);
        engine.iterate(2).unwrap();
        self.set_state(&mut *engine, &saved);
        engine.evaluate().unwrap();
        engine.iterate(9).unwrap();
        plain.iterate(12).unwrap();
        assert!(self.state(&mut *engine) == self.state(&mut *plain), "seed {}: the states differ", self.seed);
        assert_eq!(engine.evaluate().unwrap(), plain.evaluate().unwrap(), "seed {}", self.seed);
    }

    /// After some iterations, what the engine reports is true of its strategy, and hands that are alike have
    /// stayed exactly alike.
    fn assert_stays_symmetric_and_honest(&self, engine: &mut dyn RangeEngine) {
        engine.iterate(25).unwrap();
        let state = self.state(&mut *engine);
        let mut reference = self.reference();
        for block in self.plan.blocks() {
            let hands = &self.plan.levels[block.level].boards[block.board].hands[block.player];
            for row in state.regrets[block.entries()].chunks(block.hands.max(1)) {
                assert!(
                    hands.iter().zip(row).all(|(hand, &regret)| regret == row[usize::from(hand.like)]),
                    "{}",
                    self.text
                );
            }
        }
        self.set_state(&mut *reference, &state);
        let got = engine.evaluate().unwrap().nash_conv;
        let want = reference.evaluate().unwrap().nash_conv;
        assert!(
            (got - want).abs() <= 1e-5 * self.plan.largest_payoff / self.plan.mass,
            "{got} for {want}\n{}",
            self.text
        );
    }
}
