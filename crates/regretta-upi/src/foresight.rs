//! Compiles the next trees of a script while a GPU solves the present one.
//!
//! A small flop takes the host longer to compile than the GPU to solve. What is foreseen is only a guess, since a script may skip or
//! fail, so a tree takes such a solver only if it is of its very spot.

use std::collections::VecDeque;
use std::thread::{self, JoinHandle};

use regretta::holdem::Spot;
use regretta::holdem::pio::{Effect, Setup};
use regretta::{Device, Options, Solver};

use crate::input::words;
use crate::session::Session;

const SOLVES_AHEAD: usize = 3;
/// A larger spot gains little, and the GPU may have no room for several.
const MOST_BYTES: u64 = 1 << 30;
/// How far ahead a script is read.
const MOST_LINES: usize = 10_000;

/// A solver for each of the next `go`s of the script.
#[derive(Default)]
pub(crate) struct Foresight(VecDeque<JoinHandle<Option<Solver<Spot>>>>);

impl Foresight {
    /// Waits for the threads, so that none is at work when the process ends.
    fn clear(&mut self) {
        self.0.drain(..).for_each(|compiling| drop(compiling.join()));
    }
}

impl Drop for Foresight {
    fn drop(&mut self) {
        self.clear();
    }
}

impl Session<'_> {
    /// Gives the tree the solver that was foreseen for this `go`, and starts on those for the next.
    pub(crate) fn foresee(&mut self) {
        let Self { foresight, tree: Some(tree), options, .. } = self else { return };
        let foreseen = foresight.0.pop_front().and_then(|compiling| compiling.join().ok()?);
        if !foreseen.is_some_and(|solver| tree.adopt(solver)) {
            foresight.clear();
        }
        if !matches!(options.device, Device::Cuda(_))
            || options.limits.gpu_memory_bytes.is_some()
            || !is_small(tree.spot())
        {
            return;
        }
        let lines: Vec<&str> = self.input.lines_ahead().take(MOST_LINES).collect();
        let solves = (0..lines.len()).filter(|&index| lines[index].split_whitespace().next() == Some("go"));
        for end in solves.take(SOLVES_AHEAD).skip(foresight.0.len()) {
            let (setup, commands, options) = (self.setup.clone(), lines[..end].join("\n"), options.clone());
            foresight.0.extend(thread::Builder::new().spawn(move || compile(setup, &commands, &options)));
        }
    }
}

fn is_small(spot: &Spot) -> bool {
    spot.memory_bytes_on(1, None, None) <= MOST_BYTES
}

/// Makes a solver for the tree that some commands leave.
fn compile(mut setup: Setup, commands: &str, options: &Options) -> Option<Solver<Spot>> {
    let mut tree = None;
    for line in commands.lines() {
        let words = words(line);
        let Some((command, arguments)) = words.split_first() else { continue };
        match setup.apply(command, arguments).ok()? {
            Effect::Tree(config) => tree = Some(config),
            Effect::Payout(payout) => tree.as_mut()?.payout = payout,
            Effect::Noted | Effect::Unknown => {}
        }
    }
    Solver::new(&tree?.build(&options.limits).ok().filter(is_small)?, options).ok()
}
