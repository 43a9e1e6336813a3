//! Streams a safetensors container with its checksums.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use half::f16;
use half::slice::HalfFloatSliceExt;
use safetensors::Dtype;
use safetensors::tensor::TensorInfo;
use serde_json::{Map, Value, json};

use super::compression::{COMPRESSED, Compressor, Original, frame_ends_name};
use super::{BLOCK, CHECKSUMS, Element, FORMAT, LONGEST_HEADER, METADATA, VERSION};
use crate::disk::cannot_write;
use crate::solution::store::Sink;
use crate::{Error, ErrorKind, Result};

/// How many bytes go to the system at once.
const BUFFER: usize = 4 * BLOCK;

/// Takes a tensor's bytes piece by piece.
type Put<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;
type Fill<'a> = Box<dyn FnOnce(Put) -> Result<()> + 'a>;

/// A tensor whose size is known, and whose bytes are made when their turn comes.
pub(in crate::solution) struct Tensor<'a> {
    name: String,
    dtype: Dtype,
    shape: Vec<usize>,
    /// What it decompresses to, if it holds compressed frames.
    original: Option<Original>,
    fill: Fill<'a>,
}

impl<'a> Tensor<'a> {
    pub(super) fn of<T: Element>(name: &str, items: impl AsRef<[T]> + 'a) -> Self {
        let shape = [items.as_ref().len()].into_iter().chain(T::WIDTH).collect();
        Self {
            name: name.into(),
            dtype: T::DTYPE,
            shape,
            original: None,
            fill: Box::new(move |put| put(bytemuck::cast_slice(items.as_ref()))),
        }
    }

    /// Returns the same items in rows of `width`.
    pub(super) fn in_rows(mut self, width: usize) -> Self {
        self.shape[0] /= width;
        self.shape.insert(1, width);
        self
    }

    /// `len` numbers that `stream` gives piece by piece.
    pub(super) fn streamed(
        name: &'static str,
        dtype: Dtype,
        len: u64,
        stream: impl FnOnce(Sink) -> Result<()> + 'a,
    ) -> Self {
        let fill = move |put: Put| {
            let mut singles = Vec::new();
            let mut halves = Vec::new();
            stream(&mut |piece| {
                if dtype == Dtype::F64 {
                    return put(bytemuck::cast_slice(piece));
                }
                singles.clear();
                singles.extend(piece.iter().map(|&number| number as f32));
                if dtype == Dtype::F32 {
                    return put(bytemuck::cast_slice(&singles));
                }
                halves.resize(singles.len(), f16::ZERO);
                halves.convert_from_f32_slice(&singles);
                put(bytemuck::cast_slice(&halves))
            })
        };
        Self { name: name.into(), dtype, shape: vec![len as usize], original: None, fill: Box::new(fill) }
    }

    /// Compresses it now, and returns the two tensors that take its place: its frames, and where each ends.
    pub(super) fn compressed(self) -> Result<[Tensor<'static>; 2]> {
        let failed =
            |cause| Error::new(ErrorKind::System, format!("cannot compress `{}`: {cause}", self.name));
        let mut compressor = Compressor::default();
        (self.fill)(&mut |bytes| compressor.put(bytes).map_err(failed))?;
        compressor.end_frame().map_err(failed)?;
        let original = Some(Original { dtype: self.dtype, shape: self.shape });
        let frames = Tensor { original, ..Tensor::of(&self.name, compressor.frames) };
        Ok([frames, Tensor::of(&frame_ends_name(&self.name), compressor.frame_ends)])
    }

    pub(in crate::solution) fn bytes(&self) -> u64 {
        (self.shape.iter().product::<usize>() * self.dtype.bitsize() / 8) as u64
    }
}

/// Writes bytes, and keeps the checksum of each block of them.
struct Checksummed<'a> {
    out: &'a mut dyn Write,
    path: &'a Path,
    buffer: Vec<u8>,
    written: u64,
    checksums: Vec<u32>,
}

impl Checksummed<'_> {
    fn put(&mut self, mut bytes: &[u8]) -> Result<()> {
        self.written += bytes.len() as u64;
        while !bytes.is_empty() {
            let (now, later) = bytes.split_at(bytes.len().min(BUFFER - self.buffer.len()));
            self.buffer.extend_from_slice(now);
            bytes = later;
            if self.buffer.len() == BUFFER {
                self.flush()?;
            }
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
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
        let originals = tensors.iter().filter_map(|tensor| Some((&tensor.name, tensor.original.as_ref()?)));
        metadata[COMPRESSED] = json!(originals.collect::<BTreeMap<_, _>>()).to_string().into();
        let mut entries = Map::from_iter([(METADATA.into(), metadata)]);
        let mut end = 0;
        for Tensor { name, dtype, shape, .. } in &tensors {
            let start = end;
            end += shape.iter().product::<usize>() * dtype.bitsize() / 8;
            entries.insert(
                name.clone(),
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
            let needed = (header.len() + end).div_ceil(BLOCK);
            if needed == blocks {
                return Self { header, tensors };
            }
            blocks = needed;
        }
    }

    pub(super) fn bytes(&self) -> u64 {
        let covered = self.header.len() as u64 + self.tensors.iter().map(Tensor::bytes).sum::<u64>();
        covered + 4 * covered.div_ceil(BLOCK as u64)
    }

    /// `path` is for messages.
    pub(super) fn write(self, out: &mut dyn Write, path: &Path) -> Result<()> {
        if self.header.len() as u64 > LONGEST_HEADER {
            let cause = format_args!("its players' names are past the limit of {LONGEST_HEADER} bytes");
            return Err(cannot_write(path, &cause));
        }
        let mut out = Checksummed { out, path, buffer: Vec::new(), written: 0, checksums: Vec::new() };
        out.put(&self.header)?;
        for tensor in self.tensors {
            let end = out.written + tensor.bytes();
            (tensor.fill)(&mut |bytes| out.put(bytes))?;
            assert_eq!(out.written, end, "`{}` must have the size that the header gives", tensor.name);
        }
        out.flush()?;
        out.out.write_all(bytemuck::cast_slice(&out.checksums)).map_err(|error| cannot_write(path, &error))
    }
}
