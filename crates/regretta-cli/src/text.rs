//! Numbers, labels and tables for people to read.

use std::fmt;
use std::io::{self, Write};

use regretta::Player;
use regretta::holdem::Card;
pub(crate) use regretta::terminal::{self, printable};
use serde::{Serialize, Serializer};
use unicode_width::UnicodeWidthStr;

/// Writes a line to standard error. Nobody is left to tell if that fails.
pub(crate) fn tell(line: fmt::Arguments<'_>) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// Returns the line for a warning about `game`.
pub(crate) fn warning(game: &str, warning: &str) -> String {
    format!("warning: {}: {warning}", printable(game))
}

pub(crate) fn warn(game: &str, message: &str) {
    tell(format_args!("{}", warning(game, message)));
}

/// Writes one line of JSON.
pub(crate) fn write_json(out: &mut dyn Write, answer: &impl Serialize) -> io::Result<()> {
    terminal::write_json(&mut *out, answer)?;
    writeln!(out)
}

/// Serializes as a map that keeps this order, with each key as it displays.
pub(crate) struct Pairs<K, V>(pub Vec<(K, V)>);

impl<K: fmt::Display, V: Serialize> Serialize for Pairs<K, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key.to_string(), value)))
    }
}

pub(crate) fn names(things: &[impl ToString]) -> Vec<String> {
    things.iter().map(ToString::to_string).collect()
}

/// Writes a number with a comma between thousands.
pub(crate) fn count(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// Writes the cards of a board, as in `Td 9d 6h`, or says that it has none.
pub(crate) fn board(cards: &[Card]) -> String {
    if cards.is_empty() { "none yet".into() } else { names(cards).join(" ") }
}

/// Words who acts where, as in `OOP on Td 9d 6h`.
pub(crate) fn actor(player: Player, cards: &[Card]) -> String {
    let name = ["OOP", "IP"][player.0];
    if cards.is_empty() { format!("{name} before the flop") } else { format!("{name} on {}", board(cards)) }
}

/// Words each player's share, as in `4.2% OOP, 11.0% IP`.
pub(crate) fn per_cents([oop, ip]: [f64; 2]) -> String {
    format!("{:.1}% OOP, {:.1}% IP", 100.0 * oop, 100.0 * ip)
}

/// Words a line to follow its board, as in `, after check, bet 66`.
pub(crate) fn after(line: &regretta::holdem::Line) -> String {
    if line.is_empty() { String::new() } else { format!(", after {line}") }
}

pub(crate) fn iterations(number: u64) -> String {
    format!("{} iteration{}", count(number), if number == 1 { "" } else { "s" })
}

/// Writes a time with about three digits, in a fitting unit.
pub(crate) fn seconds(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (size, unit) = units.into_iter().find(|&(size, _)| seconds >= size).unwrap_or((1e-9, "ns"));
    format!("{} {unit}", digits(seconds / size, 3))
}

/// Writes a number with this many significant digits, or more before the point; very large and small numbers get an exponent.
pub(crate) fn digits(number: f64, digits: usize) -> String {
    if number == 0.0 {
        return "0".into();
    }
    match number.abs().log10().floor() as i32 {
        exponent @ -4..=8 => format!("{number:.*}", (digits as i32 - 1 - exponent).max(0) as usize),
        _ => format!("{number:.*e}", digits - 1),
    }
}

/// Writes rows in aligned columns. The first `left` are flush left, and the rest flush right.
pub(crate) fn table(out: &mut dyn Write, left: usize, rows: &[Vec<String>]) -> io::Result<()> {
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let width = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.width()).max();
    let widths: Vec<usize> = (0..columns).filter_map(width).collect();
    for row in rows {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, width))| {
            let padding = " ".repeat(width - cell.width());
            if column < left { format!("{cell}{padding}") } else { format!("{padding}{cell}") }
        });
        writeln!(out, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
    }
    Ok(())
}

/// Makes a row of a [`table`] from things that display.
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub(crate) use row;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_their_significant_digits_at_any_size() {
        assert_eq!(digits(-0.05555556, 4), "-0.05556");
        assert_eq!(digits(12345.678, 3), "12346");
        assert_eq!(digits(1.5e-7, 3), "1.50e-7");
        assert_eq!(digits(1e19, 2), "1.0e19");
        assert_eq!(seconds(0.000_012_34), "12.3 µs");
        assert_eq!(seconds(90.0), "90.0 s");
    }
}
