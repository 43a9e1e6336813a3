//! The memory of a solve of a game tree, and the loaders that hold a tree to it while it is built.

use std::ffi::OsStr;

use crate::engine::sequence::{cpu, host_bytes};
use crate::game::{Budget, TreeCounts};
use crate::{Game, GameTree, Limits, Options, Precision, Result};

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
        Self { limits: *limits, solve_bytes }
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

    /// As [`load`](Self::load), for a solve with these options. `load` must allow for the narrowest precision,
    /// so only this refuses early a game that fits at `f32` and is to be solved at `f64`.
    ///
    /// # Errors
    ///
    /// As for [`load`](Self::load).
    pub fn load_for(name_or_path: impl AsRef<OsStr>, options: &Options) -> Result<Self> {
        let precision = options.precision.unwrap_or(Precision::DEFAULT);
        Self::load_within(name_or_path.as_ref(), Budget::to_solve_in(precision, &options.limits))
    }

    /// Walks the rules of a game.
    ///
    /// # Errors
    ///
    /// If the game is past `limits`, lacks perfect recall, has probabilities that do not add up to 1 or
    /// payoffs that are not finite, or offers different actions within one infoset.
    pub fn build(game: &impl Game, limits: &Limits) -> Result<Self> {
        Self::build_within(game, Budget::to_solve(limits))
    }

    /// Returns an upper estimate of the host memory of loading the game and solving it on any device, at this
    /// precision or at the default one.
    pub fn memory_bytes(&self, precision: Option<Precision>) -> u64 {
        let tree = &*self.tree;
        let solve = host_bytes(&tree.counts, cpu::stubs(tree), precision.unwrap_or(Precision::DEFAULT));
        tree.bytes().saturating_add(solve).max(tree.load_bytes)
    }
}
