//! Tables as CSV and as JSON. Both are safe to print, and the CSV is safe to open in a spreadsheet.

use std::io::{self, BufWriter, Write};

use csv::{ByteRecord, QuoteStyle, WriterBuilder};

use super::Format;
use super::table::{Cell, Column};
use crate::disk::Draft;
use crate::terminal;

const BUFFER: usize = 1 << 18;

/// Writes anything but a text as JSON does. A number is the shortest that reads back the same.
fn write_plain(out: &mut impl Write, cell: Cell) -> io::Result<()> {
    Ok(match cell {
        Cell::Integer(number) => serde_json::to_writer(out, &number),
        Cell::Number(number) => serde_json::to_writer(out, &number),
        Cell::Flag(flag) => serde_json::to_writer(out, &flag),
        Cell::Text(text) => serde_json::to_writer(out, text),
    }?)
}

struct Csv<'a> {
    out: csv::Writer<&'a mut Draft>,
    record: ByteRecord,
    field: Vec<u8>,
}

pub(super) fn csv<'a>(out: &'a mut Draft, columns: &[Column]) -> io::Result<Box<dyn Format + 'a>> {
    // In quotes, a label stays one cell also where a spreadsheet splits at semicolons.
    let mut out =
        WriterBuilder::new().quote_style(QuoteStyle::NonNumeric).buffer_capacity(BUFFER).from_writer(out);
    out.write_record(columns.iter().map(|column| &column.name))?;
    Ok(Box::new(Csv { out, record: ByteRecord::new(), field: Vec::new() }))
}

impl Format for Csv<'_> {
    fn row(&mut self, cells: &[Cell]) -> io::Result<()> {
        self.record.clear();
        for &cell in cells {
            self.field.clear();
            match cell {
                Cell::Text(label) => write_label(&mut self.field, &terminal::printable(label)),
                Cell::Number(number) if number.is_nan() => {}
                _ => write_plain(&mut self.field, cell)?,
            }
            self.record.push_field(&self.field);
        }
        Ok(self.out.write_byte_record(&self.record)?)
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.out.flush()
    }
}

/// A spreadsheet takes a cell for a formula by its first sign, and for text if that is an apostrophe. One that
/// splits at semicolons may also see a cell begin after each of those.
fn write_label(field: &mut Vec<u8>, label: &str) {
    for part in label.split_inclusive(';') {
        let first = part.trim_start_matches(|c: char| c.is_whitespace() || c == '"').chars().next();
        if first.is_some_and(|sign| "=+-@＝＋－＠".contains(sign)) {
            field.push(b'\'');
        }
        field.extend_from_slice(part.as_bytes());
    }
}

/// A list of objects, one on each line.
struct Json<'a> {
    out: BufWriter<&'a mut Draft>,
    /// What comes before each cell of a row.
    keys: Vec<String>,
    is_empty: bool,
}

pub(super) fn json<'a>(out: &'a mut Draft, columns: &[Column]) -> io::Result<Box<dyn Format + 'a>> {
    let key = |(index, column): (usize, &Column)| {
        format!("{}\"{}\":", if index == 0 { '{' } else { ',' }, column.name)
    };
    let mut out = BufWriter::with_capacity(BUFFER, out);
    out.write_all(b"[")?;
    Ok(Box::new(Json { out, keys: columns.iter().enumerate().map(key).collect(), is_empty: true }))
}

impl Format for Json<'_> {
    fn row(&mut self, cells: &[Cell]) -> io::Result<()> {
        self.out.write_all(if std::mem::take(&mut self.is_empty) { b"\n" } else { b",\n" })?;
        for (key, &cell) in self.keys.iter().zip(cells) {
            self.out.write_all(key.as_bytes())?;
            match cell {
                Cell::Text(label) if terminal::printable(label) != label => {
                    self.out.write_all(terminal::json(&label.into()).as_bytes())?
                }
                _ => write_plain(&mut self.out, cell)?,
            }
        }
        self.out.write_all(b"}")
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.out.write_all(b"\n]\n")?;
        self.out.flush()
    }
}
