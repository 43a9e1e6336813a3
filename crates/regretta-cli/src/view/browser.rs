//! Starts the user's browser. Other users can read its arguments, so it is given a private file that leads to the
//! address.

use std::io::{self, Write};
use std::path::PathBuf;

use tempfile::TempPath;

/// Returns the file, which is removed when it is dropped.
pub(super) fn open(address: &str) -> io::Result<TempPath> {
    let mut file = tempfile::Builder::new().prefix("regretta-view-").suffix(".html").tempfile_in(folder())?;
    write!(
        file,
        "<!doctype html>\n<meta charset=\"utf-8\">\n<title>Regretta</title>\n\
         <meta http-equiv=\"refresh\" content=\"0; url={address}\">\n<a href=\"{address}\">Open the viewer</a>\n"
    )?;
    let path = file.into_temp_path();
    open::that_detached(&path)?;
    Ok(path)
}

/// A browser that is a snap, as Ubuntu's is, can read neither the temporary folder nor hidden ones.
fn folder() -> PathBuf {
    match etcetera::home_dir() {
        Ok(home) if home.join("snap").is_dir() => home,
        _ => std::env::temp_dir(),
    }
}
