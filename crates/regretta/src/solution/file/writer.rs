//! Streams a safetensors container with its checksums.

use std::io::Write;
use std::path::Path;

use half::f16;
use half::slice::HalfFloatSliceExt;
use safetensors::Dtype;
use safetensors::tensor::TensorInfo;
use serde_json::{Map, Value, json};

use super::{BLOCK, CHECKSUMS, Element, FORMAT, LONGEST_HEADER, METADATA, VERSION};
use crate::Result;
use crate::disk::cannot_write;
use crate::solution::store::Sink;

/// How many bytes go to the system at once.
const BUFFER: usize = 4 * BLOCK;

type Fill<'a> = Box<dyn FnOnce(&mut Summed) -> Result<()> + 'a>;

/// A tensor whose size is known, and whose bytes are made when their turn comes.
pub(in crate::solution) struct Tensor<'a> {
    name: &'static str,
    dtype: Dtype,
    shape: Vec<usize>,
    fill: Fill<'a>,
}

impl<'a> Tensor<'a> {
    pub(super) fn of<T: Element>(name: &'static str, items: impl AsRef<[T]> + 'a) -> Self {
        let shape = [items.as_ref().len()].into_iter().chain(T::WIDTH).collect();
        Self {
            name,
            dtype: T::DTYPE,
            shape,
            fill: Box::new(move |out| out.put(bytemuck::cast_slice(items.as_ref()))),
        }
    }

    /// The same numbers in rows of `width`.
    pub(super) fn in_rows(self, width: usize) -> Self {
        Self { shape: vec![self.shape[0] / width, width], ..self }
    }

    /// `len` numbers that `stream` gives piece by piece.
    pub(super) fn streamed(
        name: &'static str,
        dtype: Dtype,
        len: u64,
        stream: impl FnOnce(Sink) -> Result<()> + 'a,
    ) -> Self {
        let fill = move |out: &mut Summed| {
            let (mut singles, mut halves) = (Vec::new(), Vec::new());
            stream(&mut |piece| {
                if dtype == Dtype::F64 {
                    return out.put(bytemuck::cast_slice(piece));
                }
                singles.clear();
                singles.extend(piece.iter().map(|&number| number as f32));
                if dtype == Dtype::F32 {
                    return out.put(bytemuck::cast_slice(&singles));
                }
                halves.resize(singles.len(), f16::ZERO);
                halves.convert_from_f32_slice(&singles);
                out.put(bytemuck::cast_slice(&halves))
            })
        };
        Self { name, dtype, shape: vec![len as usize], fill: Box::new(fill) }
    }

    pub(in crate::solution) fn bytes(&self) -> u64 {
        (self.shape.iter().product::<usize>() * self.dtype.bitsize() / 8) as u64
    }
}

/// Writes bytes, and keeps the checksum of each block of them.
struct Summed<'a> {
    out: &'a mut dyn Write,
    path: &'a Path,
    buffer: Vec<u8>,
    written: u64,
    checksums: Vec<u32>,
}

impl Summed<'_> {
    fn put(&mut self, mut bytes: &[u8]) -> Result<()> {
        self.written += bytes.len() as u64;
        while !bytes.is_empty() {
            let (now, later) = bytes.split_at(bytes.len().min(BUFFER - self.buffer.len()));
            self.buffer.extend_from_slice(now);
            bytes = later;
            if self.buffer.len() == BUFFER {
                self.empty()?;
            }
        }
        Ok(())
    }

    fn empty(&mut self) -> Result<()> {
        self.checksums.extend(self.buffer.chunks(BLOCK).map(crc32fast::hash));
        self.out.write_all(&self.buffer).map_err(|error| cannot_write(self.path, &error))?;
        self.buffer.clear();
        Ok(())
    }
}

/// The header and the tensors of a file, whose size is known before any of it is written.
pub(super) struct Container<'a> {
    header: Vec<u8>,
    tensors: Vec<Tensor<'a>>,
}

impl<'a> Container<'a> {
    /// Each of `records` becomes a text in the metadata.
    pub(super) fn new(records: &[(&str, Value)], mut tensors: Vec<Tensor<'a>>) -> Self {
        // The widest numbers go first, so that each is aligned.
        tensors.sort_by_key(|tensor| std::cmp::Reverse(tensor.dtype.bitsize()));
        let mut metadata = json!({ "format": FORMAT, "version": VERSION.to_string() });
        records.iter().for_each(|(name, record)| metadata[name] = record.to_string().into());
        let (mut entries, mut end) = (Map::from_iter([(METADATA.into(), metadata)]), 0);
        for Tensor { name, dtype, shape, .. } in &tensors {
            let start = end;
            end += shape.iter().product::<usize>() * dtype.bitsize() / 8;
            entries.insert(
                (*name).into(),
                json!(TensorInfo { dtype: *dtype, shape: shape.clone(), data_offsets: (start, end) }),
            );
        }
        // The header counts the checksums, and they cover the header.
        let mut blocks = 0;
        loop {
            let info = TensorInfo {
                dtype: Dtype::U8,
                shape: vec![blocks, 4],
                data_offsets: (end, end + 4 * blocks),
            };
            entries.insert(CHECKSUMS.into(), json!(info));
            let mut text = json!(entries).to_string().into_bytes();
            text.resize(text.len().next_multiple_of(8), b' ');
            let header = [&(text.len() as u64).to_le_bytes(), &text[..]].concat();
            if std::mem::replace(&mut blocks, (header.len() + end).div_ceil(BLOCK)) == blocks {
                return Self { header, tensors };
            }
        }
    }

    pub(super) fn bytes(&self) -> u64 {
        let covered = self.header.len() as u64 + self.tensors.iter().map(Tensor::bytes).sum::<u64>();
        covered + 4 * covered.div_ceil(BLOCK as u64)
    }

    /// `path` is for messages.
    pub(super) fn write(self, out: &mut dyn Write, path: &Path) -> Result<()> {
        if self.header.len() as u64 > LONGEST_HEADER {
            let cause =
                format_args!("its locks and its players' names are past the limit of {LONGEST_HEADER} bytes");
            return Err(cannot_write(path, &cause));
        }
        let mut out = Summed { out, path, buffer: Vec::new(), written: 0, checksums: Vec::new() };
        out.put(&self.header)?;
        for tensor in self.tensors {
            let end = out.written + tensor.bytes();
            (tensor.fill)(&mut out)?;
            assert_eq!(out.written, end, "`{}` must have the size that the header gives", tensor.name);
        }
        out.empty()?;
        out.out.write_all(bytemuck::cast_slice(&out.checksums)).map_err(|error| cannot_write(path, &error))
    }
}
