//! Makes the library's labels and messages fit to print.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

/// Spells out control characters, so that a label from a file cannot steer the terminal.
pub fn printable(label: &str) -> Cow<'_, str> {
    if !label.contains(steers) {
        return label.into();
    }
    let escape = |c: char| if steers(c) { c.escape_default().to_string() } else { c.into() };
    label.chars().map(escape).collect::<String>().into()
}

/// Writes compact JSON, with an escape for each character that [`printable`] spells out. JSON itself asks for that only
/// of ASCII's controls. Nothing is buffered, so a long list can come from an iterator.
///
/// # Errors
///
/// If `out` fails, or `value` has no form in JSON.
pub fn write_json(out: impl Write, value: &impl Serialize) -> io::Result<()> {
    Ok(value.serialize(&mut Serializer::with_formatter(out, Escaping))?)
}

struct Escaping;

impl Formatter for Escaping {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, fragment: &str) -> io::Result<()> {
        let mut rest = fragment;
        while let Some((at, c)) = rest.char_indices().find(|&(_, c)| steers(c)) {
            write!(out, "{}\\u{:04x}", &rest[..at], u32::from(c))?;
            rest = &rest[at + c.len_utf8()..];
        }
        out.write_all(rest.as_bytes())
    }
}

fn steers(c: char) -> bool {
    // The two ranges turn the direction of the text around.
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
