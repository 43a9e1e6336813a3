//! The certified strategies of many nodes of a solution.

use crate::holdem::{Action, Card, Line, Spot, Street};
use crate::{Cursor, Player, Result, Solution};

/// One decision of a solution [as it was solved](Solution::as_solved). An array has an entry for each of the 1,326 combos.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct NodeStrategy {
    /// The actions and cards that lead here.
    pub line: Line,
    /// The cards so far.
    pub board: Vec<Card>,
    /// Who acts.
    pub player: Player,
    /// What the player may do.
    pub actions: Vec<Action>,
    /// For each action, the probability of each combo, as [`Cursor::strategy`] has it.
    pub strategy: Vec<Vec<f64>>,
    /// The [range](Cursor::range) of OOP and of IP.
    pub ranges: [Vec<f64>; 2],
    /// The [probability](Cursor::reach) that play comes here.
    pub reach: f64,
    /// What the player [would gain](Cursor::local_loss_pct_pot) by the best action. Where it is large or NaN, the strategy is
    /// no advice.
    pub local_loss_pct_pot: f64,
    /// Whether this river was left out of the file, and has been solved again.
    pub is_solved_on_demand: bool,
}

/// Gives the decision after each of the `lines`. Each is read when the iterator comes to it.
///
/// An item is an error if a step of its line does not exist, nobody acts at its end, or the GPU or the file that holds the
/// solution fails.
pub fn strategies_at(
    solution: &Solution<Spot>,
    lines: impl IntoIterator<Item = impl AsRef<str>>,
) -> impl Iterator<Item = Result<NodeStrategy>> {
    let root = solution.as_solved().cursor();
    lines.into_iter().map(move |line| NodeStrategy::at(&root.follow(line.as_ref())?))
}

/// Gives every decision at and under the end of `line`, up to the end of the street `until`, in the order of actions and
/// cards. `None` is the street of the first decision. Each is read when the iterator comes to it, so they need not fit in
/// memory together.
///
/// # Errors
///
/// If a step of the line does not exist, or no decision follows it by the end of that street. An item is an error if the GPU
/// or the file that holds the solution fails.
pub fn strategies_under(
    solution: &Solution<Spot>,
    line: &str,
    until: Option<Street>,
) -> Result<impl Iterator<Item = Result<NodeStrategy>> + use<>> {
    let top = solution.as_solved().cursor().follow(line)?;
    let decisions = top.decisions_until(until.or(top.next_street()).unwrap_or(Street::River))?;
    Ok(decisions.map(|node| NodeStrategy::at(&node?)))
}

impl NodeStrategy {
    fn at(node: &Cursor) -> Result<Self> {
        Ok(Self {
            player: node.player().ok_or_else(|| node.nobody_acts())?,
            // This comes before the strategy, since on a river it reads that too.
            local_loss_pct_pot: node.local_loss_pct_pot()?,
            line: node.line().clone(),
            board: node.board().into(),
            actions: node.actions(),
            strategy: node.strategy()?,
            ranges: [node.range(Player(0))?, node.range(Player(1))?],
            reach: node.reach(),
            is_solved_on_demand: node.is_solved_on_demand(),
        })
    }
}
