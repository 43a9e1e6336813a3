//! An infoset's description in an `.efg` file: `"label" { "action" ... }`, where each action of chance is
//! followed by its probability.

use std::borrow::Cow;

use super::scanner::Scanner;
use crate::Result;

/// Who moves at an infoset.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mover {
    Player,
    Chance,
}

/// One thing that two descriptions of an infoset say differently.
struct Difference {
    what: String,
    here: String,
    there: String,
}

pub(super) struct Description<'a> {
    pub label: Cow<'a, str>,
    /// The text of the list, braces included.
    pub list: &'a str,
    pub actions: Vec<Cow<'a, str>>,
    pub probabilities: Vec<f64>,
    /// How each probability was written.
    pub words: Vec<&'a str>,
}

impl<'a> Description<'a> {
    /// Returns `None` if the node leaves out the list, as it may at an infoset that was described before.
    pub(super) fn read(scanner: &mut Scanner<'a>, mover: Mover) -> Result<Option<Self>> {
        let label = scanner.optional_label()?.unwrap_or_default();
        let start = scanner.next_offset();
        if !scanner.brace(b'{') {
            return Ok(None);
        }
        let mut actions = Vec::new();
        let mut probabilities = Vec::new();
        let mut words = Vec::new();
        while !scanner.brace(b'}') {
            actions.push(scanner.label("an action's name in quotes, or `}`")?);
            if mover == Mover::Chance {
                let (probability, word) = scanner.number("the action's probability")?;
                probabilities.push(probability);
                words.push(word);
            }
            scanner.check_list(actions.len())?;
        }
        Ok(Some(Self { label, list: scanner.since(start), actions, probabilities, words }))
    }

    /// Finds the first thing that `earlier` says otherwise.
    fn difference(&self, earlier: &Self) -> Option<Difference> {
        let quoted = |what: String, here: &str, there: &str| Difference {
            what,
            here: format!("`{here}`"),
            there: format!("`{there}`"),
        };
        let count = self.actions.len();
        let earlier_count = earlier.actions.len();
        if count != earlier_count {
            return Some(Difference {
                what: "the number of actions".into(),
                here: count.to_string(),
                there: earlier_count.to_string(),
            });
        }
        if let Some(at) = (0..count).find(|&at| self.actions[at] != earlier.actions[at]) {
            return Some(quoted(format!("action {}", at + 1), &self.actions[at], &earlier.actions[at]));
        }
        if let Some(at) = self.probabilities.iter().zip(&earlier.probabilities).position(|(a, b)| a != b) {
            return Some(quoted(format!("probability {}", at + 1), self.words[at], earlier.words[at]));
        }
        // Two labels under one number are most likely two infosets, which must not be merged in silence.
        let renamed = self.label != earlier.label && !self.label.is_empty() && !earlier.label.is_empty();
        renamed.then(|| quoted("the label".into(), &self.label, &earlier.label))
    }
}

/// An infoset that the file has described, and where it last did.
pub(super) struct Described<T> {
    pub id: T,
    start: usize,
    length: usize,
}

impl<T> Described<T> {
    /// Records the description that `scanner` has just read from `start`.
    pub(super) fn new(id: T, scanner: &Scanner<'_>, start: usize) -> Self {
        Self { id, start, length: scanner.since(start).len() }
    }

    /// Reads what another node of the infoset says about it, which must be nothing or the same.
    pub(super) fn read_again(&mut self, scanner: &mut Scanner<'_>, mover: Mover) -> Result<()> {
        if scanner.repeats(self.start, self.length) {
            return Ok(());
        }
        let start = scanner.next_offset();
        let Some(description) = Description::read(scanner, mover)? else { return Ok(()) };
        let earlier = Description::read(&mut scanner.at(self.start), mover)?;
        if let Some(Difference { what, here, there }) =
            earlier.and_then(|earlier| description.difference(&earlier))
        {
            let line = scanner.line(self.start);
            let cause = format!(
                "mismatched infoset: {what} is {here} here and {there} on line {line}; \
                 describe both nodes alike or give them different infoset numbers"
            );
            return Err(scanner.error(start, cause));
        }
        // The next node is compared with this description, so no description is parsed more than twice.
        self.start = start;
        self.length = scanner.since(start).len();
        Ok(())
    }
}
