//! The memory of a solve of a game tree, and the loaders that hold a tree to it while it is built.

use std::ffi::OsStr;

use crate::engine::sequence::{cpu, host_bytes};
use crate::game::{Budget, TreeCounts, or_sample};
use crate::{Game, GameTree, Limits, NormalForm, Options, Precision, Result, Walked};

impl Budget {
    /// Returns the budget for a solve whose precision is not known yet, and so may be the narrowest.
    pub(crate) fn to_solve(limits: &Limits) -> Self {
        Self::to_solve_in(Precision::F32, limits)
    }

    fn to_solve_in(precision: Precision, limits: &Limits) -> Self {
        let solve_bytes: fn(&TreeCounts) -> u64 = match precision {
            Precision::F64 => |counts| host_bytes(counts, 0, Precision::F64),
            // The solver refuses 16 bits for a game tree, with a message of its own.
            Precision::F32 | Precision::Bits16 => |counts| host_bytes(counts, 0, Precision::F32),
        };
        Self { solve_bytes, ..Self::for_tree_alone(limits) }
    }

    fn to_solve_with(options: &Options) -> Self {
        let precision = options.precision.unwrap_or(Precision::DEFAULT);
        Self { recall: options.recall, ..Self::to_solve_in(precision, &options.limits) }
    }
}

impl GameTree {
    /// Loads a built-in game by its OpenSpiel name, such as `liars_dice(dice_sides=4)`, or a Gambit `.efg` or
    /// `.nfg` file by its path.
    ///
    /// # Errors
    ///
    /// If there is no such game, the file does not parse, or for the reasons of [`build`](Self::build).
    pub fn load(name_or_path: impl AsRef<OsStr>, limits: &Limits) -> Result<Self> {
        Self::load_within(name_or_path.as_ref(), Budget::to_solve(limits))
    }

    /// As [`load`](Self::load), for a solve with these options and their [`recall`](Options::recall). `load` must allow for the narrowest precision,
    /// so only this refuses early a game that fits at `f32` and is to be solved at `f64`.
    ///
    /// # Errors
    ///
    /// As for [`load`](Self::load).
    pub fn load_for(name_or_path: impl AsRef<OsStr>, options: &Options) -> Result<Self> {
        Self::load_within(name_or_path.as_ref(), Budget::to_solve_with(options))
    }

    /// Walks the rules of a game. Where a player forgets, the infosets are [refined](Self::refined).
    ///
    /// # Errors
    ///
    /// If the game is past `limits`, has probabilities that do not add up to 1 or
    /// payoffs that are not finite, or offers different actions within one infoset.
    pub fn build(game: &impl Game, limits: &Limits) -> Result<Self> {
        Self::build_within(game, Budget::to_solve(limits), &mut |_| {}).map_err(or_sample)
    }

    /// As [`build`](Self::build), for a solve with these options. It calls `watch` every few hundred histories.
    ///
    /// # Errors
    ///
    /// As for that.
    pub fn build_for(game: &impl Game, options: &Options, mut watch: impl FnMut(Walked)) -> Result<Self> {
        Self::build_within(game, Budget::to_solve_with(options), &mut watch).map_err(or_sample)
    }

    /// Returns an upper estimate of the host memory of loading the game and solving it on any device, at this
    /// precision or at the default one.
    pub fn memory_bytes(&self, precision: Option<Precision>) -> u64 {
        let tree = &*self.tree;
        let solve = host_bytes(&tree.counts, cpu::stubs(tree), precision.unwrap_or(Precision::DEFAULT));
        tree.bytes().saturating_add(solve).max(tree.load_bytes)
    }
}

impl NormalForm<'_> {
    /// Makes the tree in which the players choose in turn, and none sees another's choice. Their infosets are called `P1`, `P2`
    /// and so on.
    ///
    /// # Errors
    ///
    /// If the game is past `limits`, its parts do not fit its shape, or a payoff is not finite.
    pub fn build(&self, limits: &Limits) -> Result<GameTree> {
        self.tree(Budget::to_solve(limits)).map(GameTree::from_tree)
    }
}
