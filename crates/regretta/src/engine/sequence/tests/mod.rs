//! Property tests on seeded random games. Every fast engine goes through the same checks.

mod cpu;
mod cuda;
mod oracle;
mod random_game;

use std::sync::Arc;

use fastrand::Rng;
use fearless_simd::Level;

use super::reference::ReferenceEngine;
use super::{SequenceEngine, checks};
use crate::engine::sequence::State;
use crate::engine::workers::Pool;
use crate::engine::{Algorithm, Engine, normalise};
use crate::plan::sequence::SequencePlan;
use crate::{GameTree, Limits, NormalForm, Precision, Rule, Strategy, Updates};
use random_game::RandomGame;

/// A game, and a way to solve it.
struct Case {
    seed: u64,
    plan: Arc<SequencePlan>,
    algorithm: Algorithm,
    precision: Precision,
}

impl Case {
    fn new(seed: u64, game: &GameTree) -> Self {
        let mut random = Rng::with_seed(seed);
        let algorithm = Algorithm {
            rule: Rule {
                tremble: if seed % 3 == 1 { 1.0 } else { 0.0 },
                ..Rule::ALL[random.usize(..Rule::ALL.len())]
            },
            updates: if random.bool() { Updates::Alternating } else { Updates::Simultaneous },
            strategy: if random.u8(..4) > 0 { Strategy::Average } else { Strategy::Current },
        };
        let precision = if random.bool() { Precision::F32 } else { Precision::F64 };
        Self { seed, plan: Arc::new(SequencePlan::compile(game, 0.0)), algorithm, precision }
    }

    fn random(seed: u64) -> Self {
        Self::new(seed, &GameTree::build(&RandomGame::new(seed), &Limits::with_memory(u64::MAX)).unwrap())
    }

    /// A dense matrix of an odd shape. It is zero-sum for an even seed.
    fn matrix(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let shape = [random.usize(32..200), random.usize(32..if seed < 2 { 1300 } else { 100 })];
        let offset = random.f64();
        let mut table = || Vec::from_iter((0..shape[0] * shape[1]).map(|_| random.f64() - offset));
        let tables = [table(), table()];
        let tables: Vec<&[f64]> = tables.iter().map(Vec::as_slice).take(1 + seed as usize % 2).collect();
        let case =
            Self::new(seed, &NormalForm::new(&shape, &tables).build(&Limits::with_memory(u64::MAX)).unwrap());
        assert_eq!(case.plan.matrix.as_ref().map(|matrix| matrix.tables.len()), Some(tables.len()));
        case
    }

    fn named(seed: u64, name: &str) -> Self {
        Self::new(seed, &GameTree::load(name, &Limits::with_memory(u64::MAX)).unwrap())
    }

    fn cpu(&self, (level, threads, tile_work): (Level, usize, u64)) -> Box<dyn SequenceEngine> {
        let pool = Pool::new(threads, level).unwrap();
        super::cpu::engine(self.plan.clone(), self.algorithm, self.precision, pool, tile_work).unwrap()
    }

    /// A state far from ties. Each choice has a clearly positive regret, so that its next strategy is no
    /// quotient of rounding errors, unless all its regrets are clearly negative.
    fn random_state(&self) -> State {
        let mut random = Rng::with_seed(self.seed);
        let mut state = State { iteration: random.u64(2..1000), ..State::uniform(&self.plan) };
        for decision in &self.plan.decisions {
            let hopeless = random.f64() < 0.1;
            let unreached = random.f64() < 0.1;
            for slot in decision.slots() {
                state.regrets[slot] = if hopeless { -20.0 } else { 2.0 * random.f64() - 1.0 };
                state.strategy[slot] = random.f64();
                state.sums[slot] = if unreached { 0.0 } else { 10.0 * random.f64() };
            }
            state.regrets[random.usize(decision.slots())] += if hopeless { 0.0 } else { 12.0 };
            normalise(&mut state.strategy[decision.slots()]);
        }
        state
    }

    /// One evaluation and one iteration from a random state agree with the reference engine's.
    fn assert_steps_like_the_reference(&self, engine: &mut dyn SequenceEngine) {
        let mut state = self.random_state();
        if self.algorithm.rule.predicts() {
            // With only the prediction left to play from, a near tie would decide the strategy.
            state.regrets.iter_mut().for_each(|regret| *regret = regret.abs());
        }
        let tolerance = if self.precision == Precision::F32 { 2e-5 } else { 1e-12 };
        let close = |what: &str, got: &[f64], want: &[f64], unit: f64| {
            assert_eq!(got.len(), want.len());
            for (got, want) in got.iter().zip(want) {
                assert!(
                    (got - want).abs() <= tolerance * unit,
                    "seed {}: {what} {got} for {want}",
                    self.seed
                );
            }
        };
        let mut reference = ReferenceEngine::new(self.plan.clone(), self.algorithm);
        reference.set_state(&state).unwrap();
        engine.set_state(&state).unwrap();
        let got = engine.evaluate().unwrap();
        let want = reference.evaluate().unwrap();
        close("value", &got.values, &want.values, self.plan.units.scale);
        close("best response", &got.best_response_values, &want.best_response_values, self.plan.units.scale);

        engine.iterate(1).unwrap();
        reference.iterate(1).unwrap();
        let got = engine.state().unwrap();
        let want = reference.state().unwrap();
        assert_eq!(got.iteration, state.iteration + 1);
        close("regret", &got.regrets, &want.regrets, 1.0);
        close("strategy", &got.strategy, &want.strategy, 1.0);
        close("sum", &got.sums, &want.sums, 1.0);
    }

    /// A fresh engine that is paused, evaluated and reloaded on its way ends exactly where one thread ends.
    fn assert_same_bits_as_one_thread(&self, engine: &mut dyn SequenceEngine) {
        let mut plain = self.cpu((Level::new(), 1, u64::MAX));
        assert_eq!(engine.evaluate().unwrap(), plain.evaluate().unwrap(), "seed {}", self.seed);
        engine.iterate(3).unwrap();
        let saved = engine.state().unwrap();
        engine.iterate(2).unwrap();
        engine.set_state(&saved).unwrap();
        let mut check = engine.evaluate().unwrap();
        engine.iterate_to_target(-1.0, 39, &mut check).unwrap();
        engine.iterate(34).unwrap();

        plain.iterate(36).unwrap();
        assert_eq!(check, plain.evaluate().unwrap(), "seed {}", self.seed);
        plain.iterate(37).unwrap();
        assert!(engine.state().unwrap() == plain.state().unwrap(), "seed {}: the states differ", self.seed);
        assert_eq!(engine.evaluate().unwrap(), plain.evaluate().unwrap(), "seed {}", self.seed);
    }
}

#[test]
fn the_random_games_have_relays_forced_moves_and_up_to_four_players() {
    let plans: Vec<_> = (0..60).map(|seed| Case::random(seed).plan).collect();
    assert!(plans.iter().any(|plan| plan.decisions.iter().any(|decision| decision.actions == 1)));
    assert!(plans.iter().any(|plan| plan.slots > 2000));
    assert!((1..=4).all(|players| plans.iter().any(|plan| plan.players == players)));
    let forced = |seed| GameTree::build(&RandomGame::new(seed), &Limits::with_memory(u64::MAX)).unwrap();
    assert!((0..12).any(|seed| forced(seed).tree.infosets.iter().any(|infoset| infoset.actions.count == 1)));
}

#[test]
fn checks_fall_on_the_even_squares_after_what_is_done() {
    assert_eq!(checks(0, 100).collect::<Vec<_>>(), [4, 16, 36, 64, 100]);
    assert_eq!(checks(16, 63).collect::<Vec<_>>(), [36]);
    assert_eq!(checks(u64::MAX - 5, u64::MAX).count(), 0);
}
