//! What a report is asked to be, what it tells on the way, and what it gives at the end.

use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

use super::{BoardList, Report, Row};
use crate::holdem::{Card, Line, SpotConfig};
use crate::job::Cancel;
use crate::{Device, Error, ErrorKind, Options, Result, Stop};

/// Solves a spot on each board of a list, and writes no file. A [`ReportJob`] also has events, cancelling and a table.
///
/// # Errors
///
/// As for [`ReportJob::run`] and [`Outcome::into_report`].
pub fn solve(spot: &SpotConfig, boards: &BoardList, options: &Options, stop: &Stop) -> Result<Report> {
    let mut job = ReportJob::new(spot.clone(), boards.clone());
    job.options = options.clone();
    job.stop = *stop;
    job.run(&Cancel::new(), |_| {})?.into_report()
}

/// One spot to be solved on many boards.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ReportJob {
    /// The spot. Its own board is not used.
    pub spot: SpotConfig,
    /// The boards.
    pub boards: BoardList,
    /// How each board is solved.
    pub options: Options,
    /// When each board's solve ends.
    pub stop: Stop,
    /// Where the CSV table goes, if anywhere. Until the table is complete, each solved board is also kept in a
    /// [progress file](Self::progress_file), from which the same job resumes.
    pub table: Option<PathBuf>,
    /// Whether to replace any file at `table`, and to discard the progress of another report.
    pub overwrite: bool,
    /// Gives the name by which messages call an option such as `table` or `time_limit`, for a front end that has names
    /// of its own. The default puts the name in backticks.
    pub spell_option: fn(&str) -> String,
}

impl ReportJob {
    /// Makes a job with the default options and stop, and no table.
    pub fn new(spot: SpotConfig, boards: BoardList) -> Self {
        Self {
            spot,
            boards,
            options: Options::default(),
            stop: Stop::default(),
            table: None,
            overwrite: false,
            spell_option: |name| format!("`{name}`"),
        }
    }

    /// Names the progress file, which is beside the table, as `a.csv.progress` is beside `a.csv`.
    pub fn progress_file(&self) -> Option<PathBuf> {
        self.table.as_ref().map(|table| table.with_added_extension("progress"))
    }

    /// Solves the boards that the progress file lacks, and saves the table. `on_event` is called on this thread.
    ///
    /// Neither a board that is refused, as one past the memory limit is, nor `cancel` costs another board its row. So
    /// the outcome may lack rows, and [`Outcome::into_report`] makes an error of that.
    ///
    /// # Errors
    ///
    /// If the spot is not valid on the boards, no board can come, the table or the progress file holds something else
    /// or cannot be written, or the device fails.
    pub fn run(&self, cancel: &Cancel, mut on_event: impl FnMut(Event<'_>)) -> Result<Outcome> {
        super::run::run(self, cancel, &mut on_event)
    }
}

/// What a running [`ReportJob`] tells.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Something is allowed, but may not be what was meant.
    #[non_exhaustive]
    Warning {
        /// The name of the spot, the list or the file that it is about.
        origin: &'a str,
        /// What is doubtful.
        message: &'a str,
    },
    /// The progress file has rows already. They get no event of their own.
    #[non_exhaustive]
    Resumed {
        /// How many it has.
        boards: usize,
    },
    /// A board is solved. Boards end in any order.
    #[non_exhaustive]
    Row {
        /// Its result. The probability is not yet divided by the sum of all.
        row: &'a Row,
        /// The lines that the row's frequencies belong to. The report may have more, from other boards.
        lines: &'a [Line],
    },
    /// The work goes on. This comes at the start, after each board, and several times a second.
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

/// How a [`ReportJob`] ended.
#[derive(Debug, Clone)]
#[non_exhaustive]
#[must_use = "boards may be missing"]
pub struct Outcome {
    /// The rows of the boards that are solved, which may be none.
    pub report: Report,
    /// How many of the rows came from the progress file.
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

impl Outcome {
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
    /// Its cards.
    pub board: Vec<Card>,
    /// Why it cannot come.
    pub reason: String,
}
