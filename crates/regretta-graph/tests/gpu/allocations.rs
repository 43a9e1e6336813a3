use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use regretta_graph::{Graph, Result};

use crate::both_ways;

#[test]
#[ignore = "needs a GPU"]
fn running_reading_and_writing_do_not_allocate() -> Result<()> {
    both_ways(|rig, prepare| {
        let (x, y, counter) = (rig.gpu.zeroed(1)?, rig.gpu.zeroed(1)?, rig.gpu.zeroed(1)?);
        let mut graph = Graph::new();
        graph.copy("start", &x, &y)?;
        graph.repeat("loop", |body, again| {
            body.kernel("add", rig.axpy(1, &x, &y))?;
            body.kernel("count", rig.count(&counter, 2, again)).map(drop)
        })?;
        let run = prepare(graph)?;
        let triple = |value| -> Result<u32> {
            let mut result = [0];
            x.write(0, &[value])?;
            run()?;
            y.read(0, &mut result)?;
            Ok(result[0])
        };
        // The first call of each driver function looks up its symbol, which allocates.
        triple(1)?;
        let before = ALLOCATIONS.get();
        assert_eq!(triple(5)?, 15);
        assert_eq!(ALLOCATIONS.get(), before);
        Ok(())
    })
}

thread_local! {
    static ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every request goes unchanged to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}
