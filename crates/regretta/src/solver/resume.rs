//! Continues a solve from its solution.

use super::{Solvable, Solver};
use crate::{Error, Options, Result, Solution};

impl<G: Solvable> Solver<G> {
    /// A solver that goes on where `solution` stopped. Start from its [`options`](Solution::options): the device,
    /// the threads, the limits, the precision and the strategy that is judged may change.
    ///
    /// # Errors
    ///
    /// If the solution holds a strategy only or its file is damaged, `options` has another rule or update order,
    /// or as for [`new`](Self::new).
    pub fn resume(solution: &Solution<G>, options: &Options) -> Result<Self> {
        if !solution.can_resume() {
            let message = "the solution was saved without its solver's state, so it cannot be continued; solve its game again";
            return Err(solution.store.located(Error::input(message)));
        }
        let (rule, updates) = (solution.rule(), solution.updates());
        if options.rule.is_some_and(|asked| asked != rule) || options.updates != updates {
            return Err(solution.store.located(Error::input(format!(
                "the solve used the rule `{rule}` and {updates} updates, and can go on only with those; \
                 keep them, or solve its game again"
            ))));
        }
        let precision = options.precision.or(Some(solution.precision()));
        let mut solver =
            Self::new(solution.game(), &Options { rule: Some(rule), precision, ..options.clone() })?;
        solution.store.restore(&solver.recipe.plan, &solver.placement.engine, solution.iterations())?;
        if solver.recipe.algorithm.strategy == solution.strategy() {
            solver.history = solution.history().to_vec();
        }
        Ok(solver)
    }
}
