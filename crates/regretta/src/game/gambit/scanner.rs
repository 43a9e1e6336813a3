//! Reads the words, labels and lists of both formats, and words the errors about them.
//!
//! Places are byte offsets; lines and columns are counted only for an error. Commas count as blanks, so a
//! decimal comma makes two numbers of one. Every list of numbers has a known length, which catches that.

use std::borrow::Cow;
use std::fmt::Display;

use super::{label, number};
use crate::disk::line_of;
use crate::message::{COMMA_HINT, comma_hint, is_curly_quote, shorten};
use crate::{Error, Limits, Result};

/// How many characters of a stray word a message shows.
const SHOWN_CHARACTERS: usize = 32;
/// An upper estimate of the memory behind one entry of a list of players or actions.
const LIST_ENTRY_BYTES: usize = 128;

#[derive(Clone)]
pub(super) struct Scanner<'a> {
    text: &'a str,
    /// It is always on a character boundary, since every delimiter is ASCII.
    offset: usize,
    origin: &'a str,
    limits: Limits,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(text: &'a str, origin: &'a str, limits: Limits) -> Self {
        Self { text, offset: 0, origin, limits }
    }

    /// Returns another scanner of the same text, at an offset that this one gave.
    pub(super) fn at(&self, offset: usize) -> Self {
        Self { offset, ..*self }
    }

    /// Skips blanks and gives the offset of what comes next.
    pub(super) fn next_offset(&mut self) -> usize {
        while self.text.as_bytes().get(self.offset).is_some_and(|&byte| is_blank(byte)) {
            self.offset += 1;
        }
        self.offset
    }

    /// Returns the first byte of what comes next.
    pub(super) fn peek(&mut self) -> Option<u8> {
        self.text.as_bytes().get(self.next_offset()).copied()
    }

    /// Whether the whole text is blank.
    pub(super) fn is_empty(&self) -> bool {
        self.at(0).peek().is_none()
    }

    /// Returns the text read since `start`.
    pub(super) fn since(&self, start: usize) -> &'a str {
        &self.text[start..self.offset]
    }

    /// Skips a brace if it comes next.
    pub(super) fn brace(&mut self, brace: u8) -> bool {
        let found = self.peek() == Some(brace);
        if found {
            self.offset += 1;
        }
        found
    }

    /// Skips the `{` of a list of `items`.
    pub(super) fn open(&mut self, items: &str) -> Result<()> {
        if self.brace(b'{') { Ok(()) } else { Err(self.expected(format_args!("`{{` before the {items}"))) }
    }

    /// Skips a word, in either case, if it comes next.
    pub(super) fn keyword(&mut self, keyword: &str) -> bool {
        let found = self.peek_word().eq_ignore_ascii_case(keyword);
        if found {
            self.offset += keyword.len();
        }
        found
    }

    /// Skips a repeat of the `length` bytes at `earlier` if it comes next.
    pub(super) fn repeats(&mut self, earlier: usize, length: usize) -> bool {
        let bytes = self.text.as_bytes();
        let found = bytes[self.next_offset()..].starts_with(&bytes[earlier..][..length]);
        if found {
            self.offset += length;
        }
        found
    }

    /// Reads a whole number without a sign.
    pub(super) fn integer(&mut self, what: &str) -> Result<u64> {
        let word = self.peek_word();
        let integer = word.parse().map_err(|_| self.expected(what))?;
        self.offset += word.len();
        Ok(integer)
    }

    /// Reads a finite number, and gives its spelling too.
    pub(super) fn number(&mut self, what: &str) -> Result<(f64, &'a str)> {
        let word = self.peek_word();
        let value = number::value(word).ok_or_else(|| self.expected(what))?;
        if !value.is_finite() {
            return Err(self.error(self.offset, format_args!("`{}` is not a finite number", shown(word))));
        }
        self.offset += word.len();
        Ok((value, word))
    }

    /// Reads a label in quotes.
    pub(super) fn label(&mut self, what: impl Display) -> Result<Cow<'a, str>> {
        self.optional_label()?.ok_or_else(|| self.expected(what))
    }

    /// Reads a label in quotes if one comes next.
    pub(super) fn optional_label(&mut self) -> Result<Option<Cow<'a, str>>> {
        if self.peek() != Some(b'"') {
            return Ok(None);
        }
        let start = self.offset + 1;
        let mut end = start;
        let mut plain = true;
        loop {
            match self.text.as_bytes().get(end) {
                Some(b'"') => break,
                Some(b'\\') => {
                    end += 2;
                    plain = false;
                }
                Some(b'\r') => {
                    end += 1;
                    plain = false;
                }
                Some(_) => end += 1,
                None => {
                    return Err(self.error(self.offset, "the file ends before this label's closing quote"));
                }
            }
        }
        self.offset = end + 1;
        let raw = &self.text[start..end];
        Ok(Some(if plain { raw.into() } else { label::unescape(raw).into() }))
    }

    /// Reads the labels of `items` in braces.
    pub(super) fn labels(&mut self, items: &str) -> Result<Vec<Cow<'a, str>>> {
        self.open(items)?;
        let mut labels = Vec::new();
        while !self.brace(b'}') {
            labels.push(self.label(format_args!("a name in quotes, or `}}` after the {items}"))?);
            self.check_list(labels.len())?;
        }
        Ok(labels)
    }

    /// Appends to `payoffs` one for each player, and skips the `}` that follows them.
    pub(super) fn payoffs(&mut self, players: usize, payoffs: &mut Vec<f64>) -> Result<()> {
        let start = self.next_offset();
        let mut count = 0;
        while !self.brace(b'}') {
            let (payoff, _) = self.number("a payoff or `}`")?;
            if count < players {
                payoffs.push(payoff);
            }
            count += 1;
        }
        if count == players {
            return Ok(());
        }
        let hint = if count > players { self.comma_hint(start) } else { "" };
        Err(self.error(
            start,
            format_args!("expected one payoff for each player, so {players}, found {count}{hint}"),
        ))
    }

    /// Returns advice to end a message with, if a comma since `start` may be part of a number.
    pub(super) fn comma_hint(&self, start: usize) -> &'static str {
        comma_hint(self.since(start))
    }

    /// Refuses a list whose entries, which take more memory than their text, are past the limit.
    pub(super) fn check_list(&self, entries: usize) -> Result<()> {
        self.check_memory(entries.saturating_mul(LIST_ENTRY_BYTES))
    }

    pub(super) fn check_memory(&self, bytes: usize) -> Result<()> {
        self.limits.check_memory("at least", bytes as u64).map_err(|error| self.locate(self.offset, error))
    }

    /// Makes the error for finding something other than `what` next.
    #[cold]
    pub(super) fn expected(&mut self, what: impl Display) -> Error {
        let word = self.peek_word();
        let found = match self.peek() {
            None => "the end of the file".into(),
            Some(b'"') => "a label in quotes".into(),
            Some(brace @ (b'{' | b'}')) => format!("`{}`", char::from(brace)),
            Some(_) => format!("`{}`", shown(word)),
        };
        let hint = match (&self.text.as_bytes()[..self.offset], word.chars().next()) {
            (_, Some(first)) if first == '\'' || is_curly_quote(first) => {
                "; put labels in straight double quotes"
            }
            _ if word.contains(char::is_whitespace) => "; write a plain space in place of the no-break one",
            (_, Some('−' | '–' | '—')) => "; write a minus sign as `-`",
            ([.., b'0'..=b'9', b','], Some('0'..='9')) => COMMA_HINT,
            ([.., b'"'], Some(_)) => "; look before it for a missing quote, or for one that should be `\\\"`",
            _ if word.contains('\0') => "; save the game as UTF-8 text",
            _ => "",
        };
        self.error(self.offset, format_args!("expected {what}, found {found}{hint}"))
    }

    #[cold]
    pub(super) fn error(&self, offset: usize, cause: impl Display) -> Error {
        self.locate(offset, Error::input(cause.to_string()))
    }

    /// Gives an error the file, line and column of `offset` as its location.
    #[cold]
    pub(super) fn locate(&self, offset: usize, error: Error) -> Error {
        let before = &self.text[..offset];
        let column = before.chars().rev().take_while(|character| !matches!(character, '\n' | '\r')).count();
        error.in_file(self.origin, self.line(offset), Some(column + 1))
    }

    pub(super) fn line(&self, offset: usize) -> usize {
        line_of(self.text, offset)
    }

    /// Returns the text up to the next blank, brace or quote. It may be empty.
    fn peek_word(&mut self) -> &'a str {
        let rest = &self.text[self.next_offset()..];
        let end = rest.bytes().position(|byte| is_blank(byte) || matches!(byte, b'{' | b'}' | b'"'));
        &rest[..end.unwrap_or(rest.len())]
    }
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b',' | b'\t'..=b'\r')
}

/// Returns the start of a word, with invisible characters spelled out.
fn shown(word: &str) -> String {
    shorten(word, SHOWN_CHARACTERS).escape_debug().to_string().replace("\\'", "'")
}
