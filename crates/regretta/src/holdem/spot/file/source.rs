//! The text of a spot file: its lines, and its TOML values as the types that a spot needs.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::holdem::cards::is_blank;
use crate::message::{COMMA_HINT, is_curly_quote, is_within_number, quote, shorten};
use crate::{Error, Result};

/// How much of a line that does not parse a message shows.
const SHOWN_CHARACTERS: usize = 60;

pub(super) type Value<'a> = Spanned<DeValue<'a>>;

#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub text: &'a str,
    /// What messages call the file.
    pub origin: &'a str,
    /// The offset of each line break of the text. A file may have thousands of locks, and each notes its line.
    pub line_breaks: &'a [usize],
}

impl<'a> Source<'a> {
    pub(super) fn parse(self) -> Result<DeTable<'a>> {
        // The parser does not meet its errors in the order of the text, and the later often follow from the first.
        let (top, errors) = DeTable::parse_recoverable(self.text);
        let Some(error) =
            errors.iter().min_by_key(|error| error.span().map_or(usize::MAX, |span| span.start))
        else {
            return Ok(top.into_inner());
        };
        let line = self.line_at(error.span().map_or(0, |span| span.start));
        let text = self.text.lines().nth(line - 1).unwrap_or_default();
        let (shown, cause, hint) = (shorten(text.trim(), SHOWN_CHARACTERS), error.message(), hint(text));
        Err(self.at_line(line, Error::input(format!("not valid TOML at `{shown}`: {cause}{hint}"))))
    }

    pub(super) fn line<T>(self, value: &Spanned<T>) -> usize {
        self.line_at(value.span().start)
    }

    fn line_at(self, offset: usize) -> usize {
        1 + self.line_breaks.partition_point(|&at| at < offset)
    }

    /// The line of what follows `before` in the string `value`, which may run over several lines.
    pub(super) fn line_within(self, value: &Value<'_>, before: &str) -> usize {
        // Quotes and the ends of lines differ between the file and the string; the rest is in both.
        let counts = |c: &char| !c.is_whitespace() && !matches!(c, '"' | '\'' | '\\');
        let written = self.text.get(value.span()).unwrap_or_default();
        let found =
            written.char_indices().filter(|(_, c)| counts(c)).nth(before.chars().filter(counts).count());
        self.line_at(value.span().start + found.map_or(0, |(offset, _)| offset))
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
            _ => self.refuse(
                value,
                format!("`{key}` is {}; write a plain number, such as 200 or 5.5", quote(&word)),
            ),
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
        let name = shorten(name, SHOWN_CHARACTERS);
        let lower = name.to_lowercase();
        let likeness = |other: &str| strsim::jaro_winkler(&lower, other);
        let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or(&"");
        let all = known.join(", ");
        self.refuse(key, format!("unknown key `{name}`; did you mean `{nearest}`? The keys here are {all}"))
    }
}

/// Advice to end a message with, if a word processor or a country's way with numbers has spoilt a line.
fn hint(line: &str) -> String {
    let unquoted: String = line.split(['"', '\'']).step_by(2).collect();
    if let Some(blank) = unquoted.chars().find(|&c| is_blank(c) && !c.is_ascii()) {
        format!("; write a plain space in place of the invisible U+{:04X}", u32::from(blank))
    } else if line.contains(is_curly_quote) {
        "; write straight quotes in place of the curly ones".into()
    } else if !line.contains('[') && [b',', b' '].into_iter().any(|byte| is_within_number(byte, &unquoted)) {
        COMMA_HINT.into()
    } else {
        String::new()
    }
}

/// The items of a list, or the value itself.
pub(super) fn items<'v, 'a>(value: &'v Value<'a>) -> &'v [Value<'a>] {
    match value.get_ref() {
        DeValue::Array(items) => items,
        _ => std::slice::from_ref(value),
    }
}
