//! What some traversals have to add to a table, which stays as it is while they read it.

use std::ops::Range;
use std::sync::Arc;

use super::arena::Place;
use super::table::{Shard, list_bytes, row_bytes};
use crate::{Error, Result};

#[derive(Default)]
pub(super) struct Log {
    entries: Vec<Entry>,
    numbers: Vec<f64>,
    new_rows: Vec<NewRow>,
    keys: String,
    /// An upper bound on its own memory and on what the table grows by. It depends on the entries alone, and so not on how a
    /// batch is shared among threads.
    pub bytes: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Array {
    Regrets,
    Sums,
}

struct Entry {
    target: Target,
    numbers: Range<u32>,
    shard: u8,
    array: Array,
}

/// The row to which an entry is added.
#[derive(Clone, Copy)]
pub(super) enum Target {
    /// Its numbers start here in its shard.
    Known(usize),
    /// It is this one of the log's new rows. An earlier entry may have made it by then.
    New(usize),
}

struct NewRow {
    place: Place,
    key: Range<usize>,
    list: Arc<str>,
}

impl Log {
    pub(super) fn clear(&mut self) {
        self.entries.clear();
        self.numbers.clear();
        self.new_rows.clear();
        self.keys.clear();
        self.bytes = 0;
    }

    /// Returns how many numbers it has, as a measure of the work that it took.
    pub(super) fn len(&self) -> usize {
        self.numbers.len()
    }

    pub(super) fn new_row(&mut self, place: Place, key: &str, list: Arc<str>) -> Target {
        self.bytes += 2 * (size_of::<NewRow>() + key.len()) as u64
            + row_bytes(place.actions, key.len())
            + list_bytes(&list);
        let start = self.keys.len();
        self.keys.push_str(key);
        self.new_rows.push(NewRow { place, key: start..self.keys.len(), list });
        Target::New(self.new_rows.len() - 1)
    }

    #[inline(always)]
    pub(super) fn add(
        &mut self,
        place: Place,
        target: Target,
        array: Array,
        numbers: impl Iterator<Item = f64>,
    ) {
        let start = self.numbers.len() as u32;
        self.numbers.extend(numbers);
        let numbers = start..self.numbers.len() as u32;
        self.entries.push(Entry { target, numbers, shard: place.id.shard() as u8, array });
        self.bytes += 2 * (size_of::<Entry>() + place.actions * size_of::<f64>()) as u64;
    }

    pub(super) fn check_is_finite(&self) -> Result<()> {
        // The margin leaves room for the sums of many.
        if self.numbers.iter().fold(true, |all, number| all & (number.abs() < 1e280)) {
            return Ok(());
        }
        Err(Error::input(
            "a sampled regret overflows, since the payoffs are huge or the game is too long for outcome sampling",
        ))
    }

    /// Adds the entries for some `shards`, the `first` of which has this number, in order.
    pub(super) fn add_to(&self, shards: &mut [Shard], first: usize) {
        for entry in &self.entries {
            let Some(shard) = shards.get_mut(usize::from(entry.shard).wrapping_sub(first)) else { continue };
            let numbers = &self.numbers[entry.numbers.start as usize..entry.numbers.end as usize];
            let start = match entry.target {
                Target::Known(start) => start,
                Target::New(row) => {
                    let NewRow { place, key, list } = &self.new_rows[row];
                    match shard.find(place.id) {
                        Some(row) if row.actions as usize == place.actions => row.first,
                        // The rules contradict themselves, which the next visit reports.
                        Some(_) => continue,
                        None => shard.insert(*place, &self.keys[key.clone()], list),
                    }
                }
            };
            let start = if entry.array == Array::Sums { start + numbers.len() } else { start };
            shard.numbers[start..].iter_mut().zip(numbers).for_each(|(total, number)| *total += number);
        }
    }
}
