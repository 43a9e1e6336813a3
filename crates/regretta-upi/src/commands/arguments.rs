//! Reads the arguments of a command. They count from 0.

use std::path::Path;
use std::str::FromStr;

use regretta::Player;
use regretta::holdem::Street;

use crate::Files;
use crate::names::Node;
use crate::reply::{INCORRECT_ARGUMENT, INCORRECT_PLAYER, Refusal, Result};
use crate::session::Session;

pub(crate) struct Arguments<'a> {
    pub command: &'static str,
    pub words: &'a [&'a str],
    /// The whole line, with the command.
    pub line: &'a str,
}

impl Arguments<'_> {
    pub(super) fn word(&self, index: usize) -> Result<&str> {
        Ok(self.words.get(index).ok_or(INCORRECT_ARGUMENT)?)
    }

    /// Returns the line as it was written from one argument on. Those before it must have no quotes.
    pub(super) fn text_from(&self, index: usize) -> &str {
        (0..=index).fold(self.line, |rest, _| {
            rest.split_once(char::is_whitespace).map_or("", |(_, rest)| rest.trim_start())
        })
    }

    pub(super) fn parsed<T: FromStr>(&self, index: usize) -> Result<T> {
        Ok(self.word(index)?.parse().map_err(|_| INCORRECT_ARGUMENT)?)
    }

    /// Reads a finite number from 0 up.
    pub(super) fn amount(&self, index: usize) -> Result<f64> {
        Ok(Some(self.parsed(index)?)
            .filter(|amount: &f64| amount.is_finite() && *amount >= 0.0)
            .ok_or(INCORRECT_ARGUMENT)?)
    }

    /// Reads all arguments from one on, which must be `count` numbers.
    pub(super) fn numbers(&self, first: usize, count: usize) -> Result<Vec<f64>> {
        let given = self.words.len().saturating_sub(first);
        if given != count {
            return Err(Refusal::argument(format!("it takes {count} numbers here, and has {given}")));
        }
        (first..first + count).map(|index| self.parsed(index)).collect()
    }

    pub(super) fn player(&self, index: usize) -> Result<Player> {
        let word = self.word(index)?;
        Ok(Player(
            ["OOP", "IP"].iter().position(|name| name.eq_ignore_ascii_case(word)).ok_or(INCORRECT_PLAYER)?,
        ))
    }

    /// Reads `turn` or `turns`.
    pub(super) fn street(&self, index: usize) -> Result<Street> {
        self.word(index)?.trim_end_matches(['s', 'S']).parse().map_err(Refusal::argument)
    }

    pub(super) fn node(&self, index: usize, session: &mut Session) -> Result<Node> {
        Node::find(session.tree()?.spot(), self.word(index)?)
    }

    /// Reads a node at which somebody acts.
    pub(super) fn decision(&self, index: usize, session: &mut Session) -> Result<Node> {
        let node = self.node(index, session)?;
        node.player().and(Ok(node))
    }

    pub(super) fn line(&self, index: usize, session: &mut Session) -> Result<Node> {
        Node::find_line(session.tree()?.spot(), self.word(index)?)
    }

    /// Reads a line at whose end somebody acts.
    pub(super) fn line_to_decision(&self, index: usize, session: &mut Session) -> Result<Node> {
        let line = self.line(index, session)?.past_card()?;
        line.player().and(Ok(line))
    }

    /// Reads the path that comes first, and returns it with the argument that follows, which must be one of `options`. So the
    /// first part of a path with spaces is never taken for the whole.
    pub(super) fn path(&self, options: &[&str], session: &Session) -> Result<(&Path, Option<&str>)> {
        match self.words {
            _ if session.files == Files::Refused => Err("files are not allowed here".into()),
            [path] => Ok((Path::new(path), None)),
            [path, option] if options.contains(option) => Ok((Path::new(path), Some(option))),
            [] => Err(INCORRECT_ARGUMENT.into()),
            _ => Err(Refusal::argument(
                "an option is not known, or a path with spaces lacks its double quotes",
            )),
        }
    }
}
