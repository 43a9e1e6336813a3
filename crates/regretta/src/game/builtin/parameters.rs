//! Reads the parameters of a game string as typed values.

use std::num::IntErrorKind;
use std::ops::{Bound, RangeBounds};

use super::spec::{Spec, quoted};
use crate::{Error, Result};

/// The arguments of a [`Spec`], each of them known to its game and given once.
pub(super) struct Parameters<'s, 'a>(&'s Spec<'a>);

impl<'s, 'a> Parameters<'s, 'a> {
    pub(super) fn new(spec: &'s Spec<'a>, valid: &[&str]) -> Result<Self> {
        for (position, &(key, _)) in spec.arguments.iter().enumerate() {
            if !valid.contains(&key) {
                return Err(Error::input(format!(
                    "`{}` has no parameter {}; its parameters are {}",
                    spec.name,
                    quoted(key),
                    valid.join(", ")
                )));
            }
            if spec.arguments[..position].iter().any(|&(earlier, _)| earlier == key) {
                return Err(Error::input(format!("`{key}` of `{}` is given twice; keep one", spec.name)));
            }
        }
        Ok(Self(spec))
    }

    /// The value as it was written, if it was given.
    pub(super) fn text(&self, key: &str) -> Option<&'a str> {
        self.0.arguments.iter().find(|&&(given, _)| given == key).map(|&(_, value)| value)
    }

    pub(super) fn count(&self, key: &str, default: usize, range: impl RangeBounds<usize>) -> Result<usize> {
        let parse = |text| count(text).filter(|count| range.contains(count));
        let expected = match (range.start_bound(), range.end_bound()) {
            (Bound::Included(least), Bound::Included(most)) if least == most => least.to_string(),
            (Bound::Included(least), Bound::Included(most)) => {
                format!("a whole number from {least} to {most}")
            }
            (Bound::Included(least), _) => format!("a whole number of at least {least}"),
            _ => "a whole number".into(),
        };
        self.read(key, default, parse, &expected)
    }

    pub(super) fn flag(&self, key: &str, default: bool) -> Result<bool> {
        self.read(key, default, |text| text.to_ascii_lowercase().parse().ok(), "`True` or `False`")
    }

    /// Reads one of several words. The first is the default.
    pub(super) fn choice<T: Copy>(&self, key: &str, choices: &[(&str, T)]) -> Result<T> {
        let words: Vec<_> = choices.iter().map(|(word, _)| format!("`{word}`")).collect();
        let parse = |text| choices.iter().find(|(word, _)| *word == text).map(|&(_, choice)| choice);
        self.read(key, choices[0].1, parse, &format!("one of {}", words.join(", ")))
    }

    /// Reads a value with `parse`. `expected` says what `parse` accepts, in words that can follow "must be".
    pub(super) fn read<T>(
        &self,
        key: &str,
        default: T,
        parse: impl FnOnce(&'a str) -> Option<T>,
        expected: &str,
    ) -> Result<T> {
        let Some(text) = self.text(key) else { return Ok(default) };
        parse(text).ok_or_else(|| {
            Error::input(format!("`{key}` of `{}` must be {expected}, not {}", self.0.name, quoted(text)))
        })
    }
}

/// Parses a whole number. One that is too large saturates, since it is a size like any other past the limits.
pub(super) fn count(text: &str) -> Option<usize> {
    let digits = text.strip_prefix('+').unwrap_or(text).bytes().all(|byte| byte.is_ascii_digit());
    match text.parse() {
        Ok(count) => Some(count),
        Err(error) => (digits && *error.kind() == IntErrorKind::PosOverflow).then_some(usize::MAX),
    }
}

pub(super) fn finite(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

/// Parses a list such as `[2;3]`, which has at least one item.
pub(super) fn list<T>(text: &str, item: impl Fn(&str) -> Option<T>) -> Option<Vec<T>> {
    text.strip_prefix('[')?.strip_suffix(']')?.split(';').map(|text| item(text.trim())).collect()
}
