//! Tests that need a GPU. Run them with `--ignored`; the binary needs no other file.

// The name of a range is copied to the heap.
#[cfg(not(feature = "nvtx"))]
mod allocations;
mod branches;
mod devices;
mod early;
mod foreign;
mod host;
mod loops;
mod memory;
mod refusals;
mod runs;
mod scheduling;
mod transients;
mod updates;

use regretta_graph::{Buffer, Condition, Gpu, Graph, Kernel, Launch, Memory, Module, Result};

/// A GPU with the kernels of `kernels.cu`.
struct Rig {
    gpu: Gpu,
    module: Module,
    axpy: Kernel,
    count: Kernel,
    count_and_only_clear: Kernel,
    sum_shared_and_meet: Kernel,
    choose: Kernel,
    spin: Kernel,
}

impl Rig {
    fn open() -> Result<Self> {
        let gpu = Gpu::open(0)?;
        let module = gpu.module(include_str!("kernels.ptx"))?;
        // SAFETY: each check below covers every access of its kernel.
        let declare = |name, check: fn(&Launch) -> Result<(), String>| unsafe { module.kernel(name, check) };
        let counts = |launch: &Launch| launch.expect_writes::<u32>(0, 1).and(launch.expect_condition(2));
        Ok(Self {
            axpy: declare("axpy", |launch| {
                let n = launch.expect_value::<u32>(3)? as usize;
                launch.expect_reads::<u32>(1, n).and(launch.expect_writes::<u32>(2, n))
            })?,
            count: declare("count", counts)?,
            count_and_only_clear: declare("count_and_only_clear", counts)?,
            sum_shared_and_meet: declare("sum_shared_and_meet", |launch| {
                let shape = launch.shape();
                if !shape.cooperative || launch.expect_value::<u32>(2)? > shape.shared_bytes / 4 {
                    return Err("must be cooperative, with room for its words".to_owned());
                }
                launch.expect_writes::<u32>(0, shape.blocks as usize).and(launch.expect_writes::<u32>(1, 1))
            })?,
            choose: declare("choose", |launch| {
                launch.expect_reads::<u32>(0, 1).and(launch.expect_condition(1))
            })?,
            spin: declare("spin", |launch| launch.expect_writes::<u64>(1, 1))?,
            gpu,
            module,
        })
    }

    /// y += a * x
    fn axpy(&self, a: u32, x: &Buffer<u32>, y: &Buffer<u32>) -> Launch {
        self.axpy_on(a, x, y, y.len() as u32)
    }

    fn axpy_on(&self, a: u32, x: &impl Memory, y: &impl Memory, n: u32) -> Launch {
        Launch::new(&self.axpy, n.div_ceil(128).max(1), 128).value(a).reads(x).writes(y).value(n)
    }

    /// Sets a condition to the first element of `value`.
    fn choose(&self, value: &Buffer<u32>, condition: &Condition) -> Launch {
        Launch::new(&self.choose, 1, 1).reads(value).condition(condition)
    }

    /// Each block takes this long, and `end` gets the device's clock when the last has.
    fn spin(&self, blocks: u32, microseconds: u64, end: &Buffer<u64>) -> Launch {
        Launch::new(&self.spin, blocks, 1024).value(1000 * microseconds).writes(end)
    }

    /// Ends a loop after `turns` more turns.
    fn count(&self, counter: &Buffer<u32>, turns: u32, again: &Condition) -> Launch {
        Launch::new(&self.count, 1, 1).writes(counter).value(turns).condition(again)
    }
}

type Run = Box<dyn Fn() -> Result<()> + Send + Sync>;

/// Runs a test once eagerly and once replayed. Its second argument turns a graph into a way to run it.
fn both_ways(test: impl Fn(Rig, &dyn Fn(Graph) -> Result<Run>) -> Result<()>) -> Result<()> {
    for replayed in [false, true] {
        println!("replayed: {replayed}");
        let rig = Rig::open()?;
        let gpu = rig.gpu.clone();
        test(rig, &|graph| {
            if replayed {
                let executable = graph.instantiate(&gpu)?;
                Ok(Box::new(move || executable.launch()))
            } else {
                let gpu = gpu.clone();
                Ok(Box::new(move || graph.run_eagerly(&gpu)))
            }
        })?;
    }
    Ok(())
}
