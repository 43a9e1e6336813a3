//! The columns after `spot`. A table has only those that its report has figures for, and is read without any of them.

use super::read::number;
use super::{AMOUNT, ANY, Bounds, SHARE, cell};
use crate::disk::sheet::{DecimalMark, Record, Sheet};
use crate::holdem::Line;
use crate::holdem::leak::Holding;
use crate::report::{ClassFigures, Report, Row};

const EQR: [&str; 2] = ["oop_eqr", "ip_eqr"];
/// A colon and the line to its decision follow, unless that is the report's node.
const ALL_BETS: &str = "all_bets";
const LINE: &str = "line";
const REACH: &str = "reach";
/// The class follows, and in the title of a frequency a colon and the action.
const CLASS: &str = "class:";
const SOLUTION: &str = "solution";

pub(super) fn is_later_title(title: &str) -> bool {
    let is_bets = title.strip_prefix(ALL_BETS).is_some_and(|rest| rest.is_empty() || rest.starts_with(':'));
    EQR.contains(&title) || [LINE, REACH, SOLUTION].contains(&title) || title.starts_with(CLASS) || is_bets
}

fn class_title(class: Holding, action: Option<&Line>) -> String {
    let action = action.map_or(String::new(), |action| format!(": {action}"));
    format!("{CLASS} {class}{action}").to_lowercase()
}

pub(super) struct Column<'a> {
    pub title: String,
    pub cell: Box<dyn Fn(&Row) -> String + 'a>,
}

impl<'a> Column<'a> {
    fn of_numbers(title: impl Into<String>, number: impl Fn(&Row) -> Option<f64> + 'a) -> Self {
        Self { title: title.into(), cell: Box::new(move |row| number(row).map(cell).unwrap_or_default()) }
    }
}

impl Report {
    pub(super) fn later_columns(&self) -> Vec<Column<'_>> {
        let mut columns = Vec::new();
        if self.rows.iter().any(|row| row.figures.eqr != [None; 2]) {
            columns.extend(
                [0, 1].map(|player| Column::of_numbers(EQR[player], move |row| row.figures.eqr[player])),
            );
        }
        for bets in self.all_bets() {
            let title =
                if bets.after.is_empty() { ALL_BETS.into() } else { format!("{ALL_BETS}: {}", bets.after) };
            columns.push(Column::of_numbers(title, move |row| bets.frequency(&row.figures)));
        }
        if !self.node.is_empty() {
            columns.push(Column { title: LINE.into(), cell: Box::new(|_| self.node.to_string()) });
            columns.push(Column::of_numbers(REACH, |row| Some(row.figures.reach)));
        }
        let has_classes = self.rows.first().is_some_and(|row| !row.figures.classes.is_empty());
        for (index, class) in Holding::all().enumerate().filter(|_| has_classes) {
            columns.push(Column::of_numbers(class_title(class, None), move |row| {
                Some(row.figures.classes[index].share)
            }));
            for (place, action) in self.actions().iter().enumerate() {
                let title = class_title(class, Some(action));
                columns.push(Column::of_numbers(title, move |row| {
                    row.figures.classes[index].frequencies[place]
                }));
            }
        }
        if self.rows.iter().any(|row| row.solution.is_some()) {
            columns.push(Column {
                title: SOLUTION.into(),
                cell: Box::new(|row| row.solution.clone().unwrap_or_default()),
            });
        }
        columns
    }
}

/// Where a table has them.
pub(super) struct Places {
    eqr: [Option<usize>; 2],
    line: Option<usize>,
    reach: Option<usize>,
    /// For each class its share, and the frequency of each action. It is empty if the table has no share.
    classes: Vec<(Option<usize>, Vec<Option<usize>>)>,
    solution: Option<usize>,
}

impl Places {
    /// `actions` are the lines of one step.
    pub(super) fn find(sheet: &Sheet, actions: &[&Line]) -> Result<Self, String> {
        let mut classes = Vec::new();
        for class in Holding::all() {
            let frequencies = actions.iter().map(|action| sheet.column(&[&class_title(class, Some(action))]));
            classes
                .push((sheet.column(&[&class_title(class, None)])?, frequencies.collect::<Result<_, _>>()?));
        }
        if classes.iter().all(|(share, _)| share.is_none()) {
            classes.clear();
        }
        let [oop, ip, line, reach, solution] =
            [EQR[0], EQR[1], LINE, REACH, SOLUTION].map(|title| sheet.column(&[title]));
        Ok(Self { eqr: [oop?, ip?], line: line?, reach: reach?, classes, solution: solution? })
    }

    /// Reads the line to the report's node. Somebody's own column of that name has none.
    pub(super) fn node(&self, sheet: &Sheet) -> Line {
        let first = self.line.zip(sheet.rows.first());
        first.and_then(|(column, record)| record.cell(column).parse().ok()).unwrap_or_default()
    }

    pub(super) fn read(
        &self,
        sheet: &Sheet,
        record: &Record,
        mark: Option<DecimalMark>,
        row: &mut Row,
    ) -> Result<(), String> {
        let filled = |column: Option<usize>| column.filter(|&column| !record.cell(column).is_empty());
        let read = |column: Option<usize>, bounds: &Bounds| {
            let number = |column| {
                Ok::<_, String>(number(sheet.titles.cell(column), record.cell(column), bounds, mark)?.value)
            };
            filled(column).map(number).transpose()
        };
        row.figures.eqr = [read(self.eqr[0], &ANY)?, read(self.eqr[1], &ANY)?];
        row.figures.reach = read(self.reach.filter(|_| self.line.is_some()), &AMOUNT)?.unwrap_or(1.0);
        for (share, frequencies) in &self.classes {
            let frequencies =
                frequencies.iter().map(|&column| read(column, &SHARE)).collect::<Result<_, _>>()?;
            row.figures
                .classes
                .push(ClassFigures { share: read(*share, &SHARE)?.unwrap_or(0.0), frequencies });
        }
        row.solution = filled(self.solution).map(|column| record.cell(column).into());
        Ok(())
    }
}
