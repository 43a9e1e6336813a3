//! The text of a spot file: its lines, and its TOML values as the types that a spot needs.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::{Error, Result};

/// Far more than any spot or range takes. A device or a file of another kind is not read to its end.
const MAX_BYTES: u64 = 1 << 20;
/// How much of a line that does not parse a message shows.
const SHOWN_CHARACTERS: usize = 60;

pub(super) type Value<'a> = Spanned<DeValue<'a>>;

/// Reads UTF-8, or what a byte order mark names.
pub(super) fn read(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(io::Error::other("it is over 1 MiB, which no spot or range is"));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// The line, from 1, of a byte of `text`.
pub(super) fn line_of(text: &str, offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..offset.min(text.len())]).count()
}

#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub text: &'a str,
    /// What messages call the file.
    pub origin: &'a str,
}

impl<'a> Source<'a> {
    pub(super) fn parse(self) -> Result<DeTable<'a>> {
        DeTable::parse(self.text).map(Spanned::into_inner).map_err(|error| {
            let line = line_of(self.text, error.span().map_or(0, |span| span.start));
            let text = self.text.lines().nth(line - 1).unwrap_or_default().trim();
            let shown: String = text.chars().take(SHOWN_CHARACTERS).collect();
            let more = if shown.len() < text.len() { "..." } else { "" };
            self.at_line(
                line,
                Error::input(format!("not valid TOML at `{shown}{more}`: {}", error.message())),
            )
        })
    }

    pub(super) fn line<T>(self, value: &Spanned<T>) -> usize {
        line_of(self.text, value.span().start)
    }

    /// The line of what follows `before` in the string `value`, which may run over several lines.
    pub(super) fn line_within(self, value: &Value<'_>, before: &str) -> usize {
        // Quotes and the ends of lines differ between the file and the string; the rest is in both.
        let counts = |c: &char| !c.is_whitespace() && !matches!(c, '"' | '\'' | '\\');
        let written = self.text.get(value.span()).unwrap_or_default();
        let found =
            written.char_indices().filter(|(_, c)| counts(c)).nth(before.chars().filter(counts).count());
        line_of(self.text, value.span().start + found.map_or(0, |(offset, _)| offset))
    }

    pub(super) fn at_line(self, line: usize, error: Error) -> Error {
        error.at(format_args!("{}:{line}", self.origin))
    }

    pub(super) fn at<T>(self, value: &Spanned<T>, error: Error) -> Error {
        self.at_line(self.line(value), error)
    }

    pub(super) fn refuse<T, U>(self, value: &Spanned<T>, message: impl Into<String>) -> Result<U> {
        Err(self.at(value, Error::input(message)))
    }

    pub(super) fn table<'v>(self, key: &str, value: &'v Value<'a>, example: &str) -> Result<&'v DeTable<'a>> {
        match value.get_ref() {
            DeValue::Table(table) => Ok(table),
            _ => self.refuse(value, format!("`{key}` must be a table, as in `{example}`")),
        }
    }

    /// A string, or the digits of a number.
    pub(super) fn word(self, key: &str, value: &Value<'_>) -> Result<String> {
        match value.get_ref() {
            DeValue::String(text) => Ok(text.to_string()),
            DeValue::Integer(number) if number.radix() == 10 => Ok(number.as_str().into()),
            DeValue::Float(number) => Ok(number.as_str().into()),
            other => self.refuse(
                value,
                format!("`{key}` takes text or a decimal number, not this {}", other.type_str()),
            ),
        }
    }

    /// A finite number, in quotes or not.
    pub(super) fn number(self, key: &str, value: &Value<'_>) -> Result<f64> {
        let word = self.word(key, value)?;
        match word.trim().parse::<f64>() {
            Ok(number) if number.is_finite() => Ok(number),
            _ => self.refuse(value, format!("`{key}` is `{word}`; write a plain number, such as 200 or 5.5")),
        }
    }

    /// Refuses the first key of `table` that is not among `known`. `home` tells where a key belongs that is
    /// valid elsewhere.
    pub(super) fn check_keys(
        self,
        table: &DeTable<'_>,
        known: &[&str],
        home: impl Fn(&str) -> Option<&'static str>,
    ) -> Result<()> {
        let unknown = table.keys().filter(|key| !known.contains(&key.get_ref().as_ref()));
        let Some(key) = unknown.min_by_key(|key| key.span().start) else { return Ok(()) };
        let name = key.get_ref();
        if let Some(home) = home(name) {
            return self.refuse(key, format!("`{name}` does not belong here, but {home}"));
        }
        let lower = name.to_lowercase();
        let likeness = |other: &str| strsim::jaro_winkler(&lower, other);
        let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or(&"");
        let all = known.join(", ");
        self.refuse(key, format!("unknown key `{name}`; did you mean `{nearest}`? The keys here are {all}"))
    }
}

/// The items of a list, or the value itself.
pub(super) fn items<'v, 'a>(value: &'v Value<'a>) -> &'v [Value<'a>] {
    match value.get_ref() {
        DeValue::Array(items) => items,
        _ => std::slice::from_ref(value),
    }
}
