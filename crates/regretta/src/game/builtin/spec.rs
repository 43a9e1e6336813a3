//! The syntax of a game string: `name` or `name(parameter=value,...)`.

use std::fmt;

use crate::message::shorten;
use crate::{Error, Result};

/// A wrapper, a game and a list take three levels. One more lets a wrapper too many get its own message.
const MAX_NESTING: usize = 4;
/// How many characters of the user's text a message repeats.
const QUOTED_CHARS: usize = 80;

/// A game string taken apart, with no meaning given to the parts yet.
pub(super) struct Spec<'a> {
    pub name: &'a str,
    /// Each parameter and its value, in the order given.
    pub arguments: Vec<(&'a str, &'a str)>,
}

impl<'a> Spec<'a> {
    pub(super) fn parse(text: &'a str) -> Result<Self> {
        let text = text.trim();
        let flaw = |cause: String| Error::input(cause).at(quoted(text));
        let Some((name, _)) = text.split_once('(') else {
            return split(text).map(|_| Self { name: text, arguments: Vec::new() }).map_err(flaw);
        };
        let arguments = match split(text).map_err(flaw)?[..] {
            [""] => Vec::new(),
            ref items => items.iter().map(|item| argument(item).map_err(flaw)).collect::<Result<_>>()?,
        };
        Ok(Self { name: name.trim_end(), arguments })
    }
}

/// Shows the string without its spaces.
impl fmt::Display for Spec<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)?;
        if self.arguments.is_empty() {
            return Ok(());
        }
        let joined =
            |(key, value): &(&str, &str)| format!("{key}={}", value.replace(char::is_whitespace, ""));
        write!(f, "({})", self.arguments.iter().map(joined).collect::<Vec<_>>().join(","))
    }
}

/// Checks the brackets of `text`, and splits what lies within the outer pair at the commas of that level.
fn split(text: &str) -> Result<Vec<&str>, String> {
    let mut open = Vec::new();
    let mut items = Vec::new();
    let mut start = 0;
    for (at, symbol) in text.char_indices() {
        match (symbol, &open[..]) {
            ('(' | '[', _) if open.len() == MAX_NESTING => {
                return Err("the brackets are nested too deeply".into());
            }
            ('(', []) => {
                open.push(symbol);
                start = at + 1;
            }
            ('(' | '[', _) => open.push(symbol),
            (',', ['(']) => {
                items.push(text[start..at].trim());
                start = at + 1;
            }
            (')', ['(']) => {
                let rest = text[at + 1..].trim_start();
                if !rest.is_empty() {
                    return Err(format!("{} follows the closing bracket; remove it", quoted(rest)));
                }
                items.push(text[start..at].trim());
                open.pop();
            }
            (')', [.., '(']) | (']', [.., '[']) => drop(open.pop()),
            (')' | ']', []) => return Err(format!("unbalanced brackets: `{symbol}` closes nothing")),
            (')' | ']', [.., last]) => {
                return Err(format!("unbalanced brackets: `{last}` is closed by `{symbol}`"));
            }
            _ => {}
        }
    }
    match open.last() {
        Some(last) => Err(format!("unbalanced brackets: `{last}` is never closed")),
        None => Ok(items),
    }
}

fn argument(item: &str) -> Result<(&str, &str), String> {
    match item.split_once('=') {
        Some((key, value)) if !key.is_empty() && !value.is_empty() => {
            Ok((key.trim_end(), value.trim_start()))
        }
        _ if item.is_empty() => Err("there is a comma too many".into()),
        _ => Err(format!("expected `parameter=value`, found {}", quoted(item))),
    }
}

/// The user's text for a message: on one line, in backticks, and cut short if it is long.
pub(super) fn quoted(text: &str) -> String {
    format!("`{}`", shorten(text, QUOTED_CHARS).replace(char::is_control, " "))
}
