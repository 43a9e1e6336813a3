//! Tensors that are stored compressed, in frames that can each be read alone.

use std::io;
use std::ops::Range;

use safetensors::Dtype;
use safetensors::tensor::TensorInfo;
use serde::{Deserialize, Serialize};

/// The text of the metadata that lists the compressed tensors.
pub(super) const COMPRESSED: &str = "compressed";
/// Each frame but the last holds this many bytes of its tensor.
const FRAME_BYTES: usize = 1 << 18;
/// Zstandard's own default.
const LEVEL: i32 = 3;

/// What a tensor is once it is decompressed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Original {
    pub dtype: Dtype,
    pub shape: Vec<usize>,
}

impl Original {
    /// Describes it as if it began the file's data. It is `None` for a size that no tensor can have.
    pub(super) fn info(self) -> Option<TensorInfo> {
        let bits = self.shape.iter().try_fold(self.dtype.bitsize(), |bits, &len| bits.checked_mul(len))?;
        Some(TensorInfo { dtype: self.dtype, shape: self.shape, data_offsets: (0, bits / 8) })
    }
}

/// Returns the name of the tensor that says where each frame of another ends.
pub(super) fn frame_ends_name(name: &str) -> String {
    format!("{name}.frame_ends")
}

/// Compresses a tensor's bytes as they come.
#[derive(Default)]
pub(super) struct Compressor {
    pending: Vec<u8>,
    pub frames: Vec<u8>,
    pub frame_ends: Vec<u64>,
}

impl Compressor {
    pub(super) fn put(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            let (now, later) = bytes.split_at(bytes.len().min(FRAME_BYTES - self.pending.len()));
            self.pending.extend_from_slice(now);
            bytes = later;
            if self.pending.len() == FRAME_BYTES {
                self.end_frame()?;
            }
        }
        Ok(())
    }

    /// It must be called after the last bytes.
    pub(super) fn end_frame(&mut self) -> io::Result<()> {
        if !self.pending.is_empty() {
            self.frames.extend(zstd::bulk::compress(&self.pending, LEVEL)?);
            self.frame_ends.push(self.frames.len() as u64);
            self.pending.clear();
        }
        Ok(())
    }
}

/// A compressed tensor of a file that is open.
pub(super) struct Frames {
    pub info: TensorInfo,
    ends: Vec<u64>,
}

impl Frames {
    /// Returns `None` unless the ends fit the tensor.
    pub(super) fn new(info: TensorInfo, ends: Vec<u64>) -> Option<Self> {
        let fits = ends.len() == info.data_offsets.1.div_ceil(FRAME_BYTES) && ends.is_sorted();
        fits.then_some(Self { info, ends })
    }

    /// Returns the frames that hold some of the tensor's bytes, each with its place among the stored bytes.
    pub(super) fn covering(&self, bytes: &Range<u64>) -> impl Iterator<Item = (usize, Range<u64>)> {
        let frames = bytes.start as usize / FRAME_BYTES..(bytes.end as usize).div_ceil(FRAME_BYTES);
        frames.map(|frame| {
            (frame, frame.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[frame])
        })
    }

    /// Returns those of the tensor's `bytes` that lie in a frame, or `None` if the frame is not what it must be.
    pub(super) fn decompress(&self, frame: usize, stored: &[u8], bytes: &Range<u64>) -> Option<Vec<u8>> {
        let first = frame * FRAME_BYTES;
        let len = FRAME_BYTES.min(self.info.data_offsets.1 - first);
        let mut all = zstd::bulk::decompress(stored, len).ok().filter(|all| all.len() == len)?;
        all.truncate(bytes.end as usize - first);
        all.drain(..(bytes.start as usize).saturating_sub(first));
        Some(all)
    }
}

#[cfg(test)]
mod tests {
    use super::super::Archive;
    use super::super::writer::Tensor;

    #[test]
    fn any_part_of_a_compressed_tensor_reads_as_it_was_written() {
        // Three frames, of which the last is short.
        let numbers: Vec<u64> = (0..70_000).map(|index| index * index % 1000).collect();
        let stored = Tensor::of("a.numbers", &numbers).compressed().unwrap();
        let bytes: u64 = stored.iter().map(Tensor::bytes).sum();
        assert!(bytes < 560_000 / 2, "{bytes}");
        let archive = Archive::in_memory(stored.into()).unwrap();
        assert_eq!(archive.tensor::<u64>("a.numbers").unwrap(), numbers);
        assert_eq!(archive.section_bytes("a"), 8 * 70_000 + 8 * 3);
        for range in [0..0, 5..6, 32_767..32_769, 32_768..65_536, 69_999..70_000, 70_000..70_000] {
            let part = archive.part::<u64>("a.numbers", range.start as u64..range.end as u64).unwrap();
            assert_eq!(part, numbers[range]);
        }
        assert!(archive.part::<u64>("a.numbers", 0..70_001).is_err());
    }
}
