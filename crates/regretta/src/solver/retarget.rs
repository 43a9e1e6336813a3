//! Gives a compiled solver other ranges or payoffs.

use super::{Solvable, Solver};
use crate::holdem::{Scope, Spot};
use crate::{Options, Result};

/// Returns the same game, to be compiled for all that a declared scope allows.
pub(super) type InScope<G> = Box<dyn Fn(&G) -> G + Send + Sync>;

/// What [`Solver::retarget`] had to do.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
#[must_use = "it says whether the solver had to compile again"]
pub enum Retargeted {
    /// The new numbers went into the plan, the memory and the graphs that were there.
    Reused,
    /// The game was compiled anew.
    #[non_exhaustive]
    Recompiled {
        /// What the old plan did not cover.
        reason: String,
    },
}

impl Solver<Spot> {
    /// As [`new`](Self::new), for a solver that can be [retargeted](Self::retarget) to any ranges within `scope`.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new).
    pub fn with_scope(spot: &Spot, options: &Options, scope: &Scope) -> Result<Self> {
        let mut solver = Self::new(&spot.within(scope), options)?;
        solver.set_scope(scope);
        Ok(solver)
    }

    /// Declares the scope for which the solver compiles whenever [`retarget`](Self::retarget) has to compile anew. A
    /// solver that was [resumed](Self::resume) has none declared.
    pub fn set_scope(&mut self, scope: &Scope) {
        let scope = scope.clone();
        self.in_scope = Some(Box::new(move |spot| spot.within(&scope)));
    }
}

impl<G: Solvable> Solver<G> {
    /// Starts again from iteration 0 on another game, and keeps what is compiled if it can.
    ///
    /// A spot may have other ranges within the solver's [scope](Self::with_scope), and another pot, stack, rake or
    /// amounts as long as the betting tree keeps its shape. A game tree may have other probabilities of chance and
    /// other payoffs, except where they were zero. Locks may have other frequencies, at the same
    /// places. Any other game is compiled anew.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new) and [`reset`](Self::reset). A game that is refused leaves the solver as it was.
    pub fn retarget(&mut self, game: &G) -> Result<Retargeted> {
        match game.retarget(&self.compiled, &self.options) {
            Ok(compiled) => {
                self.restart(compiled)?;
                Ok(Retargeted::Reused)
            }
            Err(reason) => {
                tracing::debug!("compiling anew: {reason}");
                let game = self.in_scope.as_ref().map_or_else(|| game.clone(), |in_scope| in_scope(game));
                let mut solver = Self::new(&game, &self.options)?;
                solver.in_scope = self.in_scope.take();
                *self = solver;
                Ok(Retargeted::Recompiled { reason })
            }
        }
    }
}
