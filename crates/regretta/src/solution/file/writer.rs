//! Streams a safetensors container with its checksums.

use std::collections::BTreeMap;
use std::io::{BufWriter, Seek, Write};
use std::path::Path;

use half::f16;
use half::slice::HalfFloatSliceExt;
use safetensors::Dtype;
use safetensors::tensor::TensorInfo;
use serde_json::{Map, Value, json};

use super::compression::{COMPRESSED, Original, compress, frame_ends_name, padding};
use super::{BLOCK, CHECKSUMS, Element, FORMAT, LONGEST_HEADER, METADATA, VERSION};
use crate::Result;
use crate::disk::cannot_write;
use crate::solution::store::Sink;
use crate::solution::threads::Threads;

/// Takes a tensor's bytes piece by piece.
pub(crate) type Put<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;
type Fill<'a> = Box<dyn FnOnce(Put) -> Result<()> + 'a>;
/// The texts of the metadata, each with its name.
pub(super) type Records<'a> = &'a [(&'a str, Value)];

/// What the header says of a tensor.
#[derive(Clone)]
struct Entry {
    name: String,
    dtype: Dtype,
    shape: Vec<usize>,
    /// What it decompresses to, if it holds compressed frames.
    original: Option<Original>,
}

impl Entry {
    fn bytes(&self) -> usize {
        self.shape.iter().product::<usize>() * self.dtype.bitsize() / 8
    }
}

/// A tensor whose size is known, and whose bytes are made when their turn comes.
pub(crate) struct Tensor<'a> {
    entry: Entry,
    fill: Fill<'a>,
}

impl<'a> Tensor<'a> {
    pub(crate) fn of<T: Element>(name: &str, items: impl AsRef<[T]> + 'a) -> Self {
        let shape = [items.as_ref().len()].into_iter().chain(T::WIDTH).collect();
        Self {
            entry: Entry { name: name.into(), dtype: T::DTYPE, shape, original: None },
            fill: Box::new(move |put| put(bytemuck::cast_slice(items.as_ref()))),
        }
    }

    /// Returns it with a shorter lifetime, to stand beside others.
    pub(super) fn shortened<'b>(self) -> Tensor<'b>
    where
        'a: 'b,
    {
        Tensor { entry: self.entry, fill: self.fill }
    }

    /// Returns the same items in rows of `width`.
    pub(crate) fn in_rows(mut self, width: usize) -> Self {
        self.entry.shape[0] /= width;
        self.entry.shape.insert(1, width);
        self
    }

    /// `len` items whose bytes `fill` gives piece by piece.
    pub(crate) fn filled(
        name: &str,
        dtype: Dtype,
        len: u64,
        fill: impl FnOnce(Put) -> Result<()> + 'a,
    ) -> Self {
        let entry = Entry { name: name.into(), dtype, shape: vec![len as usize], original: None };
        Self { entry, fill: Box::new(fill) }
    }

    /// `len` numbers that `stream` gives piece by piece.
    pub(super) fn streamed(
        name: &str,
        dtype: Dtype,
        len: u64,
        stream: impl FnOnce(Sink) -> Result<()> + 'a,
    ) -> Self {
        Self::filled(name, dtype, len, move |put| {
            stream(&mut |piece| put(Narrowed::new(piece, dtype).bytes()))
        })
    }

    /// Compresses it now, and returns the two tensors that take its place: its frames, and where each ends.
    pub(super) fn compressed(self, threads: &Threads) -> Result<[Tensor<'static>; 2]> {
        let Entry { name, dtype, shape, .. } = self.entry;
        let mut stored = Vec::new();
        let ((), ends) = compress(threads, self.fill, &mut |frame| {
            stored.extend_from_slice(frame);
            Ok(())
        })?;
        let mut frames = Tensor::of(&name, stored);
        frames.entry.original = Some(Original { dtype, shape });
        Ok([frames, Tensor::of(&frame_ends_name(&name), ends)])
    }

    /// Returns whether it is one of the two tensors that [`Self::compressed`] makes.
    pub(super) fn is_compressed(&self) -> bool {
        self.entry.original.is_some() || self.entry.name.ends_with(&frame_ends_name(""))
    }

    pub(in crate::solution) fn bytes(&self) -> u64 {
        self.entry.bytes() as u64
    }
}

/// Numbers in the type in which a tensor holds them.
pub(super) enum Narrowed {
    Doubles(Vec<f64>),
    Singles(Vec<f32>),
    Halves(Vec<f16>),
}

impl Narrowed {
    pub(super) fn new(numbers: &[f64], dtype: Dtype) -> Self {
        match dtype {
            Dtype::F64 => Self::Doubles(numbers.into()),
            Dtype::F32 => Self::Singles(numbers.iter().map(|&number| number as f32).collect()),
            _ => {
                // The processor converts only singles to halves.
                let mut halves = vec![f16::ZERO; numbers.len()];
                let mut singles = [0.0; 256];
                for (halves, numbers) in halves.chunks_mut(singles.len()).zip(numbers.chunks(singles.len())) {
                    singles.iter_mut().zip(numbers).for_each(|(single, &number)| *single = number as f32);
                    halves.convert_from_f32_slice(&singles[..numbers.len()]);
                }
                Self::Halves(halves)
            }
        }
    }

    pub(super) fn bytes(&self) -> &[u8] {
        match self {
            Self::Doubles(numbers) => bytemuck::cast_slice(numbers),
            Self::Singles(numbers) => bytemuck::cast_slice(numbers),
            Self::Halves(numbers) => bytemuck::cast_slice(numbers),
        }
    }
}

/// Returns the size of a file that has just these texts and tensors.
pub(super) fn file_bytes(records: Records, tensors: &[Tensor]) -> u64 {
    let covered = header_len(records, tensors) as u64 + tensors.iter().map(Tensor::bytes).sum::<u64>();
    covered + 4 * covered.div_ceil(BLOCK as u64)
}

/// Returns the length of the header of such a file.
pub(super) fn header_len(records: Records, tensors: &[Tensor]) -> usize {
    let mut entries: Vec<Entry> = tensors.iter().map(|tensor| tensor.entry.clone()).collect();
    entries.sort_by_key(widest_first);
    header(records, &entries, 0).len()
}

/// Writes such a file. `path` is for messages.
pub(super) fn write(
    out: impl Write + Seek,
    path: &Path,
    records: Records,
    tensors: Vec<Tensor>,
) -> Result<()> {
    Writer::new(out, path, header_len(records, &tensors))?.finish(records, tensors).map(drop)
}

/// The widest numbers go first, so that each is aligned.
fn widest_first(entry: &Entry) -> std::cmp::Reverse<usize> {
    std::cmp::Reverse(entry.dtype.bitsize())
}

/// Returns the bytes before the first tensor, padded to at least `room`.
fn header(records: Records, entries: &[Entry], room: usize) -> Vec<u8> {
    let mut metadata = json!({ "format": FORMAT, "version": VERSION.to_string() });
    records.iter().for_each(|(name, record)| metadata[name] = record.to_string().into());
    let originals = entries.iter().filter_map(|entry| Some((&entry.name, entry.original.as_ref()?)));
    metadata[COMPRESSED] = json!(originals.collect::<BTreeMap<_, _>>()).to_string().into();
    let mut fields = Map::from_iter([(METADATA.into(), metadata)]);
    let mut end = 0;
    for entry in entries {
        let data_offsets = (end, end + entry.bytes());
        let info = TensorInfo { dtype: entry.dtype, shape: entry.shape.clone(), data_offsets };
        fields.insert(entry.name.clone(), json!(info));
        end = data_offsets.1;
    }
    // The header counts the checksums, and they cover the header.
    let mut blocks = 0;
    loop {
        let info =
            TensorInfo { dtype: Dtype::U8, shape: vec![blocks, 4], data_offsets: (end, end + 4 * blocks) };
        fields.insert(CHECKSUMS.into(), json!(info));
        let mut text = json!(fields).to_string().into_bytes();
        text.resize(text.len().max(room.saturating_sub(8)).next_multiple_of(8), b' ');
        let header = [&(text.len() as u64).to_le_bytes(), &text[..]].concat();
        let needed = (header.len() + end).div_ceil(BLOCK);
        if needed == blocks {
            return header;
        }
        blocks = needed;
    }
}

/// Writes a file's tensors first and its header last, so that the header can say what only writing them has shown.
pub(super) struct Writer<'a, W: Write + Seek> {
    out: BufWriter<W>,
    path: &'a Path,
    /// The bytes that are left for the header.
    room: usize,
    entries: Vec<Entry>,
    written: usize,
    /// The blocks in which the header lies. Their checksums are taken again once it is known.
    head: Vec<u8>,
    checksums: Vec<u32>,
    /// It has the bytes since the last whole block.
    hasher: crc32fast::Hasher,
}

impl<'a, W: Write + Seek> Writer<'a, W> {
    /// Leaves `room` for the header, which must be a multiple of 8. `path` is for messages.
    pub(super) fn new(out: W, path: &'a Path, room: usize) -> Result<Self> {
        if room as u64 > LONGEST_HEADER {
            let cause = format_args!("its players' names are past the limit of {LONGEST_HEADER} bytes");
            return Err(cannot_write(path, &cause));
        }
        let mut writer = Self {
            out: BufWriter::with_capacity(BLOCK, out),
            path,
            room,
            entries: Vec::new(),
            written: 0,
            head: Vec::new(),
            checksums: Vec::new(),
            hasher: crc32fast::Hasher::new(),
        };
        writer.put(&vec![0; room])?;
        Ok(writer)
    }

    /// Compresses the bytes that `fill` gives as they come, and keeps none of them. Returns what `fill` does.
    pub(super) fn append_compressed<T>(
        &mut self,
        name: &str,
        len: u64,
        threads: &Threads,
        fill: impl FnOnce(Put) -> Result<T>,
    ) -> Result<T> {
        let start = self.written;
        let (result, ends) = compress(threads, fill, &mut |frame| self.put(frame))?;
        self.put(&padding(self.written))?;
        let original = Some(Original { dtype: Dtype::U8, shape: vec![len as usize] });
        self.entries.push(Entry {
            name: name.into(),
            dtype: Dtype::U8,
            shape: vec![self.written - start],
            original,
        });
        self.append(Tensor::of(&frame_ends_name(name), ends))?;
        Ok(result)
    }

    /// Writes the remaining tensors, the checksums and the header. Returns the size of the file.
    pub(super) fn finish(mut self, records: Records, mut tensors: Vec<Tensor>) -> Result<u64> {
        tensors.sort_by_key(|tensor| widest_first(&tensor.entry));
        tensors.into_iter().try_for_each(|tensor| self.append(tensor))?;
        let header = header(records, &self.entries, self.room);
        assert_eq!(header.len(), self.room, "the header must fit in the room that was left for it");

        let Self { mut out, path, written, mut head, mut checksums, hasher, .. } = self;
        if !written.is_multiple_of(BLOCK) {
            checksums.push(hasher.finalize());
        }
        head[..header.len()].copy_from_slice(&header);
        for (checksum, block) in checksums.iter_mut().zip(head.chunks(BLOCK)) {
            *checksum = crc32fast::hash(block);
        }
        out.write_all(bytemuck::cast_slice(&checksums))
            .and_then(|()| out.rewind())
            .and_then(|()| out.write_all(&header))
            .and_then(|()| out.flush())
            .map_err(|error| cannot_write(path, &error))?;
        Ok((written + 4 * checksums.len()) as u64)
    }

    fn append(&mut self, Tensor { entry, fill }: Tensor) -> Result<()> {
        let end = self.written + entry.bytes();
        fill(&mut |bytes| self.put(bytes))?;
        assert_eq!(self.written, end, "`{}` must have the size that the header gives", entry.name);
        self.entries.push(entry);
        Ok(())
    }

    fn put(&mut self, mut bytes: &[u8]) -> Result<()> {
        self.out.write_all(bytes).map_err(|error| cannot_write(self.path, &error))?;
        let head_lacks = self.room.next_multiple_of(BLOCK) - self.head.len();
        self.head.extend_from_slice(&bytes[..bytes.len().min(head_lacks)]);
        while !bytes.is_empty() {
            let (now, later) = bytes.split_at(bytes.len().min(BLOCK - self.written % BLOCK));
            self.hasher.update(now);
            self.written += now.len();
            if self.written.is_multiple_of(BLOCK) {
                self.checksums.push(std::mem::take(&mut self.hasher).finalize());
            }
            bytes = later;
        }
        Ok(())
    }
}
