//! Reads parts of a safetensors container, and hands out no byte whose checksum it has not checked.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Cursor};
use std::ops::Range;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use half::f16;
use half::slice::HalfFloatSliceExt;
use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::compression::{COMPRESSED, Frames, Original, frame_ends_name};
use super::medium::Medium;
use super::writer::{self, Tensor};
use super::{BLOCK, CHECKSUMS, Element, FORMAT, LONGEST_HEADER, METADATA, VERSION};
use crate::disk::has_extension;
use crate::disk::is_open_at;
use crate::{Error, Limits, Result};

/// How the header of every solution begins, after the eight bytes of its length.
const MAGIC: &[u8] = br#"{"__metadata__":{"format":"regretta""#;
/// The most memory that a byte of JSON takes once it is parsed, as in `[[0],[0]]`.
const PARSED_BYTES: u64 = 100;

/// Checking all of a file up to this size takes no time that anybody would notice.
const SMALL_FILE: u64 = 8 << 20;

pub(crate) struct Archive {
    /// What messages call it. It is empty for one in memory.
    name: String,
    medium: Medium,
    /// When the file had last been written, as it was opened.
    modified: Option<SystemTime>,
    metadata: Metadata,
    /// The version of the format in which it was written.
    version: u32,
    compressed: BTreeMap<String, Frames>,
    /// Where the tensors start, and where the checksums do.
    data: Range<u64>,
    checksums: Vec<u32>,
    /// The block that was read last. A reader takes it out while it reads, so that none waits for another.
    last_block: Mutex<Block>,
}

#[derive(Default)]
struct Block {
    /// It is set once the bytes are checked.
    number: Option<usize>,
    bytes: Vec<u8>,
}

/// Opening a pipe would wait for its writer.
fn open_file(path: &Path) -> io::Result<File> {
    if path.metadata()?.is_file() {
        File::open(path)
    } else {
        Err(io::Error::other("it is a folder or a device"))
    }
}

/// The header's length, and whether it begins as a solution's does.
fn read_start(medium: &Medium) -> io::Result<(u64, bool)> {
    let mut start = vec![0; medium.len()?.min(8 + MAGIC.len() as u64) as usize];
    medium.read(0, &mut start)?;
    Ok(start.split_first_chunk().map_or((0, false), |(&len, rest)| (u64::from_le_bytes(len), rest == MAGIC)))
}

struct Header {
    metadata: Metadata,
    version: u32,
    /// The byte at which it ends.
    end: u64,
}

/// Reads the header of a file of `len` bytes, if it is a solution's of a version that is known.
fn read_header(medium: &Medium, len: u64, name: &str, limits: &Limits) -> Result<Header> {
    let unread = |error| cannot_read(name, &error);
    let (header_len, is_solution) = read_start(medium).map_err(unread)?;
    let refuse = |cause| match is_solution {
        true => damaged(name, cause),
        false if has_extension(Path::new(name), "cfr") => Error::input(format!(
            "{name}: the file is not ours, and PioSOLVER's own format is not public; solve its tree again from PioViewer's configuration"
        )),
        false => Error::input(format!("{name}: the file is not a solution, or is damaged at its start")),
    };
    if header_len.saturating_add(8) > len {
        return Err(refuse("it ends within its header".into()));
    }
    if header_len > LONGEST_HEADER {
        return Err(refuse(format!("its header is past the limit of {LONGEST_HEADER} bytes")));
    }
    // Only many players, or many locks in version 1, make a header longer than a block.
    let parsed_bytes = header_len.saturating_sub(BLOCK as u64) * PARSED_BYTES;
    limits.check_memory("up to", parsed_bytes).map_err(|error| error.at(name))?;
    let mut header = vec![0; header_len as usize];
    medium.read(8, &mut header).map_err(unread)?;
    let parsed: Value = serde_json::from_slice(&header).unwrap_or_default();
    if parsed[METADATA]["format"] != FORMAT {
        return Err(refuse("its header does not parse".into()));
    }
    match parsed[METADATA]["version"].as_str().and_then(|version| version.parse::<u64>().ok()) {
        Some(version) if version > VERSION.into() => {
            Err(newer(name, format_args!("has format version {version}, and this one reads up to {VERSION}")))
        }
        Some(version @ 1..) => match serde_json::from_value(parsed) {
            Ok(metadata) => Ok(Header { metadata, version: version as u32, end: 8 + header_len }),
            Err(error) => Err(damaged(name, format_args!("in its header, {error}"))),
        },
        _ => Err(damaged(name, "it has no format version")),
    }
}

/// Whether a file begins as a solution does, be it whole or damaged and of whatever version.
pub(crate) fn is_solution(path: &Path) -> io::Result<bool> {
    Ok(read_start(&Medium::File(open_file(path)?))?.1)
}

impl Archive {
    pub(crate) fn open(path: &Path, limits: &Limits) -> Result<Self> {
        let name = path.display().to_string();
        let file = open_file(path).map_err(|error| cannot_read(&name, &error))?;
        Self::new(Medium::File(file), name, limits)?.verified_if_small()
    }

    pub(super) fn from_bytes(bytes: Vec<u8>, limits: &Limits) -> Result<Self> {
        Self::new(Medium::Memory(bytes), "the solution's bytes".into(), limits)?.verified_if_small()
    }

    fn verified_if_small(self) -> Result<Self> {
        if self.data.end <= SMALL_FILE {
            self.verify()?;
        }
        Ok(self)
    }

    pub(in crate::solution) fn in_memory(tensors: Vec<Tensor>) -> Result<Self> {
        let mut bytes = Vec::with_capacity(writer::file_bytes(&[], &tensors) as usize);
        writer::write(Cursor::new(&mut bytes), Path::new(""), &[], tensors)?;
        Self::new(Medium::Memory(bytes), String::new(), &Limits::with_memory(u64::MAX))
    }

    fn new(medium: Medium, name: String, limits: &Limits) -> Result<Self> {
        let unread = |error| cannot_read(&name, &error);
        let modified = medium.file().and_then(modified);
        let len = medium.len().map_err(unread)?;
        let Header { metadata, version, end: start } = read_header(&medium, len, &name, limits)?;
        let whole = start.saturating_add(metadata.data_len() as u64);
        if len != whole {
            let how = if len < whole { "it is cut short" } else { "it runs on past its end" };
            return Err(damaged(&name, format_args!("{how}, with {len} bytes for {whole}")));
        }
        let end = metadata.info(CHECKSUMS).map_or(0, |info| start + info.data_offsets.0 as u64);
        if len - end != 4 * end.div_ceil(BLOCK as u64) {
            return Err(damaged(&name, "its checksums are not where they belong"));
        }
        let mut checksums = vec![0u32; end.div_ceil(BLOCK as u64) as usize];
        medium.read(end, bytemuck::cast_slice_mut(&mut checksums)).map_err(unread)?;
        let compressed = BTreeMap::new();
        let mut archive = Self {
            name,
            medium,
            modified,
            metadata,
            version,
            compressed,
            data: start..end,
            checksums,
            last_block: Mutex::default(),
        };
        archive.scan(0..start, |_| {})?;
        if version > 1 {
            archive.compressed = archive.read_frames()?;
        }
        Ok(archive)
    }

    fn read_frames(&self) -> Result<BTreeMap<String, Frames>> {
        let mut all = BTreeMap::new();
        for (name, original) in self.record::<BTreeMap<String, Original>>(COMPRESSED)? {
            let ends = self.tensor(&frame_ends_name(&name))?;
            let frames =
                original.info().and_then(|info| Frames::new(info, ends)).ok_or_else(|| self.misfit(&name))?;
            all.insert(name, frames);
        }
        Ok(all)
    }

    pub(super) fn version(&self) -> u32 {
        self.version
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// Whether `path` still leads to the file that it reads.
    pub(super) fn is_at(&self, path: &Path) -> bool {
        self.medium.file().is_some_and(|file| is_open_at(file, path))
    }

    pub(crate) fn damaged(&self, cause: impl Display) -> Error {
        damaged(&self.name, cause)
    }

    pub(crate) fn newer(&self, sign: impl Display) -> Error {
        newer(&self.name, sign)
    }

    pub(super) fn verify(&self) -> Result<()> {
        self.scan(0..self.data.end, |_| {})
    }

    /// One of the texts of the metadata.
    pub(crate) fn record<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let text = self.metadata.metadata().as_ref().and_then(|texts| texts.get(name));
        let text = text.ok_or_else(|| self.damaged(format_args!("it has no `{name}`")))?;
        serde_json::from_str(text).map_err(|error| self.damaged(format_args!("in its `{name}`, {error}")))
    }

    /// Describes a tensor as it is once it is decompressed.
    pub(crate) fn info(&self, name: &str) -> Option<&TensorInfo> {
        self.compressed.get(name).map(|frames| &frames.info).or_else(|| self.metadata.info(name))
    }

    /// Returns the bytes of all compressed tensors but those `left_out`, once they are decompressed.
    pub(super) fn decompressed_bytes(&self, left_out: &[&str]) -> u64 {
        let counted = self.compressed.iter().filter(|(name, _)| !left_out.contains(&name.as_str()));
        counted.map(|(_, frames)| frames.info.data_offsets.1 as u64).fold(0, u64::saturating_add)
    }

    /// Returns the bytes of a section's tensors once they are decompressed.
    pub(super) fn section_bytes(&self, section: &str) -> u64 {
        let names =
            self.metadata.tensors().into_keys().filter(|name| name.split('.').next() == Some(section));
        let offsets = names.filter_map(|name| Some(self.info(&name)?.data_offsets));
        offsets.map(|(start, end)| (end - start) as u64).fold(0, u64::saturating_add)
    }

    /// A whole tensor.
    pub(crate) fn tensor<T: Element>(&self, name: &str) -> Result<Vec<T>> {
        self.part(name, 0..self.len::<T>(name)? as u64)
    }

    /// How many items a tensor has, if they are of this type.
    pub(crate) fn len<T: Element>(&self, name: &str) -> Result<usize> {
        let bytes = self
            .info(name)
            .filter(|info| info.dtype == T::DTYPE)
            .map(|info| info.data_offsets.1 - info.data_offsets.0);
        let bytes = bytes.filter(|bytes| bytes % size_of::<T>() == 0).ok_or_else(|| self.misfit(name))?;
        Ok(bytes / size_of::<T>())
    }

    /// Some of the numbers of a tensor of any floating-point type.
    pub(in crate::solution) fn numbers(&self, name: &str, range: Range<u64>) -> Result<Vec<f64>> {
        let singles = match self.info(name).map(|info| info.dtype) {
            Some(Dtype::F64) => return self.part(name, range),
            Some(Dtype::F32) => self.part::<f32>(name, range)?,
            Some(Dtype::F16) => self.part::<f16>(name, range)?.to_f32_vec(),
            _ => return Err(self.misfit(name)),
        };
        Ok(singles.into_iter().map(f64::from).collect())
    }

    /// As [`Self::numbers`], where none may be infinite or NaN.
    pub(crate) fn finite(&self, name: &str, range: Range<u64>) -> Result<Vec<f64>> {
        let numbers = self.numbers(name, range)?;
        let is_finite = numbers.iter().fold(true, |all, number| all & number.is_finite());
        if is_finite {
            Ok(numbers)
        } else {
            Err(self.damaged(format_args!("`{name}` has a number that is not finite")))
        }
    }

    pub(crate) fn misfit(&self, name: &str) -> Error {
        self.damaged(format_args!("`{name}` is missing, or has the wrong type or size"))
    }

    /// Reads some items of a tensor.
    pub(crate) fn part<T: bytemuck::Pod>(&self, name: &str, range: Range<u64>) -> Result<Vec<T>> {
        let (first, end) = self.info(name).ok_or_else(|| self.misfit(name))?.data_offsets;
        let wanted = range.start.saturating_mul(size_of::<T>() as u64)
            ..range.end.saturating_mul(size_of::<T>() as u64);
        if wanted.end > (end - first) as u64 {
            return Err(self.misfit(name));
        }
        let mut items: Vec<T> = bytemuck::zeroed_vec((range.end - range.start) as usize);
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut items);
        let mut filled = 0;
        let fill = |piece: &[u8]| {
            bytes[filled..][..piece.len()].copy_from_slice(piece);
            filled += piece.len();
        };
        match self.compressed.get(name) {
            None => self.scan_stored(name, wanted, fill)?,
            Some(frames) => {
                let stored = |place| {
                    let mut stored = Vec::new();
                    self.scan_stored(name, place, |piece| stored.extend_from_slice(piece)).map(|()| stored)
                };
                if !frames.scan(wanted, stored, fill)? {
                    return Err(self.misfit(name));
                }
            }
        }
        Ok(items)
    }

    /// Hands some of the bytes that the file stores for a tensor to `take`.
    fn scan_stored(&self, name: &str, bytes: Range<u64>, take: impl FnMut(&[u8])) -> Result<()> {
        let (first, end) = self.metadata.info(name).ok_or_else(|| self.misfit(name))?.data_offsets;
        let start = self.data.start + first as u64;
        if bytes.end > (end - first) as u64 || start + bytes.end > self.data.end {
            return Err(self.misfit(name));
        }
        self.scan(start + bytes.start..start + bytes.end, take)
    }

    /// Hands some bytes of the file to `take`, block by block.
    fn scan(&self, mut range: Range<u64>, mut take: impl FnMut(&[u8])) -> Result<()> {
        let last_block = || self.last_block.lock().unwrap_or_else(PoisonError::into_inner);
        let mut block = std::mem::take(&mut *last_block());
        while !range.is_empty() {
            let number = (range.start / BLOCK as u64) as usize;
            let first = number as u64 * BLOCK as u64;
            let end = self.data.end.min(first + BLOCK as u64);
            if block.number != Some(number) {
                block.bytes.resize((end - first) as usize, 0);
                self.read_block(number, &mut block.bytes)?;
                block.number = Some(number);
            }
            take(&block.bytes[(range.start - first) as usize..(range.end.min(end) - first) as usize]);
            range.start = end;
        }
        *last_block() = block;
        Ok(())
    }

    /// Reads a block into `bytes`, which must have its length, and checks it.
    fn read_block(&self, number: usize, bytes: &mut [u8]) -> Result<()> {
        let first = number as u64 * BLOCK as u64;
        self.medium.read(first, bytes).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => replaced(&self.name),
            _ => cannot_read(&self.name, &error),
        })?;
        if crc32fast::hash(bytes) == self.checksums[number] {
            return Ok(());
        }
        if self.medium.file().and_then(modified) != self.modified {
            return Err(replaced(&self.name));
        }
        let end = first + bytes.len() as u64;
        Err(self.damaged(format_args!("bytes {first} to {end} do not match their checksum")))
    }
}

fn modified(file: &File) -> Option<SystemTime> {
    file.metadata().and_then(|metadata| metadata.modified()).ok()
}

fn replaced(name: &str) -> Error {
    Error::input(format!("{name}: the file was replaced or changed after it had been opened; open it again"))
}

fn cannot_read(name: &str, error: &io::Error) -> Error {
    Error::input(format!("{name}: cannot read the file: {error}"))
}

fn damaged(name: &str, cause: impl Display) -> Error {
    Error::input(format!("{name}: the file is damaged: {cause}; restore it from a copy, or solve again"))
}

fn newer(name: &str, sign: impl Display) -> Error {
    Error::input(format!("{name}: the file is from a newer Regretta: it {sign}; upgrade to open it"))
}
