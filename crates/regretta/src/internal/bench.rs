//! What `regretta bench` measures and writes.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

pub use crate::bench::*;
use crate::disk::{Draft, cannot_write, check_not_input, has_contents, not_replaced};
use crate::output::check_not_range;
use crate::{Options, Result, Solvable, SourceKind};

/// Writes the graph that iterates on the GPU to `path`, for Graphviz. `game` was opened from `source`.
///
/// # Errors
///
/// If there is no GPU, or the file is an input, cannot be written, or holds no such graph and is not to be overwritten.
pub fn write_dot(
    game: &impl Solvable,
    source: &Path,
    options: &Options,
    path: &Path,
    overwrite: bool,
) -> Result<()> {
    let is_spot = SourceKind::of(source) == SourceKind::Spot;
    check_not_input(path, source, if is_spot { "the spot's own file" } else { "the game's own file" })?;
    check_not_range(path, game)?;
    if !overwrite && has_contents(path) && !is_graph(path) {
        return Err(not_replaced(path, "the file is not a graph as `bench` writes it"));
    }
    let mut file = Draft::new(path)?;
    file.write_all(dot(game, options)?.as_bytes()).map_err(|cause| cannot_write(path, &cause))?;
    file.commit()
}

fn is_graph(path: &Path) -> bool {
    const START: &[u8] = b"digraph {\n  compound=true;\n  node [shape=box];\n";
    let mut start = [0; START.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == START
}
