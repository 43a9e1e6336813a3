//! What is printed of a report, as text and as JSON.

use std::io::{self, Write};
use std::path::Path;

use regretta::{Device, StoppedBy};
use serde_json::{Map, Value, json};

use super::list::Board;
use super::table::{Table, Totals};
use crate::text::{self, digits, printable, row};

pub(super) struct Summary<'a> {
    pub game: &'a str,
    pub table: Table<'a>,
    /// Where the table is, if it was written.
    pub out: Option<&'a Path>,
    /// How many of the rows an earlier command solved, and how many are still missing.
    pub resumed: usize,
    pub unsolved: usize,
    /// The boards that cannot come, and why.
    pub skipped: &'a [(&'a Board, String)],
    pub is_interrupted: bool,
    pub device: Device,
    pub load_seconds: f64,
    pub solve_seconds: f64,
}

impl Summary<'_> {
    /// The most decisions that are locked on a board.
    fn locks(&self) -> usize {
        self.table.rows.iter().map(|(_, row)| row.locks).max().unwrap_or(0)
    }

    pub(super) fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let Totals { weight, figures, iterations, stopped_by, frequencies } = &self.table.totals;
        let [oop_ev, ip_ev, oop_equity, ip_equity, exploitability, percent] = figures;
        let frequencies: Map<_, _> = frequencies.iter().map(|&(line, f)| (line.into(), f.into())).collect();
        let skipped = self.skipped.iter().map(|(board, why)| json!({ "board": board.name(), "reason": why }));
        let summary = json!({
            "game": self.game,
            "boards": self.table.rows.len(),
            "resumed": self.resumed,
            "unsolved": self.unsolved,
            "skipped": skipped.collect::<Value>(),
            "weight": weight,
            "iterations": iterations,
            "stopped_by": if self.is_interrupted { StoppedBy::Interrupt.to_string() } else { stopped_by.clone() },
            "values": [oop_ev, ip_ev],
            "equity": [oop_equity, ip_equity],
            "exploitability": exploitability,
            "exploitability_pct_pot": percent,
            "frequencies": frequencies,
            "locks": self.locks(),
            "device": self.device.to_string(),
            "seconds": { "load": self.load_seconds, "solve": self.solve_seconds },
            "out": self.out.map(Path::to_string_lossy),
        });
        writeln!(out, "{}", text::json(&summary))
    }

    pub(super) fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let (rows, totals) = (&self.table.rows, &self.table.totals);
        let remark =
            |count: usize, what| (count > 0).then(|| format!(", {} {what}", text::count(count as u64)));
        let remarks = [
            remark(self.resumed, "of them earlier"),
            remark(self.unsolved, "still to solve"),
            remark(self.skipped.len(), "skipped"),
        ];
        writeln!(
            out,
            "{}: {} solved{}; {}, {} ({})",
            printable(self.game),
            super::boards(rows.len()),
            remarks.into_iter().flatten().collect::<String>(),
            text::iterations(totals.iterations),
            text::seconds(self.solve_seconds),
            self.device,
        )?;
        let [oop_ev, ip_ev, oop_equity, ip_equity, exploitability, percent] = totals.figures;
        if !exploitability.is_nan() {
            let locked = if self.locks() > 0 { " in the locked game" } else { "" };
            let worst = rows.iter().map(|(_, row)| row.figures).fold(0.0, |most, [.., own]| own.max(most));
            let (mean, percent, worst) = (digits(exploitability, 3), digits(percent, 2), digits(worst, 2));
            writeln!(
                out,
                "Exploitability {mean} ({percent}% of the pot){locked}, and {worst}% on the worst board\n"
            )?;
            let shown =
                |share: f64| if share.is_nan() { "-".into() } else { format!("{:.2}%", 100.0 * share) };
            let players = [
                row!["", "value", "equity"],
                row!["OOP", digits(oop_ev, 6), shown(oop_equity)],
                row!["IP", digits(ip_ev, 6), shown(ip_equity)],
            ];
            text::table(out, 1, &players)?;
            writeln!(out)?;
            let mut lines = vec![row!["", "frequency"]];
            lines.extend(totals.frequencies.iter().map(|&(line, share)| row![line, shown(share)]));
            text::table(out, 1, &lines)?;
        }
        self.out
            .iter()
            .try_for_each(|path| writeln!(out, "\nSaved to {}", printable(&path.to_string_lossy())))
    }
}
