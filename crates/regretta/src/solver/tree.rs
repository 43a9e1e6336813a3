//! Game trees in a solver: the sequence plan, its engines, and the way between their slots and a solution's sequences.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::Level;

use super::compiled::{Compiled, Hardware};
use super::defaults::{algorithm, tree_precision};
use super::forecast::TreeShape;
use super::memory::MemoryPlan;
use super::placement::Mobility;
use super::solvable::{Compile, SharedEngine};
use crate::engine::Algorithm;
use crate::engine::range::Array;
use crate::engine::sequence::State;
use crate::engine::sequence::reference::{ReferenceEngine, Update};
use crate::engine::sequence::{SequenceEngine, cpu, cuda, mirror, pooled};
use crate::engine::workers::Pool;
use crate::footprint::{GpuBudget, Usage};
use crate::plan::sequence::SequencePlan;
use crate::solution::kind::GameRef;
use crate::solution::{Scales, Sink, StateReader, Store};
use crate::{Device, Error, GameTree, Options, Precision, Result};

/// How many infosets are streamed at once.
const PIECE: usize = 1024;

impl Compile for GameTree {
    type Plan = Arc<SequencePlan>;
    type Engine = dyn SequenceEngine;

    fn compile(&self, options: &Options) -> Result<Compiled<Self>> {
        let algorithm = algorithm(GameRef::Tree(self), options)?;
        let precision = tree_precision(options.precision)?;
        algorithm.rule.for_tree()?;
        check_plain_update(self, &algorithm, options)?;
        let memory = MemoryPlan::for_tree(self, options, precision)?;
        Ok(Compiled {
            game: self.clone(),
            plan: Arc::new(SequencePlan::compile(self, algorithm.rule.added_probability())),
            algorithm,
            precision,
            first_precision: precision,
            is_precision_automatic: false,
            memory,
            local_rank: options.local_rank,
            ranks: None,
        })
    }

    fn retarget(&self, old: &Compiled<Self>, _: &Options) -> Result<Compiled<Self>, String> {
        let plan = old.plan.retargeted(&old.game.tree, self)?;
        Ok(Compiled { game: self.clone(), plan: Arc::new(plan), ..old.clone() })
    }

    fn engine(compiled: &Compiled<Self>, hardware: Hardware) -> Result<Box<Self::Engine>> {
        let Compiled { algorithm, precision, .. } = *compiled;
        let plan = compiled.plan.clone();
        if let Some((update, what)) = plain_update(&compiled.game, &algorithm) {
            return match hardware {
                Hardware::Cuda { .. } => Err(only_plain(what)),
                _ => Ok(Box::new(ReferenceEngine::with_update(plan, algorithm, update))),
            };
        }
        match hardware {
            Hardware::Reference => Ok(Box::new(ReferenceEngine::new(plan, algorithm))),
            Hardware::Cpu { threads } => {
                cpu::engine(plan, algorithm, precision, Pool::new(threads, Level::new())?, cpu::TILE_WORK)
            }
            Hardware::Cuda { gpu, tuning, .. } => {
                Self::usage(compiled, Some(compiled.budget(gpu)))?;
                cuda::engine(gpu, plan, algorithm, precision, tuning)
            }
        }
    }

    /// The engine of a GPU lays out on the host all that it puts on the card, so one estimate covers both.
    fn usage(compiled: &Compiled<Self>, gpu: Option<GpuBudget>) -> Result<Usage> {
        let bytes = compiled.game.memory_bytes(Some(compiled.precision));
        let Some(budget) = gpu else { return Ok(Usage::on_host(bytes)) };
        budget.check_limit("the game", bytes)?;
        Ok(Usage { host_bytes: bytes, gpu_bytes: bytes, cards: None })
    }

    fn useful_threads(compiled: &Compiled<Self>) -> usize {
        cpu::threads(&compiled.plan, &compiled.algorithm)
    }

    fn mobility(Compiled { game, plan, algorithm, .. }: &Compiled<Self>) -> Mobility {
        if plain_update(game, algorithm).is_some() {
            return Mobility::Fixed;
        }
        let passes = algorithm.passes(plan.players).len();
        Mobility::ByClock(TreeShape { passes, depth: plan.depth(), work: plan.work() })
    }

    fn restart(compiled: &Compiled<Self>, engine: &mut Self::Engine) -> Result<()> {
        engine.restart(&compiled.plan)
    }

    fn copy_state(_: &Compiled<Self>, from: &mut Self::Engine, to: &mut Self::Engine) -> Result<()> {
        to.set_state(&from.state()?)
    }

    fn restore(
        compiled: &Compiled<Self>,
        store: &Store<Self>,
        iteration: u64,
        to: &mut Self::Engine,
    ) -> Result<()> {
        let Compiled { game, plan, .. } = compiled;
        let own = Self::scales(compiled);
        let reader = store.read();
        let mut state = State { iteration, ..State::uniform(plan) };
        for (array, by_slot, factor) in [
            (Array::Regrets, &mut state.regrets, store.scales.regrets / own.regrets),
            (Array::Sums, &mut state.sums, store.scales.sums / own.sums),
            (Array::Predictions, &mut state.strategy, 1.0),
        ] {
            let by_sequence = reader.by_sequence(array)?;
            for (sequence, slot) in
                plan.choices(&game.tree).flat_map(|(sequences, slots)| sequences.zip(slots))
            {
                by_slot[slot] = by_sequence[sequence] * factor;
            }
        }
        to.set_state(&state)
    }

    fn scales(compiled: &Compiled<Self>) -> Scales {
        Scales { regrets: compiled.plan.units.scale, sums: 1.0 }
    }

    fn reader(compiled: &Compiled<Self>, engine: SharedEngine<Self>) -> Box<dyn StateReader<Self>> {
        Box::new(EngineReader { game: compiled.game.clone(), plan: compiled.plan.clone(), engine })
    }

    /// They are, for each of the game's sequences, the probability of its last action.
    fn probabilities(compiled: &Compiled<Self>, engine: &mut Self::Engine) -> Result<Vec<f64>> {
        let by_slot = engine.state()?.into_probabilities(&compiled.plan, compiled.algorithm.strategy);
        Ok(compiled.plan.by_sequence(&compiled.game.tree, &by_slot))
    }
}

/// Returns the update of a solve that only the plain engine runs, and what makes it so.
fn plain_update(game: &GameTree, algorithm: &Algorithm) -> Option<(Update, &'static str)> {
    if algorithm.rule.is_mirror_descent() {
        Some((mirror::update, "mirror descent"))
    } else {
        game.leaders.is_some().then_some((pooled::update, "an abstraction"))
    }
}

fn check_plain_update(game: &GameTree, algorithm: &Algorithm, options: &Options) -> Result<()> {
    let Some((_, what)) = plain_update(game, algorithm) else { return Ok(()) };
    if algorithm.rule.is_mirror_descent() && game.leaders.is_some() {
        return Err(Error::input(
            "mirror descent needs perfect recall, and so takes no abstraction; try `dcfr`",
        ));
    }
    if matches!(options.device, Device::Cuda(_)) || options.precision == Some(Precision::F32) {
        return Err(only_plain(what));
    }
    Ok(())
}

fn only_plain(what: &str) -> Error {
    Error::input(format!("{what} runs only on the CPU and in f64; leave the device and the precision open"))
}

struct EngineReader {
    game: GameTree,
    plan: Arc<SequencePlan>,
    engine: SharedEngine<GameTree>,
}

impl StateReader<GameTree> for EngineReader {
    /// An infoset with one action has no state, and gets a 0. A locked one gets its strategy, and no regrets.
    fn stream(&self, array: Array, entries: Range<u64>, sink: Sink) -> Result<()> {
        let GameTree { tree, locks, .. } = &self.game;
        let state = self.engine.lock().state()?;
        let by_slot = match array {
            Array::Regrets => &state.regrets,
            Array::Sums => &state.sums,
            Array::Predictions => &state.strategy,
        };
        let mut choices = self.plan.choices(tree).map(|(_, slots)| slots);
        let mut piece_start = 0;
        for first in (0..tree.infosets.len()).step_by(PIECE) {
            let mut piece = Vec::new();
            for infoset in first..tree.infosets.len().min(first + PIECE) {
                let slots = if self.plan.is_choice(infoset) { choices.next() } else { None };
                match (slots, locks.get(&(infoset as u32))) {
                    (Some(slots), _) => piece.extend_from_slice(&by_slot[slots]),
                    (None, Some(strategy)) if array == Array::Regrets => {
                        piece.extend(strategy.iter().map(|_| 0.0))
                    }
                    (None, Some(strategy)) => piece.extend_from_slice(strategy),
                    (None, None) => piece.push(0.0),
                }
            }
            let within_piece = |entry: u64| (entry.saturating_sub(piece_start) as usize).min(piece.len());
            sink(&piece[within_piece(entries.start)..within_piece(entries.end)])?;
            piece_start += piece.len() as u64;
        }
        Ok(())
    }
}
