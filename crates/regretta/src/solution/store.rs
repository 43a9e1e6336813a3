//! The numbers behind a solution, in the canonical order of `holdem/layout.rs` or of a game tree's sequences.

use std::ops::Range;
use std::sync::{Arc, OnceLock, PoisonError, RwLock, RwLockReadGuard};

use bytesize::ByteSize;

use super::file::{self, Archive, CompactRecord};
use super::kind::{GameKind, GameRef};
use super::resolver::Resolver;
use super::spot::board::RealBoard;
use super::threads::Threads;
use crate::engine::Algorithm;
use crate::engine::range::Array;
use crate::holdem::layout::Rows;
use crate::holdem::{Spot, Street};
use crate::{Error, GameTree, Precision, Result, Strategy};

/// Takes an array piece by piece.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(&[f64]) -> Result<()>;

/// Returns a sink that keeps all pieces.
pub(crate) fn append_to(all: &mut Vec<f64>) -> impl FnMut(&[f64]) -> Result<()> {
    |piece| {
        all.extend_from_slice(piece);
        Ok(())
    }
}

/// Where a solution's numbers come from: a file, an engine, the engines of all ranks, or a river that has left its
/// wave. It is all that a solution knows of any of them.
pub(crate) trait StateReader<G>: Send + Sync {
    /// Gives `sink` some entries of an array. A spot's must be whole decisions.
    fn stream(&self, array: Array, entries: Range<u64>, sink: Sink) -> Result<()>;

    /// Returns what [`Self::stream`] gives. The threads of a save call it side by side.
    fn read(&self, array: Array, entries: Range<u64>) -> Result<Vec<f64>> {
        let mut all = Vec::with_capacity((entries.end - entries.start) as usize);
        self.stream(array, entries, &mut append_to(&mut all))?;
        Ok(all)
    }

    /// Gives `sink` the values of all hands on a spot's flop and turn. Rivers and game trees have none.
    fn stream_values(&self, _reader: &Reader<G>, _threads: &Threads, _sink: Sink) -> Result<()> {
        Ok(())
    }

    /// Returns a part of what [`Self::stream_values`] gives. The part is one player's.
    fn values(&self, _reader: &Reader<G>, _range: Range<u64>) -> Result<Vec<f64>> {
        Ok(Vec::new())
    }

    /// Returns the expected value of each of a player's hands at the root of a river spot, as the solve's last evaluation
    /// found it. It is NaN for a hand that blocks most of the opponent's range. See [`Contents::root_values`].
    fn root_values(&self, _player: usize) -> Result<Vec<f64>> {
        Ok(Vec::new())
    }

    /// Returns the file that it reads, if it reads one.
    fn archive(&self) -> Option<&Archive> {
        None
    }
}

/// How a solve was done, and so what its numbers mean.
#[derive(Debug, Clone, Copy)]
pub(crate) struct StoreInfo {
    pub algorithm: Algorithm,
    pub precision: Precision,
    /// Whether it is of a spot whose solve chose its own precision, and so may widen when it is resumed.
    pub is_precision_automatic: bool,
    pub scales: Scales,
}

/// What a stored regret and a stored sum are multiplied by, to be in payoff units and in probabilities.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Scales {
    pub regrets: f64,
    pub sums: f64,
}

/// How much of a solver's state there is.
#[derive(Debug, Clone)]
pub(super) struct Contents {
    pub arrays: Vec<Array>,
    pub rivers: bool,
    /// Whether there are values at the root. Only a river spot has them, and an older file may not.
    pub root_values: bool,
    /// How the strategy was rounded, if it comes from a compact file.
    pub compact: Option<CompactRecord>,
}

pub(crate) struct Store<G> {
    pub(super) game: G,
    pub(super) algorithm: Algorithm,
    pub(super) precision: Precision,
    pub(crate) is_precision_automatic: bool,
    pub(crate) scales: Scales,
    pub(super) contents: Contents,
    pub(super) resolver: Resolver,
    /// What the cursors of a spot share.
    pub(super) root_board: OnceLock<Arc<RealBoard>>,
    state: RwLock<Box<dyn StateReader<G>>>,
}

/// A store that is being read. Its solver waits for that before it changes the state.
pub(crate) struct Reader<'a, G> {
    pub store: &'a Store<G>,
    state: RwLockReadGuard<'a, Box<dyn StateReader<G>>>,
}

pub(crate) type SpotStore = Store<Spot>;
pub(crate) type SpotReader<'a> = Reader<'a, Spot>;

/// Returns the array to which a game tree's strategy is proportional.
pub(super) fn tree_strategy_array(strategy: Strategy) -> Array {
    match strategy {
        Strategy::Average => Array::Sums,
        Strategy::Current => Array::Predictions,
    }
}

impl<G: GameKind> Store<G> {
    /// Makes the store of a whole state.
    pub(crate) fn new(game: G, info: StoreInfo, state: Box<dyn StateReader<G>>, resolver: Resolver) -> Self {
        let StoreInfo { algorithm, precision, is_precision_automatic, scales } = info;
        let contents = Contents {
            arrays: game.game_ref().all_arrays(&algorithm).into(),
            rivers: true,
            root_values: game.game_ref().river().is_some(),
            compact: None,
        };
        Self {
            game,
            algorithm,
            precision,
            is_precision_automatic,
            scales,
            contents,
            resolver,
            root_board: OnceLock::new(),
            state: state.into(),
        }
    }

    /// Returns the precision in which the solve resumes, unless it chooses its own.
    pub(crate) fn fixed_precision(&self) -> Option<Precision> {
        (!self.is_precision_automatic).then_some(self.precision)
    }

    pub(crate) fn all_arrays(&self) -> &'static [Array] {
        self.game.game_ref().all_arrays(&self.algorithm)
    }

    pub(super) fn is_whole(&self) -> bool {
        self.contents.rivers && self.contents.arrays == self.all_arrays()
    }

    /// Disowns the rest of the state, so that it is neither saved nor resumed.
    pub(crate) fn keep_strategy_only(&mut self) {
        self.contents.arrays = vec![self.strategy_array()];
    }

    pub(super) fn strategy_array(&self) -> Array {
        self.game.game_ref().strategy_array(&self.algorithm)
    }

    pub(super) fn len(&self, rivers: bool) -> u64 {
        self.game.game_ref().array_len(rivers)
    }

    pub(crate) fn read(&self) -> Reader<'_, G> {
        Reader { store: self, state: self.state.read().unwrap_or_else(PoisonError::into_inner) }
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
        let threads = Threads::none();
        let tensors = file::state_tensors(&reader, &self.contents, &threads);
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
        self.replace(Box::new(copy));
        Ok(())
    }

    /// Lets go of the engine without a copy. Whoever still reads the store then gets an error.
    pub(crate) fn expire(&self) {
        self.replace(Box::new(Expired));
    }

    fn replace(&self, state: Box<dyn StateReader<G>>) {
        *self.state.write().unwrap_or_else(PoisonError::into_inner) = state;
    }
}

impl<'a> GameRef<'a> {
    /// Returns the spot, if it starts on the river.
    pub(super) fn river(self) -> Option<&'a Spot> {
        match self {
            Self::Spot(spot) if Street::of(spot.board()) == Street::River => Some(spot),
            _ => None,
        }
    }

    /// Returns whether it is a spot on the flop or the turn, whose rivers a file may leave out.
    pub(super) fn has_rivers_to_come(self) -> bool {
        matches!(self, Self::Spot(_)) && self.river().is_none()
    }

    /// Returns the arrays of a whole state. A game tree always has the strategy to be played, in the place of the
    /// predictions.
    pub(super) fn all_arrays(self, algorithm: &Algorithm) -> &'static [Array] {
        match self {
            Self::Tree(_) => &[Array::Regrets, Array::Sums, Array::Predictions],
            Self::Spot(_) => Array::all(&algorithm.rule),
        }
    }

    /// Returns the array to whose positive parts a solution's strategy is proportional.
    pub(super) fn strategy_array(self, algorithm: &Algorithm) -> Array {
        match self {
            Self::Tree(_) => tree_strategy_array(algorithm.strategy),
            Self::Spot(_) => Array::of(algorithm.strategy, &algorithm.rule),
        }
    }

    /// Returns the length of each array, with the rivers or without.
    pub(super) fn array_len(self, rivers: bool) -> u64 {
        match self {
            Self::Tree(game) => u64::from(game.tree.sequences) - game.tree.players() as u64,
            Self::Spot(spot) => spot.layout().len(rivers),
        }
    }
}

impl Store<Spot> {
    pub(super) fn spot(&self) -> &Spot {
        &self.game
    }
}

impl<G: GameKind> Reader<'_, G> {
    pub(super) fn archive(&self) -> Option<&Archive> {
        self.state.archive()
    }

    /// Gives `sink` a whole array, with the rivers or without.
    pub(super) fn stream(&self, array: Array, rivers: bool, sink: Sink) -> Result<()> {
        self.state.stream(array, 0..self.store.len(rivers), sink)
    }

    pub(super) fn stream_values(&self, threads: &Threads, sink: Sink) -> Result<()> {
        self.state.stream_values(self, threads, sink)
    }

    pub(super) fn root_values(&self, player: usize) -> Result<Vec<f64>> {
        self.state.root_values(player)
    }

    /// Returns some entries of an array. A spot's must be whole decisions.
    pub(super) fn read(&self, array: Array, entries: Range<u64>) -> Result<Vec<f64>> {
        self.state.read(array, entries)
    }
}

impl Reader<'_, Spot> {
    pub(super) fn spot(&self) -> &Spot {
        &self.store.game
    }

    /// Returns the entries of some rows, row by row.
    pub(crate) fn rows(&self, array: Array, rows: &Rows) -> Result<Vec<f64>> {
        self.read(array, self.spot().layout().entries(rows))
    }

    /// Returns the [`rows`](Self::rows) to whose positive parts the strategy is proportional.
    pub(crate) fn strategy_rows(&self, rows: &Rows) -> Result<Vec<f64>> {
        self.rows(self.store.strategy_array(), rows)
    }

    /// Returns a part of one player's values.
    pub(super) fn values(&self, range: Range<u64>) -> Result<Vec<f64>> {
        self.state.values(self, range)
    }
}

impl Reader<'_, GameTree> {
    /// Returns a whole array, with a 1 for each player's empty sequence in front.
    pub(crate) fn by_sequence(&self, array: Array) -> Result<Vec<f64>> {
        let mut all = vec![1.0; self.store.game.tree.players()];
        all.reserve_exact(self.store.len(true) as usize);
        self.stream(array, true, &mut append_to(&mut all))?;
        Ok(all)
    }
}

/// What is left of a [view](crate::Run::view) once it is dropped.
struct Expired;

impl Expired {
    fn error() -> Error {
        Error::input(
            "this was read from a view of a run, and the view is gone; to keep a solution, use `Run::solution`",
        )
    }
}

impl<G> StateReader<G> for Expired {
    fn stream(&self, _: Array, _: Range<u64>, _: Sink) -> Result<()> {
        Err(Self::error())
    }

    fn stream_values(&self, _: &Reader<G>, _: &Threads, _: Sink) -> Result<()> {
        Err(Self::error())
    }

    fn values(&self, _: &Reader<G>, _: Range<u64>) -> Result<Vec<f64>> {
        Err(Self::error())
    }

    fn root_values(&self, _: usize) -> Result<Vec<f64>> {
        Err(Self::error())
    }
}
