//! Reads a report's table, as it was written or as a spreadsheet saved it again.

use std::collections::HashMap;
use std::path::Path;

use super::later::{Places, is_later_title};
use super::{BOARD, Bounds, FREQUENCY, NUMBERS, PROBABILITY, PerNumber, SHARE, SPOT, STOPPED_BY, TOTAL};
use super::{check, first_titles};
use crate::disk::read_text;
use crate::disk::sheet::{DecimalMark, Number, Record, Sheet};
use crate::holdem::board_list::is_board;
use crate::holdem::{Card, Line};
use crate::report::{Figures, Report, Row};
use crate::{Error, Result};

/// All 22,100 flops with a hundred lines each would fit.
const MAX_MEBIBYTES: u64 = 64;
/// A spot with the most sizes that a list may have comes to 4,500.
const MAX_LINES: usize = 10_000;
/// The place of `exploitability_pct_pot` in [`NUMBERS`].
const PER_CENT_OF_POT: usize = 6;

impl Report {
    /// Reads a table of up to 64 MiB. A spreadsheet may have saved it again, with other delimiters, formats of numbers
    /// and orders, with more columns or with fewer rows.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is no report's table, or has lost something that the totals go by.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let report = Table::load(path, MAX_MEBIBYTES).and_then(|table| table.report());
        report.map_err(|cause| Error::input(cause).at(path.display()))
    }
}

/// A table whose columns are found, and whose cells are still text.
pub(super) struct Table {
    sheet: Sheet,
    board: usize,
    numbers: Vec<usize>,
    stopped_by: usize,
    frequencies: Vec<(usize, Line)>,
    probability: Option<usize>,
    spot: Option<usize>,
    later: Places,
}

impl Table {
    pub(super) fn load(path: &Path, mebibytes: u64) -> Result<Self, String> {
        let cannot_read = |error| format!("cannot read the file: {error}");
        // Opening a pipe would wait for its writer.
        if !path.metadata().map_err(cannot_read)?.is_file() {
            return Err("cannot read the file: it is a folder or a device".into());
        }
        Self::parse(&read_text(path, mebibytes).map_err(cannot_read)?)
    }

    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let sheet = Sheet::find(text, &[BOARD]).ok_or(if text.contains('\0') {
            "the file is not text, or is UTF-16 without a byte order mark; save it as CSV in UTF-8"
        } else {
            "the file is no flop report: it has no column `board`"
        })?;
        let required = |title: &str| {
            let missing = || format!("the report has no column `{title}`; put it back, or view the original");
            sheet.column(&[title])?.ok_or_else(missing)
        };
        let mut frequencies = Vec::new();
        for title in sheet.titles.cells() {
            if let Some(line) = line_of(title) {
                if frequencies.len() == MAX_LINES {
                    return Err(format!("the report has more than {MAX_LINES} columns of frequencies"));
                }
                frequencies.push((required(title)?, line));
            }
        }
        let spot = sheet.titles.cells().position(|title| title == SPOT);
        // A spreadsheet may have moved the columns, and the actions at the node come first.
        frequencies.sort_by_key(|(_, line)| line.steps().len() > 1);
        let actions: Vec<&Line> =
            frequencies.iter().map(|(_, line)| line).filter(|line| line.steps().len() == 1).collect();
        let table = Self {
            later: Places::find(&sheet, &actions)?,
            frequencies,
            numbers: NUMBERS.iter().map(|(title, _)| required(title)).collect::<Result<_, _>>()?,
            probability: sheet.column(&[PROBABILITY])?,
            board: required(BOARD)?,
            stopped_by: required(STOPPED_BY)?,
            spot,
            sheet,
        };
        table.check_widths()?;
        Ok(table)
    }

    fn numeric_columns(&self) -> Vec<usize> {
        let frequencies = self.frequencies.iter().map(|&(column, _)| column);
        self.numbers.iter().copied().chain(self.probability).chain(frequencies).collect()
    }

    fn check_widths(&self) -> Result<(), String> {
        let last = self.numeric_columns().into_iter().fold(self.board.max(self.stopped_by), usize::max);
        let width = self.sheet.titles.width();
        match self.sheet.rows.iter().find(|record| record.width() > width || !record.reaches(last)) {
            Some(record) => {
                Err(format!("row {} has {} cells, and the header has {width}", record.line, record.width()))
            }
            None => Ok(()),
        }
    }

    /// Whether the table has the writer's layout, with nothing above it and no column that somebody has added.
    pub(super) fn is_as_written(&self) -> bool {
        let mut titles = self.sheet.titles.cells();
        let is_own = |title: &str| {
            line_of(title).is_some() || title == PROBABILITY || title == SPOT || is_later_title(title)
        };
        self.sheet.delimiter == ','
            && self.sheet.titles.line == 1
            && first_titles().all(|title| titles.next() == Some(title))
            && titles.all(is_own)
    }

    /// Gives each row's checksum of the spot, if it has one.
    pub(super) fn spots(&self) -> impl Iterator<Item = Option<u32>> {
        self.sheet.rows.iter().map(|record| record.cell(self.spot?).parse().ok())
    }

    /// Gives each row's board as it is written, and leaves out the total.
    pub(super) fn boards(&self) -> impl Iterator<Item = &str> {
        self.sheet.rows.iter().filter(|record| !self.is_total(record)).map(|record| record.cell(self.board))
    }

    fn is_total(&self, record: &Record) -> bool {
        record.cell(self.board).eq_ignore_ascii_case(TOTAL)
    }

    pub(super) fn report(&self) -> Result<Report, String> {
        let mark = self.sheet.decimal_mark(&self.numeric_columns());
        let mark = mark.map_err(|(line, cause)| format!("row {line}: {cause}"))?;
        let mut rows = Vec::new();
        let mut lines_by_board = HashMap::new();
        let mut total = None;
        // A cell with fewer digits than others of its column has only dropped its zeros.
        let mut roundings = [f64::INFINITY; NUMBERS.len()];
        for record in &self.sheet.rows {
            if self.is_total(record) {
                total = self.numbers(record, mark).ok();
                continue;
            }
            let line = record.line;
            let (row, numbers) = self.row(record, mark).map_err(|cause| format!("row {line}: {cause}"))?;
            let mut board = row.board.clone();
            board[..3].sort_unstable();
            if let Some(first) = lines_by_board.insert(board, line) {
                return Err(format!("the rows {first} and {line} have the same board; delete one of them"));
            }
            for (rounding, number) in roundings.iter_mut().zip(numbers) {
                *rounding = number.rounding.min(*rounding);
            }
            rows.push(row);
        }
        if rows.is_empty() {
            return Err("the report has no flops".into());
        }

        let lines = self.frequencies.iter().map(|(_, line)| line.clone()).collect();
        let spot = self.spots().reduce(|one, other| if one == other { one } else { None }).flatten();
        let mut report = Report { node: self.later.node(&self.sheet), lines, rows, spot };
        let has_probability = self.probability.is_some();
        if !has_probability {
            let whole: f64 = report.rows.iter().map(|row| row.figures.weight).sum();
            for Row { figures, .. } in &mut report.rows {
                figures.probability = figures.weight / whole;
            }
        }
        check::probabilities(&report, has_probability, total.as_ref(), &roundings)?;
        check::complete_nodes(&mut report)?;
        Ok(report)
    }

    /// Reads a row, and also gives its numbers with their rounding. Without a column its probability is NaN.
    fn row(&self, record: &Record, mark: Option<DecimalMark>) -> Result<(Row, PerNumber<Number>), String> {
        let share = |title: &str, column: usize| Ok(number(title, record.cell(column), &SHARE, mark)?.value);
        let frequency = |&(column, _): &(usize, Line)| match record.cell(column) {
            "" => Ok(None),
            _ => share(self.sheet.titles.cell(column), column).map(Some),
        };
        let board = board(record.cell(self.board))?;
        let numbers = self.numbers(record, mark)?;
        let [
            weight,
            oop_ev,
            ip_ev,
            oop_equity,
            ip_equity,
            exploitability,
            exploitability_pct_pot,
            iterations,
        ] = numbers.map(|number| number.value);
        let figures = Figures {
            weight,
            values: [oop_ev, ip_ev],
            equity: [oop_equity, ip_equity],
            eqr: [None; 2],
            reach: 1.0,
            classes: Vec::new(),
            exploitability,
            exploitability_pct_pot,
            iterations: iterations.round() as u64,
            stopped_by: record.cell(self.stopped_by).to_owned(),
            probability: self.probability.map_or(Ok(f64::NAN), |column| share(PROBABILITY, column))?,
            frequencies: self.frequencies.iter().map(frequency).collect::<Result<_, String>>()?,
        };
        let mut row = Row { board, solution: None, figures };
        self.later.read(&self.sheet, record, mark, &mut row)?;
        Ok((row, numbers))
    }

    fn numbers(&self, record: &Record, mark: Option<DecimalMark>) -> Result<PerNumber<Number>, String> {
        let mut numbers = [Number { value: 0.0, rounding: 0.0 }; NUMBERS.len()];
        for (index, (title, bounds)) in NUMBERS.iter().enumerate() {
            numbers[index] = number(title, record.cell(self.numbers[index]), bounds, mark)?;
        }
        // `0.5%` may be 0.5 with its unit, or 0.005 in the format of a share. The exploitability in chips tells.
        let [_, oop_ev, ip_ev, _, _, chips, per_cent, _] = &mut numbers;
        let expected = 100.0 * chips.value / (oop_ev.value + ip_ev.value);
        let has_sign = record.cell(self.numbers[PER_CENT_OF_POT]).ends_with('%');
        if has_sign && expected.abs() > 10.0 * per_cent.value.abs() {
            per_cent.value *= 100.0;
        }
        Ok(numbers)
    }
}

/// Reads the line of a frequency's title. A title that names no line, such as `frequency: all bets`, is a column that
/// somebody has added.
fn line_of(title: &str) -> Option<Line> {
    let line: Line = title.to_lowercase().strip_prefix(FREQUENCY)?.parse().ok()?;
    if line.is_empty() { None } else { Some(line) }
}

pub(super) fn number(
    title: &str,
    cell: &str,
    bounds: &Bounds,
    mark: Option<DecimalMark>,
) -> Result<Number, String> {
    match Number::read(cell, mark)? {
        Some(number) if bounds.allowed.contains(&number.value) => Ok(number),
        _ => Err(format!("`{title}` is `{cell:.40}`; it must be {}", bounds.name)),
    }
}

pub(super) fn board(cell: &str) -> Result<Vec<Card>, String> {
    let cards: Result<Vec<Card>> = cell.split_whitespace().map(str::parse).collect();
    let cards = cards.unwrap_or_default();
    if !is_board(&cards) {
        return Err(format!("`board` is `{cell:.40}`; it must be 3 to 5 different cards, as in `As Kd 7h`"));
    }
    Ok(cards)
}
