//! Reads a solution's numbers out of the engine that found them.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::store::{Reader, Sink};
use super::{Translator, spot};
use crate::engine::SharedEngine;
use crate::engine::range::Array;
use crate::holdem::layout::Rows;
use crate::holdem::{Spot, Street};
use crate::plan::Plan;
use crate::ranks::Ranks;
use crate::solver::recipe::Recipe;
use crate::{GameTree, Result};

/// How many infosets are streamed at once.
const PIECE: usize = 1024;

pub(super) struct Live {
    plan: Plan,
    engine: SharedEngine,
    followers: Option<Arc<dyn Ranks>>,
    /// A spot's values, once a query has needed some.
    values: OnceLock<Vec<f64>>,
}

impl Live {
    pub(super) fn new(recipe: &Recipe, engine: SharedEngine) -> Self {
        Self { plan: recipe.plan.clone(), engine, followers: recipe.ranks.clone(), values: OnceLock::new() }
    }

    fn translator<'a>(&'a self, spot: &'a Spot) -> Translator<'a> {
        let Plan::Range(plan) = &self.plan else { unreachable!("a spot has a range plan") };
        Translator { spot, plan, followers: self.followers.as_ref() }
    }

    pub(super) fn rows(&self, spot: &Spot, array: Array, rows: &Rows) -> Result<Vec<f64>> {
        self.engine.with_cells(|cells| self.translator(spot).read(cells, array, rows))
    }

    pub(super) fn values(&self, reader: &Reader, range: Range<u64>) -> Result<Vec<f64>> {
        let mut all = Vec::new();
        if self.values.get().is_none() {
            self.stream_values(reader, &mut |piece| {
                all.extend_from_slice(piece);
                Ok(())
            })?;
        }
        Ok(self.values.get_or_init(|| all)[range.start as usize..range.end as usize].to_vec())
    }

    /// It takes the engine one sweep for each player.
    pub(super) fn stream_values(&self, reader: &Reader, sink: Sink) -> Result<()> {
        let translator = self.translator(reader.spot());
        let boards = reader.spot().layout().boards.iter().take_while(|board| board.street < Street::River);
        for (hero, (index, board)) in
            (0..2).flat_map(|hero| boards.clone().enumerate().map(move |board| (hero, board)))
        {
            let at_deal = |deal| self.engine.with_cells(|cells| translator.at_deal(cells, hero, index, deal));
            sink(&spot::board_values(reader, translator.plan, hero, &board.dealt, &at_deal)?)?;
        }
        Ok(())
    }

    /// An infoset with one action has no state, and gets a 0. One that is locked gets its strategy, and no regrets.
    pub(super) fn stream_sequences(&self, game: &GameTree, array: Array, sink: Sink) -> Result<()> {
        let Plan::Sequence(plan) = &self.plan else { unreachable!("a game tree has a sequence plan") };
        let state = self.engine.lock().state()?;
        let (by_slot, mut choices) =
            ([&state.regrets, &state.sums, &state.strategy][array as usize], plan.choices(&game.0));
        for first in (0..game.0.infosets.len()).step_by(PIECE) {
            let mut piece = Vec::new();
            for infoset in first..game.0.infosets.len().min(first + PIECE) {
                match (
                    plan.is_choice(infoset).then(|| choices.next()).flatten(),
                    game.1.get(&(infoset as u32)),
                ) {
                    (Some((_, slots)), _) => piece.extend_from_slice(&by_slot[slots]),
                    (None, Some(strategy)) if array == Array::Regrets => {
                        piece.extend(strategy.iter().map(|_| 0.0))
                    }
                    (None, Some(strategy)) => piece.extend_from_slice(strategy),
                    (None, None) => piece.push(0.0),
                }
            }
            sink(&piece)?;
        }
        Ok(())
    }
}
