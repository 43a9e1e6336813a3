//! Times how long it takes to read both players' values at the root of a solution, through a new cursor each time.
//!
//! ```sh
//! cargo run --release -p regretta --example read_values -- crates/regretta/tests/spots/river_srp.toml
//! ```

use std::hint::black_box;
use std::time::Instant;

use regretta::holdem::Spot;
use regretta::{Device, Options, Player, Stop};

const READS: usize = 201;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("usage: read_values SPOT.toml")?;
    let mut options = Options::default();
    options.device = Device::Cpu;
    let solution = regretta::solve(&Spot::load(path, &options.limits)?, &options, &Stop::at_iterations(100))?;
    let mut times = Vec::new();
    for _ in 0..READS {
        let start = Instant::now();
        let root = solution.cursor();
        black_box([root.values(Player(0))?, root.values(Player(1))?]);
        drop(root);
        times.push(start.elapsed());
    }
    let first = times[0];
    times.sort_unstable();
    println!("first {first:.0?}, median {:.0?}, least {:.0?}", times[READS / 2], times[0]);
    Ok(())
}
