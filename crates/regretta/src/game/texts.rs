//! Many short strings in one allocation.

use std::fmt::{Display, Write};

use super::Names;

/// A list of strings that only grows.
#[derive(Debug, Default)]
pub(crate) struct Texts {
    text: String,
    ends: Vec<u64>,
}

impl Texts {
    pub(crate) fn push(&mut self, item: impl Display) {
        // Writing to a string fails only if `item` does; what it wrote until then stays.
        let _ = write!(self.text, "{item}");
        self.ends.push(self.text.len() as u64);
    }

    pub(crate) fn get(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start as usize..self.ends[index] as usize]
    }

    pub(super) fn stored(&self) -> Names<'_> {
        Names { text: self.text.as_bytes().into(), ends: self.ends.as_slice().into() }
    }

    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.text.shrink_to_fit();
        self.ends.shrink_to_fit();
    }

    pub(crate) fn bytes(&self) -> usize {
        self.text.len() + size_of_val(self.ends.as_slice())
    }
}
