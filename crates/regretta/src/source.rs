//! Opens whatever a path or a name stands for.

use std::ffi::OsStr;

use crate::holdem::Spot;
use crate::{AnySolution, GameTree, Limits, Options, Precision, Result};

/// A game or a solution, as [`open`] finds it.
#[derive(Debug, Clone)]
pub enum Source {
    /// A built-in game or a Gambit file.
    Tree(GameTree),
    /// A hold'em spot.
    Spot(Spot),
    /// A solution of either kind.
    Solution(AnySolution),
}

/// Which kind of [`Source`] a path or a name stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SourceKind {
    /// A built-in game or a Gambit file: whatever is not of the other kinds.
    Tree,
    /// A [spot file](Spot::is_spot_file): one of ours, of PioSOLVER or of TexasSolver.
    Spot,
    /// A [solution](AnySolution::is_solution_file).
    Solution,
}

impl SourceKind {
    /// Tells the kind by the name, or else by the start of the file.
    pub fn of(name_or_path: impl AsRef<OsStr>) -> Self {
        let name = name_or_path.as_ref();
        if AnySolution::is_solution_file(name) {
            Self::Solution
        } else if Spot::is_spot_file(name) {
            Self::Spot
        } else {
            Self::Tree
        }
    }

    /// Returns whether a name can only be a file's, and not a built-in game's.
    pub fn is_path(name_or_path: impl AsRef<OsStr>) -> bool {
        let name = name_or_path.as_ref();
        Self::of(name) != Self::Tree || name.to_str().is_none_or(crate::game::looks_like_path)
    }
}

/// Opens a built-in game by its name, or a Gambit file, a spot file or a solution by its path. A game tree that is too
/// large to solve with `options` is refused while it loads.
///
/// ```
/// use regretta::{Options, Source};
///
/// let source = regretta::open("kuhn_poker", &Options::default())?;
/// assert!(matches!(source, Source::Tree(game) if game.sizes().terminals == 30));
/// # Ok::<(), regretta::Error>(())
/// ```
///
/// # Errors
///
/// As for [`GameTree::load_for`], [`Spot::load`] and [`AnySolution::load`].
pub fn open(name_or_path: impl AsRef<OsStr>, options: &Options) -> Result<Source> {
    let name = name_or_path.as_ref();
    open_with(name, &options.limits, || GameTree::load_for(name, options))
}

/// Opens a source that is only to be measured or exported: it must fit within `limits`, but a solve of it need not.
///
/// # Errors
///
/// As for [`open`].
pub fn inspect(name_or_path: impl AsRef<OsStr>, limits: &Limits) -> Result<Source> {
    let name = name_or_path.as_ref();
    open_with(name, limits, || GameTree::inspect(name, limits))
}

fn open_with(name: &OsStr, limits: &Limits, load_tree: impl FnOnce() -> Result<GameTree>) -> Result<Source> {
    match SourceKind::of(name) {
        SourceKind::Tree => load_tree().map(Source::Tree),
        SourceKind::Spot => Spot::load(name, limits).map(Source::Spot),
        SourceKind::Solution => AnySolution::load(name, limits).map(Source::Solution),
    }
}

impl GameTree {
    /// Checks that a game tree can be solved at `precision`.
    ///
    /// # Errors
    ///
    /// If the precision is for hold'em spots only.
    pub fn check_precision(precision: Precision) -> Result<()> {
        if precision == Precision::Bits16 { Err(Precision::only_for_spots()) } else { Ok(()) }
    }
}
