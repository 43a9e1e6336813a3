//! A table by the numbers that a file gives its infosets or outcomes.

use hashbrown::HashMap;

/// The numbers are arbitrary, but nearly every file counts from 1, and then nothing is hashed.
pub(super) struct Numbered<T> {
    /// The items numbered 1, 2, 3 and so on.
    counted: Vec<T>,
    others: HashMap<u64, T>,
}

impl<T> Numbered<T> {
    /// The most memory that an item takes.
    pub(super) const ITEM_BYTES: usize = size_of::<(u64, T)>();

    pub(super) fn new() -> Self {
        Self { counted: Vec::new(), others: HashMap::new() }
    }

    pub(super) fn get_mut(&mut self, number: u64) -> Option<&mut T> {
        let index = usize::try_from(number.wrapping_sub(1)).unwrap_or(usize::MAX);
        self.counted.get_mut(index).or_else(|| self.others.get_mut(&number))
    }

    /// Adds an item under a number that has none.
    pub(super) fn insert(&mut self, number: u64, item: T) {
        if number == self.counted.len() as u64 + 1 {
            self.counted.push(item);
        } else {
            self.others.insert(number, item);
        }
    }
}
