//! Starts a spot's solve from the state of a similar spot's.
//!
//! The old regrets and strategy sums stay as they are, and the count of iterations goes back to a small number. The rule
//! then discounts them as it does those of any early iteration, so they point the way and are soon outweighed.

use super::Solver;
use super::counterpart::Counterpart;
use super::solvable::Compile;
use crate::engine::range::Array;
use crate::holdem::Spot;
use crate::holdem::cards::bits;
use crate::holdem::layout::Rows;
use crate::{Error, Result, Solution};

/// How many iterations the old state counts for. From 2 to 7 do about as well, and 30 is slower than a cold start.
pub(super) const WARM_ITERATIONS: u64 = 4;

impl Solver<Spot> {
    /// Forgets all that was learned, and starts from a solution of a similar spot, which counts as 4 iterations. That spot
    /// may have other ranges, locks and amounts, as after a [`retarget`](Self::retarget).
    ///
    /// After a small change a run then meets its target sooner, and after a large one about as soon. Its strategy is not
    /// that of a cold start, and repeats for the same `solution`.
    ///
    /// # Errors
    ///
    /// If the solution holds a strategy only, or has another rule, another board or a betting tree of another shape. The
    /// solver then stays as it was. It is back at iteration 0 if the file is damaged, or as for [`reset`](Self::reset).
    pub fn warm_start(&mut self, solution: &Solution<Spot>) -> Result<()> {
        if let Some(obstacle) = self.obstacle_to_start_from(solution) {
            let error = Error::input(format!("cannot start from the solution, which {obstacle}"));
            return Err(solution.store.located(error));
        }
        self.reset()?;
        self.copy_state_of(solution, None).or_else(|error| self.reset().and(Err(error)))
    }

    pub(super) fn obstacle_to_start_from(&self, solution: &Solution<Spot>) -> Option<String> {
        let old = solution.game();
        if !solution.can_resume() {
            Some("has a strategy only, without its solver's state".into())
        } else if solution.rule() != self.compiled.algorithm.rule {
            Some(format!("used the rule `{}`; give the solver the same", solution.rule()))
        } else if bits(old.board()) != bits(self.game().board()) {
            Some("is of another board".into())
        } else if !old.data.tree.has_the_shape_of(&self.game().data.tree) {
            Some("has a betting tree of another shape".into())
        } else {
            None
        }
    }

    /// Locked decisions are cleared, but for the array that is to `keep_locked`.
    pub(super) fn copy_state_of(&self, solution: &Solution<Spot>, keep_locked: Option<Array>) -> Result<()> {
        let spot = self.game();
        let old = solution.game();
        let old_scales = solution.store.scales;
        let scales = Spot::scales(&self.compiled);
        let reader = solution.store.read();
        let mut engine = self.placement.engine.lock();
        for rows in spot.layout().blocks(true) {
            let Some(counterpart) = Counterpart::new(spot, &rows, old) else { continue };
            for &array in solution.store.all_arrays() {
                let factor = match array {
                    Array::Sums => old_scales.sums / scales.sums,
                    Array::Regrets | Array::Predictions => {
                        old_scales.regrets / scales.regrets * spot.pot_value() / old.pot_value()
                    }
                };
                let mut old_entries = reader.rows(array, &counterpart.rows)?;
                if keep_locked != Some(array) {
                    forget_locked(old, &counterpart.rows, &mut old_entries);
                }
                let old_hands = old.layout().boards[counterpart.rows.board].hands[rows.player];
                let old_rows = rows.rows.clone().map(|row| &old_entries[row * old_hands..][..old_hands]);
                let entries: Vec<f64> =
                    old_rows.flat_map(|row| counterpart.row(row)).map(|entry| factor * entry).collect();
                self.compiled.translator().write(&mut **engine, array, &rows, &entries)?;
            }
        }
        engine.set_iteration(WARM_ITERATIONS);
        Ok(())
    }
}

/// Clears the entries of decisions that had locks. They hold the locks' frequencies, and nothing that was learned.
fn forget_locked(spot: &Spot, rows: &Rows, entries: &mut [f64]) {
    for (&decision, own) in spot.layout().decisions(rows).iter().zip(spot.by_decision(rows, entries)) {
        if spot.data.locks.at(decision).is_some() {
            own.fill(0.0);
        }
    }
}
