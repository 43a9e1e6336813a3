//! A list of boards as a spreadsheet's table, which may have more columns and have them in any order.

use super::{BOARD_TITLES, Fault, MAX_WEIGHT, MISSING_WEIGHT, WEIGHT_TITLES, WeightedBoard};
use crate::disk::sheet::{DecimalMark, Number, Record, Sheet};
use crate::holdem::Card;
use crate::holdem::cards::{parse_board, parse_cards};
use crate::message::quote;

/// The titles of the columns that may have a board's fourth and fifth card.
const STREET_TITLES: [[&str; 2]; 2] = [["turn", "turns"], ["river", "rivers"]];

/// The result is `None` unless the text has a row of titles above the line `first_board`.
pub(super) fn read(text: &str, first_board: usize) -> Option<Result<Vec<WeightedBoard>, Fault>> {
    let mut sheet = Sheet::find(text, &BOARD_TITLES)?;
    if sheet.titles.line > first_board || is_comment(&sheet.titles) {
        return None;
    }
    sheet.rows.retain(|row| !is_comment(row));
    let columns = Columns::of(&sheet).map_err(|cause| (sheet.titles.line, cause)).transpose()?;
    Some(columns.and_then(|columns| columns.listed(&sheet)))
}

fn is_comment(row: &Record) -> bool {
    row.cell(0).starts_with("//") || row.cell(0).starts_with('#') && row.cell(0) != "#"
}

struct Columns {
    board: usize,
    /// The columns of the turn and of the river.
    streets: [Option<usize>; 2],
    weight: Option<usize>,
}

impl Columns {
    fn of(sheet: &Sheet) -> Result<Option<Self>, String> {
        // A table may have a weight, and beside it the count of the flops that a board stands for.
        let (weights, count) = WEIGHT_TITLES.split_at(2);
        let weight = sheet.column(weights)?.or(sheet.column(count)?);
        let streets = [sheet.column(&STREET_TITLES[0])?, sheet.column(&STREET_TITLES[1])?];
        Ok(sheet.column(&BOARD_TITLES)?.map(|board| Self { board, streets, weight }))
    }

    fn listed(&self, sheet: &Sheet) -> Result<Vec<WeightedBoard>, Fault> {
        let mark = sheet.decimal_mark(self.weight.as_slice())?;
        let rows = sheet.rows.iter().filter(|row| !row.cell(self.board).eq_ignore_ascii_case("total"));
        rows.map(|row| self.board(sheet, row, mark).map_err(|cause| (row.line, cause))).collect()
    }

    fn board(&self, sheet: &Sheet, row: &Record, mark: Option<DecimalMark>) -> Result<WeightedBoard, String> {
        sheet.check_width(row)?;
        let cards = self.cards(row)?;
        let weight = match self.weight {
            Some(column) => {
                if mark.is_none() && sheet.delimiter != ',' {
                    Number::check_no_thousands(row.cell(column))?;
                }
                weight(row.cell(column), mark)?
            }
            None => refuse_numbers(sheet, row).map(|()| 1.0)?,
        };
        self.refuse_other_cards(sheet, row)?;
        Ok(WeightedBoard { cards, weight, line: Some(row.line) })
    }

    /// Reads the board's cell, and after it the turn and the river if the row has them.
    fn cards(&self, row: &Record) -> Result<Vec<Card>, String> {
        let mut text = row.cell(self.board).to_owned();
        let mut cards = parse_board(&text).map_err(|error| error.to_string())?;
        for (street, column) in self.streets.into_iter().enumerate() {
            let Some(column) = column else { continue };
            let cell = row.cell(column);
            let added = parse_cards(cell).map_err(|error| error.to_string())?;
            if added.is_empty() {
                continue;
            }
            let cards_before = 3 + street;
            if added.len() > 1 || cards.len() != cards_before {
                return Err(format!(
                    "{} cannot be the {} after {}; write one card there, and {cards_before} before it",
                    quote(cell),
                    STREET_TITLES[street][0],
                    quote(&text)
                ));
            }
            text = format!("{text} {cell}");
            cards = parse_board(&text).map_err(|error| error.to_string())?;
        }
        Ok(cards)
    }

    /// Cards in a column that is not read may be meant as a part of the board.
    fn refuse_other_cards(&self, sheet: &Sheet, row: &Record) -> Result<(), String> {
        let is_read = |column: usize| column == self.board || self.streets.contains(&Some(column));
        let has_cards = |column: usize| parse_cards(row.cell(column)).is_ok_and(|cards| !cards.is_empty());
        let Some(column) = (0..row.width()).find(|&column| !is_read(column) && has_cards(column)) else {
            return Ok(());
        };
        Err(format!(
            "{} under {} may be a part of the board; give that column the title `turn` or `river`, or delete it",
            quote(row.cell(column)),
            quote(sheet.titles.cell(column))
        ))
    }
}

fn weight(cell: &str, mark: Option<DecimalMark>) -> Result<f64, String> {
    match Number::read(cell, mark)? {
        Some(Number { value, .. }) if (0.0..=MAX_WEIGHT).contains(&value) => Ok(value.abs()),
        _ if cell.is_empty() => Err(MISSING_WEIGHT.into()),
        _ => Err(format!("{} is no weight; write a number from 0 to {MAX_WEIGHT:e}", quote(cell))),
    }
}

/// Without a column of weights, any column of numbers may be meant as one.
fn refuse_numbers(sheet: &Sheet, row: &Record) -> Result<(), String> {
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
