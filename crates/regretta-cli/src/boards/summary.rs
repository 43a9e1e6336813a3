//! What is printed of a report, as text and as JSON.

use std::io::{self, Write};
use std::time::Duration;

use regretta::StoppedBy;
use regretta::holdem::Line;
use regretta::job::Job;
use regretta::report::{ReportOutcome, Skipped, count_boards};
use serde::Serialize;

use crate::text::{self, Pairs, digits, printable, row};

/// `docs/reports.md` describes the fields.
#[derive(Serialize)]
pub(super) struct Summary<'a> {
    game: &'a str,
    line: &'a Line,
    boards: usize,
    rows: usize,
    resumed: usize,
    unsolved: usize,
    skipped: &'a [Skipped],
    weight: f64,
    iterations: u64,
    stopped_by: String,
    values: [f64; 2],
    equity: [f64; 2],
    eqr: [Option<f64>; 2],
    reach: f64,
    exploitability: f64,
    exploitability_pct_pot: f64,
    frequencies: Pairs<String, Option<f64>>,
    all_bets: Pairs<String, Option<f64>>,
    locks: usize,
    device: String,
    seconds: Seconds,
    out: Option<String>,
    /// The exploitability of the worst board, in per cent of the pot. Only the text has it.
    #[serde(skip)]
    worst_pct_pot: f64,
}

#[derive(Serialize)]
struct Seconds {
    load: f64,
    solve: f64,
}

impl<'a> Summary<'a> {
    /// `read_time` is what the spot and the list took before the job ran.
    pub(super) fn new(game: &'a str, job: &Job, outcome: &'a ReportOutcome, read_time: Duration) -> Self {
        let report = &outcome.report;
        let totals = report.totals().figures;
        let all_bets =
            report.all_bets().iter().map(|bets| (bets.after.to_string(), bets.frequency(&totals))).collect();
        let table = if outcome.is_saved { job.out.as_deref() } else { None };
        Self {
            game,
            line: report.node(),
            boards: outcome.solved,
            rows: report.rows().len(),
            resumed: outcome.resumed,
            unsolved: outcome.unsolved,
            skipped: &outcome.skipped,
            weight: totals.weight,
            iterations: totals.iterations,
            stopped_by: if outcome.is_cancelled {
                StoppedBy::Interrupt.to_string()
            } else {
                totals.stopped_by
            },
            values: totals.values,
            equity: totals.equity,
            eqr: totals.eqr,
            reach: totals.reach,
            exploitability: totals.exploitability,
            exploitability_pct_pot: totals.exploitability_pct_pot,
            frequencies: Pairs(text::names(report.lines()).into_iter().zip(totals.frequencies).collect()),
            all_bets: Pairs(all_bets),
            locks: outcome.locks,
            device: outcome.device.to_string(),
            seconds: Seconds {
                load: (read_time + outcome.setup_time).as_secs_f64(),
                solve: outcome.solve_time.as_secs_f64(),
            },
            out: table.map(|path| path.display().to_string()),
            worst_pct_pot: report
                .rows()
                .iter()
                .map(|row| row.figures.exploitability_pct_pot)
                .fold(0.0, f64::max),
        }
    }

    pub(super) fn write(&self, as_json: bool, out: &mut dyn Write) -> io::Result<()> {
        if as_json { text::write_json(out, self) } else { self.write_text(out) }?;
        out.flush()
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        write!(out, "{}: {} solved", printable(self.game), count_boards(self.boards))?;
        for (count, what) in [
            (self.resumed, "of them earlier"),
            (self.unsolved, "still to solve"),
            (self.skipped.len(), "skipped"),
        ] {
            if count > 0 {
                write!(out, ", {} {what}", text::count(count as u64))?;
            }
        }
        let iterations = text::iterations(self.iterations);
        writeln!(out, "; {iterations}, {} ({})", text::seconds(self.seconds.solve), self.device)?;
        // If only boards of weight 0 are solved, there are no means.
        if !self.exploitability.is_nan() {
            self.write_totals(out)?;
        }
        match &self.out {
            Some(path) => writeln!(out, "\nSaved to {}", printable(path)),
            None => Ok(()),
        }
    }

    fn write_totals(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(
            out,
            "Exploitability {} ({}% of the pot){}, and {}% on the worst board\n",
            digits(self.exploitability, 3),
            digits(self.exploitability_pct_pot, 2),
            if self.locks > 0 { " in the locked game" } else { "" },
            digits(self.worst_pct_pot, 2),
        )?;
        let percent = |share: f64| format!("{:.2}%", 100.0 * share);
        if !self.line.is_empty() {
            writeln!(
                out,
                "After {}: {} of the time, in {} rows\n",
                self.line,
                percent(self.reach),
                text::count(self.rows as u64)
            )?;
        }
        let maybe = |share: Option<f64>| share.map_or("-".into(), percent);
        let player = |seat: usize, name: &str| {
            row![name, digits(self.values[seat], 6), percent(self.equity[seat]), maybe(self.eqr[seat])]
        };
        text::table(out, 1, &[row!["", "value", "equity", "realised"], player(0, "OOP"), player(1, "IP")])?;
        writeln!(out)?;
        let mut lines = vec![row!["", "frequency"]];
        lines.extend(self.frequencies.0.iter().map(|(line, share)| row![line, maybe(*share)]));
        for (after, share) in &self.all_bets.0 {
            let comma = if after.is_empty() { "" } else { ", " };
            lines.push(row![format!("{after}{comma}all bets"), maybe(*share)]);
        }
        text::table(out, 1, &lines)
    }
}
