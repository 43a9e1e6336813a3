//! Keeps graphs by key, builds them when they are first needed, and evicts the least recently used.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

/// What a [`Pool`] can keep: an [`Executable`](crate::Executable), or a type of yours that holds some with their
/// buffers.
pub trait Pooled {
    /// The memory that it holds. A pool asks once, when it has been built.
    fn bytes(&self) -> u64;

    /// Whether the GPU may still be running it. It must not use the pool.
    fn is_in_flight(&self) -> bool;
}

/// For an entry that is [updated](crate::Executable::update). A pool asks only while nobody else holds it.
impl<T: Pooled> Pooled for Mutex<T> {
    fn bytes(&self) -> u64 {
        self.lock().unwrap_or_else(PoisonError::into_inner).bytes()
    }

    fn is_in_flight(&self) -> bool {
        self.lock().unwrap_or_else(PoisonError::into_inner).is_in_flight()
    }
}

/// A cache of graphs for any number of threads.
///
/// It never evicts an entry that is in flight, or whose handle somebody holds. While too many are, it stays over
/// its limits, until the next build or [`trim`](Self::trim).
#[derive(Debug)]
pub struct Pool<K, V> {
    max_count: usize,
    max_bytes: u64,
    state: Mutex<State<K, V>>,
    /// Signalled whenever a build ends.
    built: Condvar,
}

/// What a [`Pool`] has done and holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolStats {
    /// The requests that found their entry.
    pub hits: u64,
    /// Those that had to build it.
    pub misses: u64,
    /// The entries that were evicted.
    pub evictions: u64,
    /// The entries now.
    pub count: usize,
    /// Their bytes.
    pub bytes: u64,
}

#[derive(Debug)]
struct State<K, V> {
    entries: HashMap<K, Entry<V>>,
    building: Vec<K>,
    stats: PoolStats,
    /// Counts the uses.
    clock: u64,
}

#[derive(Debug)]
struct Entry<V> {
    value: Arc<V>,
    bytes: u64,
    last_use: u64,
}

/// Lets others know that a build has ended, however it did.
struct Building<'a, K: Eq, V>(&'a Pool<K, V>, &'a K);

impl<K: Eq, V> Drop for Building<'_, K, V> {
    fn drop(&mut self) {
        self.0.lock().building.retain(|key| key != self.1);
        self.0.built.notify_all();
    }
}

impl<K, V> Pool<K, V> {
    /// Makes an empty pool that keeps at most so many entries, with at most so many bytes in all.
    pub fn new(max_count: usize, max_bytes: u64) -> Self {
        let state =
            State { entries: HashMap::new(), building: Vec::new(), stats: PoolStats::default(), clock: 0 };
        Self { max_count, max_bytes, state: Mutex::new(state), built: Condvar::new() }
    }

    /// What it has done and holds.
    pub fn stats(&self) -> PoolStats {
        self.lock().stats
    }

    fn lock(&self) -> MutexGuard<'_, State<K, V>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<K: Hash + Eq + Clone, V: Pooled> Pool<K, V> {
    /// The entry of a key, which `build` makes if there is none.
    ///
    /// A build holds up only the threads that want the same key, so it must not ask for that itself. If it fails or
    /// panics, the next of them tries.
    pub fn get_or_build<E>(&self, key: &K, build: impl FnOnce() -> Result<V, E>) -> Result<Arc<V>, E> {
        let mut state = self.lock();
        loop {
            let State { entries, building, stats, clock } = &mut *state;
            *clock += 1;
            if let Some(entry) = entries.get_mut(key) {
                (entry.last_use, stats.hits) = (*clock, stats.hits + 1);
                return Ok(entry.value.clone());
            }
            if !building.contains(key) {
                building.push(key.clone());
                stats.misses += 1;
                break;
            }
            state = self.built.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        drop(state);
        let building = Building(self, key);
        // Making room first keeps the peak within the count.
        self.evict(self.max_count.saturating_sub(1), self.max_bytes);
        let value = Arc::new(build()?);
        let (bytes, mut state) = (value.bytes(), self.lock());
        state.clock += 1;
        let entry = Entry { value: value.clone(), bytes, last_use: state.clock };
        state.entries.insert(key.clone(), entry);
        (state.stats.count, state.stats.bytes) = (state.entries.len(), state.stats.bytes + bytes);
        drop(state);
        drop(building);
        self.trim();
        Ok(value)
    }

    /// Evicts what is over the limits and no longer in use.
    pub fn trim(&self) {
        self.evict(self.max_count, self.max_bytes);
    }

    /// Evicts all that is not in use.
    pub fn clear(&self) {
        self.evict(0, 0);
    }

    fn evict(&self, max_count: usize, max_bytes: u64) {
        let (mut state, mut evicted) = (self.lock(), Vec::new());
        let State { entries, stats, .. } = &mut *state;
        let is_over = |stats: &PoolStats| stats.count > max_count || stats.bytes > max_bytes;
        if !is_over(stats) {
            return;
        }
        let mut by_age: Vec<_> = entries.iter().map(|(key, entry)| (entry.last_use, key.clone())).collect();
        by_age.sort_unstable_by_key(|&(last_use, _)| last_use);
        for (_, key) in by_age {
            let Entry { value, bytes, .. } = &entries[&key];
            if is_over(stats) && Arc::strong_count(value) == 1 && !value.is_in_flight() {
                (stats.count, stats.bytes, stats.evictions) =
                    (stats.count - 1, stats.bytes - bytes, stats.evictions + 1);
                evicted.extend(entries.remove(&key));
            }
        }
        // Dropping a graph may wait for its stream, which must not hold up hits.
        drop(state);
    }
}
