//! Tables as CSV and as JSON. Both are safe to print, and the CSV is safe to open in a spreadsheet.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};

use csv::{ByteRecord, QuoteStyle, WriterBuilder};
use serde_json::{Map, Value};

use super::Format;
use super::replace::{Keys, key_length};
use super::table::{Column, TableValue};
use crate::disk::Draft;
use crate::terminal;

const BUFFER: usize = 1 << 18;
/// A file whose first row does not end within this many bytes is not taken for a table.
const LONGEST_START: u64 = 16 << 20;

/// Writes anything but a text as JSON does. A number is the shortest that reads back the same.
fn write_plain(out: &mut impl Write, value: TableValue) -> io::Result<()> {
    Ok(match value {
        TableValue::Integer(number) => serde_json::to_writer(out, &number),
        TableValue::Number(number) => serde_json::to_writer(out, &number),
        TableValue::Flag(flag) => serde_json::to_writer(out, &flag),
        TableValue::Text(text) => serde_json::to_writer(out, text),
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
    fn row(&mut self, row: &[TableValue]) -> io::Result<()> {
        self.record.clear();
        for &value in row {
            self.field.clear();
            match value {
                TableValue::Text(label) => write_label(&mut self.field, &terminal::printable(label)),
                TableValue::Number(number) if number.is_nan() => {}
                _ => write_plain(&mut self.field, value)?,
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

/// Spells a label as a CSV table has it.
pub(super) fn label(text: &str) -> Vec<u8> {
    let mut field = Vec::new();
    write_label(&mut field, &terminal::printable(text));
    field
}

pub(super) fn read_csv(file: File, columns: &[Column]) -> io::Result<Keys> {
    let mut reader = csv::Reader::from_reader(file.take(LONGEST_START));
    let length = key_length(columns, reader.headers()?.iter())?;
    reader.get_mut().set_limit(u64::MAX);
    Ok(Box::new(
        reader.into_records().map(move |record| Ok(record?.iter().take(length).map(String::from).collect())),
    ))
}

/// It reads only the layout that [`json`] writes.
pub(super) fn read_json(file: File, columns: &[Column]) -> io::Result<Keys> {
    let mut reader = BufReader::new(file);
    let mut start = String::new();
    for _ in 0..2 {
        reader.by_ref().take(LONGEST_START).read_line(&mut start)?;
    }
    let parse =
        |line: &str| serde_json::from_str::<Map<String, Value>>(line.trim_end().trim_end_matches(','));
    let first = parse(start.strip_prefix('[').ok_or(io::ErrorKind::InvalidData)?)?;
    let length = key_length(columns, first.keys().map(String::as_str))?;

    let lines = reader.lines().take_while(|line| !matches!(line.as_deref(), Ok("]")));
    let rows = std::iter::once(Ok(first)).chain(lines.map(move |line| Ok::<_, io::Error>(parse(&line?)?)));
    let cell = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    Ok(Box::new(rows.map(move |row| Ok(row?.values().take(length).map(cell).collect()))))
}

/// A list of objects, one on each line.
struct Json<'a> {
    out: BufWriter<&'a mut Draft>,
    /// The text that comes before each value of a row.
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
    fn row(&mut self, row: &[TableValue]) -> io::Result<()> {
        self.out.write_all(if std::mem::take(&mut self.is_empty) { b"\n" } else { b",\n" })?;
        for (key, &value) in self.keys.iter().zip(row) {
            self.out.write_all(key.as_bytes())?;
            match value {
                TableValue::Text(label) if terminal::printable(label) != label => {
                    terminal::write_json(&mut self.out, &label)?
                }
                _ => write_plain(&mut self.out, value)?,
            }
        }
        self.out.write_all(b"}")
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.out.write_all(b"\n]\n")?;
        self.out.flush()
    }
}
