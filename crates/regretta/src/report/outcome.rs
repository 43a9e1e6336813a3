//! What a report tells on the way, and what it gives at the end.

use std::time::Duration;

use serde::{Serialize, Serializer};

use super::solved::SolvedBoard;
use super::{Report, ReportOptions, Row};
use crate::holdem::board_list::board_name;
use crate::holdem::{Card, Line};
use crate::job::Job;
use crate::{Device, Error, ErrorKind, Result};

/// What [`Job::solve_boards`](crate::job::Job::solve_boards) tells while it works.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum ReportEvent<'a> {
    /// Something is allowed, but may not be what was meant.
    #[non_exhaustive]
    Warning {
        /// The name of the spot, the list or the file that it is about.
        origin: &'a str,
        /// What is doubtful.
        message: &'a str,
    },
    /// The progress file has boards already. They get no event of their own.
    #[non_exhaustive]
    Resumed {
        /// How many it has.
        boards: usize,
    },
    /// A board is solved, and this is one of its rows. Boards end in any order.
    #[non_exhaustive]
    Row {
        /// Its result. The probability is not yet divided by the sum of all.
        row: &'a Row,
        /// The lines that the row's frequencies belong to. The report may have more, from other boards.
        lines: &'a [Line],
    },
    /// The work has come so far. This is sent at the start, after each board, and several times a second.
    #[non_exhaustive]
    Progress {
        /// How many boards have a row, with those that were resumed.
        solved: usize,
        /// How many boards can come.
        total: usize,
        /// The time since the first board was begun.
        elapsed: Duration,
    },
}

/// How [`Job::solve_boards`](crate::job::Job::solve_boards) ended.
#[derive(Debug, Clone)]
#[non_exhaustive]
#[must_use = "boards may be missing"]
pub struct ReportOutcome {
    /// The rows of the boards that are solved, which may be none.
    pub report: Report,
    /// How many boards are solved. Each has a row, or one for each run-out on which play comes to the node.
    pub solved: usize,
    /// How many of them came from the progress file, or from solutions that were kept.
    pub resumed: usize,
    /// How many boards are missing, because the job was cancelled or they were refused.
    pub unsolved: usize,
    /// The boards that cannot come with the spot's ranges.
    pub skipped: Vec<Skipped>,
    /// The most decisions that are locked on a board.
    pub locks: usize,
    /// Whether the job was cancelled with boards still to solve. No table is written then.
    pub is_cancelled: bool,
    /// Why boards were refused, if any were. It counts them and names the first.
    pub refused: Option<Error>,
    /// Whether the table was written.
    pub is_saved: bool,
    /// Why the table was not written, if it would have lost what its file holds.
    pub not_replaced: Option<Error>,
    /// Where the boards were solved.
    pub device: Device,
    /// The time before the first board was begun, with the GPU's start.
    pub setup_time: Duration,
    /// The time that the boards took.
    pub solve_time: Duration,
}

impl ReportOutcome {
    /// Starts an outcome in which nothing is missing, and nothing is saved yet.
    pub(super) fn of(boards: &[&SolvedBoard], report: Report) -> Self {
        Self {
            report,
            solved: boards.len(),
            resumed: 0,
            unsolved: 0,
            skipped: Vec::new(),
            locks: boards.iter().map(|board| board.locks).max().unwrap_or(0),
            is_cancelled: false,
            refused: None,
            is_saved: false,
            not_replaced: None,
            device: Device::Cpu,
            setup_time: Duration::ZERO,
            solve_time: Duration::ZERO,
        }
    }

    /// Writes the table and its copy in PioViewer's layout, as far as they are asked for.
    pub(super) fn save(&mut self, job: &Job, options: &ReportOptions) -> Result<()> {
        if self.report.rows.is_empty() {
            return Err(Error::input(format!(
                "play comes to the node {} on none of the boards",
                options.line.place()
            )));
        }
        if let Some(table) = &job.out {
            // Boards may be missing, and another file may have taken the table's name since the start.
            if !job.save.overwrite {
                self.not_replaced = self.report.check_replaces(table).err();
            }
            if self.not_replaced.is_some() {
                return Ok(());
            }
            self.report.replace(table)?;
            self.is_saved = true;
        }
        options.pio_csv.as_ref().map_or(Ok(()), |path| self.report.save_for_pio(path, job.save.overwrite))
    }

    /// Gives the report if the job did all that it was asked to.
    ///
    /// # Errors
    ///
    /// If the job was cancelled, a board was refused, or the table was not replaced.
    pub fn into_report(self) -> Result<Report> {
        if self.is_cancelled {
            let message =
                format!("the report was cancelled with {} to solve", super::count_boards(self.unsolved));
            return Err(Error::new(ErrorKind::Interrupted, message));
        }
        self.refused.or(self.not_replaced).map_or(Ok(self.report), Err)
    }
}

/// A board that empties a range or leaves no deal, and so gets no row.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Skipped {
    /// Its cards, which serialize as one text.
    #[serde(serialize_with = "as_name")]
    pub board: Vec<Card>,
    /// Why it cannot come.
    pub reason: String,
}

fn as_name<S: Serializer>(board: &[Card], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&board_name(board))
}
