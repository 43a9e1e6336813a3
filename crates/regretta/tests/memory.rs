//! The estimates of memory hold on any number of threads. This is a binary of its own, with one test, because it
//! counts what the whole process allocates.

use std::alloc::{GlobalAlloc, Layout, System};
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use regretta::holdem::{Spot, SpotConfig};
use regretta::{Device, GameTree, Limits, Options, Precision, Solvable, Solver, Updates};

const THREADS: [usize; 4] = [1, 24, 128, 300];
/// An estimate of a spot also covers the program itself and the stacks of its threads, which are not counted here.
const PROGRAM_BYTES: u64 = 8_000_000;
const ALL_HANDS: &str = "22+, A2+, K2+, Q2+, J2+, T2+, 92+, 82+, 72+, 62+, 52+, 42+, 32";

#[test]
fn a_solver_takes_no_more_memory_than_its_estimate_on_any_number_of_threads() {
    let sizes = (1..=60).map(|size| format!("'{}%'", 5 * size)).collect::<Vec<_>>().join(", ");
    // Most of this one's memory is the tables of its river boards, and the ports that lead to them.
    let no_river_bets =
        "flop = { bet = ['33%', '75%'], raise = '3x' }\nturn = { bet = ['33%', '75%'] }\n[river]";
    let spots = [
        spot("Js 8d 4c", no_river_bets),
        spot("Js 8s 4s", "flop.bet = '75%'\nturn.bet = '75%'\nriver.bet = '75%'"),
        // The scratch of a thread grows with the width and the depth of the betting.
        spot("Js 8d 4s 2c", &format!("river = {{ bet = [{sizes}], raise = 'allin' }}\n[turn]")),
        spot("Js 8d 4s 2c", "river = { bet = '5c', raise = '1c' }\n[turn]"),
        // Many lines of the turn give each of 300 threads a task.
        spot(
            "Js 8d 4s 2c",
            "turn = { bet = ['33%', '75%'], raise = '3x' }\nriver = { bet = ['33%', '75%'], raise = '3x' }",
        ),
        spot("Js 8d 4s 2c 3h", "river = { bet = ['10%', '25%', '50%', '100%'], raise = ['40%', '100%'] }"),
    ];
    for (index, spot) in spots.iter().enumerate() {
        for threads in THREADS {
            let estimate = spot.memory_bytes_on(threads, None, None);
            assert_holds(&format!("spot {index}"), spot, &options(threads), estimate - PROGRAM_BYTES);
        }
        let mut options = options(128);
        options.precision = Some(Precision::F64);
        let estimate = spot.memory_bytes_on(128, options.precision, None);
        assert_holds(&format!("spot {index} in f64"), spot, &options, estimate - PROGRAM_BYTES);
    }

    let mut bunched = spot("Js 8s 4s 2s", "turn.bet = '75%'\nriver.bet = '75%'").config();
    bunched.folded = vec!["22-66, 72".parse().unwrap(); 2];
    let preflop = "stack = 20\nposted = { oop = 1, ip = 0.5 }\nflops = ['Js8s4s', 'KsKd2d']\nranges = { oop = 'any', ip = 'any' }\n\
        preflop.raise = '3x'\nflop.bet = '50%'\n[turn]\n[river]";
    for config in [bunched, SpotConfig::from_toml(preflop).unwrap()] {
        let spot = config.build(&Limits::default()).unwrap();
        let estimate = |threads| spot.memory_bytes_on(threads, None, None) - PROGRAM_BYTES;
        assert_holds("a spot with matrices", &spot, &options(1), estimate(1));
        // A thread needs room only while it makes a matrix, so the peak depends on how many really run at once.
        assert!(peak(&spot, &options(24)) <= estimate(24));
    }

    // Where the limit has no room for all the threads that are allowed, fewer are used.
    let mut tight = options(300);
    tight.limits = Limits::with_memory(spots[4].memory_bytes_on(40, None, None));
    assert!(peak(&spots[4], &options(300)) > tight.limits.memory_bytes);
    assert_holds("under a limit", &spots[4], &tight, tight.limits.memory_bytes - PROGRAM_BYTES);

    assert_the_reference_engine_keeps_its_limit(&spots[4]);
    assert_simultaneous_updates_keep_their_limit(&spots[1]);

    let before = HELD.load(Relaxed);
    let tree = GameTree::load("leduc_poker(players=3)", &Limits::default()).unwrap();
    let beside_tree = tree.memory_bytes(None) - (HELD.load(Relaxed) - before);
    for threads in THREADS {
        assert_holds("a game tree", &tree, &options(threads), beside_tree);
    }
    let mut reference = options(1);
    reference.device = Device::Reference;
    let more_in_f64 = tree.memory_bytes(Some(Precision::F64)) - tree.memory_bytes(None);
    assert!(peak(&tree, &reference) <= beside_tree + more_in_f64);
}

/// It has no public estimate, but it is refused with less memory than it takes, and admitted with a little more.
fn assert_the_reference_engine_keeps_its_limit(spot: &Spot) {
    let mut options = options(1);
    options.device = Device::Reference;
    let taken = peak_of(|| Solver::new(spot, &options).unwrap().step(1).map(drop).unwrap());
    options.limits = Limits::with_memory(taken + PROGRAM_BYTES);
    assert!(Solver::new(spot, &options).is_err());
    options.limits = Limits::with_memory(taken + 2 * PROGRAM_BYTES);
    assert!(Solver::new(spot, &options).is_ok());
}

/// They keep a copy of one array, which the public estimate leaves out and the limit must not.
fn assert_simultaneous_updates_keep_their_limit(spot: &Spot) {
    let mut options = options(1);
    options.precision = Some(Precision::F64);
    options.updates = Updates::Simultaneous;
    let taken = peak(spot, &options);
    options.limits = Limits::with_memory(taken + PROGRAM_BYTES);
    assert!(Solver::new(spot, &options).is_err());
    options.limits = Limits::with_memory(taken + taken / 10);
    assert!(Solver::new(spot, &options).is_ok());
}

fn spot(board: &str, betting: &str) -> Spot {
    let ranges = format!("ranges = {{ oop = '{ALL_HANDS}', ip = '{ALL_HANDS}' }}");
    let text = format!("board = '{board}'\npot = 100\nstack = 600\n{ranges}\n{betting}");
    Spot::parse(&text, &Limits::default()).unwrap()
}

fn options(threads: usize) -> Options {
    let mut options = Options::with_limits(Limits::with_memory(u64::MAX));
    options.device = Device::Cpu;
    options.threads = NonZeroUsize::new(threads);
    options
}

/// An estimate that is far too high would refuse solves that fit.
fn assert_holds(case: &str, game: &impl Solvable, options: &Options, estimate: u64) {
    let peak = peak(game, options);
    let threads = options.threads.unwrap();
    assert!(
        peak <= estimate && estimate <= 3 * peak,
        "{case} on {threads} threads takes {peak} bytes, and its estimate is {estimate}"
    );
}

/// The most memory that making a solver takes. An iteration allocates nothing, so none is run, and most of the memory
/// is never touched.
fn peak(game: &impl Solvable, options: &Options) -> u64 {
    peak_of(|| drop(Solver::new(game, options).unwrap()))
}

fn peak_of(work: impl FnOnce()) -> u64 {
    let before = HELD.load(Relaxed);
    PEAK.store(before, Relaxed);
    work();
    let peak = PEAK.load(Relaxed) - before;
    // The threads free their queues as they end, which should not be taken off the next peak.
    std::thread::sleep(Duration::from_millis(20));
    peak
}

static HELD: AtomicU64 = AtomicU64::new(0);
static PEAK: AtomicU64 = AtomicU64::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(layout: Layout) {
    let bytes = layout.size() as u64;
    PEAK.fetch_max(HELD.fetch_add(bytes, Relaxed) + bytes, Relaxed);
}

// SAFETY: every request goes unchanged to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout);
        // SAFETY: the caller's contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout);
        // SAFETY: the caller's contract is the same.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size() as u64, Relaxed);
        // SAFETY: the caller's contract is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}
