//! PioSOLVER's ways to describe a spot. [`SpotConfig::load`](crate::holdem::SpotConfig::load) reads its files, and
//! [`Spot::to_pio_script`](crate::holdem::Spot::to_pio_script) writes one. A [`Setup`] takes its commands one by one.

// PioViewer saves a `header`, from which its `rules` make a tree. A `file` may go on with commands for a `setup`, whose `lines`
// list the tree instead. `script` writes such a file.
mod file;
mod header;
mod lines;
mod rules;
mod script;
mod setup;

use std::io;
use std::path::Path;

pub(super) use self::file::read;
pub(super) use self::header::is_known_key;
pub use self::script::Script;
pub use self::setup::{Effect, Setup};
use crate::disk::read_text;
use crate::{Error, Result};

/// A script may repeat a tree for each of the 1,755 flops.
const MOST_SCRIPT_MEBIBYTES: u64 = 256;

/// Reads the text of a script, in whichever encoding it was saved. Each line ends in `\n`.
///
/// # Errors
///
/// If the file cannot be read, is no plain file, or is over 256 MiB.
pub fn read_script(path: impl AsRef<Path>) -> Result<String> {
    let path = path.as_ref();
    // Opening a pipe would wait for its writer.
    let text = if path.is_file() {
        read_text(path, MOST_SCRIPT_MEBIBYTES)
    } else {
        Err(io::Error::other("it is no plain file"))
    };
    text.map_err(|cause| Error::input(format!("cannot read the file: {cause}")).at(path.display()))
}

/// The commands that no other program has.
pub(super) const OWN_COMMANDS: [&str; 4] = ["set_range", "set_eff_stack", "add_line", "add_preflop_line"];
