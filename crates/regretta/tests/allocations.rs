//! An iteration allocates nothing. This is a binary of its own because it counts for the whole process.

use std::alloc::{GlobalAlloc, Layout, System};
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use regretta::holdem::Spot;
use regretta::{Device, GameTree, Limits, Options, Solvable, Solver};

const MANY: u64 = 40;
/// The test harness and the thread pool's queue allocate now and then, so the least of some runs counts.
const TRIES: usize = 4;

#[test]
fn more_iterations_allocate_no_more_on_one_thread() {
    more_iterations_allocate_no_more(|| tree("leduc_poker"), Device::Cpu, 1);
    more_iterations_allocate_no_more(|| tree("kuhn_poker(players=3)"), Device::Auto, 1);
}

#[test]
fn more_iterations_allocate_no_more_on_several_threads() {
    more_iterations_allocate_no_more(|| tree("liars_dice"), Device::Cpu, 2);
    more_iterations_allocate_no_more(spot, Device::Cpu, 2);
}

#[test]
#[ignore = "needs a GPU"]
fn more_iterations_allocate_no_more_on_the_gpu() {
    more_iterations_allocate_no_more(|| tree("leduc_poker"), Device::Cuda(0), 1);
    more_iterations_allocate_no_more(|| tree("liars_dice"), Device::Cuda(0), 1);
    more_iterations_allocate_no_more(spot, Device::Cuda(0), 1);
}

fn tree(name: &str) -> GameTree {
    GameTree::load(name, &Limits::default()).unwrap()
}

fn spot() -> Spot {
    Spot::parse(include_str!("spots/turn_weighted.toml"), &Limits::default()).unwrap()
}

fn more_iterations_allocate_no_more<G: Solvable>(load: impl Fn() -> G, device: Device, threads: usize) {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _alone = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);

    let mut options = Options::default();
    (options.device, options.threads) = (device, NonZeroUsize::new(threads));
    let mut solver = Solver::new(&load(), &options).unwrap();
    assert!(ALLOCATIONS.load(Ordering::Relaxed) > 0, "a solver takes memory, so the counter must have moved");
    let mut allocations = |iterations| {
        let run = |_| {
            let before = ALLOCATIONS.load(Ordering::Relaxed);
            solver.step(iterations).unwrap();
            ALLOCATIONS.load(Ordering::Relaxed) - before
        };
        (0..TRIES).map(run).min().unwrap()
    };
    let (one, many) = (allocations(1), allocations(MANY));
    assert!(many <= one, "{device}: {one} allocations for one iteration, {many} for {MANY}");
}

static ALLOCATIONS: AtomicU64 = AtomicU64::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every request goes unchanged to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Ordering::Relaxed);
        // SAFETY: the caller's contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}
