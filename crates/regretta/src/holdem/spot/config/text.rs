//! The text of a spot file: its lines, and what is wrong with it if it is not TOML.

use std::ops::Range;
use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::Place;
use super::lenient::Value;
use crate::Result;
use crate::holdem::cards::is_blank;
use crate::message::{COMMA_HINT, is_curly_quote, is_within_number, shorten};

/// How much of a line or a key a message shows.
pub(super) const SHOWN_CHARACTERS: usize = 60;

pub(super) struct Text {
    /// What messages call the file.
    pub name: String,
    content: String,
    /// The offset of each line break. A file may have thousands of locks, each with a warning.
    line_breaks: Vec<usize>,
}

impl Text {
    pub(super) fn new(name: &str, content: &str) -> Arc<Self> {
        // Text from a web page has no-break spaces, which TOML forbids and nobody can see.
        let content = content.trim_start_matches('\u{feff}').replace('\u{a0}', " ");
        let line_breaks = memchr::memchr_iter(b'\n', content.as_bytes()).collect();
        Arc::new(Self { name: name.into(), content, line_breaks })
    }

    pub(super) fn parse(self: &Arc<Self>) -> Result<Value<'_>> {
        // The parser does not meet its errors in the order of the text, and the later often follow from the first.
        let (top, errors) = DeTable::parse_recoverable(&self.content);
        let Some(error) =
            errors.iter().min_by_key(|error| error.span().map_or(usize::MAX, |span| span.start))
        else {
            return Ok(Spanned::new(0..0, DeValue::Table(top.into_inner())));
        };
        let offset = error.span().map_or(0, |span| span.start);
        let line = self.content.lines().nth(self.line(offset) - 1).unwrap_or_default();
        let shown = shorten(line.trim(), SHOWN_CHARACTERS);
        Err(self.place(offset).refusal(format!(
            "not valid TOML at `{shown}`: {}{}",
            error.message(),
            hint(line)
        )))
    }

    /// Lists the lines that are not blank, without the spaces around them.
    pub(super) fn lines(self: &Arc<Self>) -> impl Iterator<Item = (Place, &str)> {
        let starts = [0].into_iter().chain(self.line_breaks.iter().map(|at| at + 1));
        let lines = starts.zip(self.content.split('\n').map(str::trim)).filter(|(_, line)| !line.is_empty());
        lines.map(|(offset, line)| (self.place(offset), line))
    }

    pub(super) fn place(self: &Arc<Self>, offset: usize) -> Place {
        Place { key: String::new(), text: Some(self.clone()), offset }
    }

    pub(super) fn line(&self, offset: usize) -> usize {
        1 + self.line_breaks.partition_point(|&at| at < offset)
    }

    pub(super) fn column(&self, offset: usize) -> usize {
        1 + self.slice(0..offset).chars().rev().take_while(|&c| c != '\n').count()
    }

    pub(super) fn slice(&self, span: Range<usize>) -> &str {
        self.content.get(span).unwrap_or_default()
    }

    /// The offset of what follows `before` in the string at `span`, which may run over several lines.
    pub(super) fn offset_within(&self, span: Range<usize>, before: &str) -> usize {
        // Quotes and the ends of lines differ between the file and the string; the rest is in both.
        let counts = |c: &char| !c.is_whitespace() && !matches!(c, '"' | '\'' | '\\');
        let mut written = self.slice(span.clone()).char_indices().filter(|(_, c)| counts(c));
        span.start + written.nth(before.chars().filter(counts).count()).map_or(0, |(offset, _)| offset)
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
