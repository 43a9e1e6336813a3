//! The regrets and the strategy sums of the infosets that have been met.
//!
//! It is cut into shards by their ids, so that threads can add to it side by side, and so that it grows in small steps.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hashbrown::{HashSet, HashTable};

use super::arena::{Id, Place};
use crate::Player;
use crate::engine::normalise;

pub(super) const SHARDS: usize = 64;
/// What a row takes of its shard's index, just after that has doubled.
const INDEX_BYTES: usize = 12;
const NO_HINT: usize = usize::MAX;
/// What a list of actions takes beside its text.
const LIST_BYTES: usize = 72;

pub(super) struct Table {
    pub shards: Vec<Shard>,
    /// For each infoset of the game's tree, where its numbers start once that has been looked up. Rows never move, so it does not
    /// matter which thread writes a hint.
    hints: Vec<AtomicUsize>,
}

#[derive(Default)]
pub(super) struct Shard {
    index: HashTable<u32>,
    pub rows: Vec<Row>,
    /// For each row its regrets, and then its sums.
    pub numbers: Vec<f64>,
    pub keys: Vec<u8>,
    pub lists: HashSet<Arc<str>>,
    bytes: u64,
}

pub(super) struct Row {
    pub id: Id,
    pub list: Arc<str>,
    pub first: usize,
    pub key_start: usize,
    pub player: u32,
    pub actions: u32,
}

/// What a sampler's player does at one infoset.
#[derive(Clone, Copy)]
pub struct SampledInfoset<'a> {
    shard: &'a Shard,
    row: usize,
}

impl Id {
    pub(super) fn shard(self) -> usize {
        self.0[1] as usize % SHARDS
    }
}

/// Returns an upper bound on the memory of a row, but for its list of actions. The arrays grow by a quarter at a time.
pub(super) fn row_bytes(actions: usize, key_len: usize) -> u64 {
    ((size_of::<Row>() + 2 * actions * size_of::<f64>() + key_len) * 5 / 4 + INDEX_BYTES) as u64
}

pub(super) fn list_bytes(list: &str) -> u64 {
    (list.len() + LIST_BYTES) as u64
}

impl Table {
    pub(super) fn new(known_infosets: usize) -> Self {
        let hints = (0..known_infosets).map(|_| AtomicUsize::new(NO_HINT)).collect();
        Self { shards: (0..SHARDS).map(|_| Shard::default()).collect(), hints }
    }

    /// Does what [`find`](Self::find) does, and sooner for an infoset of a tree.
    #[inline(always)]
    pub(super) fn at(&self, place: Place) -> Option<(usize, &[f64])> {
        let Some(hint) = place.infoset.map(|infoset| &self.hints[infoset as usize]) else {
            return self.find(place.id);
        };
        match hint.load(Relaxed) {
            NO_HINT => {
                let (start, numbers) = self.find(place.id)?;
                if numbers.len() == 2 * place.actions {
                    hint.store(start, Relaxed);
                }
                Some((start, numbers))
            }
            start => Some((start, &self.shards[place.id.shard()].numbers[start..][..2 * place.actions])),
        }
    }

    /// Returns where an infoset's numbers start in its shard, and those numbers.
    #[inline]
    pub(super) fn find(&self, id: Id) -> Option<(usize, &[f64])> {
        let shard = &self.shards[id.shard()];
        let row = shard.find(id)?;
        Some((row.first, &shard.numbers[row.first..][..2 * row.actions as usize]))
    }

    pub(super) fn average(&self, id: Id, actions: usize) -> Vec<f64> {
        let mut sums = self
            .find(id)
            .map_or_else(|| vec![0.0; actions], |(_, numbers)| numbers[numbers.len() / 2..].into());
        normalise(&mut sums);
        sums
    }

    pub(super) fn len(&self) -> usize {
        self.shards.iter().map(|shard| shard.rows.len()).sum()
    }

    pub(super) fn bytes(&self) -> u64 {
        self.shards.iter().map(|shard| shard.bytes).sum()
    }

    pub(super) fn infosets(&self) -> impl ExactSizeIterator<Item = SampledInfoset<'_>> {
        let mut all = self
            .shards
            .iter()
            .flat_map(|shard| (0..shard.rows.len()).map(move |row| SampledInfoset { shard, row }));
        (0..self.len()).map(move |_| all.next().expect("the rows were counted"))
    }
}

impl Shard {
    #[inline]
    pub(super) fn find(&self, id: Id) -> Option<&Row> {
        self.index.find(id.0[0], |&row| self.rows[row as usize].id == id).map(|&row| &self.rows[row as usize])
    }

    /// Adds a row of zeros, which it must not have yet, and returns where its numbers start.
    pub(super) fn insert(&mut self, place: Place, key: &str, list: &Arc<str>) -> usize {
        let list = self.lists.get_or_insert_with(list, |new| {
            self.bytes += list_bytes(new);
            new.clone()
        });
        let first = self.numbers.len();
        let (player, actions) = (place.player as u32, place.actions as u32);
        let row =
            Row { id: place.id, list: list.clone(), first, key_start: self.keys.len(), player, actions };
        make_room(&mut self.rows, 1).push(row);
        make_room(&mut self.numbers, 2 * place.actions).resize(first + 2 * place.actions, 0.0);
        make_room(&mut self.keys, key.len()).extend(key.as_bytes());
        self.index
            .insert_unique(place.id.0[0], self.rows.len() as u32 - 1, |&row| self.rows[row as usize].id.0[0]);
        self.bytes += row_bytes(place.actions, key.len());
        first
    }

    pub(super) fn key(&self, row: usize) -> &[u8] {
        let end = self.rows.get(row + 1).map_or(self.keys.len(), |next| next.key_start);
        &self.keys[self.rows[row].key_start..end]
    }
}

fn make_room<T>(array: &mut Vec<T>, more: usize) -> &mut Vec<T> {
    if array.len() + more > array.capacity() {
        array.reserve_exact(more + array.len() / 4);
    }
    array
}

impl<'a> SampledInfoset<'a> {
    /// Who moves here.
    pub fn player(&self) -> Player {
        Player(self.shard.rows[self.row].player as usize)
    }

    /// The name that the rules give it. If its player forgets, each [part](crate::GameTree::refined) of an infoset has the same.
    pub fn name(&self) -> &'a str {
        str::from_utf8(self.shard.key(self.row)).unwrap_or_default()
    }

    /// The name of each action.
    pub fn actions(&self) -> Vec<String> {
        serde_json::from_str(&self.shard.rows[self.row].list).unwrap_or_default()
    }

    /// The probability of each action.
    pub fn frequencies(&self) -> Vec<f64> {
        let Row { first, actions, .. } = self.shard.rows[self.row];
        let mut sums = self.shard.numbers[first + actions as usize..][..actions as usize].to_vec();
        normalise(&mut sums);
        sums
    }
}

impl std::fmt::Debug for SampledInfoset<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?} at {:?}: {:?}", self.player(), self.name(), self.frequencies())
    }
}
