//! Reads the table of a flop report, as the command wrote it or as a spreadsheet saved it again.

#[cfg(test)]
mod tests;
mod total;

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::Path;

use regretta::holdem::Card;
use regretta::internal::disk::sheet::{DecimalMark, Number, Row, Sheet};
use serde_json::{Value, json};

use crate::text::names;

/// All 22,100 flops with a hundred lines each would fit.
const MOST_MEBIBYTES: u64 = 64;
/// A spot with the most sizes that a list may have comes to 4,500.
const MOST_LINES: usize = 10_000;
const FREQUENCY: &str = "frequency:";

/// The numbers that a column allows, and what a message calls them.
type Bounds = (RangeInclusive<f64>, &'static str);

const ANY: Bounds = (f64::MIN..=f64::MAX, "a number");
const AMOUNT: Bounds = (0.0..=f64::MAX, "a number from 0 up");
/// A sum of shares may round to a little over 1.
const SHARE: Bounds = (0.0..=1.0 + 1e-6, "a share from 0 to 1");
const NUMBERS: [(&str, Bounds); 8] = [
    ("weight", AMOUNT),
    ("oop_ev", ANY),
    ("ip_ev", ANY),
    ("oop_equity", SHARE),
    ("ip_equity", SHARE),
    ("exploitability", ANY),
    ("exploitability_pct_pot", ANY),
    ("iterations", AMOUNT),
];

/// The place of `exploitability_pct_pot` in [`NUMBERS`].
const PER_CENT_OF_POT: usize = 6;

/// Where the table has the columns that are read, and how it writes numbers.
struct Columns {
    board: usize,
    numbers: Vec<usize>,
    stopped_by: usize,
    probability: Option<usize>,
    lines: Vec<(usize, String)>,
    /// The last of all those columns.
    last: usize,
    mark: Option<DecimalMark>,
}

/// One board of the report.
struct Flop {
    board: Vec<Card>,
    figures: Figures,
    stopped_by: String,
    probability: Option<f64>,
    /// One for each of the report's lines.
    frequencies: Vec<Option<f64>>,
}

/// The cells of a row under the titles of [`NUMBERS`].
type Figures = [Number; NUMBERS.len()];

/// The report's `lines` and its `flops`, without its total. An error is the cause alone.
pub(super) fn read(path: &Path) -> Result<Value, String> {
    let cannot_read = |error| format!("cannot read the file: {error}");
    let metadata = path.metadata().map_err(cannot_read)?;
    // Opening a pipe would wait for its writer.
    if !metadata.is_file() {
        return Err("cannot read the file: it is a folder or a device".into());
    }
    let text = regretta::internal::disk::read_text(path, MOST_MEBIBYTES).map_err(cannot_read)?;
    parse(&text)
}

fn parse(text: &str) -> Result<Value, String> {
    let sheet = Sheet::find(text, &["board"]).ok_or(if text.contains('\0') {
        "the file is not text, or is UTF-16 without a byte order mark; save it as CSV in UTF-8"
    } else {
        "the file is no flop report: it has no column `board`"
    })?;
    let columns = Columns::of(&sheet)?;
    let mut flops = Vec::new();
    let mut rows_by_board = HashMap::new();
    let mut total = None;
    for row in &sheet.rows {
        let line = row.line;
        if row.width() > sheet.titles.width() || !row.reaches(columns.last) {
            return Err(format!(
                "row {line} has {} cells, and the header has {}",
                row.width(),
                sheet.titles.width()
            ));
        }
        if row.cell(columns.board).eq_ignore_ascii_case("total") {
            total = columns.figures(row).ok();
            continue;
        }
        let flop = columns.flop(row).map_err(|cause| format!("row {line}: {cause}"))?;
        if let Some(first) = rows_by_board.insert(flop.board.clone(), line) {
            return Err(format!("the rows {first} and {line} have the same board; delete one of them"));
        }
        flops.push(flop);
    }
    if flops.is_empty() {
        return Err("the report has no flops".into());
    }
    total::check(&flops, total.as_ref())?;
    let lines: Vec<&str> = columns.lines.iter().map(|(_, line)| line.as_str()).collect();
    total::complete_nodes(&mut flops, &lines)?;
    Ok(json!({ "lines": lines, "flops": Value::from_iter(flops.iter().map(Flop::to_json)) }))
}

impl Columns {
    fn of(sheet: &Sheet) -> Result<Self, String> {
        let required = |title: &str| {
            let missing = || format!("the report has no column `{title}`; put it back, or view the original");
            sheet.column(&[title])?.ok_or_else(missing)
        };
        let mut lines = Vec::new();
        for column in 0..sheet.titles.width() {
            let title = sheet.titles.cell(column);
            if let Some(line) = title.to_lowercase().strip_prefix(FREQUENCY) {
                if lines.len() == MOST_LINES {
                    return Err(format!("the report has more than {MOST_LINES} columns of frequencies"));
                }
                lines.push((required(title)?, line.trim().to_owned()));
            }
        }
        let numbers: Vec<usize> =
            NUMBERS.iter().map(|(title, _)| required(title)).collect::<Result<_, _>>()?;
        let probability = sheet.column(&["probability"])?;
        let numeric: Vec<usize> = numbers
            .iter()
            .copied()
            .chain(probability)
            .chain(lines.iter().map(|&(column, _)| column))
            .collect();
        let mark = sheet.decimal_mark(&numeric).map_err(|(line, cause)| format!("row {line}: {cause}"))?;
        let board = required("board")?;
        let stopped_by = required("stopped_by")?;
        let last = numeric.into_iter().fold(board.max(stopped_by), usize::max);
        Ok(Self { board, numbers, stopped_by, probability, lines, last, mark })
    }

    fn flop(&self, row: &Row) -> Result<Flop, String> {
        let share = |title: &str, column: usize| Ok(self.number(title, row.cell(column), &SHARE)?.value);
        let frequency = |(column, line): &(usize, String)| match row.cell(*column) {
            "" => Ok(None),
            _ => share(&format!("{FREQUENCY} {line}"), *column).map(Some),
        };
        Ok(Flop {
            board: board(row.cell(self.board))?,
            figures: self.figures(row)?,
            stopped_by: row.cell(self.stopped_by).to_owned(),
            probability: self.probability.map(|column| share("probability", column)).transpose()?,
            frequencies: self.lines.iter().map(frequency).collect::<Result<_, String>>()?,
        })
    }

    fn figures(&self, row: &Row) -> Result<Figures, String> {
        let mut figures = [Number { value: 0.0, rounding: 0.0 }; NUMBERS.len()];
        for (index, (title, bounds)) in NUMBERS.iter().enumerate() {
            figures[index] = self.number(title, row.cell(self.numbers[index]), bounds)?;
        }
        // `0.5%` may be 0.5 with its unit, or 0.005 in the format of a share. The exploitability in chips tells.
        let [_, oop_ev, ip_ev, _, _, chips, per_cent, _] = &mut figures;
        let expected = 100.0 * chips.value / (oop_ev.value + ip_ev.value);
        let has_sign = row.cell(self.numbers[PER_CENT_OF_POT]).ends_with('%');
        if has_sign && expected.abs() > 10.0 * per_cent.value.abs() {
            per_cent.value *= 100.0;
        }
        Ok(figures)
    }

    fn number(&self, title: &str, cell: &str, (allowed, wanted): &Bounds) -> Result<Number, String> {
        match Number::read(cell, self.mark)? {
            Some(number) if allowed.contains(&number.value) => Ok(number),
            _ => Err(format!("`{title}` is `{cell:.40}`; it must be {wanted}")),
        }
    }
}

impl Flop {
    fn to_json(&self) -> Value {
        let mut flop = json!({ "board": names(&self.board), "stopped_by": self.stopped_by });
        for ((title, _), number) in NUMBERS.iter().zip(&self.figures) {
            flop[title] = number.value.into();
        }
        if let Some(probability) = self.probability {
            flop["probability"] = probability.into();
        }
        flop["frequencies"] = json!(self.frequencies);
        flop
    }
}

/// The flop from its highest card down, and then any turn and river.
fn board(cell: &str) -> Result<Vec<Card>, String> {
    let cards: Result<Vec<Card>, _> = cell.split_whitespace().map(str::parse).collect();
    let mut cards = cards.unwrap_or_default();
    if !(3..=5).contains(&cards.len()) || (1..cards.len()).any(|at| cards[..at].contains(&cards[at])) {
        return Err(format!("`board` is `{cell:.40}`; it must be 3 to 5 different cards, as in `As Kd 7h`"));
    }
    cards[..3].sort_unstable_by(|one, other| other.cmp(one));
    Ok(cards)
}
