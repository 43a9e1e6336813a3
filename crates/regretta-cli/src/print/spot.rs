//! What is printed of the solution of a hold'em spot.

use std::io::{self, Write};

use regretta::Solution;
use regretta::holdem::Spot;
use serde::{Serialize, Serializer};

use crate::{grid, text};

/// Serializes as a map from each hand to its strategy at the root.
pub(super) struct RootStrategy<'a>(pub &'a Solution<Spot>);

impl Serialize for RootStrategy<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.root_strategy().map(|(hand, strategy)| (hand.to_string(), strategy)))
    }
}

/// Draws the strategy at the root, and lists `all_hands` if it is asked to.
pub(super) fn write_strategy(
    out: &mut dyn Write,
    solution: &Solution<Spot>,
    all_hands: bool,
) -> io::Result<()> {
    let Some(player) = solution.game().root_player() else { return Ok(()) };
    let actions = solution.game().root_actions();
    // A hand counts by how often it is dealt, as in `show`.
    let dealt = solution.cursor().probabilities(player).map_err(io::Error::other)?;
    let hands = solution.root_strategy().map(|(combo, strategy)| grid::Hand {
        combo,
        weight: dealt[combo.index()],
        strategy,
    });
    let spot = solution.game();
    writeln!(out, "\n{}{}", text::actor(player, spot.board()), text::after(&spot.summary().after))?;
    grid::write_strategy(out, actions, &hands.collect::<Vec<_>>())?;
    if all_hands {
        let mut rows = vec![[vec![String::new()], text::names(actions)].concat()];
        for (hand, strategy) in solution.root_strategy() {
            let shares = strategy.iter().map(|probability| format!("{:.1}%", 100.0 * probability));
            rows.push(std::iter::once(hand.to_string()).chain(shares).collect());
        }
        rows[1..].reverse();
        writeln!(out)?;
        text::table(out, 1, &rows)?;
    }
    Ok(())
}
