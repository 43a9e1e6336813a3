//! Finds out what replaying a graph gains over launching it.

use std::fmt;
use std::time::{Duration, Instant};

use crate::edges::Access;
use crate::memory::{Backing, Region};
use crate::{Error, Gpu, Graph, Instantiation, Result};

/// Each way runs this often at least, and then on until it has had this long or this many runs.
const LEAST_RUNS: usize = 5;
const ENOUGH: (Duration, usize) = (Duration::from_millis(100), 200);

/// The times of one graph. Each is a median on the host's clock, from the launch to the end of the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// One eager run.
    pub eager: Duration,
    /// One replay.
    pub replay: Duration,
    /// Instantiating and uploading, once.
    pub build: Duration,
}

impl Profile {
    /// The share of an eager run that a replay saves: that of launching, and of nodes that could have overlapped.
    pub fn launch_share(&self) -> f64 {
        self.eager.saturating_sub(self.replay).div_duration_f64(self.eager.max(Duration::from_nanos(1)))
    }

    /// How many replays make up for the build, if any number does.
    pub fn break_even(&self) -> Option<u64> {
        let gain = self.eager.saturating_sub(self.replay);
        (!gain.is_zero()).then(|| self.build.as_nanos().div_ceil(gain.as_nanos()).max(1) as u64)
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { eager, replay, build }, share) = (self, 100.0 * self.launch_share());
        write!(f, "eager {eager:.1?}, replay {replay:.1?}, launch share {share:.0}%, build {build:.1?}; ")?;
        match self.break_even() {
            Some(replays) => write!(f, "breaks even at replay {replays}"),
            None => f.write_str("never breaks even"),
        }
    }
}

/// A buffer that a graph writes: all of it, its bytes at the start, and the last node that writes it.
struct Output<'a> {
    memory: Region,
    start: Vec<u8>,
    writer: &'a str,
}

impl Output<'_> {
    fn read(memory: &Region) -> Result<Vec<u8>> {
        let mut bytes = vec![0; memory.bytes];
        memory.read(&mut bytes).map(|()| bytes)
    }
}

impl Graph {
    /// Runs the graph eagerly and replayed, checks that both leave the same bytes in every buffer that it writes,
    /// and times them. Each run starts from the buffers as they are now, and they are left so. Host nodes are called
    /// in every run.
    ///
    /// Outputs that differ are [`Error::Mismatch`], also where that is only by floating-point atomics.
    pub fn profile(&self, gpu: &Gpu) -> Result<Profile> {
        let outputs = self.outputs()?;
        let restore = || outputs.iter().try_for_each(|output| output.memory.write(&output.start));
        let timed = |run: &dyn Fn() -> Result<()>| {
            restore().and_then(|()| gpu.synchronize())?;
            let started = Instant::now();
            run().and_then(|()| gpu.synchronize()).map(|()| started.elapsed())
        };
        let measure = || {
            timed(&|| self.run_eagerly(gpu))?;
            let expected =
                outputs.iter().map(|output| Output::read(&output.memory)).collect::<Result<Vec<_>>>()?;
            let started = Instant::now();
            let executable =
                self.instantiate_with(gpu, Instantiation { auto_free: true, ..Instantiation::default() })?;
            let build = gpu.synchronize().map(|()| started.elapsed())?;
            timed(&|| executable.launch())?;
            for (Output { memory, writer, .. }, expected) in outputs.iter().zip(expected) {
                if let Some(byte) =
                    Output::read(memory)?.iter().zip(expected).position(|(got, expected)| *got != expected)
                {
                    return Err(Error::Mismatch { node: (*writer).into(), byte });
                }
            }
            Ok(Profile {
                eager: median(|| timed(&|| self.run_eagerly(gpu)))?,
                replay: median(|| timed(&|| executable.launch()))?,
                build,
            })
        };
        let profile = measure();
        restore().and(profile)
    }

    fn outputs(&self) -> Result<Vec<Output<'_>>> {
        let mut written: Vec<(Region, &str)> = Vec::new();
        self.for_each_use(&mut |name, memory, access| {
            let (Some(allocation), Access::Write) = (memory.allocation(), access) else { return };
            written.retain(|(known, _)| known.resource() != memory.resource());
            written.push((
                Region { backing: Backing::Owned(allocation.clone()), start: 0, bytes: allocation.bytes() },
                name,
            ));
        });
        written
            .into_iter()
            .map(|(memory, writer)| Ok(Output { start: Output::read(&memory)?, memory, writer }))
            .collect()
    }
}

fn median(run: impl Fn() -> Result<Duration>) -> Result<Duration> {
    let (started, mut times) = (Instant::now(), Vec::new());
    while times.len() < LEAST_RUNS || started.elapsed() < ENOUGH.0 && times.len() < ENOUGH.1 {
        times.push(run()?);
    }
    times.sort_unstable();
    Ok(times[times.len() / 2])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replay_breaks_even_once_its_gains_cover_the_build() {
        let profile = |eager, replay| {
            let [eager, replay, build] = [eager, replay, 4600].map(Duration::from_micros);
            Profile { eager, replay, build }
        };
        assert_eq!((profile(4000, 1000).launch_share(), profile(4000, 1000).break_even()), (0.75, Some(2)));
        assert_eq!((profile(1000, 1001).launch_share(), profile(1000, 1001).break_even()), (0.0, None));
        assert!(
            profile(4000, 1000)
                .to_string()
                .ends_with("launch share 75%, build 4.6ms; breaks even at replay 2")
        );
    }
}
