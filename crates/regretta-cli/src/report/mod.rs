//! The result of a solve, as text and as JSON.

mod spot;
mod tree;

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::PathBuf;

use regretta::{Options, Solution, Solvable, StoppedBy};
use serde_json::{Value, json};

use crate::arguments::Solve;
use crate::text::{self, digits, printable, row};

/// What sets a game tree and a spot apart, for the command.
pub(crate) trait Kind: Solvable {
    /// What a per cent refers to.
    const TARGET_BASE: &str;
    /// The JSON field of [`Self::list`], and the brackets around it.
    const LIST: (&str, [char; 2]);

    fn open(source: &OsStr, options: &Options) -> regretta::Result<Self>;

    fn players(&self) -> Vec<String>;

    fn suits_cfr(&self) -> bool;

    /// How many decisions are locked.
    fn locked(&self) -> usize;

    /// What may not be as the user meant it.
    fn remarks(&self) -> &[String] {
        &[]
    }

    fn equity(_: &Solution<Self>) -> Option<&[f64]> {
        None
    }

    fn add_fields(_: &Solution<Self>, _summary: &mut Value) {}

    /// The whole of the strategy that a solution holds, as the JSON of each element or member.
    fn list(solution: &Solution<Self>) -> impl Iterator<Item = String>;

    fn write_strategy(solution: &Solution<Self>, out: &mut dyn Write, all: bool) -> io::Result<()>;
}

/// A [`Report`] of either kind.
pub(crate) trait Printable {
    /// In the form that the arguments ask for.
    fn write(&self, out: &mut dyn Write, name: &str, arguments: &Solve) -> io::Result<()>;
}

pub(crate) struct Report<G> {
    pub solution: Solution<G>,
    /// In payoff units.
    pub target: Option<f64>,
    pub load_seconds: f64,
    pub compile_seconds: f64,
    pub solve_seconds: f64,
    /// The file that holds the solution, and the seconds of all saves.
    pub saved: Option<(PathBuf, f64)>,
    /// How many shared the solve.
    pub ranks: usize,
}

/// The JSON fields that a solution has wherever it comes from.
pub(crate) fn summary<G: Kind>(solution: &Solution<G>, name: &str) -> Value {
    let mut summary = json!({
        "game": name,
        "iterations": solution.iterations(),
        "stopped_by": solution.stopped_by().to_string(),
        "nash_conv": solution.nash_conv(),
        "exploitability": solution.exploitability(),
        "values": solution.values(),
        "best_response_values": solution.best_response_values(),
        "guarantees_equilibrium": solution.guarantees_equilibrium(),
        "suits_cfr": solution.game().suits_cfr(),
        "locks": solution.game().locked(),
        "rule": solution.rule().to_string(),
        "updates": solution.updates().to_string(),
        "strategy": solution.strategy().to_string(),
        "device": solution.device().to_string(),
        "precision": solution.precision().to_string(),
    });
    G::add_fields(solution, &mut summary);
    summary
}

/// As in `0.0123 (0.10% of the pot)`.
pub(crate) fn exploitability<G: Kind>(solution: &Solution<G>) -> String {
    match solution.history().last() {
        Some(whole) if solution.exploitability().is_nan() => format!(
            "unknown, since its rivers are solved on demand; with its own rivers it was {}",
            with_per_cent(whole.exploitability(), solution)
        ),
        _ => with_per_cent(solution.exploitability(), solution),
    }
}

fn with_per_cent<G: Kind>(exploitability: f64, solution: &Solution<G>) -> String {
    let span = solution.game().target_base();
    let percent = digits(if span > 0.0 { 100.0 * exploitability / span } else { 0.0 }, 2);
    let locked = match solution.game().locked() {
        0 => String::new(),
        1 => " in the locked game, with 1 decision locked".into(),
        count => format!(" in the locked game, with {count} decisions locked"),
    };
    format!("{} ({percent}% of {}){locked}", digits(exploitability, 3), G::TARGET_BASE)
}

impl<G: Kind> Printable for Report<G> {
    fn write(&self, out: &mut dyn Write, name: &str, arguments: &Solve) -> io::Result<()> {
        let write = if arguments.json { Self::write_json } else { Self::write_text };
        write(self, out, name, arguments.all_infosets)
    }
}

impl<G: Kind> Report<G> {
    fn write_json(&self, out: &mut dyn Write, name: &str, all_infosets: bool) -> io::Result<()> {
        let solution = &self.solution;
        let mut summary = summary(solution, name);
        if self.ranks > 1 {
            summary["ranks"] = self.ranks.into();
        }
        summary["seconds"] = json!({ "load": self.load_seconds, "compile": self.compile_seconds, "solve": self.solve_seconds });
        if let Some((path, seconds)) = &self.saved {
            summary["seconds"]["save"] = json!(seconds);
            summary["out"] = json!(path.to_string_lossy());
        }
        let summary = text::json(&summary);
        if !all_infosets {
            return writeln!(out, "{summary}");
        }
        // There may be millions, so they go out one by one, inside the summary's braces.
        let (field, [open, close]) = G::LIST;
        write!(out, "{},\"{field}\":{open}", &summary[..summary.len() - 1])?;
        for (index, item) in G::list(solution).enumerate() {
            write!(out, "{}{item}", if index > 0 { "," } else { "" })?;
        }
        writeln!(out, "{close}}}")
    }

    fn write_text(&self, out: &mut dyn Write, name: &str, all_infosets: bool) -> io::Result<()> {
        let (solution, game) = (&self.solution, self.solution.game());
        let ending = match solution.stopped_by() {
            StoppedBy::Target => "reached the target after",
            StoppedBy::Time => "ran out of time after",
            StoppedBy::Interrupt => "interrupted after",
            StoppedBy::Precision => "stalled by its precision after",
            _ if self.target.is_some() => "stopped short of the target after",
            _ => "stopped after",
        };
        let (iterations, time) = (text::iterations(solution.iterations()), text::seconds(self.solve_seconds));
        let (rule, precision, device) = (solution.rule(), solution.precision(), solution.device());
        let ranks = if self.ranks > 1 { format!(", {} ranks", self.ranks) } else { String::new() };
        writeln!(
            out,
            "{}: {ending} {iterations}, {time} ({rule}, {precision}, {device}{ranks})",
            printable(name)
        )?;
        writeln!(
            out,
            "Exploitability {}, NashConv {}",
            exploitability(solution),
            digits(solution.nash_conv(), 3)
        )?;
        if !game.suits_cfr() {
            writeln!(
                out,
                "This game gives CFR no guarantee of an equilibrium: judge the result by NashConv."
            )?;
        }

        let mut rows = vec![row!["", "value", "best response"]];
        for ((name, value), best) in
            game.players().iter().zip(solution.values()).zip(solution.best_response_values())
        {
            rows.push(row![printable(name), digits(*value, 6), digits(*best, 6)]);
        }
        if let Some(equity) = G::equity(solution) {
            let cells = equity.iter().map(|equity| format!("{:.2}%", 100.0 * equity));
            rows.iter_mut()
                .zip(std::iter::once("equity".into()).chain(cells))
                .for_each(|(row, cell)| row.push(cell));
        }
        writeln!(out)?;
        text::table(out, 1, &rows)?;
        G::write_strategy(solution, out, all_infosets)?;
        self.saved
            .iter()
            .try_for_each(|(path, _)| writeln!(out, "\nSaved to {}", printable(&path.to_string_lossy())))
    }
}
