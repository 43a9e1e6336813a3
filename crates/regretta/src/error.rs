//! The library's one error type.

use std::fmt;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something failed. It displays as a message for the user: the thing, the place and the way out.
#[derive(Debug, Clone)]
pub struct Error {
    kind: ErrorKind,
    /// All that it displays.
    text: String,
    /// Its place, and the offset in `text` of the message that follows the place.
    location: Option<Box<(Location, usize)>>,
}

/// Where in its input an [`Error`] lies. What is not known is `None`.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Location {
    /// The path of a spot's key, such as `river.oop.bet[1]`. The items of a list count from 0.
    pub key: Option<String>,
    /// The file, as messages name it.
    pub file: Option<String>,
    /// The line of the file, from 1.
    pub line: Option<usize>,
    /// The character of that line, from 1.
    pub column: Option<usize>,
}

/// The broad cause of an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A game, a file or an option is not valid, or an input file cannot be read.
    Input,
    /// The game is past the history limit or the memory limit.
    Limit,
    /// The GPU is missing or failed.
    Device,
    /// The operating system refused something else, such as a thread or a write to a file.
    System,
    /// The caller broke off work that has no partial result.
    Interrupted,
}

impl Error {
    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Its place, if it lies at a key of a spot or on a line of a file.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_deref().map(|(location, _)| location)
    }

    /// What it displays after its [`location`](Self::location).
    pub fn message(&self) -> &str {
        &self.text[self.location.as_deref().map_or(0, |&(_, start)| start)..]
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, text: message.into(), location: None }
    }

    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    pub(crate) fn limit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    /// Puts some context, such as `cannot lock`, in front of the text. A location stays as it is.
    pub(crate) fn at(mut self, context: impl fmt::Display) -> Self {
        let prefix = format!("{context}: ");
        self.text.insert_str(0, &prefix);
        if let Some((_, start)) = self.location.as_deref_mut() {
            *start += prefix.len();
        }
        self
    }

    /// Gives it a place in a file, which displays as `range.txt:3` or, with a column, as `game.efg:3:14`.
    pub(crate) fn in_file(self, file: impl fmt::Display, line: usize, column: Option<usize>) -> Self {
        let prefix = match column {
            Some(column) => format!("{file}:{line}:{column}: "),
            None => format!("{file}:{line}: "),
        };
        self.located(Location { key: None, file: Some(file.to_string()), line: Some(line), column }, &prefix)
    }

    /// Gives it a location, which displays as `prefix`. An earlier one becomes part of the message.
    pub(crate) fn located(mut self, location: Location, prefix: &str) -> Self {
        self.text.insert_str(0, prefix);
        self.location = Some(Box::new((location, prefix.len())));
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl std::error::Error for Error {}
