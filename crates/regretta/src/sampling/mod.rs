//! Monte Carlo CFR, for games whose tree is too large to build.
//!
//! This is Lanctot, Waugh, Zinkevich and Bowling, "Monte Carlo Sampling for Regret Minimization in Extensive Games", NIPS 2009. A
//! [`Sampler`] plays by a game's rules, and keeps regrets only for the infosets that it has met. An iteration is one sampled
//! traversal for each player. Where the tree fits, the ordinary [`Solver`] is far faster.
//!
//! ```
//! use regretta::sampling::{Sampler, Scheme};
//! use regretta::{Options, Sampling, Stop};
//!
//! let mut sampler = Sampler::open("kuhn_poker", Scheme::new(Sampling::External), &Options::default())?;
//! sampler.run(&Stop::at_iterations(20_000))?;
//! assert!(sampler.evaluate()?.is_some_and(|exact| exact.exploitability() < 0.02));
//! # Ok::<(), regretta::Error>(())
//! ```
//!
//! A run repeats bit for bit, whatever the threads, wherever it was stopped and resumed, and with or without the tree.
//! `training.rs` says how.

mod arena;
mod bound;
mod file;
mod log;
mod rules;
mod run;
mod table;
#[cfg(test)]
mod tests;
mod training;
mod traverse;
mod tree;

use std::ffi::OsStr;
use std::fmt;
use std::sync::{Arc, OnceLock};

use fearless_simd::Level;

pub use bound::LowerBound;
pub use table::SampledInfoset;

use crate::engine::workers::Pool;
use crate::game::builtin::{self, Purpose};
use crate::game::looks_like_path;
use crate::solver::Origin;
use crate::{
    Derivation, Device, Error, ErrorKind, Evaluation, Game, GameTree, Infoset, Limits, Options, Policy,
    Precision, Recall, Result, Rule, Sampling, Solution, Solver, Stop, StoppedBy, Strategy, Updates, Walked,
};
use rules::RulesArena;
use training::Training;
use traverse::Source;
use tree::TreeArena;

/// How to sample. Make one with [`new`](Self::new), and set fields.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Scheme {
    /// What a traversal visits.
    pub sampling: Sampling,
    /// All draws follow from it.
    pub seed: u64,
    /// Under outcome sampling, the share of uniform play in the moves of the player who learns. It is from 0.001 to 1.
    pub exploration: f64,
}

impl Scheme {
    /// The seed is 0, and the exploration the paper's 0.6.
    pub fn new(sampling: Sampling) -> Self {
        Self { sampling, seed: 0, exploration: 0.6 }
    }
}

/// A solve by Monte Carlo CFR. Each run resumes from where the last one stopped.
///
/// Of its [`Options`], the rule, the recall, the threads and the limits count. The rule is `cfr`, which is the default, or `lcfr`.
/// It builds the game's tree if a solve of that would fit in half of the memory limit, since sampling is then faster and
/// exploitability exact.
pub struct Sampler {
    source: Arc<dyn Source>,
    title: String,
    is_built_in: bool,
    /// What tells its game from others in a file, once that was needed.
    fingerprint: OnceLock<String>,
    tree: Option<Arc<TreeArena>>,
    /// It is made when the first evaluation needs it.
    evaluator: Option<Solver>,
    scheme: Scheme,
    rule: Rule,
    options: Options,
    training: Training,
    pool: Pool,
    /// What the last run was after, and what ended it.
    ending: (Stop, StoppedBy),
}

impl Sampler {
    /// Samples a built-in game by its name, or a Gambit file by its path.
    ///
    /// # Errors
    ///
    /// As for [`GameTree::load`], but a built-in game may be past the limits. Also if an option does not suit sampling.
    pub fn open(name_or_path: impl AsRef<OsStr>, scheme: Scheme, options: &Options) -> Result<Self> {
        let name = name_or_path.as_ref();
        checked_rule(&scheme, options)?;
        match (GameTree::load_for(name, &for_tree(options)), name.to_str()) {
            (Err(error), Some(name)) if error.kind() == ErrorKind::Limit && !looks_like_path(name) => {
                Self::of_built_in(name, scheme, options)
            }
            (tree, _) => Self::of_tree(&tree?, scheme, options),
        }
    }

    /// Samples a game of your own. It calls `watch` while it walks the tree, as [`GameTree::build_for`] does. A
    /// [limit](Limits::histories) of 0 histories spares that.
    ///
    /// # Errors
    ///
    /// As for [`GameTree::build`], but the game may be past the limits. Also if an option does not suit sampling.
    pub fn new<G>(game: G, scheme: Scheme, options: &Options, watch: impl FnMut(Walked)) -> Result<Self>
    where
        G: Game + Send + Sync + 'static,
    {
        checked_rule(&scheme, options)?;
        if game.seeded_root(0).is_none() && options.limits.histories > 0 {
            match GameTree::build_for(&game, &for_tree(options), watch) {
                Err(error) if error.kind() == ErrorKind::Limit => {}
                tree => return Self::of_tree(&tree?, scheme, options),
            }
        }
        let title = game.title();
        Self::of_source(ToSample(options).make(game)?, title, scheme, options)
    }

    /// Samples a tree, with its locks and its abstraction.
    ///
    /// # Errors
    ///
    /// If it is past the memory limit, or an option does not suit sampling.
    pub fn of_tree(game: &GameTree, scheme: Scheme, options: &Options) -> Result<Self> {
        options.limits.check_memory("about", TreeArena::bytes(game))?;
        let is_keyed = options.recall == Some(Recall::Keyed) && game.is_as_keyed();
        let tree = Arc::new(TreeArena::new(game, is_keyed));
        Ok(Self { tree: Some(tree.clone()), ..Self::of_source(tree, game.title().into(), scheme, options)? })
    }

    fn of_built_in(name: &str, scheme: Scheme, options: &Options) -> Result<Self> {
        let (title, source) = builtin::open(name, ToSample(options))?;
        Ok(Self { is_built_in: true, ..Self::of_source(source, title, scheme, options)? })
    }

    fn of_source(source: Arc<dyn Source>, title: String, scheme: Scheme, options: &Options) -> Result<Self> {
        Ok(Self {
            training: Training::new(&*source),
            source,
            title,
            is_built_in: false,
            fingerprint: OnceLock::new(),
            tree: None,
            evaluator: None,
            scheme,
            rule: checked_rule(&scheme, options)?,
            options: options.clone(),
            pool: Pool::new(options.max_threads(), Level::new())?,
            ending: (Stop::at_iterations(0), StoppedBy::Iterations),
        })
    }

    /// The name of the game. It may be empty.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// The game's tree, if it was built.
    pub fn tree(&self) -> Option<&GameTree> {
        self.tree.as_ref().map(|tree| &tree.game)
    }

    /// How it samples.
    pub fn scheme(&self) -> Scheme {
        self.scheme
    }

    /// The rule, which says how much each iteration counts.
    pub fn rule(&self) -> Rule {
        self.rule
    }

    /// The iterations done in all.
    pub fn iterations(&self) -> u64 {
        self.training.done
    }

    /// The memory of its table of infosets.
    pub fn table_bytes(&self) -> u64 {
        self.training.table.bytes()
    }

    /// The average strategy at each infoset with a choice that it has met, in no order. At any other it is uniform.
    pub fn infosets(&self) -> impl ExactSizeIterator<Item = SampledInfoset<'_>> {
        self.training.table.infosets()
    }

    /// Computes the values and the exact best responses of the average strategy, if the [tree](Self::tree) was built. If not,
    /// there is a [`lower_bound`](Self::lower_bound).
    ///
    /// # Errors
    ///
    /// As for [`Solver::new`].
    pub fn evaluate(&mut self) -> Result<Option<Evaluation>> {
        let Some(tree) = &self.tree else { return Ok(None) };
        let evaluator = match self.evaluator.take() {
            Some(evaluator) => evaluator,
            None => Solver::new(&tree.game, &self.evaluating())?,
        };
        evaluator.write_policy(self.policy(tree), self.iterations())?;
        self.evaluator.insert(evaluator).evaluate().map(Some)
    }

    /// Returns the average strategy as a solution, to read and export as any other, if the [tree](Self::tree) was built.
    ///
    /// # Errors
    ///
    /// As for [`Solver::new`].
    pub fn solution(&mut self) -> Result<Option<Solution>> {
        // There may be no memory for two.
        self.evaluator = None;
        let Some(tree) = &self.tree else { return Ok(None) };
        let (stop, stopped_by) = self.ending;
        let origin = Origin { iterations: self.iterations(), stop, stopped_by };
        let mut solution = tree.game.assemble(&self.evaluating(), origin, self.policy(tree))?;
        solution.derivation = Some(Derivation::Sampled);
        Ok(Some(solution))
    }

    fn policy<'a>(&'a self, tree: &'a TreeArena) -> impl Policy<GameTree> + 'a {
        |infoset: Infoset<'_>| self.training.table.average(tree.id(infoset.index()), infoset.actions().len())
    }

    fn evaluating(&self) -> Options {
        Options {
            rule: Some(self.rule),
            updates: Updates::Simultaneous,
            device: Device::Cpu,
            ..self.options.clone()
        }
    }

    /// Returns the memory for tables and for what a batch has to add to them.
    fn room(&self) -> u64 {
        self.options.limits.memory_bytes.saturating_sub(self.tree().map_or(0, TreeArena::bytes))
    }
}

impl fmt::Debug for Sampler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sampler")
            .field("title", &self.title)
            .field("iterations", &self.iterations())
            .finish_non_exhaustive()
    }
}

/// Makes a source of a game's rules.
struct ToSample<'a>(&'a Options);

impl Purpose for ToSample<'_> {
    type Made = Arc<dyn Source>;

    fn check_size(&self, _: impl FnOnce() -> f64) -> Result<()> {
        Ok(())
    }

    fn make<G: Game + Send + Sync + 'static>(self, game: G) -> Result<Self::Made> {
        Ok(Arc::new(RulesArena::new(game, self.0.recall == Some(Recall::Keyed))?))
    }
}

fn for_tree(options: &Options) -> Options {
    Options {
        limits: Limits { memory_bytes: options.limits.memory_bytes / 2, ..options.limits },
        ..options.clone()
    }
}

/// Refuses the options that a sampler cannot honour.
fn checked_rule(scheme: &Scheme, options: &Options) -> Result<Rule> {
    let rule = options.rule.unwrap_or(Rule::CFR);
    Err(Error::input(if ![Rule::CFR, Rule::LCFR].contains(&rule) {
        format!("sampling takes the rules `cfr` and `lcfr` with no parameters, and not `{rule}`")
    } else if !(0.001..=1.0).contains(&scheme.exploration) {
        format!("the exploration must lie between 0.001 and 1, not {}", scheme.exploration)
    } else if !matches!(options.device, Device::Auto | Device::Cpu)
        || options.precision.is_some_and(|bits| bits != Precision::F64)
    {
        "sampling runs only on the CPU and in f64; leave the device and the precision open".into()
    } else if options.strategy != Strategy::Average {
        "sampling reports only the average strategy".into()
    } else {
        return Ok(rule);
    }))
}
