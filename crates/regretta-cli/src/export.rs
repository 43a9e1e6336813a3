//! `regretta export`

use std::fs::File;
use std::io;
use std::path::Path;

use regretta::GameTree;
use regretta::holdem::Spot;

use crate::arguments::Export;
use crate::failure::{BAD_INPUT, Failure, OTHER};
use crate::text;

pub(crate) fn run(arguments: &Export) -> Result<(), Failure> {
    let path = &arguments.out;
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("efg")) {
        return Err(Failure::new(
            BAD_INPUT,
            format!("{}: a game is exported as .efg; name such a file", path.display()),
        ));
    }
    let (source, limits) = (&arguments.source, arguments.memory.limits());
    let game = if Spot::is_spot_file(source) {
        let spot = Spot::load(source, &limits)?;
        spot.warnings()
            .iter()
            .for_each(|warning| text::warn(&source.to_string_lossy(), &text::printable(warning)));
        spot.to_game_tree(&limits)?
    } else {
        GameTree::inspect(source, &limits)?
    };
    write_whole(path, |file| game.write_efg(file))
        .map_err(|error| Failure::new(OTHER, format!("{}: cannot write the file: {error}", path.display())))
}

/// Puts the file in place only once it is complete, so that a failure leaves an older one as it was.
fn write_whole(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    // A rename would replace a symbolic link, and not the file that it leads to.
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // A file that the library makes itself is private to its owner; this one gets the usual permissions.
    let mut draft =
        tempfile::Builder::new().prefix(".regretta-").make_in(folder, |name| File::create_new(name))?;
    write(draft.as_file_mut())?;
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    Ok(())
}
