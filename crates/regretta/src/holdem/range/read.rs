//! Splits the text of a range into entries, and gives each combo its weight.

use super::Range;
use super::hands::{self, DASHES};
use super::weight::{self, Unit};
use crate::holdem::Combo;
use crate::holdem::cards::is_blank;
use crate::message::{is_curly_quote, quote};
use crate::{Error, Result};

/// An error, after the byte offset of its cause.
type Fault = (usize, Error);

/// A text with this many numbers that are not hands is taken for a list of weights, even a faulty one.
const FEWEST_LISTED: usize = 16;

/// Reads a range. An error comes with the byte offset in `text` of what it quotes.
pub(crate) fn parse(text: &str) -> Result<Range, (usize, Error)> {
    let mut reader = Reader { text, at: 0, group: None, given: vec![None; Combo::COUNT] };
    reader.skip_label();
    let range = if reader.is_list() { reader.list()? } else { reader.entries()? };
    if range.combos().next().is_none() {
        return Err(fault(
            0,
            "the range is empty; give some hand a weight above zero, as in `QQ+,AKs`".into(),
        ));
    }
    Ok(range)
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
    /// The `[50]` that is open.
    group: Option<Weighted<'a>>,
    /// The first entry that names each combo.
    given: Vec<Option<Weighted<'a>>>,
}

/// A piece of the text, and the weight that it gives.
#[derive(Clone, Copy)]
struct Weighted<'a> {
    at: usize,
    text: &'a str,
    weight: f64,
}

impl<'a> Reader<'a> {
    /// PioSOLVER's tree files put `#Range0#` or `#Range1#` before a range.
    fn skip_label(&mut self) {
        self.take_while(is_separator);
        let start = self.rest().get(.."#Range0#".len()).unwrap_or_default();
        if ["#Range0#", "#Range1#"].iter().any(|label| label.eq_ignore_ascii_case(start)) {
            self.at += start.len();
        }
    }

    fn is_list(&self) -> bool {
        let numbers = self.rest().split(is_separator).filter(|word| weight::number(word).is_some());
        numbers.filter(|word| hands::expand(word).is_err()).nth(FEWEST_LISTED - 1).is_some()
    }

    /// One number for each combo, in order.
    fn list(mut self) -> Result<Range, Fault> {
        // A program may print the list in brackets.
        let separates = |c| is_separator(c) || matches!(c, '[' | ']');
        let (start, mut weights) = (self.at, Vec::new());
        while self.skip_to_more(separates) {
            let (at, word) = (self.at, self.take_while(|c| !separates(c)));
            weights.push(weight::parse(word, Unit::Fraction).map_err(|error| (at, error))?);
        }
        if weights.len() != Combo::COUNT {
            let message = format!(
                "the range is a list of {} numbers; a list needs 1,326, one for each combo in PioSOLVER's order",
                weights.len()
            );
            return Err(fault(start, message));
        }
        Ok(Range { weights })
    }

    fn entries(mut self) -> Result<Range, Fault> {
        while self.skip_to_more(is_separator) {
            if self.rest().starts_with('[') { self.bracket()? } else { self.entry()? }
        }
        if let Some(Weighted { at, text, .. }) = self.group {
            let closing = quote(&text.replacen('[', "[/", 1));
            return Err(fault(at, format!("{} is never closed; put {closing} after its hands", quote(text))));
        }
        Ok(Range::from_fn(|combo| self.given[combo.index()].map_or(0.0, |entry| entry.weight)))
    }

    /// `[50]` or `[/50]`.
    fn bracket(&mut self) -> Result<(), Fault> {
        let at = self.at;
        let inside = self.take_while(|c| c != ']')[1..].trim();
        let whole = self.take_after_spaces("]");
        let text = &self.text[at..self.at];
        let refuse = |reason: String| Err(fault(at, format!("{} {reason}", quote(text))));
        if !whole {
            return refuse("has no `]`; write a group as in `[50]AA,KK[/50]`".into());
        }
        let (closes, number) = inside.strip_prefix('/').map_or((false, inside), |rest| (true, rest.trim()));
        let weight = weight::parse(number, Unit::Percent).map_err(|error| (at, error.at(quote(text))))?;
        self.group = match (self.group, closes) {
            (None, false) => Some(Weighted { at, text, weight }),
            (Some(open), true) if open.weight == weight => None,
            (None, true) => return refuse("closes no group; write one as in `[50]AA,KK[/50]`".into()),
            (Some(open), true) => {
                return refuse(format!("does not match {}; give both one weight", quote(open.text)));
            }
            (Some(open), false) => {
                let open = quote(open.text);
                return refuse(format!(
                    "can replace or multiply the weight of {open}; close that group first"
                ));
            }
        };
        Ok(())
    }

    /// Some hands, and perhaps a colon and their weight.
    fn entry(&mut self) -> Result<(), Fault> {
        let at = self.at;
        let hands = self.hands();
        if hands.is_empty() {
            let weight = quote(self.take_while(|c| !is_separator(c)));
            return Err(fault(at, format!("{weight} follows no hand; write a weight as in `AA:0.5`")));
        }
        if hands.starts_with('#') {
            let message = format!("{} starts another field of a tree file; paste one range", quote(hands));
            return Err(fault(at, message));
        }
        let combos = hands::expand(hands).map_err(|error| (at, error))?;
        let own = if self.take_after_spaces(":") { Some(self.weight(at)?) } else { None };
        let text = &self.text[at..self.at];
        let weight = match (own, self.group) {
            (Some(_), Some(group)) => {
                let (text, group) = (quote(text), quote(group.text));
                let message =
                    format!("{text} can replace or multiply the weight of {group}; move it outside");
                return Err(fault(at, message));
            }
            (own, group) => own.or(group.map(|group| group.weight)).unwrap_or(1.0),
        };
        combos.into_iter().try_for_each(|combo| self.give(combo, Weighted { at, text, weight }))
    }

    fn hands(&mut self) -> &'a str {
        let (start, in_word) = (self.at, |c| !is_separator(c) && !matches!(c, ':' | '['));
        self.take_while(in_word);
        // `QQ - 99` is a span, but `QQ+ -KK` may be meant to take hands away, so both sides need a space.
        let after_dash = self.rest().trim_start_matches(is_space).strip_prefix(DASHES);
        if let Some(rest) = after_dash.filter(|rest| rest.starts_with(is_space)) {
            self.at = self.text.len() - rest.trim_start_matches(is_space).len();
            self.take_while(in_word);
        }
        &self.text[start..self.at]
    }

    /// What follows the colon of the entry that starts at `entry`.
    fn weight(&mut self, entry: usize) -> Result<f64, Fault> {
        let in_word = |c| !is_separator(c) && c != '[';
        self.take_while(is_space);
        let at = self.at;
        self.take_while(in_word);
        self.take_after_spaces("%");
        let (word, whole) = (&self.text[at..self.at], &self.text[entry..self.at]);
        if word.is_empty() {
            let message = format!("{} has no weight after its colon; write one as in `AA:0.5`", quote(whole));
            return Err(fault(entry, message));
        }
        // In `AA:0,75` the digits after the comma would pass for a hand.
        let next = self.rest().strip_prefix(',').and_then(|rest| rest.split(|c| !in_word(c)).next());
        let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        if let Some(next) = next.filter(|next| is_digits(word) && is_digits(next.trim_end_matches('%'))) {
            let (both, decimal) = (quote(&format!("{whole},{next}")), quote(&format!("{word}.{next}")));
            if hands::expand(next).is_err() {
                return Err(fault(
                    entry,
                    format!("{both} has a decimal comma; write the weight as {decimal}"),
                ));
            } else if weight::number(word) == Some(0.0) {
                let message = format!(
                    "{both} can mean the weight {decimal}, or the weight 0 and then the hand {next}; \
                     write a decimal point, or a space after the comma"
                );
                return Err(fault(entry, message));
            }
        }
        weight::parse(word, Unit::Fraction).map_err(|error| (at, error.at(quote(whole))))
    }

    fn give(&mut self, combo: Combo, entry: Weighted<'a>) -> Result<(), Fault> {
        let first = *self.given[combo.index()].get_or_insert(entry);
        if first.weight == entry.weight {
            return Ok(());
        }
        let [earlier, later] =
            [first, entry].map(|entry| format!("{:?} from {}", entry.weight, quote(entry.text)));
        Err(fault(
            entry.at,
            format!("{combo} has two weights, {earlier} and {later}; keep it in one of them"),
        ))
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|c| !wanted(c)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    /// Returns whether any text is left.
    fn skip_to_more(&mut self, skipped: impl Fn(char) -> bool) -> bool {
        self.take_while(skipped);
        !self.rest().is_empty()
    }

    /// Moves past `mark` if it comes next on the line.
    fn take_after_spaces(&mut self, mark: &str) -> bool {
        let rest = self.rest().trim_start_matches(is_space).strip_prefix(mark);
        rest.inspect(|rest| self.at = self.text.len() - rest.len()).is_some()
    }
}

fn fault(at: usize, message: String) -> Fault {
    (at, Error::input(message))
}

/// Equilab prints a range in braces, and a spreadsheet in quotes.
fn is_separator(c: char) -> bool {
    is_blank(c) || is_curly_quote(c) || matches!(c, ',' | ';' | '，' | '{' | '}' | '"' | '\'')
}

fn is_space(c: char) -> bool {
    is_blank(c) && !matches!(c, '\n' | '\r')
}
