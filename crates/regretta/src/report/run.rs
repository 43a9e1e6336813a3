//! Runs a job: resumes from its progress, solves the boards that are missing, and saves the table.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::time::Instant;

use super::agenda::Agenda;
use super::progress::{Identity, Progress};
use super::solved::SolvedBoard;
use super::{Event, Outcome, Report, ReportJob, count_boards};
use crate::job::Cancel;
use crate::solver::Series;
use crate::{Error, ErrorKind, Result};

pub(super) fn run(job: &ReportJob, cancel: &Cancel, on_event: &mut dyn FnMut(Event<'_>)) -> Result<Outcome> {
    let started = Instant::now();
    let agenda = Agenda::new(job)?;
    agenda.warn(on_event);
    let series = Series::new(&job.options, &job.stop, &agenda.sample, agenda.boards.len())?;
    let progress = Progress::open(job, &Identity::new(&agenda, series.device()))?;
    if let Some(message) = series.warning() {
        on_event(Event::Warning { origin: &agenda.name, message });
    }

    let mut run = Run { agenda, progress, cancel, on_event };
    let outcome = run.solve_and_save(&series, started);
    let is_complete = outcome.as_ref().is_ok_and(|outcome| outcome.is_saved && outcome.unsolved == 0);
    if let Err((path, cause)) = run.progress.close(is_complete) {
        let message = &format!("cannot remove the file: {cause}");
        on_event(Event::Warning { origin: &path.to_string_lossy(), message });
    }
    outcome
}

struct Run<'a> {
    agenda: Agenda<'a>,
    progress: Progress,
    cancel: &'a Cancel,
    on_event: &'a mut dyn FnMut(Event<'_>),
}

impl Run<'_> {
    fn solve_and_save(&mut self, series: &Series, started: Instant) -> Result<Outcome> {
        let total = self.agenda.boards.len();
        let missing: Vec<_> = (0..total).filter(|&board| self.progress.get(board).is_none()).collect();
        let resumed = total - missing.len();
        if resumed > 0 {
            (self.on_event)(Event::Resumed { boards: resumed });
        }
        let setup_time = started.elapsed();
        let first_refusal = self.solve(series, &missing)?;
        let solve_time = started.elapsed() - setup_time;

        let solved: Vec<_> = (0..total).filter_map(|board| self.progress.get(board)).collect();
        let unsolved = total - solved.len();
        let mut outcome = Outcome {
            report: Report::assemble(&solved, self.agenda.checksum),
            resumed,
            unsolved,
            skipped: self.agenda.skipped(),
            locks: solved.iter().map(|board| board.locks).max().unwrap_or(0),
            is_cancelled: self.cancel.is_cancelled() && unsolved > 0,
            refused: first_refusal.map(|(place, error)| {
                error.at(format_args!("{} could not be solved, such as {place}", count_boards(unsolved)))
            }),
            is_saved: false,
            not_replaced: None,
            device: series.device(),
            setup_time,
            solve_time,
        };
        if let Some(table) = &self.agenda.job.table
            && !solved.is_empty()
            && !outcome.is_cancelled
        {
            // Boards may be missing, and another file may have taken the table's name since the start.
            if !self.agenda.job.overwrite {
                outcome.not_replaced = outcome.report.check_replaces(table).err();
            }
            if outcome.not_replaced.is_none() {
                outcome.report.replace(table)?;
                outcome.is_saved = true;
            }
        }
        Ok(outcome)
    }

    /// Solves the `missing` boards and adds them to the progress. A board that is refused costs no other its row, and
    /// the first such board is returned with its error. Any other failure ends the work.
    fn solve(&mut self, series: &Series, missing: &[usize]) -> Result<Option<(String, Error)>> {
        let Self { agenda, progress, cancel, on_event } = self;
        let Agenda { job, boards, name, .. } = &*agenda;
        let started = Instant::now();
        let total = boards.len();
        let mut solved = total - missing.len();
        let mut refusal = None;
        let mut failure = None;
        let mut told = HashSet::new();
        on_event(Event::Progress { solved, total, elapsed: started.elapsed() });
        if cancel.is_cancelled() {
            return Ok(None);
        }
        series.solve(
            missing,
            |&board| job.spot.on_board(&boards[board].cards).build(&job.options.limits),
            |solution| Ok((SolvedBoard::of(solution)?, solution.warnings().to_vec())),
            |result| {
                match result {
                    Some((&index, Ok((board, warnings)))) => {
                        for message in &warnings {
                            if told.insert(message.clone()) {
                                on_event(Event::Warning { origin: name, message });
                            }
                        }
                        match progress.add(index, board.weighted(boards[index].weight)) {
                            Ok(SolvedBoard { row, lines, .. }) => {
                                solved += 1;
                                on_event(Event::Row { row, lines });
                            }
                            Err(error) => failure = failure.take().or(Some(error)),
                        }
                    }
                    Some((&index, Err(error))) => {
                        let place = job.boards.place(boards[index]);
                        if matches!(error.kind(), ErrorKind::Input | ErrorKind::Limit) {
                            refusal.get_or_insert((place, error));
                        } else {
                            failure.get_or_insert(error.at(place));
                        }
                    }
                    None => {}
                }
                on_event(Event::Progress { solved, total, elapsed: started.elapsed() });
                if failure.is_some() || cancel.is_cancelled() {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            },
        )?;
        failure.map_or(Ok(refusal), Err)
    }
}
