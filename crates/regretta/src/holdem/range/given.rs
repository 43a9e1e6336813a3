//! What the entries of a range's text have given to each combo so far.

use super::Range;
use crate::Error;
use crate::holdem::Combo;
use crate::message::quote;

/// An error, after the byte offset of its cause.
pub(super) type Fault = (usize, Error);

/// A piece of the text, and the weight that it gives.
#[derive(Clone, Copy)]
pub(super) struct Weighted<'a> {
    pub at: usize,
    pub text: &'a str,
    pub weight: f64,
}

/// The first entry that names each combo.
pub(super) struct Given<'a>(Vec<Option<Weighted<'a>>>);

impl<'a> Given<'a> {
    pub(super) fn new() -> Self {
        Self(vec![None; Combo::COUNT])
    }

    pub(super) fn add(&mut self, combos: &[Combo], entry: Weighted<'a>) -> Result<(), Fault> {
        for combo in combos {
            let first = *self.0[combo.index()].get_or_insert(entry);
            if first.weight != entry.weight {
                let [earlier, later] =
                    [first, entry].map(|entry| format!("{:?} from {}", entry.weight, quote(entry.text)));
                let message =
                    format!("{combo} has two weights, {earlier} and {later}; keep it in one of them");
                return Err(fault(entry.at, message));
            }
        }
        Ok(())
    }

    pub(super) fn range(&self) -> Range {
        Range::from_fn(|combo| self.0[combo.index()].map_or(0.0, |entry| entry.weight))
    }
}

pub(super) fn fault(at: usize, message: String) -> Fault {
    (at, Error::input(message))
}
