//! The numbers behind a solution, in canonical order: those of an engine, or those of a file.

use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard};

use bytesize::ByteSize;

use super::Translator;
use super::file::{self, Archive};
use super::live::Live;
use super::spot::River;
use crate::engine::range::Array;
use crate::engine::{Algorithm, SharedEngine, State};
use crate::holdem::Spot;
use crate::holdem::layout::Rows;
use crate::plan::Plan;
use crate::plan::range::ROOT_REACH;
use crate::solvable::{AnyGame, Source};
use crate::solver::recipe::Recipe;
use crate::{Error, Precision, Result, Strategy};

/// How many numbers of a file are handled at once.
const PIECE: u64 = 1 << 15;

pub(crate) struct Store {
    pub(super) game: AnyGame,
    pub(super) algorithm: Algorithm,
    pub(super) precision: Precision,
    /// Whether it is of a spot whose solve chose its own precision, and so may widen when it is resumed.
    pub(crate) is_precision_automatic: bool,
    pub(super) contents: Contents,
    /// What a stored regret and a stored sum are multiplied by, to be in payoff units and in probabilities.
    pub(super) scales: [f64; 2],
    /// The last river that was solved on demand.
    pub(super) river: Mutex<Option<River>>,
    medium: RwLock<Medium>,
}

/// How much of a solver's state there is.
#[derive(Debug, Clone)]
pub(super) struct Contents {
    pub arrays: Vec<Array>,
    pub rivers: bool,
}

impl Contents {
    pub(super) fn is_whole(&self, all: &[Array]) -> bool {
        self.rivers && self.arrays == all
    }
}

pub(super) enum Medium {
    Live(Live),
    Filed(Archive),
}

/// A store that is being read. Its solver waits for that before it goes on.
pub(crate) struct Reader<'a> {
    pub store: &'a Store,
    medium: RwLockReadGuard<'a, Medium>,
}

pub(crate) type SpotStore = Store;
pub(crate) type SpotReader<'a> = Reader<'a>;

/// Takes an array piece by piece.
pub(super) type Sink<'a> = &'a mut dyn FnMut(&[f64]) -> Result<()>;

fn scales(plan: &Plan) -> [f64; 2] {
    [plan.units().scale, if matches!(plan, Plan::Range(_)) { 1.0 / ROOT_REACH } else { 1.0 }]
}

pub(super) fn judged_in_tree(strategy: Strategy) -> Array {
    match strategy {
        Strategy::Average => Array::Sums,
        Strategy::Current => Array::Predictions,
    }
}

impl Store {
    pub(crate) fn live(game: Source, recipe: &Recipe, engine: &SharedEngine) -> Arc<Self> {
        let medium = Medium::Live(Live::new(recipe, engine.clone()));
        let mut store =
            Self::new(AnyGame::new(game), recipe.algorithm, recipe.precision, scales(&recipe.plan), medium);
        store.contents.arrays = store.all_arrays().into();
        store.is_precision_automatic = recipe.is_precision_automatic && matches!(game, Source::Spot(_));
        Arc::new(store)
    }

    /// It has no arrays yet, and its precision is fixed.
    pub(super) fn new(
        game: AnyGame,
        algorithm: Algorithm,
        precision: Precision,
        scales: [f64; 2],
        medium: Medium,
    ) -> Self {
        let contents = Contents { arrays: Vec::new(), rivers: true };
        Self {
            game,
            algorithm,
            precision,
            is_precision_automatic: false,
            contents,
            scales,
            river: Mutex::default(),
            medium: medium.into(),
        }
    }

    pub(super) fn spot(&self) -> &Spot {
        let AnyGame::Spot(spot) = &self.game else { unreachable!("only a spot has boards") };
        spot
    }

    /// The precision in which the solve goes on, unless it chooses its own.
    pub(crate) fn fixed_precision(&self) -> Option<Precision> {
        (!self.is_precision_automatic).then_some(self.precision)
    }

    /// Those of a whole state. A game tree always has the strategy to be played, in the place of the predictions.
    pub(super) fn all_arrays(&self) -> &'static [Array] {
        match self.game {
            AnyGame::Tree(_) => &[Array::Regrets, Array::Sums, Array::Predictions],
            AnyGame::Spot(_) => Array::all(&self.algorithm.rule),
        }
    }

    /// The array to whose positive parts the solution's strategy is proportional.
    pub(super) fn judged(&self) -> Array {
        match self.game {
            AnyGame::Tree(_) => judged_in_tree(self.algorithm.strategy),
            AnyGame::Spot(_) => Array::of(self.algorithm.strategy, &self.algorithm.rule),
        }
    }

    /// The length of each array.
    pub(super) fn len(&self, rivers: bool) -> u64 {
        match &self.game {
            AnyGame::Tree(game) => u64::from(game.0.sequences) - game.0.players() as u64,
            AnyGame::Spot(spot) => spot.layout().len(rivers),
        }
    }

    pub(super) fn read(&self) -> Reader<'_> {
        Reader { store: self, medium: self.medium.read().unwrap_or_else(PoisonError::into_inner) }
    }

    /// Puts the name of its file in front of a message.
    pub(crate) fn located(&self, error: Error) -> Error {
        match self.read().archive() {
            Some(archive) if !archive.name().is_empty() => error.at(archive.name()),
            _ => error,
        }
    }

    /// Copies the numbers out of the engine, if that takes at most `room` bytes.
    pub(crate) fn detach(&self, room: u64) -> Result<()> {
        let reader = self.read();
        let tensors = file::state_tensors(&reader, &self.contents);
        let bytes = tensors.iter().map(|tensor| tensor.bytes()).sum();
        if bytes > room {
            return Err(Error::limit(format!(
                "an earlier solution needs its own copy of the solver's state before the solver goes on, and its {} \
                 are past the memory limit; save or drop that solution first",
                ByteSize(bytes).display().si()
            )));
        }
        let copy = Archive::in_memory(tensors)?;
        drop(reader);
        *self.medium.write().unwrap_or_else(PoisonError::into_inner) = Medium::Filed(copy);
        Ok(())
    }

    /// Puts a whole state into a fresh engine of the same game.
    pub(crate) fn restore(&self, recipe: &Recipe, engine: &SharedEngine, iteration: u64) -> Result<()> {
        let (reader, plan, own) = (self.read(), &recipe.plan, scales(&recipe.plan));
        let factor = |array: Array| match (array, plan) {
            (Array::Sums, _) => self.scales[1] / own[1],
            (Array::Predictions, Plan::Sequence(_)) => 1.0,
            _ => self.scales[0] / own[0],
        };
        match (&self.game, plan) {
            (AnyGame::Tree(game), Plan::Sequence(plan)) => {
                let mut state = State { iteration, ..State::uniform(plan) };
                for (&array, to) in
                    self.all_arrays().iter().zip([&mut state.regrets, &mut state.sums, &mut state.strategy])
                {
                    let (from, factor) = (reader.by_sequence(array)?, factor(array));
                    for (sequence, slot) in
                        plan.choices(&game.0).flat_map(|(sequences, slots)| sequences.zip(slots))
                    {
                        to[slot] = from[sequence] * factor;
                    }
                }
                engine.lock().set_state(&state)
            }
            (AnyGame::Spot(spot), Plan::Range(plan)) => {
                let translator = Translator { spot, plan, followers: recipe.ranks.as_ref() };
                for &array in self.all_arrays() {
                    for rows in spot.layout().blocks(true) {
                        let (mut entries, factor) = (reader.rows(array, &rows)?, factor(array));
                        entries.iter_mut().for_each(|entry| *entry *= factor);
                        engine.with_cells(|cells| translator.write(cells, array, &rows, &entries))?;
                    }
                }
                engine.with_cells(|cells| {
                    cells.set_iteration(iteration);
                    Ok(())
                })
            }
            _ => unreachable!("a game and its plan are of one kind"),
        }
    }
}

impl Reader<'_> {
    pub(super) fn archive(&self) -> Option<&Archive> {
        if let Medium::Filed(archive) = &*self.medium { Some(archive) } else { None }
    }

    pub(super) fn spot(&self) -> &Spot {
        let AnyGame::Spot(spot) = &self.store.game else { unreachable!("only a spot has boards") };
        spot
    }

    /// A spot's entries, row by row.
    pub(super) fn rows(&self, array: Array, rows: &Rows) -> Result<Vec<f64>> {
        match &*self.medium {
            Medium::Live(live) => live.rows(self.spot(), array, rows),
            Medium::Filed(archive) => {
                archive.finite(file::tensor_name(array), self.spot().layout().entries(rows))
            }
        }
    }

    /// A part of a spot's values.
    pub(super) fn values(&self, range: std::ops::Range<u64>) -> Result<Vec<f64>> {
        match &*self.medium {
            Medium::Live(live) => live.values(self, range),
            Medium::Filed(archive) => archive.numbers(file::VALUES, range),
        }
    }

    /// An array of a game tree, with a 1 for each player's empty sequence in front.
    pub(super) fn by_sequence(&self, array: Array) -> Result<Vec<f64>> {
        let AnyGame::Tree(game) = &self.store.game else { unreachable!("only a game tree has sequences") };
        let mut all = Vec::with_capacity(game.0.sequences as usize);
        all.resize(game.0.players(), 1.0);
        self.stream(array, true, &mut |piece| {
            all.extend_from_slice(piece);
            Ok(())
        })?;
        Ok(all)
    }

    pub(super) fn stream(&self, array: Array, rivers: bool, sink: Sink) -> Result<()> {
        match (&*self.medium, &self.store.game) {
            (Medium::Filed(archive), _) => pieces(self.store.len(rivers))
                .try_for_each(|piece| sink(&archive.finite(file::tensor_name(array), piece)?)),
            (Medium::Live(live), AnyGame::Tree(game)) => live.stream_sequences(game, array, sink),
            (Medium::Live(_), AnyGame::Spot(spot)) => {
                spot.layout().blocks(rivers).try_for_each(|rows| sink(&self.rows(array, &rows)?))
            }
        }
    }

    pub(super) fn stream_values(&self, sink: Sink) -> Result<()> {
        match &*self.medium {
            Medium::Live(live) => live.stream_values(self, sink),
            Medium::Filed(_) => pieces(self.spot().layout().values.iter().sum())
                .try_for_each(|piece| sink(&self.values(piece)?)),
        }
    }
}

fn pieces(len: u64) -> impl Iterator<Item = std::ops::Range<u64>> {
    (0..len).step_by(PIECE as usize).map(move |first| first..len.min(first + PIECE))
}
