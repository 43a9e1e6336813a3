//! What is printed of the solution of a game tree.

use std::io::{self, Write};

use regretta::{InfosetStrategy, Solution};
use serde::{Serialize, Serializer};

use crate::text::{self, printable, row};

/// A game with more infosets than this shows only the players' first moves, and of those at most this many.
const SHOWN_INFOSETS: usize = 30;
/// A decision with more actions than this leaves out those that round to never.
const SHOWN_ACTIONS: usize = 4;

/// Serializes as the list of all infosets. There may be millions, so they go out one by one.
pub(crate) struct Infosets<'a>(pub &'a Solution);

#[derive(Serialize)]
struct Infoset<'a> {
    player: usize,
    infoset: &'a str,
    actions: Vec<&'a str>,
    frequencies: &'a [f64],
}

impl Serialize for Infosets<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.infosets().map(|infoset| Infoset {
            player: infoset.player().0,
            infoset: infoset.name(),
            actions: infoset.actions().collect(),
            frequencies: infoset.frequencies(),
        }))
    }
}

pub(crate) fn write_strategy(out: &mut dyn Write, solution: &Solution, all_infosets: bool) -> io::Result<()> {
    let players = solution.game().player_names();
    let total = solution.infosets().len();
    let whole = all_infosets || total <= SHOWN_INFOSETS;
    let most = if whole { total } else { SHOWN_INFOSETS.div_ceil(players.len()) };
    let mut shown: Vec<Vec<InfosetStrategy>> = vec![Vec::new(); players.len()];
    for infoset in solution.infosets().filter(|infoset| whole || infoset.is_first_move()) {
        let own = &mut shown[infoset.player().0];
        if own.len() < most {
            own.push(infoset);
        }
    }
    for (player, infosets) in players.iter().zip(&shown).filter(|(_, infosets)| !infosets.is_empty()) {
        writeln!(out, "\n{}", printable(player))?;
        for infosets in infosets.chunks(1000) {
            let rows = infosets.iter().map(|infoset| {
                row!["", printable(infoset.name()), mix(infoset.actions(), infoset.frequencies())]
            });
            text::table(out, 3, &rows.collect::<Vec<_>>())?;
        }
    }
    if !whole {
        let shown: usize = shown.iter().map(Vec::len).sum();
        let total = text::count(total as u64);
        writeln!(out, "\nThese are first moves, {shown} of {total} infosets; --all-infosets prints all.")?;
    }
    Ok(())
}

/// Words the strategy at an infoset, as in `check 66.7%  bet 33.3%`.
pub(crate) fn mix<'a>(actions: impl Iterator<Item = &'a str>, probabilities: &[f64]) -> String {
    let likeliest = probabilities.iter().copied().fold(0.0, f64::max);
    let least = if probabilities.len() > SHOWN_ACTIONS { likeliest.min(0.0005) } else { 0.0 };
    let shown = actions.zip(probabilities).filter(|(_, probability)| **probability >= least);
    let parts: Vec<_> =
        shown.map(|(action, p)| format!("{} {:5.1}%", printable(action), 100.0 * p)).collect();
    parts.join("   ")
}
