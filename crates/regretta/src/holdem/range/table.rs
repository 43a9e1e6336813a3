//! Ranges that have a row for each hand: a spreadsheet's columns, and MonkerSolver's `.rng` files.

use super::Range;
use super::given::{Fault, Given, Weighted, fault};
use super::hands;
use super::read::is_separator;
use super::weight::{self, Unit};
use crate::disk::sheet::{Number, Sheet};
use crate::holdem::cards::is_blank;
use crate::message::quote;

const HAND_TITLES: [&str; 4] = ["hand", "hands", "combo", "combos"];
const WEIGHT_TITLES: [&str; 4] = ["weight", "weights", "frequency", "freq"];

/// Some hands and the cell with their weight. Both are parts of the range's text.
struct Row<'a> {
    hands: &'a str,
    weight: &'a str,
}

/// Reads `text` from the offset `start` on. The result is `None` if that is not a table.
pub(super) fn parse(text: &str, start: usize) -> Option<Result<Range, Fault>> {
    let lines = text[start..].split(['\n', '\r']).map(|line| line.trim_matches(is_separator));
    let lines: Vec<&str> = lines.filter(|line| !line.is_empty()).collect();
    if lines.len() < 2 {
        return None;
    }
    if let Some(sheet) = Sheet::find(text, &HAND_TITLES) {
        let line_start = |line: usize| text.split_inclusive('\n').take(line - 1).map(str::len).sum();
        return Some(titled(&sheet).map_err(|(line, error)| (line_start(line), error)));
    }
    let rows = monker(text, &lines).or_else(|| columns(text, &lines))?;
    Some(rows.and_then(|rows| range(text, &rows)))
}

/// Columns with titles, among any others. Here the place of a fault or of an entry is its line.
fn titled(sheet: &Sheet) -> Result<Range, Fault> {
    let titles = &sheet.titles;
    let column = |wanted: &[&str]| {
        let missing = || format!("the table has no column `{}`; give one that title", wanted[0]);
        let found = sheet.column(wanted).and_then(|found| found.ok_or_else(missing));
        found.map_err(|cause| fault(titles.line, cause))
    };
    // Beside a column of hands, one called `combos` has their count.
    let hand_column = column(&HAND_TITLES[..2]).or_else(|_| column(&HAND_TITLES))?;
    let weight_column = column(&WEIGHT_TITLES[..2]).or_else(|_| column(&WEIGHT_TITLES))?;
    let mark = sheet.decimal_mark(&[weight_column]).map_err(|(line, cause)| fault(line, cause))?;
    let mut given = Given::new();
    for row in &sheet.rows {
        let at = row.line;
        let text = row.cell(hand_column);
        let cell = row.cell(weight_column);
        if text.eq_ignore_ascii_case("total") || text == titles.cell(hand_column) {
            continue;
        }
        sheet.check_width(row).map_err(|cause| fault(at, cause))?;
        let combos = hands::expand(text).map_err(|error| (at, error))?;
        let number = Number::read(cell, mark).map_err(|cause| fault(at, cause))?;
        let digits = number.map_or_else(|| cell.to_owned(), |number| number.value.to_string());
        let weight = weight::parse(&digits, Unit::Fraction).map_err(|error| (at, error.at(quote(text))))?;
        given.add(&combos, Weighted { at, text, weight })?;
    }
    Ok(given.range())
}

/// A line with the hand, and then one with `weight;EV` or with the weight alone.
fn monker<'a>(text: &str, lines: &[&'a str]) -> Option<Result<Vec<Row<'a>>, Fault>> {
    let weight_of = |line: &'a str| {
        let (weight, value) = line.split_once(';').unwrap_or((line, "0"));
        // The EV of a hand that is never played may be `NaN`.
        let is_numbers = weight::number(weight).is_some() && value.parse::<f64>().is_ok();
        is_numbers.then_some(weight)
    };
    if !is_hands(lines[0]) {
        return None;
    }
    if is_hands(weight_of(lines[1])?) {
        let fits_both = |pair: &[&str]| match pair {
            [hands, weight] => is_hands(hands) && is_hands(weight) && weight::number(weight).is_some(),
            _ => false,
        };
        let are_pairs = lines.iter().skip(1).step_by(2).all(|cell| is_pocket_pair(cell));
        if lines.len() >= 4 && lines.chunks(2).all(fits_both) && !are_pairs {
            let first = Row { hands: lines[0], weight: lines[1] };
            return Some(Err(ambiguous(text, "hands with their weights under them", &first)));
        }
        return None;
    }
    let row = |pair: &[&'a str]| match pair.get(1).copied().and_then(weight_of) {
        Some(weight) => Ok(Row { hands: pair[0], weight }),
        None => Err(fault(
            offset(text, pair[0]),
            format!("{} needs its weight on the next line, as in `0.5;310.0` or `0.5`", quote(pair[0])),
        )),
    };
    Some(lines.chunks(2).map(row).collect())
}

/// On each line some hands and a number.
fn columns<'a>(text: &str, lines: &[&'a str]) -> Option<Result<Vec<Row<'a>>, Fault>> {
    let row = |line: &'a str| {
        let (hands, weight) = line.split_once(is_separator).unwrap_or((line, &line[line.len()..]));
        let weight = weight.trim_start_matches(is_separator);
        let is_weight =
            weight.is_empty() || weight::number(digits(text, weight).trim_end_matches('%')).is_some();
        (is_hands(hands) && is_weight).then_some(Row { hands, weight })
    };
    let rows: Vec<Row<'a>> = lines.iter().copied().map(row).collect::<Option<_>>()?;
    let weighted: Vec<&Row<'a>> = rows.iter().filter(|row| !row.weight.is_empty()).collect();
    let [first, _, ..] = weighted[..] else { return None };
    if weighted.iter().all(|row| is_pocket_pair(row.weight)) {
        return None;
    }
    if weighted.iter().all(|row| is_hands(row.weight)) {
        return Some(Err(ambiguous(text, "two columns", first)));
    }
    Some(Ok(rows))
}

/// Whether `cell` is one of `22` to `99`. A column of nothing else is a list of pairs, and no choice of weights.
fn is_pocket_pair(cell: &str) -> bool {
    matches!(cell.as_bytes(), [first @ b'2'..=b'9', second] if first == second)
}

/// The fault of a table of this `shape` in which every weight is also a hand, as `75` is.
fn ambiguous(text: &str, shape: &str, first: &Row<'_>) -> Fault {
    let Row { hands, weight } = first;
    let message = format!(
        "the lines can be {shape}, with `{hands}` at {weight}%, or a list with the hands `{hands}` and \
         `{weight}`; write `{hands}:{weight}%`, or put all the hands on one line"
    );
    fault(offset(text, hands), message)
}

fn range(text: &str, rows: &[Row<'_>]) -> Result<Range, Fault> {
    let mut given = Given::new();
    for row in rows {
        let at = offset(text, row.hands);
        let whole = &text[at..offset(text, row.weight) + row.weight.len()];
        if row.weight.is_empty() {
            let message = format!("{} has no weight, and the other rows have; write 1 or 0", quote(whole));
            return Err(fault(at, message));
        }
        let combos = hands::expand(row.hands).map_err(|error| (at, error))?;
        let weight = weight::parse(&digits(text, row.weight), Unit::Fraction)
            .map_err(|error| (offset(text, row.weight), error.at(quote(row.hands))))?;
        given.add(&combos, Weighted { at, text: whole, weight })?;
    }
    Ok(given.range())
}

/// A cell without its spaces. A comma in it is a decimal mark, unless a bare comma also comes before the cell.
fn digits(text: &str, cell: &str) -> String {
    let is_after_comma = text[..offset(text, cell)].trim_end_matches(is_blank).ends_with(',');
    let cell = match cell.strip_suffix('%') {
        Some(number) => format!("{}%", number.trim_end()),
        None => cell.to_owned(),
    };
    if is_after_comma { cell } else { cell.replacen(',', ".", 1) }
}

fn is_hands(word: &str) -> bool {
    word != "100%" && hands::expand(word).is_ok()
}

/// Where `part`, which is a slice of `text`, starts in it.
fn offset(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}
