//! The library's one error type.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something failed. It displays as a message for the user: the thing, the place and the way out.
#[derive(Debug, Clone)]
pub struct Error(pub(crate) Box<Details>);

/// What an [`Error`] holds. It crosses between ranks whole.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Details {
    kind: ErrorKind,
    /// All that it displays.
    text: String,
    /// Its place, and the offset in `text` of the message that follows the place.
    location: Option<(Location, usize)>,
    /// Where `text` names options, in order. Each range takes in the backticks.
    options: Vec<Range<usize>>,
}

/// Where in its input an [`Error`] lies. What is not known is `None`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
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
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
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
        self.0.kind
    }

    /// Its place, if it lies at a key of a spot or on a line of a file.
    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref().map(|(location, _)| location)
    }

    /// What it displays after its [`location`](Self::location).
    pub fn message(&self) -> &str {
        &self.0.text[self.0.location.as_ref().map_or(0, |&(_, start)| start)..]
    }

    /// Returns its text with a front end's spelling of each option that it names. `spell` gets a name such as `out`,
    /// `overwrite` or `time_limit`, which the error itself displays in backticks.
    ///
    /// ```
    /// let mut job = regretta::job::Job::default();
    /// job.out = Some("a.rgt".into());
    /// let error = job.queue(["kuhn_poker", "leduc_poker"]).unwrap_err();
    /// assert!(error.to_string().starts_with("`out` names one file"));
    /// assert!(error.spell_options(|name| format!("--{name}")).starts_with("--out names one file"));
    /// ```
    pub fn spell_options(&self, spell: impl Fn(&str) -> String) -> String {
        let mut text = self.0.text.clone();
        for option in self.0.options.iter().rev() {
            text.replace_range(option.clone(), &spell(self.0.text[option.clone()].trim_matches('`')));
        }
        text
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, text: message.into(), location: None, options: Vec::new() }))
    }

    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    pub(crate) fn limit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    /// Appends text.
    pub(crate) fn text(mut self, text: &str) -> Self {
        self.0.text.push_str(text);
        self
    }

    /// Appends the name of an option, which each front end [spells](Self::spell_options) its own way.
    pub(crate) fn option(mut self, name: &str) -> Self {
        let start = self.0.text.len();
        self.0.text.push_str(&format!("`{name}`"));
        self.0.options.push(start..self.0.text.len());
        self
    }

    /// Puts some context, such as `cannot lock`, in front of the text. A location stays as it is.
    pub(crate) fn at(self, context: impl fmt::Display) -> Self {
        self.prefixed(&format!("{context}: "))
    }

    /// Puts `prefix` in front of the text.
    pub(crate) fn prefixed(mut self, prefix: &str) -> Self {
        self.0.text.insert_str(0, prefix);
        if let Some((_, start)) = &mut self.0.location {
            *start += prefix.len();
        }
        for option in &mut self.0.options {
            *option = option.start + prefix.len()..option.end + prefix.len();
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
    pub(crate) fn located(self, location: Location, prefix: &str) -> Self {
        let mut error = self.prefixed(prefix);
        error.0.location = Some((location, prefix.len()));
        error
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.text)
    }
}

impl std::error::Error for Error {}

#[test]
fn only_options_are_spelled_wherever_they_stand() {
    let error = Error::input("`out` had ").option("rule").text(" cfr; add ").option("out").at("é.rgt");
    assert_eq!(error.to_string(), "é.rgt: `out` had `rule` cfr; add `out`");
    assert_eq!(error.spell_options(|name| format!("--{name}")), "é.rgt: `out` had --rule cfr; add --out");
}
