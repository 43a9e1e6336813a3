//! Advice for a file that was refused because it is not plain text.

use crate::Error;

/// Replaces a parser's `error` by what is wrong with the file `origin` as a whole, if anything is.
pub(super) fn or_not_plain_text(error: Error, origin: &str, text: &str) -> Error {
    let cause = if text.contains('\0') {
        "it is not text, or is UTF-16 without a byte order mark; save it as UTF-8"
    } else if text.starts_with(r"{\rtf") {
        "it is rich text; save it as plain text"
    } else {
        return error;
    };
    Error::input(cause).at(origin)
}
