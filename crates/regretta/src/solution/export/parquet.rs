//! Tables as Parquet, one group of rows at a time.

use std::fs::File;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::errors::Result;
use parquet::file::properties::WriterProperties;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::SerializedFileWriter;
use parquet::record::Field;
use parquet::schema::types::Type;

use super::Format;
use super::replace::{Keys, key_length};
use super::table::{Column, ColumnKind, TableValue};
use crate::disk::Draft;

const GROUP_ROWS: usize = 1 << 17;

struct Parquet<'a> {
    out: SerializedFileWriter<&'a mut Draft>,
    columns: Vec<Values>,
    rows: usize,
}

/// Holds a column's part of a group. Only the list of its kind is used.
#[derive(Default)]
struct Values {
    texts: Vec<ByteArray>,
    integers: Vec<i64>,
    flags: Vec<bool>,
    numbers: Vec<f64>,
    /// For each row of numbers: 1 if it has one, and 0 if it is null.
    present: Vec<i16>,
}

pub(super) fn begin<'a>(out: &'a mut Draft, columns: &[Column]) -> io::Result<Box<dyn Format + 'a>> {
    let field = |column: &Column| {
        let (physical, repetition) = match column.kind {
            ColumnKind::Text => (Physical::BYTE_ARRAY, Repetition::REQUIRED),
            ColumnKind::Integer => (Physical::INT64, Repetition::REQUIRED),
            ColumnKind::Flag => (Physical::BOOLEAN, Repetition::REQUIRED),
            ColumnKind::Number => (Physical::DOUBLE, Repetition::OPTIONAL),
        };
        let logical = (column.kind == ColumnKind::Text).then_some(LogicalType::String);
        let field = Type::primitive_type_builder(&column.name, physical).with_repetition(repetition);
        field.with_logical_type(logical).build().map(Arc::new)
    };
    let schema = Type::group_type_builder("solution")
        .with_fields(columns.iter().map(field).collect::<Result<_>>()?)
        .build()?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let out = SerializedFileWriter::new(out, schema.into(), properties.into())?;
    Ok(Box::new(Parquet { out, columns: columns.iter().map(|_| Values::default()).collect(), rows: 0 }))
}

pub(super) fn read(file: File, columns: &[Column]) -> io::Result<Keys> {
    let mut keys = without_panic(|| keys(file, columns))??;
    Ok(Box::new(std::iter::from_fn(move || {
        without_panic(|| keys.next()).unwrap_or_else(|error| Some(Err(error)))
    })))
}

/// The crate's reader panics on some damaged files, such as one with a negative offset.
fn without_panic<T>(read: impl FnOnce() -> T) -> io::Result<T> {
    catch_unwind(AssertUnwindSafe(read)).map_err(|_| io::ErrorKind::InvalidData.into())
}

fn keys(file: File, columns: &[Column]) -> io::Result<Keys> {
    let reader = SerializedFileReader::new(file)?;
    let schema = reader.metadata().file_metadata().schema();
    let fields = schema.get_fields();
    let length = key_length(columns, fields.iter().map(|field| field.name()))?;
    let projection =
        Type::group_type_builder(schema.name()).with_fields(fields[..length].to_vec()).build()?;
    let cell = |(_, field): (String, Field)| match field {
        Field::Str(text) => text,
        other => other.to_string(),
    };
    let rows = reader.into_iter().project(Some(projection))?;
    Ok(Box::new(rows.map(move |row| Ok(row?.into_columns().into_iter().map(cell).collect()))))
}

impl Parquet<'_> {
    fn write_group(&mut self) -> Result<()> {
        let mut group = self.out.next_row_group()?;
        for values in &mut self.columns {
            let Some(mut column) = group.next_column()? else { break };
            let Values { texts, integers, flags, numbers, present } = std::mem::take(values);
            if !texts.is_empty() {
                column.typed::<ByteArrayType>().write_batch(&texts, None, None)
            } else if !integers.is_empty() {
                column.typed::<Int64Type>().write_batch(&integers, None, None)
            } else if !flags.is_empty() {
                column.typed::<BoolType>().write_batch(&flags, None, None)
            } else {
                column.typed::<DoubleType>().write_batch(&numbers, Some(&present), None)
            }?;
            column.close()?;
        }
        self.rows = 0;
        group.close().map(drop)
    }
}

impl Format for Parquet<'_> {
    fn row(&mut self, row: &[TableValue]) -> io::Result<()> {
        for (values, &value) in self.columns.iter_mut().zip(row) {
            match value {
                TableValue::Text(text) => {
                    // Most labels repeat within a few rows, and a clone shares its bytes.
                    let known =
                        values.texts.iter().rev().take(8).find(|known| known.data() == text.as_bytes());
                    values.texts.push(known.cloned().unwrap_or_else(|| text.into()));
                }
                TableValue::Integer(number) => values.integers.push(number),
                TableValue::Flag(flag) => values.flags.push(flag),
                TableValue::Number(number) => {
                    values.present.push((!number.is_nan()).into());
                    if !number.is_nan() {
                        values.numbers.push(number);
                    }
                }
            }
        }
        self.rows += 1;
        if self.rows == GROUP_ROWS {
            self.write_group()?;
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        if self.rows > 0 {
            self.write_group()?;
        }
        Ok(self.out.close().map(drop)?)
    }
}
