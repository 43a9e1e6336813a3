//! Which boards a job is to solve, found and checked before anything is solved or written.

use std::collections::BTreeMap;
use std::path::Path;

use super::{BoardList, ReportEvent, Skipped, WeightedBoard, table};
use crate::disk::{Draft, check_not_input};
use crate::holdem::{Spot, SpotConfig};
use crate::job::{Job, warnings};
use crate::solution::check_not_range;
use crate::{Error, Limits, Options, Result, Stop};

/// Of more warnings of one kind, only the number is told.
const MAX_WARNINGS: usize = 5;

pub(super) struct Agenda<'a> {
    pub job: &'a Job,
    pub spot: &'a SpotConfig,
    pub list: &'a BoardList,
    pub options: Options,
    pub stop: Stop,
    /// What messages call the spot.
    pub name: String,
    /// The checksum of the spot without its board.
    pub checksum: u32,
    /// The boards that can come, in the order of the list. There is at least one.
    pub boards: Vec<&'a WeightedBoard>,
    /// The other boards, each with the reason.
    skipped: Vec<(&'a WeightedBoard, String)>,
    /// The spot on a board of the earliest street.
    pub sample: Spot,
}

impl<'a> Agenda<'a> {
    pub(super) fn new(job: &'a Job, spot: &'a SpotConfig, list: &'a BoardList) -> Result<Self> {
        job.check_has_out("FILE.csv")?;
        let name = spot.origin().to_owned();
        if !spot.after.is_empty() {
            let message =
                "a subgame's line and ranges are those of one board; leave out `after` for a report";
            return Err(Error::input(message).at(name));
        }
        if spot.starts_preflop() {
            let message = "a report is for a spot with a board, and this starts before the flop; `flops` names its own flops";
            return Err(Error::input(message).at(name));
        }
        let mut boards = Vec::new();
        let mut skipped = Vec::new();
        for board in list.boards() {
            match spot.rules_out(&board.cards) {
                Some(reason) => skipped.push((board, reason)),
                None => boards.push(board),
            }
        }
        let Some(sample) = sample(spot, list, &boards, &job.limits)? else {
            let (first, reason) = &skipped[0];
            let place = list.place(first);
            return Err(Error::input(format!("no board of the list can come; on {place}, {reason}")).at(name));
        };
        let agenda = Self {
            job,
            spot,
            list,
            options: job.options(),
            stop: job.stop_towards(None),
            name,
            checksum: spot.checksum(),
            boards,
            skipped,
            sample,
        };
        if let Some(table) = &job.out {
            agenda.check_table(table)?;
        }
        Ok(agenda)
    }

    /// Refuses a table that cannot be written, or that would replace an input or another report.
    fn check_table(&self, path: &Path) -> Result<()> {
        if let Some(list) = self.list.file() {
            check_not_input(path, list, "the list of boards")?;
        }
        if let Some(spot) = self.spot.file() {
            check_not_input(path, spot, "the spot's own file")?;
        }
        check_not_range(path, &self.sample)?;
        drop(Draft::new(path)?);
        if self.job.save.overwrite {
            return Ok(());
        }
        let boards = self.list.boards().iter().map(|board| &board.cards[..]);
        table::check_replaces(path, Some(self.checksum), boards)
    }

    /// Tells the warnings about the spot, the options and the list.
    pub(super) fn warn(&self, on_event: &mut dyn FnMut(ReportEvent<'_>)) {
        let Self { list, options, stop, .. } = self;
        for message in &warnings(&self.sample, options, stop) {
            on_event(ReportEvent::Warning { origin: &self.name, message });
        }
        let skip = |(board, reason): &(&WeightedBoard, String)| {
            format!("{} is skipped: {reason}", list.place(board))
        };
        let skips: Vec<_> = self.skipped.iter().map(skip).collect();
        for (origin, warnings) in [(list.origin(), list.warnings()), (&self.name, &skips)] {
            for message in warnings.iter().take(MAX_WARNINGS) {
                on_event(ReportEvent::Warning { origin, message });
            }
            if warnings.len() > MAX_WARNINGS {
                let message = &format!("and so for {} more", warnings.len() - MAX_WARNINGS);
                on_event(ReportEvent::Warning { origin, message });
            }
        }
    }

    pub(super) fn skipped(&self) -> Vec<Skipped> {
        let skipped = self.skipped.iter();
        skipped
            .map(|(board, reason)| Skipped { board: board.cards.clone(), reason: reason.clone() })
            .collect()
    }
}

/// Builds the spot on one board of each street, since what is wrong on one is wrong on all of that street. Returns
/// the spot of the earliest street.
fn sample(
    spot: &SpotConfig,
    list: &BoardList,
    boards: &[&WeightedBoard],
    limits: &Limits,
) -> Result<Option<Spot>> {
    let mut firsts = BTreeMap::new();
    for board in boards {
        firsts.entry(board.cards.len()).or_insert(board);
    }
    let mut sample = None;
    for board in firsts.into_values().rev() {
        let spot = spot.on_board(&board.cards).build(limits);
        sample = Some(spot.map_err(|error| error.at(format_args!("on {}", list.place(board))))?);
    }
    Ok(sample)
}
