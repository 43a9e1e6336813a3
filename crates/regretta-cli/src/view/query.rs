//! What the page asks for.

use std::borrow::Cow;

use crate::failure::{BAD_INPUT, Failure};

/// The part of an address after its `?`.
#[derive(Clone, Copy)]
pub(super) struct Query<'a>(pub &'a str);

impl<'a> Query<'a> {
    /// A field that is missing is empty.
    pub(super) fn text(self, field: &str) -> Cow<'a, str> {
        let found = form_urlencoded::parse(self.0.as_bytes()).find(|(name, _)| name == field);
        found.map(|(_, value)| value).unwrap_or_default()
    }

    /// Whole numbers with full stops between them.
    pub(super) fn numbers(self, field: &str) -> Result<Vec<usize>, Failure> {
        self.text(field).split_terminator('.').map(|word| whole(field, word)).collect()
    }

    pub(super) fn number(self, field: &str) -> Result<Option<usize>, Failure> {
        Some(self.text(field)).filter(|word| !word.is_empty()).map(|word| whole(field, &word)).transpose()
    }
}

fn whole(field: &str, word: &str) -> Result<usize, Failure> {
    word.parse().map_err(|_| Failure::new(BAD_INPUT, format!("`{field}` has `{word}` for a whole number")))
}
