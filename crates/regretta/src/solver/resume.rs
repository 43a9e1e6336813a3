//! Resumes a solve from its solution.

use super::defaults::default_rule;
use super::{Solvable, Solver};
use crate::solution::kind::GameRef;
use crate::{Derivation, Error, Options, Precision, Result, Rule, Solution, StoppedBy};

impl<G: Solvable> Solver<G> {
    /// A solver that resumes where `solution` stopped. Start from its [`options`](Solution::options): the device,
    /// the threads, the limits, the precision and the strategy that is evaluated may change. Where `options` names no
    /// rule or no precision, the solution's own holds.
    ///
    /// # Errors
    ///
    /// If the solution holds a strategy only or its file is damaged, `options` has another rule or update order,
    /// or as for [`new`](Self::new).
    pub fn resume(solution: &Solution<G>, options: &Options) -> Result<Self> {
        let mut solver = Self::new(solution.game(), &solution.options_to_resume(options)?)?;
        solver.restore(solution)?;
        Ok(solver)
    }

    /// The solver must be new, and made with the options of [`Solution::options_to_resume`].
    pub(super) fn restore(&mut self, solution: &Solution<G>) -> Result<()> {
        self.options.resumed_precision = None;
        self.notes.clone_from(&solution.notes);
        // Asking for `f64` only widens such a solve sooner.
        if solution.store.is_precision_automatic && self.compiled.precision == Precision::F64 {
            self.compiled.is_precision_automatic = true;
        }
        if let Some(stop) = self.options.first_stop.take() {
            self.suit_precision_to_restore(solution.iterations(), &stop)?;
        }
        G::restore(
            &self.compiled,
            &solution.store,
            solution.iterations(),
            &mut **self.placement.engine.lock(),
        )?;
        if self.compiled.algorithm.strategy == solution.strategy() {
            self.history = solution.history().to_vec();
        }
        Ok(())
    }
}

impl<G: Solvable> Solution<G> {
    /// Whether it was solved by the method that `options` asks for: its rule, update order, strategy and precision.
    /// The default rule counts with or without its `tremble`, and a spot's default precision however far it widened.
    /// An automatic precision, and one that [stalled the solve](StoppedBy::Precision), also count as any wider one.
    pub fn is_solved_with(&self, options: &Options) -> bool {
        let game = self.game().game_ref();
        let has_rule = match options.rule {
            Some(rule) => rule == self.rule(),
            None => Rule { tremble: 1.0, ..self.rule() } == default_rule(game, options.updates),
        };
        let has_precision = match (options.precision, game) {
            (Some(precision), _)
                if self.store.is_precision_automatic || self.stopped_by() == StoppedBy::Precision =>
            {
                precision.bytes() >= self.precision().bytes()
            }
            (Some(precision), _) => precision == self.precision(),
            (None, GameRef::Tree(_)) => self.precision() == Precision::DEFAULT,
            (None, GameRef::Spot(_)) => self.store.is_precision_automatic,
        };
        has_rule && has_precision && options.updates == self.updates() && options.strategy == self.strategy()
    }

    /// Returns `options` with what the solve has fixed, if it can resume with them.
    pub(super) fn options_to_resume(&self, options: &Options) -> Result<Options> {
        if self.derivation == Some(Derivation::Sampled) {
            return Err(self
                .store
                .located(Error::input("the solve was sampled, and only a sampler resumes it")));
        }
        if !self.can_resume() {
            let message = "the solution was saved without its solver's state, so it cannot be resumed; solve its game again";
            return Err(self.store.located(Error::input(message)));
        }
        let rule = self.rule();
        let updates = self.updates();
        if options.rule.is_some_and(|asked| asked != rule) || options.updates != updates {
            return Err(self.store.located(Error::input(format!(
                "the solve used the rule `{rule}` and {updates} updates, and can be resumed only with those; \
                 keep them, or solve its game again"
            ))));
        }
        let precision = options.precision.or(self.store.fixed_precision());
        let resumed_precision = Some(self.precision());
        Ok(Options { rule: Some(rule), precision, resumed_precision, ..options.clone() })
    }
}
