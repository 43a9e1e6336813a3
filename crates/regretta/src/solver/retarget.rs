//! Gives a compiled solver other ranges or payoffs.

use std::sync::Arc;

use super::recipe::spot_precision;
use super::{Solvable, Solver};
use crate::holdem::cards::bits;
use crate::holdem::{Scope, Spot};
use crate::plan::Plan;
use crate::plan::range::{RangePlan, Weights};
use crate::solvable::{Sealed, Source};
use crate::{Options, Result};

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
        solver.declared = Some(scope.clone());
        Ok(solver)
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
        let fitted = match (&self.recipe.plan, self.game.source(), game.source()) {
            (Plan::Sequence(plan), Source::Tree(old), Source::Tree(new)) => {
                let plan = plan.retargeted(&old.0, new).map_err(String::from);
                plan.map(|plan| (Plan::Sequence(Arc::new(plan)), game.clone()))
            }
            (Plan::Range(plan), Source::Spot(old), Source::Spot(new)) => self.fit(plan, old, new),
            _ => unreachable!("a solver's plan and games are of one kind"),
        };
        match fitted {
            Ok((plan, game)) => {
                self.restart(plan)?;
                self.game = game;
                Ok(Retargeted::Reused)
            }
            Err(reason) => {
                let game = match (game.source(), &self.declared) {
                    (Source::Spot(spot), Some(scope)) => same_kind(&spot.within(scope)),
                    _ => game.clone(),
                };
                let mut solver = Self::new(&game, &self.options)?;
                solver.declared = self.declared.take();
                *self = solver;
                Ok(Retargeted::Recompiled { reason })
            }
        }
    }

    /// The plan for `new` and that spot in the scope of `old`, or why it does not fit.
    fn fit(&self, plan: &RangePlan, old: &Spot, new: &Spot) -> Result<(Plan, G), String> {
        if bits(old.board()) != bits(new.board()) {
            return Err("the board is another".into());
        }
        if !old.0.tree.has_the_shape_of(&new.0.tree) {
            return Err("the betting tree has another shape".into());
        }
        if old.0.locked_nodes() != new.0.locked_nodes() {
            return Err("other decisions are locked".into());
        }
        old.0.scope.excludes(new).map_or(Ok(()), Err)?;
        let spot = new.within(&old.0.scope);
        let weights = Weights::new(&spot);
        if spot_precision(&self.options, weights.mass).ok() != spot_precision(&self.options, plan.mass).ok() {
            return Err("the ranges block each other so that they need another precision".into());
        }
        Ok((Plan::Range(Arc::new(plan.retargeted(&spot, weights))), same_kind(&spot)))
    }
}

fn same_kind<G: Solvable>(spot: &Spot) -> G {
    G::from_source(spot.source()).expect("only a solver of spots has a spot")
}
