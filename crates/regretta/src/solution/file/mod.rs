//! The `.rgt` file, which `docs/format.md` describes.
//!
//! `writer`, `archive` and `compression` know the container and its checksums. `save` and `load` know what is in it,
//! with `game`, `locks`, `compact` and `notes` for those sections and `record` for the texts of the header. `version_1` reads the
//! older files. `replace` says which file a save may take the place of.

mod archive;
mod compact;
mod compression;
mod game;
mod load;
mod locks;
mod medium;
mod notes;
pub(super) mod peek;
mod record;
mod replace;
mod same_game;
mod sampled;
mod save;
mod state;
mod version_1;
mod writer;

pub(crate) use archive::{Archive, is_solution};
pub(super) use compact::CompactRecord;
pub(crate) use load::{load, load_bytes};
pub(crate) use notes::Notes;
pub use replace::SaveOptions;
pub(crate) use replace::{check_not_range, unreadable};
use safetensors::Dtype;
pub(crate) use sampled::{SAMPLING, Section};
pub(super) use save::state_tensors;
pub(crate) use writer::Tensor;

use super::Store;
use super::kind::{GameKind, GameRef};
use crate::Precision;
use crate::engine::range::Array;

const _: () = assert!(cfg!(target_endian = "little"), "tensors are copied as they lie in memory");

const FORMAT: &str = "regretta";
const VERSION: u32 = 2;
/// Each run of this many bytes, from the first of the file, has a checksum.
const BLOCK: usize = 1 << 16;
/// That of safetensors.
const LONGEST_HEADER: u64 = 100_000_000;
const METADATA: &str = "__metadata__";
const CHECKSUMS: &str = "checksums";
const VALUES: &str = "values.hands";
const ROOT_VALUES: [&str; 2] = ["values.root_oop", "values.root_ip"];
const INFOSET_VALUES: &str = "values.infosets";

/// Every section that this version knows, and whether a reader that does not know it must refuse the file.
const SECTIONS: [(&str, bool); 10] = [
    ("game", true),
    (game::BUNCHING, true),
    (game::ABSTRACTION, true),
    ("locks", true),
    ("solve", true),
    ("state", true),
    (compact::COMPACT, true),
    ("values", false),
    ("history", false),
    ("notes", false),
];

fn tensor_name(array: Array) -> &'static str {
    match array {
        Array::Regrets => "state.regrets",
        Array::Sums => "state.sums",
        Array::Predictions => "state.play",
    }
}

/// The type in which an engine holds an array, and so the narrowest that loses nothing.
fn dtype(store: &Store<impl GameKind>, array: Array) -> Dtype {
    match (store.game.game_ref(), store.precision) {
        (GameRef::Tree(_), _) if array == Array::Sums => Dtype::F64,
        (_, Precision::F64) => Dtype::F64,
        (_, Precision::F32) => Dtype::F32,
        (_, Precision::Bits16) => Dtype::F16,
    }
}

/// A number as a tensor holds it, alone or in a row.
pub(crate) trait Element: bytemuck::Pod {
    const DTYPE: Dtype;
    /// The length of a row, if it is one.
    const WIDTH: Option<usize> = None;
}

macro_rules! elements {
    ($($number:ty = $dtype:ident),*) => { $(impl Element for $number { const DTYPE: Dtype = Dtype::$dtype; })* };
}
elements!(u8 = U8, u16 = U16, u32 = U32, u64 = U64, f32 = F32, f64 = F64);

impl<T: Element, const N: usize> Element for [T; N] {
    const DTYPE: Dtype = T::DTYPE;
    const WIDTH: Option<usize> = Some(N);
}
