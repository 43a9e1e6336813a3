//! From the bytes of a file that a person saved to its text.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

/// The text of a file or a pipe, with every line ending in `\n`.
///
/// # Errors
///
/// If it cannot be read, is not plain text, or has more than so many `mebibytes`, past which it is not read.
pub fn read_text(path: &Path, mebibytes: u64) -> io::Result<String> {
    let (mut bytes, most) = (Vec::new(), mebibytes << 20);
    if File::open(path)?.take(most + 1).read_to_end(&mut bytes)? as u64 > most {
        return Err(io::Error::other(format!("it is over {mebibytes} MiB, which is the limit for its kind")));
    }
    let text = decode(&bytes);
    if text.contains('\0') {
        return Err(io::Error::other(
            "it is not text, or is UTF-16 without a byte order mark; save it as UTF-8",
        ));
    }
    if text.starts_with(r"{\rtf") {
        return Err(io::Error::other("it is rich text; save it as plain text"));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// What a byte order mark names, or else UTF-8, which is not copied. A line that is not UTF-8 is Windows-1252, which
/// covers Latin-1.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    if Encoding::for_bom(bytes).is_some() || str::from_utf8(bytes).is_ok() {
        return UTF_8.decode(bytes).0;
    }
    // No byte becomes more than three.
    let mut text = String::with_capacity(bytes.iter().map(|byte| if byte.is_ascii() { 1 } else { 3 }).sum());
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        match str::from_utf8(line) {
            Ok(line) => text.push_str(line),
            Err(_) => {
                text.extend(line.chunks(4096).map(|part| WINDOWS_1252.decode_without_bom_handling(part).0))
            }
        }
    }
    text.into()
}

/// The line, from 1, of a byte of `text`. Lines end in LF, CRLF or CR.
pub(crate) fn line_of(text: &str, offset: usize) -> usize {
    let before = &text.as_bytes()[..offset.min(text.len())];
    let count = |byte| memchr::memchr_iter(byte, before);
    1 + count(b'\n').count() + count(b'\r').filter(|&at| text.as_bytes().get(at + 1) != Some(&b'\n')).count()
}
