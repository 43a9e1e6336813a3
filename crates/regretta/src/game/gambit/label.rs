//! The text between a label's quotes.
//!
//! Gambit 16.7 refuses a label unless it is printable ASCII with single spaces inside, and it misreads the
//! `\\` that it writes for a backslash. It passes `\u00e9` through untouched, so that spelling carries all
//! such characters.

use std::borrow::Cow;
use std::fmt::{self, Display, Write};

/// The label that `raw` spells. A backslash that starts no escape stays, as in LaTeX's `\neg`.
pub(super) fn unescape(raw: &str) -> String {
    let mut label = String::with_capacity(raw.len());
    let mut rest = raw;
    while let Some(at) = memchr::memchr2(b'\\', b'\r', rest.as_bytes()) {
        label.push_str(&rest[..at]);
        rest = &rest[at..];
        let (character, length) = match rest.as_bytes() {
            [b'\r', b'\n', ..] => ('\n', 2),
            [b'\r', ..] => ('\n', 1),
            [_, b'"', ..] => ('"', 2),
            [_, b'\\', ..] => ('\\', 2),
            [_, b'u', ..] => code_point(rest, 4).unwrap_or(('\\', 1)),
            [_, b'U', ..] => code_point(rest, 8).unwrap_or(('\\', 1)),
            _ => ('\\', 1),
        };
        label.push(character);
        rest = &rest[length..];
    }
    label + rest
}

/// The character that `escape` starts with, and the length of its spelling.
fn code_point(escape: &str, digits: usize) -> Option<(char, usize)> {
    let hex = escape.get(2..2 + digits).filter(|hex| !hex.starts_with('+'))?;
    Some((char::from_u32(u32::from_str_radix(hex, 16).ok()?)?, 2 + digits))
}

/// The names of a list of actions, in which an action without a label goes by its number.
pub(super) fn or_numbers<'a>(labels: &'a [Cow<'_, str>]) -> impl Iterator<Item = Cow<'a, str>> {
    labels.iter().zip(1usize..).map(|(label, number)| {
        if label.is_empty() { Cow::Owned(number.to_string()) } else { Cow::Borrowed(label.as_ref()) }
    })
}

/// Displays a label in quotes, on one line and in a form that Gambit accepts.
pub(super) struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = self.0;
        f.write_char('"')?;
        let mut written = 0;
        for (at, character) in label.char_indices() {
            let plain = match character {
                '"' | '\\' => false,
                ' ' => at > 0 && label.as_bytes().get(at + 1).is_some_and(|&next| next != b' '),
                _ => character.is_ascii_graphic(),
            };
            if plain {
                continue;
            }
            f.write_str(&label[written..at])?;
            written = at + character.len_utf8();
            match character {
                '"' => f.write_str("\\\"")?,
                ..='\u{ffff}' => write!(f, "\\u{:04x}", u32::from(character))?,
                _ => write!(f, "\\U{:08x}", u32::from(character))?,
            }
        }
        f.write_str(&label[written..])?;
        f.write_char('"')
    }
}
