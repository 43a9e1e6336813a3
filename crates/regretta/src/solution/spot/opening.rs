//! How often each action is taken at a spot's first two decisions. Unlike a node, this needs no values or equities.

use super::Cursor;
use super::board::times;
use crate::engine::normalise;
use crate::holdem::Spot;
use crate::{Result, Solution};

/// The start of a solved spot.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Opening {
    /// The pairs of hands that can be dealt, each by the product of its weights.
    pub matchups: f64,
    /// OOP's actions at the root, and then IP's after each of them.
    pub frequencies: Vec<Frequency>,
}

/// How often the last action of a line is taken.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Frequency {
    /// As in `check, bet 66`.
    pub line: String,
    /// How likely play is to come to the action's node.
    pub reach: f64,
    /// As in [`Node::frequencies`](crate::holdem::Node::frequencies).
    pub share: f64,
}

impl Opening {
    /// Reads it from a solution.
    ///
    /// # Errors
    ///
    /// If the GPU or the file that holds the strategy fails.
    pub(crate) fn of(solution: &Solution<Spot>) -> Result<Self> {
        let root = solution.cursor();
        let (mut frequencies, children): (Vec<_>, Vec<_>) = choices(&root, 1.0)?.into_iter().unzip();
        for (index, child) in children.iter().enumerate() {
            let replies = choices(child, frequencies[index].share)?;
            frequencies.extend(replies.into_iter().map(|(frequency, _)| frequency));
        }
        Ok(Self { matchups: root.matchups(), frequencies })
    }
}

/// Gives each action's frequency, and where it leads. Play comes to the cursor with the probability `reach`.
///
/// The shares are those of [`Cursor::frequencies`], but they round as the stored tables of reports do.
fn choices(Cursor(position): &Cursor, reach: f64) -> Result<Vec<(Frequency, Cursor)>> {
    let Some(player) = position.actor() else { return Ok(Vec::new()) };
    let range = &position.spot.data.ranges[player];
    let alike = position.board.combos[player].iter().map(|&combo| f64::from(range.weight(combo) > 0.0));
    let weights = [position.matchups(player), position.reach[player].clone()]
        .into_iter()
        .find(|weights| weights.iter().any(|&weight| weight > 0.0))
        .unwrap_or_else(|| alike.collect());
    let mut shares: Vec<f64> =
        position.strategy()?.iter().map(|row| times(row, &weights).iter().sum()).collect();
    normalise(&mut shares);
    let children = position.after_actions()?.into_iter().map(Cursor);
    let choice =
        |(child, share): (Cursor, f64)| (Frequency { line: child.line().to_string(), reach, share }, child);
    Ok(children.zip(shares).map(choice).collect())
}
