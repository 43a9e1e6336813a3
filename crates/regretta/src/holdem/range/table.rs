//! Ranges that have a row for each hand: two columns from a spreadsheet, and MonkerSolver's `.rng` files.

use super::Range;
use super::given::{Fault, Given, Weighted, fault};
use super::hands;
use super::read::is_separator;
use super::weight::{self, Unit};
use crate::holdem::cards::is_blank;
use crate::message::quote;

/// Some hands and the cell with their weight. Both are parts of the range's text.
struct Row<'a> {
    hands: &'a str,
    weight: &'a str,
}

/// Reads `text` from the offset `start` on. The result is `None` if that is not a table.
pub(super) fn parse(text: &str, start: usize) -> Option<Result<Range, Fault>> {
    let lines = text[start..].split(['\n', '\r']).map(|line| line.trim_matches(is_separator));
    let lines: Vec<&str> = lines.filter(|line| !line.is_empty()).collect();
    let rows = monker(text, &lines).or_else(|| columns(text, &lines))?;
    Some(rows.and_then(|rows| range(text, &rows)))
}

/// A line with the hand, and then one with `weight;EV` or with the weight alone.
fn monker<'a>(text: &str, lines: &[&'a str]) -> Option<Result<Vec<Row<'a>>, Fault>> {
    let weight_of = |line: &'a str| {
        let (weight, value) = line.split_once(';').unwrap_or((line, "0"));
        // The EV of a hand that is never played may be `NaN`.
        let is_numbers = weight::number(weight).is_some() && value.parse::<f64>().is_ok();
        is_numbers.then_some(weight)
    };
    if lines.len() < 2 || !is_hands(lines[0]) || is_hands(weight_of(lines[1])?) {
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

/// On each line some hands and a number, perhaps under a line of titles.
fn columns<'a>(text: &str, lines: &[&'a str]) -> Option<Result<Vec<Row<'a>>, Fault>> {
    let is_title = |word: &str| word.chars().all(char::is_alphabetic) && !is_hands(word);
    let has_titles = lines.first()?.contains(is_separator) && lines[0].split(is_separator).all(is_title);
    let row = |line: &'a str| {
        let (hands, weight) = line.split_once(is_separator).unwrap_or((line, &line[line.len()..]));
        let weight = weight.trim_start_matches(is_separator);
        let is_weight =
            weight.is_empty() || weight::number(digits(text, weight).trim_end_matches('%')).is_some();
        (is_hands(hands) && is_weight).then_some(Row { hands, weight })
    };
    let rows: Vec<Row<'a>> =
        lines[usize::from(has_titles)..].iter().copied().map(row).collect::<Option<_>>()?;
    let weighted: Vec<&Row<'a>> = rows.iter().filter(|row| !row.weight.is_empty()).collect();
    if weighted.len() < 2 && !has_titles {
        return None;
    }
    let Row { hands, weight } = weighted.first()?;
    if !has_titles && weighted.iter().all(|row| is_hands(row.weight)) {
        let message = format!(
            "the lines can be two columns, with `{hands}` at {weight}%, or a list with the hands `{hands}` and \
             `{weight}`; write `{hands}:{weight}%`, or put all the hands on one line"
        );
        return Some(Err(fault(offset(text, hands), message)));
    }
    Some(Ok(rows))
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
