//! How a solution has a subgame solved that it does not hold, without knowing of any solver.

use std::sync::{Arc, Mutex, PoisonError};

use super::Solution;
use super::store::Store;
use crate::holdem::Spot;
use crate::{Result, Stop};

/// Solves a small spot on this thread.
pub(crate) type SolveSubgame = fn(&Spot, &Stop) -> Result<Solution<Spot>>;

/// Solves subgames on demand, and keeps the last.
pub(crate) struct Resolver {
    pub(super) solve: SolveSubgame,
    /// The line that leads to the subgame, and its solution.
    last: Mutex<Option<(String, Arc<Store<Spot>>)>>,
}

impl Resolver {
    pub(crate) fn new(solve: SolveSubgame) -> Self {
        Self { solve, last: Mutex::default() }
    }

    /// Returns the solution of the subgame after `line`. `subgame` is asked for it unless it was the last to be solved.
    pub(super) fn resolve(
        &self,
        line: String,
        subgame: impl FnOnce() -> Result<(Spot, Stop)>,
    ) -> Result<Arc<Store<Spot>>> {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((last_line, store)) = &*last
            && *last_line == line
        {
            return Ok(store.clone());
        }
        let (spot, stop) = subgame()?;
        let store = (self.solve)(&spot, &stop)?.store;
        *last = Some((line, store.clone()));
        Ok(store)
    }
}
