//! The result of a solve: how to read it, save it and export it.

mod export;
mod file;
pub(crate) mod kind;
mod resolver;
pub(crate) mod spot;
mod store;
mod threads;
mod tree;

use std::fmt;
use std::sync::{Arc, OnceLock};

pub use export::ExportOptions;
pub use export::table::{Column, ColumnKind, TableValue};
pub use file::SaveOptions;
pub(crate) use file::{
    Archive, Notes, SAMPLING, Section, Tensor, check_not_range, is_solution, load, load_bytes, unreadable,
};
pub use kind::{AnySolution, GameKind};
pub(crate) use resolver::{Resolver, Subgame};
pub use spot::{Choice, Cursor, SafeSubgame};
pub use tree::{InfosetStrategy, InfosetSummary, TreeCursor, TreeNodeKind, TreeStep};

pub(crate) use store::{Reader, Scales, Sink, StateReader, Store, StoreInfo, append_to};
pub(crate) use threads::Threads;

use crate::engine::Evaluation;
use crate::{Device, GameTree, Options, Precision, Rule, Stop, StoppedBy, Strategy, Updates};

/// A strategy for every player, with how good it is. Lists have one entry for each player, in order.
///
/// It never changes, and clones share it.
#[derive(Clone)]
pub struct Solution<G = GameTree> {
    game: G,
    pub(crate) store: Arc<Store<G>>,
    ending: Arc<Ending>,
    /// For each of a game tree's sequences, the probability of its last action. For a spot, the root's strategy.
    probabilities: Arc<Vec<f64>>,
    /// A game tree gets these once they are asked for.
    sequence_values: Arc<OnceLock<tree::SequenceValues>>,
    pub(crate) warnings: Vec<String>,
    pub(crate) notes: Notes,
    /// Whether a spot's readers are to refine nothing.
    is_as_solved: bool,
    pub(crate) derivation: Option<Derivation>,
}

/// How a strategy was made, if it is not what one solve of its game left. Such a strategy is read as it is, and is never
/// [refined](Cursor::refined_from).
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Derivation {
    /// It comes from a [safe re-solve](SafeSubgame).
    #[non_exhaustive]
    Safe {
        /// The exploitability that was reached in the games that keep the opponent's values, in payoff units. The
        /// solve's target refers to this.
        tolerance: f64,
        /// The only player whose strategy is safe, if not both are. The other's is no advice.
        only: Option<usize>,
    },
    /// It is a solve's strategy, rounded to simple frequencies.
    Rounded,
    /// It is the average strategy of a [sampler](crate::sampling::Sampler).
    Sampled,
    /// The user has [given](crate::sequences::SequenceForm::solution) it.
    Given,
}

/// How a run ended.
pub(crate) struct Ending {
    pub evaluation: Evaluation,
    pub history: Vec<Evaluation>,
    /// Of a spot.
    pub equity: Vec<f64>,
    pub stop: Stop,
    pub stopped_by: StoppedBy,
    pub device: Device,
}

impl<G> Solution<G> {
    /// The game that was solved.
    pub fn game(&self) -> &G {
        &self.game
    }

    /// The iterations done in all.
    pub fn iterations(&self) -> u64 {
        self.ending.evaluation.iteration
    }

    /// What ended the run.
    pub fn stopped_by(&self) -> StoppedBy {
        self.ending.stopped_by
    }

    /// Each player's expected payoff.
    pub fn values(&self) -> &[f64] {
        &self.ending.evaluation.values
    }

    /// The most that each player could expect by changing strategy alone. They are NaN where
    /// [`nash_conv`](Self::nash_conv) is.
    pub fn best_response_values(&self) -> &[f64] {
        if self.store.contents.rivers { &self.ending.evaluation.best_response_values } else { &[f64::NAN; 2] }
    }

    /// What the players would gain by their best responses, in sum. It is 0 at a Nash equilibrium.
    ///
    /// It is NaN for a file [without rivers](Solution::has_rivers): the rivers that are solved on demand are not those
    /// that were evaluated, and may give away more. The last point of [`history`](Self::history) has the solve's own figure.
    pub fn nash_conv(&self) -> f64 {
        if self.store.contents.rivers { self.ending.evaluation.nash_conv } else { f64::NAN }
    }

    /// [`nash_conv`](Self::nash_conv) over the number of players.
    pub fn exploitability(&self) -> f64 {
        self.nash_conv() / self.values().len() as f64
    }

    /// Whether it is from a [compact](SaveOptions::compact) file. Its strategy is then rounded, and its values and
    /// exploitability are those of the rounded strategy.
    pub fn is_compact(&self) -> bool {
        self.store.contents.compact.is_some()
    }

    /// How its strategy was made, if not by one solve of its game.
    pub fn derivation(&self) -> Option<Derivation> {
        self.derivation
    }

    /// The update rule that was used.
    pub fn rule(&self) -> Rule {
        self.store.algorithm.rule
    }

    /// The update order that was used.
    pub fn updates(&self) -> Updates {
        self.store.algorithm.updates
    }

    /// Which of the solver's two strategies this is.
    pub fn strategy(&self) -> Strategy {
        self.store.algorithm.strategy
    }

    /// The precision in which the solve ended.
    pub fn precision(&self) -> Precision {
        self.store.precision
    }

    /// Where the solve ended. It is never [`Device::Auto`].
    pub fn device(&self) -> Device {
        self.ending.device
    }

    /// The evaluations on the way, the last of which is this solution's. Where they fall depends on no clock: at
    /// the checks of a spot's target, and otherwise about five times to each power of ten.
    pub fn history(&self) -> &[Evaluation] {
        &self.ending.history
    }

    /// The target and the iterations that the run was after, if an interrupt, its time limit or its precision
    /// cut it short.
    pub fn remaining(&self) -> Option<Stop> {
        let goal = Stop { time_limit: None, ..self.ending.stop };
        (matches!(self.stopped_by(), StoppedBy::Interrupt | StoppedBy::Time | StoppedBy::Precision)
            && goal != Stop::NEVER)
            .then_some(goal)
    }

    /// Returns the time limit, if that ended the run.
    pub(crate) fn time_used_up(&self) -> Option<std::time::Duration> {
        self.ending.stop.time_limit.filter(|_| self.stopped_by() == StoppedBy::Time)
    }

    /// What the user should hear of, though the solve went on: for one, that a GPU had too little memory.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl<G: GameKind> Solution<G> {
    pub(crate) fn new(store: Arc<Store<G>>, mut ending: Ending, probabilities: Vec<f64>) -> Self {
        if ending.history.last().is_none_or(|last| last.iteration < ending.evaluation.iteration) {
            ending.history.push(ending.evaluation.clone());
        }
        Self {
            game: store.game.clone(),
            store,
            ending: ending.into(),
            probabilities: probabilities.into(),
            sequence_values: Arc::default(),
            warnings: Vec::new(),
            notes: Notes::default(),
            is_as_solved: false,
            derivation: None,
        }
    }

    /// The options with which to [resume](crate::Solver::resume): the solve's own method, and the default hardware.
    pub fn options(&self) -> Options {
        let precision = self.store.fixed_precision();
        Options {
            rule: Some(self.rule()),
            precision,
            updates: self.updates(),
            strategy: self.strategy(),
            ..Options::default()
        }
    }

    /// Whether it holds the solver's state, and not only a strategy.
    pub fn can_resume(&self) -> bool {
        self.store.is_whole()
    }

    /// The same solution, for code that treats the kinds of game apart.
    pub fn to_any(&self) -> AnySolution {
        G::into_any(self.clone())
    }

    /// Whether this strategy is proven to approach an equilibrium as its solve goes on. That takes a game of one player
    /// or of two whose payoffs add up to a constant, no abstraction, a rule that [has a proof](Rule::has_proof), and the whole of the
    /// average strategy.
    pub fn guarantees_equilibrium(&self) -> bool {
        let is_average = self.strategy() == Strategy::Average;
        self.game.game_ref().suits_cfr()
            && !matches!(self.game.game_ref(), kind::GameRef::Tree(game) if game.leaders.is_some())
            && self.rule().has_proof()
            && is_average
            && self.derivation.is_none()
            && self.store.contents.rivers
    }
}

impl<G> fmt::Debug for Solution<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Solution").field("evaluation", &self.ending.evaluation).finish_non_exhaustive()
    }
}
