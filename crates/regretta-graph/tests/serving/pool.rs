use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier, mpsc};
use std::thread;

use regretta_graph::{Pool, Pooled};

struct Entry {
    bytes: u64,
    in_flight: Arc<AtomicBool>,
}

impl Pooled for Entry {
    fn bytes(&self) -> u64 {
        self.bytes
    }

    fn is_in_flight(&self) -> bool {
        self.in_flight.load(SeqCst)
    }
}

fn entry(bytes: u64) -> Result<Entry, String> {
    Ok(Entry { bytes, in_flight: Arc::default() })
}

fn get(pool: &Pool<char, Entry>, key: char, bytes: u64) -> Arc<Entry> {
    pool.get_or_build(&key, || entry(bytes)).unwrap()
}

/// Asks for each key in turn, and returns those that had to be built.
fn misses(pool: &Pool<char, Entry>, keys: &str, bytes: u64) -> String {
    let misses = |key: &char| {
        let before = pool.stats().misses;
        get(pool, *key, bytes);
        pool.stats().misses > before
    };
    keys.chars().filter(misses).collect()
}

#[test]
fn the_least_recently_used_goes_first_by_count_and_by_bytes() {
    for pool in [Pool::new(3, u64::MAX), Pool::new(100, 35)] {
        assert_eq!(misses(&pool, "abcadacdb", 10), "abcdb");
        let stats = pool.stats();
        assert_eq!((stats.hits, stats.misses, stats.evictions, stats.count, stats.bytes), (4, 5, 2, 3, 30));
    }
}

#[test]
fn one_large_entry_evicts_several_and_is_served_even_if_it_never_fits() {
    let pool = Pool::new(100, 35);
    misses(&pool, "abc", 10);
    get(&pool, 'd', 20);
    assert_eq!((pool.stats().count, misses(&pool, "c", 10)), (2, String::new()));
    assert_eq!(get(&pool, 'e', 1000).bytes, 1000);
    pool.trim();
    assert_eq!(pool.stats().bytes, 0);
}

#[test]
fn what_is_in_flight_or_held_is_never_evicted() {
    let pool = Pool::new(1, u64::MAX);
    let flying = get(&pool, 'a', 1).in_flight.clone();
    flying.store(true, SeqCst);
    let held = get(&pool, 'b', 1);
    assert_eq!(misses(&pool, "cdab", 1), "cd");
    pool.clear();
    assert_eq!(pool.stats().count, 2);
    flying.store(false, SeqCst);
    drop(held);
    pool.trim();
    assert_eq!(misses(&pool, "ba", 1), "a");
}

#[test]
fn many_threads_build_a_key_once_and_other_keys_do_not_wait_for_that() {
    let (pool, builds, start) = (Pool::new(8, u64::MAX), AtomicUsize::new(0), Barrier::new(2));
    let (release, released) = mpsc::channel();
    thread::scope(|scope| {
        let (pool, builds, start) = (&pool, &builds, &start);
        let slow = move || {
            start.wait();
            released.recv().unwrap()
        };
        scope.spawn(move || pool.get_or_build(&'a', slow).map(drop));
        start.wait();
        for _ in 0..6 {
            scope.spawn(|| pool.get_or_build(&'a', || entry(builds.fetch_add(1, SeqCst) as u64)).map(drop));
        }
        get(pool, 'b', 1);
        release.send(entry(1)).unwrap();
    });
    assert_eq!((builds.load(SeqCst), pool.stats().hits), (0, 6));
}

#[test]
fn a_build_that_fails_or_panics_leaves_its_key_to_the_next() {
    let pool = Pool::new(2, u64::MAX);
    assert_eq!(pool.get_or_build(&'a', || Err("no room")).err(), Some("no room"));
    let panicking = || pool.get_or_build(&'a', || -> Result<_, ()> { panic!("a bug") }).is_ok();
    assert!(thread::scope(|scope| scope.spawn(panicking).join()).is_err());
    assert_eq!(misses(&pool, "aa", 1), "a");
}
