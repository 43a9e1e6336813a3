//! An infoset of a game tree, as `show` prints it.

use std::io::{self, Write};

use regretta::InfosetSummary;

use super::percent;
use crate::text::{self, digits, printable, row};

pub(super) fn write(out: &mut dyn Write, infoset: &InfosetSummary) -> io::Result<()> {
    let number = |value: f64| if value.is_nan() { "-".into() } else { digits(value, 6) };
    let player = printable(&infoset.player_name);
    let name = printable(&infoset.name);
    writeln!(out, "{player} at `{name}`{}", if infoset.locked { ", which is locked" } else { "" })?;
    writeln!(
        out,
        "Reached in {}% of plays, and worth {}\n",
        digits(100.0 * infoset.reach, 3),
        number(infoset.value)
    )?;
    let mut rows = vec![row!["", "frequency", "value"]];
    for ((action, &frequency), &value) in
        infoset.actions.iter().zip(&infoset.frequencies).zip(&infoset.action_values)
    {
        rows.push(row![printable(action), percent(frequency), number(value)]);
    }
    text::table(out, 1, &rows)
}
