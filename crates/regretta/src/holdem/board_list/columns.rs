//! A list of boards as a spreadsheet's table, which may have more columns and have them in any order.

use super::{BOARD_TITLES, Fault, Listed, MOST_WEIGHT, WEIGHT_TITLES};
use crate::disk::sheet::{DecimalMark, Number, Row, Sheet};
use crate::holdem::cards::parse_board;
use crate::message::quote;

/// The result is `None` unless the text has a row of titles above the line `first_board`.
pub(super) fn read(text: &str, first_board: usize) -> Option<Result<Vec<Listed>, Fault>> {
    let mut sheet = Sheet::find(text, &BOARD_TITLES)?;
    if sheet.titles.line > first_board || is_comment(&sheet.titles) {
        return None;
    }
    sheet.rows.retain(|row| !is_comment(row));
    let columns = Columns::of(&sheet).map_err(|cause| (sheet.titles.line, cause)).transpose()?;
    Some(columns.and_then(|columns| columns.listed(&sheet)))
}

fn is_comment(row: &Row) -> bool {
    row.cell(0).starts_with("//") || row.cell(0).starts_with('#') && row.cell(0) != "#"
}

struct Columns {
    board: usize,
    weight: Option<usize>,
}

impl Columns {
    fn of(sheet: &Sheet) -> Result<Option<Self>, String> {
        // A table may have a weight, and beside it the count of the flops that a board stands for.
        let (weights, count) = WEIGHT_TITLES.split_at(2);
        let weight = sheet.column(weights)?.or(sheet.column(count)?);
        Ok(sheet.column(&BOARD_TITLES)?.map(|board| Self { board, weight }))
    }

    fn listed(&self, sheet: &Sheet) -> Result<Vec<Listed>, Fault> {
        let mark = sheet.decimal_mark(self.weight.as_slice())?;
        let rows = sheet.rows.iter().filter(|row| !row.cell(self.board).eq_ignore_ascii_case("total"));
        rows.map(|row| self.board(sheet, row, mark).map_err(|cause| (row.line, cause))).collect()
    }

    fn board(&self, sheet: &Sheet, row: &Row, mark: Option<DecimalMark>) -> Result<Listed, String> {
        sheet.check_width(row)?;
        let cards = parse_board(row.cell(self.board)).map_err(|error| error.to_string())?;
        let weight = match self.weight {
            Some(column) => weight(row.cell(column), mark)?,
            None => refuse_numbers(sheet, row).map(|()| 1.0)?,
        };
        Ok(Listed { cards, weight, line: row.line })
    }
}

fn weight(cell: &str, mark: Option<DecimalMark>) -> Result<f64, String> {
    match Number::read(cell, mark)? {
        Some(Number { value, .. }) if (0.0..=MOST_WEIGHT).contains(&value) => Ok(value.abs()),
        _ if cell.is_empty() => Ok(1.0),
        _ => Err(format!("{} is no weight; write a number from 0 to {MOST_WEIGHT:e}", quote(cell))),
    }
}

/// Without a column of weights, any column of numbers may be meant as one.
fn refuse_numbers(sheet: &Sheet, row: &Row) -> Result<(), String> {
    let is_number = |cell: &str| {
        let marks = [DecimalMark::Point, DecimalMark::Comma];
        marks.into_iter().any(|mark| matches!(Number::read(cell, Some(mark)), Ok(Some(_))))
    };
    let Some(column) = (0..row.width()).find(|&column| is_number(row.cell(column))) else { return Ok(()) };
    Err(format!(
        "{} under {} may be a weight; give that column the title `weight`, or delete it",
        quote(row.cell(column)),
        quote(sheet.titles.cell(column))
    ))
}
