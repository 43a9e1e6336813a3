//! Reads the CSV file of a flop report.

use std::ops::RangeInclusive;
use std::path::Path;

use csv::StringRecord;
use regretta::holdem::Card;
use serde_json::{Value, json};

use crate::text::names;

/// All 22,100 flops with a hundred lines each would fit.
const MOST_MEBIBYTES: u64 = 64;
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

/// Where the header has the columns that are read.
struct Columns {
    board: usize,
    numbers: Vec<usize>,
    stopped_by: usize,
    /// Without it, totals go by the weight.
    probability: Option<usize>,
    lines: Vec<(usize, String)>,
}

/// The report's `lines` and its `flops`, without its total. An error is the cause alone.
pub(super) fn read(path: &Path) -> Result<Value, String> {
    let cannot_read = |error| format!("cannot read the file: {error}");
    let metadata = path.metadata().map_err(cannot_read)?;
    // Opening a pipe would wait for its writer.
    if !metadata.is_file() {
        return Err("cannot read the file: it is a folder or a device".into());
    }
    let text = regretta::internal::disk::read_text(path, MOST_MEBIBYTES).map_err(cannot_read)?;
    let mut reader =
        csv::ReaderBuilder::new().trim(csv::Trim::All).flexible(true).from_reader(text.as_bytes());
    let header = reader.headers().map_err(|error| error.to_string())?.clone();
    let (columns, mut flops) = (Columns::of(&header)?, Vec::new());
    for (record, row) in reader.records().zip(2..) {
        let record = record.map_err(|error| error.to_string())?;
        if record.iter().all(str::is_empty) {
            continue;
        }
        if record.len() != header.len() {
            return Err(format!("row {row} has {} cells, and the header has {}", record.len(), header.len()));
        }
        if !record[columns.board].eq_ignore_ascii_case("total") {
            flops.push(columns.flop(&record).map_err(|cause| format!("row {row}: {cause}"))?);
        }
    }
    if flops.is_empty() {
        return Err("the report has no flops".into());
    }
    Ok(json!({ "lines": Value::from_iter(columns.lines.into_iter().map(|(_, line)| line)), "flops": flops }))
}

impl Columns {
    fn of(header: &StringRecord) -> Result<Self, String> {
        let find = |name: &str| {
            header.iter().position(|title| title == name).ok_or_else(|| {
                format!("the file is no flop report: its first row has no column `{name}` between commas")
            })
        };
        let line =
            |(column, title): (usize, &str)| Some((column, title.strip_prefix(FREQUENCY)?.trim().into()));
        Ok(Self {
            board: find("board")?,
            numbers: NUMBERS.iter().map(|(name, _)| find(name)).collect::<Result<_, _>>()?,
            stopped_by: find("stopped_by")?,
            probability: find("probability").ok(),
            lines: header.iter().enumerate().filter_map(line).collect(),
        })
    }

    fn flop(&self, record: &StringRecord) -> Result<Value, String> {
        let mut flop =
            json!({ "board": board(&record[self.board])?, "stopped_by": &record[self.stopped_by] });
        for ((name, bounds), &column) in NUMBERS.iter().zip(&self.numbers) {
            flop[name] = number(name, &record[column], bounds)?.into();
        }
        if let Some(column) = self.probability {
            flop["probability"] = number("probability", &record[column], &SHARE)?.into();
        }
        let frequency = |(column, line): &(usize, String)| match &record[*column] {
            "" => Ok(Value::Null),
            cell => number(&format!("{FREQUENCY} {line}"), cell, &SHARE).map(Value::from),
        };
        flop["frequencies"] = self.lines.iter().map(frequency).collect::<Result<_, _>>()?;
        Ok(flop)
    }
}

/// The flop from its highest card down, and then any turn and river.
fn board(cell: &str) -> Result<Vec<String>, String> {
    let cards: Result<Vec<Card>, _> = cell.split_whitespace().map(str::parse).collect();
    let mut cards = cards.unwrap_or_default();
    if !(3..=5).contains(&cards.len()) || (1..cards.len()).any(|at| cards[..at].contains(&cards[at])) {
        return Err(format!("`board` is `{cell:.40}`; it must be 3 to 5 different cards, as in `As Kd 7h`"));
    }
    cards[..3].sort_unstable_by(|one, other| other.cmp(one));
    Ok(names(&cards))
}

fn number(column: &str, cell: &str, (allowed, wanted): &Bounds) -> Result<f64, String> {
    let number = cell.parse().ok().filter(|number| allowed.contains(number));
    number.ok_or_else(|| format!("`{column}` is `{cell:.40}`; it must be {wanted}"))
}
