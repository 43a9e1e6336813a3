//! What replay, updates and the pool cost, each beside its baseline in the same run. It needs a GPU.

#[path = "../examples/common/mod.rs"]
mod common;

use std::ffi::CString;
use std::hint::black_box;
use std::ptr::null_mut;
use std::time::Instant;

use common::Axpy;
use cudarc::driver::sys;
use regretta_graph::{Buffer, Gpu, Graph, Launch, Pool, Result, Updated};

const KERNELS: usize = 1000;
const ROUNDS: usize = 101;
const CYCLES: usize = 100_000;

fn main() -> Result<()> {
    let gpu = Gpu::open(0)?;
    let (properties, axpy) = (gpu.properties(), Axpy::new(&gpu)?);
    println!("{}, CUDA {:?}. Times are medians.\n", properties.name, properties.driver_version);
    let (x, y) = (gpu.upload(&[1_u32])?, gpu.zeroed::<u32>(1)?);
    let chain = |a| {
        let mut graph = Graph::new();
        (0..KERNELS)
            .try_for_each(|_| graph.kernel("add", axpy.launch(a, &x, &y, 1)).map(drop))
            .map(|()| graph)
    };
    tiny_kernels(&gpu, &chain(1)?)?;
    kernel_lengths(&gpu)?;
    updates(&gpu, [chain(2)?, chain(3)?])?;
    pool(&gpu, &axpy)
}

/// The median microseconds of each way. They take turns, so that a drift hits all alike.
fn race<const N: usize>(rounds: usize, mut ways: [&mut dyn FnMut() -> Result<()>; N]) -> Result<[f64; N]> {
    let mut times = [(); N].map(|()| Vec::new());
    for _ in 0..rounds {
        for (way, times) in ways.iter_mut().zip(&mut times) {
            let started = Instant::now();
            way()?;
            times.push(1e6 * started.elapsed().as_secs_f64());
        }
    }
    Ok(times.map(|mut times| *times.select_nth_unstable_by(rounds / 2, f64::total_cmp).1))
}

fn tiny_kernels(gpu: &Gpu, axpys: &Graph) -> Result<()> {
    let (module, counters) = (gpu.module(common::PTX)?, gpu.zeroed::<u32>(32)?);
    let chain = |name| {
        // SAFETY: either kernel updates a counter for each thread of a block, and is launched with one warp only.
        let tick = unsafe { module.kernel(name, |launch| launch.expect_writes::<u32>(0, 32)) }?;
        let mut graph = Graph::new();
        (0..KERNELS)
            .try_for_each(|_| graph.kernel(name, Launch::new(&tick, 1, 32).writes(&counters)).map(drop))
            .map(|()| graph)
    };
    let (graph, early) = (chain("tick")?, chain("early_tick")?.instantiate(gpu)?);
    let raw = RawChain::new(&counters);
    let executable = graph.instantiate(gpu)?;
    let mut eager = || graph.run_eagerly(gpu).and_then(|()| gpu.synchronize());
    let mut replay = || executable.launch().and_then(|()| gpu.synchronize());
    let mut early = || early.launch().and_then(|()| gpu.synchronize());
    let ways: [&mut dyn FnMut() -> Result<()>; 5] =
        [&mut eager, &mut || raw.run(false), &mut replay, &mut || raw.run(true), &mut early];
    let [eager, raw_eager, replay, raw, early] = race(ROUNDS, ways)?.map(|time| time / KERNELS as f64);
    println!("A chain of {KERNELS} tiny kernels, µs each:");
    println!(
        "  replay {replay:.3}, raw driver graph {raw:.3}: {:+.1}% (target: within 3%)",
        100.0 * (replay / raw - 1.0)
    );
    println!(
        "  eager {eager:.2}, raw driver launches {raw_eager:.2}: {:.2} times the replay",
        eager / replay
    );
    println!(
        "  replay of kernels that start early {early:.3}: eager takes {:.2} times as long (target: at least 5)",
        eager / early
    );
    let executable = axpys.instantiate(gpu)?;
    let mut eager = || axpys.run_eagerly(gpu).and_then(|()| gpu.synchronize());
    let [eager, replay] =
        race(ROUNDS, [&mut eager, &mut || executable.launch().and_then(|()| gpu.synchronize())])?
            .map(|time| time / KERNELS as f64);
    println!(
        "  with two buffers and four arguments: eager {eager:.2}, replay {replay:.3}: {:.2} times\n",
        eager / replay
    );
    Ok(())
}

fn kernel_lengths(gpu: &Gpu) -> Result<()> {
    // SAFETY: spin(duration, end) updates end[0].
    let spin =
        unsafe { gpu.module(common::PTX)?.kernel("spin", |launch| launch.expect_writes::<u64>(1, 1)) }?;
    let end = gpu.zeroed::<u64>(1)?;
    println!("A chain of 100 kernels:\n| Length, µs | Eager, µs each | Replay | Gain |");
    for microseconds in [1_u64, 3, 10, 30, 100, 300, 1000] {
        let (launch, mut graph) =
            (Launch::new(&spin, 1, 32).value(1000 * microseconds).writes(&end), Graph::new());
        (0..100).try_for_each(|_| graph.kernel("spin", launch.clone()).map(drop))?;
        let executable = graph.instantiate(gpu)?;
        let mut eager = || graph.run_eagerly(gpu).and_then(|()| gpu.synchronize());
        let [eager, replay] =
            race(7, [&mut eager, &mut || executable.launch().and_then(|()| gpu.synchronize())])?;
        println!("| {microseconds} | {:.2} | {:.2} | {:.3} |", eager / 100.0, replay / 100.0, eager / replay);
    }
    Ok(())
}

fn updates(gpu: &Gpu, graphs: [Graph; 2]) -> Result<()> {
    println!("\nNew arguments for all {KERNELS} kernels, µs:");
    for launches in [false, true] {
        let (mut executable, mut turns, mut fresh) =
            (graphs[1].instantiate(gpu)?, graphs.iter().cycle(), Vec::new());
        let settle = |executable: &regretta_graph::Executable| {
            launches.then(|| executable.launch()).transpose().and_then(|_| gpu.synchronize())
        };
        let mut update = || {
            assert_eq!(executable.update(turns.next().unwrap_or(&graphs[0]))?, Updated::InPlace);
            settle(&executable)
        };
        // The old instantiations are dropped later, which errs against the update.
        let mut instantiate =
            || graphs[0].instantiate(gpu).and_then(|new| settle(&new).map(|()| fresh.push(new)));
        let [update, instantiate] = race(31, [&mut update, &mut instantiate])?;
        let remark = if launches { "each with the next replay" } else { "target: at least 5" };
        println!(
            "  update {update:.0}, instantiate {instantiate:.0}: {:.1} times ({remark})",
            instantiate / update
        );
    }
    Ok(())
}

fn pool(gpu: &Gpu, axpy: &Axpy) -> Result<()> {
    let pool = Pool::new(16, u64::MAX);
    let get = |key: usize| {
        pool.get_or_build(&key, || {
            let (x, y, mut graph) = (gpu.zeroed::<u32>(256)?, gpu.zeroed::<u32>(256)?, Graph::new());
            (0..4).try_for_each(|a| graph.kernel("add", axpy.launch(a, &x, &y, 256)).map(drop))?;
            graph.instantiate(gpu)
        })
    };
    let [hits] = race(ROUNDS, [&mut || (0..1000).try_for_each(|key| get(black_box(key % 16)).map(drop))])?;
    println!(
        "\nA pool's hit: {hits:.0} ns (target: under 200)\n\n| Builds and evictions | Host, MB | Device, MB |"
    );
    for cycle in 1..=CYCLES {
        get(16 + cycle)?.launch()?;
        if [1000, CYCLES / 10, CYCLES / 2, CYCLES].contains(&cycle) {
            let device = gpu.properties().memory_bytes - gpu.free_bytes()?;
            println!(
                "| {} | {:.1} | {:.1} |",
                pool.stats().evictions,
                resident_bytes() / 1e6,
                device as f64 / 1e6
            );
        }
    }
    Ok(())
}

/// NaN where the system does not say.
fn resident_bytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kilobytes =
        status.split("VmRSS:").nth(1).and_then(|rest| rest.split_whitespace().next()?.parse::<f64>().ok());
    1024.0 * kilobytes.unwrap_or(f64::NAN)
}

/// The same chain with nothing but the driver's calls. It lasts as long as the process.
struct RawChain {
    stream: sys::CUstream,
    function: sys::CUfunction,
    exec: sys::CUgraphExec,
    counters: u64,
}

impl RawChain {
    /// It makes the first GPU's primary context current for good.
    fn new(counters: &Buffer<u32>) -> Self {
        let (mut context, mut module, mut graph) = (null_mut(), null_mut(), null_mut());
        let mut chain =
            Self { stream: null_mut(), function: null_mut(), exec: null_mut(), counters: counters.address() };
        let ptx = CString::new(common::PTX).expect("PTX is text");
        // SAFETY: each call writes one handle, which later ones use.
        let statuses = unsafe {
            [
                sys::cuDevicePrimaryCtxRetain(&mut context, 0),
                sys::cuCtxSetCurrent(context),
                sys::cuStreamCreate(&mut chain.stream, 1),
                sys::cuModuleLoadData(&mut module, ptx.as_ptr().cast()),
                sys::cuModuleGetFunction(&mut chain.function, module, c"tick".as_ptr()),
                sys::cuStreamBeginCapture_v2(
                    chain.stream,
                    sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL,
                ),
                chain.launch_each(),
                sys::cuStreamEndCapture(chain.stream, &mut graph),
                sys::cuGraphInstantiateWithFlags(&mut chain.exec, graph, 0),
                sys::cuGraphUpload(chain.exec, chain.stream),
            ]
        };
        assert!(statuses.iter().all(|status| status.result().is_ok()), "{statuses:?}");
        chain
    }

    fn launch_each(&self) -> sys::CUresult {
        let mut parameters = [&raw const self.counters as *mut _];
        // SAFETY: this is the argument of tick, for a buffer that outlives the chain's runs.
        let launch = |_| unsafe {
            sys::cuLaunchKernel(
                self.function,
                1,
                1,
                1,
                32,
                1,
                1,
                0,
                self.stream,
                parameters.as_mut_ptr(),
                null_mut(),
            )
        };
        (0..KERNELS)
            .map(launch)
            .find(|status| status.result().is_err())
            .unwrap_or(sys::CUresult::CUDA_SUCCESS)
    }

    fn run(&self, replayed: bool) -> Result<()> {
        // SAFETY: the handles are valid.
        let statuses = unsafe {
            [
                if replayed { sys::cuGraphLaunch(self.exec, self.stream) } else { self.launch_each() },
                sys::cuStreamSynchronize(self.stream),
            ]
        };
        assert!(statuses.iter().all(|status| status.result().is_ok()), "{statuses:?}");
        Ok(())
    }
}
