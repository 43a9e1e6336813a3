//! What every rank but the first does in a sharded solve.

use std::sync::Arc;

use super::leader::verdict;
use super::widening::widen_share;
use crate::Result;
use crate::engine::Engine;
use crate::holdem::Spot;
use crate::holdem::betting::NodeId;
use crate::plan::Plan;
use crate::ranks::Ranks;
use crate::ranks::orders::Order;
use crate::solution::Translator;
use crate::solver::recipe::Recipe;

/// Obeys until it is dismissed. An error ends the job.
pub(super) fn serve(ranks: &Arc<dyn Ranks>, spot: &Spot, recipe: &Recipe, mut engine: Box<dyn Engine>) {
    let Plan::Range(plan) = &recipe.plan else { unreachable!("a spot has a range plan") };
    let translator = Translator { spot, plan, followers: None };
    let mut leaders = 1;
    let mut obey = || -> Result<()> {
        loop {
            match ranks.next_order() {
                (Order::Iterate(count), _) => engine.iterate(count)?,
                (Order::Evaluate, _) => ranks.answer(&verdict(&engine.evaluate()?)),
                (Order::Judge(hero), _) => engine.range_cells().judge(hero)?,
                (Order::SetIteration(iteration), _) => engine.range_cells().set_iteration(iteration),
                (Order::Leads, _) => ranks.answer(&plan.leads()),
                (Order::Read(array, rows), _) => {
                    ranks.answer(&translator.read(engine.range_cells(), array, &rows)?);
                }
                (Order::Write(array, rows), entries) => {
                    translator.write(engine.range_cells(), array, &rows, &entries)?;
                }
                (Order::AtDeal { hero, board, deal }, _) => {
                    ranks.answer(&translator.at_deal(engine.range_cells(), hero, board, NodeId(deal))?);
                }
                (Order::Widen { gpu }, _) => {
                    // Rank 0 gets the same error, and reports it.
                    if let Ok(wide) = widen_share(ranks, &recipe.widened(), gpu, &mut *engine) {
                        engine = wide;
                        leaders += 1;
                    }
                }
                (Order::Dismiss, _) if leaders > 1 => leaders -= 1,
                (Order::Dismiss, _) => return Ok(()),
            }
        }
    };
    ranks.or_abort(obey());
}
