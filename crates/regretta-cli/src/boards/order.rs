//! What a report is asked to be, read and checked before anything is solved or written.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use regretta::holdem::Spot;
use regretta::internal::boards::Template;
use regretta::internal::disk::{Draft, check_not_input, has_extension};
use regretta::{Options, Stop};

use super::list::{Board, List};
use super::replace;
use crate::arguments::Solve;
use crate::failure::{BAD_INPUT, Failure};
use crate::saving::check_not_spot_input;
use crate::{task, text};

/// Of more warnings of one kind, only the number is told.
const MOST_WARNINGS: usize = 5;

pub(super) struct Order {
    /// The spot file's.
    pub name: String,
    pub template: Template,
    pub list: List,
    /// The boards that cannot come with these ranges, by their place in the list, and why.
    pub skipped: BTreeMap<usize, String>,
    pub options: Options,
    pub stop: Stop,
    pub table: PathBuf,
    pub overwrite: bool,
}

impl Order {
    /// Also gives the spot on a board of the earliest street.
    pub(super) fn read(arguments: &Solve, list: &Path) -> Result<(Self, Spot), Failure> {
        let spot = match &arguments.games[..] {
            [spot] if Spot::is_spot_file(spot) => Path::new(spot),
            _ => return Err(Failure::new(BAD_INPUT, "--boards takes one game, a hold'em spot (.toml)")),
        };
        let (table, template) = (table(arguments, spot, list)?, Template::load(spot)?);
        let list = List::open(list, &template)?;
        let reasons = list.boards.iter().map(|board| template.rules_out(&board.cards)).enumerate();
        let order = Self {
            name: spot.display().to_string(),
            skipped: reasons.filter_map(|(board, why)| Some((board, why?))).collect(),
            options: arguments.method.options(),
            stop: arguments.stopping.stop().unwrap_or_default(),
            overwrite: arguments.saving.overwrite,
            template,
            list,
            table,
        };
        let sample = order.sample()?;
        check_not_spot_input(&order.table, spot, &sample)?;
        drop(Draft::new(&order.table)?);
        order.check_replaces(order.list.boards.iter())?;
        order.warn(&sample);
        Ok((order, sample))
    }

    /// Refuses to lose what the table's file holds to a table of these boards.
    pub(super) fn check_replaces<'a>(&self, boards: impl Iterator<Item = &'a Board>) -> regretta::Result<()> {
        if self.overwrite {
            return Ok(());
        }
        replace::check(&self.table, self.template.checksum(), boards)
    }

    /// What is wrong with the spot on one board is wrong on all of that street, so one of each is tried.
    fn sample(&self) -> Result<Spot, Failure> {
        let Self { template, list, skipped, options, .. } = self;
        let mut firsts = BTreeMap::new();
        for (index, board) in list.boards.iter().enumerate() {
            if !skipped.contains_key(&index) {
                firsts.entry(board.cards.len()).or_insert(board);
            }
        }
        let mut sample = None;
        for board in firsts.into_values().rev() {
            sample = Some(template.on(&board.cards, &options.limits).map_err(|error| {
                let message = format!("on {}: {error}", list.place(board));
                Failure::new(Failure::from(error).code, message)
            })?);
        }
        sample.ok_or_else(|| {
            let (name, first, why) = (&self.name, list.place(&list.boards[0]), &skipped[&0]);
            Failure::new(BAD_INPUT, format!("{name}: no board of the list can come; on {first}, {why}"))
        })
    }

    fn warn(&self, sample: &Spot) {
        let Self { name, list, options, .. } = self;
        task::warn(name, sample, options, &self.stop);
        let skip = |(&board, why)| format!("{} is skipped: {why}", list.place(&list.boards[board]));
        let skips: Vec<_> = self.skipped.iter().map(skip).collect();
        for (origin, warnings) in [(&list.origin, &list.warnings), (name, &skips)] {
            for warning in warnings.iter().take(MOST_WARNINGS) {
                text::warn(origin, &text::printable(warning));
            }
            if warnings.len() > MOST_WARNINGS {
                text::warn(origin, &format!("and so for {} more", warnings.len() - MOST_WARNINGS));
            }
        }
    }
}

/// Where the table goes: by default in the current folder, under the names of the spot and the list.
fn table(arguments: &Solve, spot: &Path, list: &Path) -> Result<PathBuf, Failure> {
    let [spot_name, list_name] = [spot, list].map(|path| path.file_stem().unwrap_or_default().display());
    let table = arguments.out.clone().unwrap_or_else(|| format!("{spot_name}-{list_name}.csv").into());
    if !has_extension(&table, "csv") {
        let fault = "with --boards, --out names the table, so it must end in .csv";
        return Err(Failure::new(BAD_INPUT, format!("{}: {fault}", table.display())));
    }
    check_not_input(&table, list, "the list of boards")?;
    Ok(table)
}
