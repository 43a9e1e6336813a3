//! Solves spots one after another in one process, as the baseline of `benchmarks/many.py`. It prints a line of JSON
//! for each, with some of the fields of `regretta solve --json --all-infosets`.
//!
//! ```sh
//! cargo run --release -p regretta --example one_by_one -- cpu 0.1% examples/river.toml
//! ```

use std::time::Instant;

use regretta::holdem::Spot;
use regretta::{Options, Solver, Stop};
use serde_json::{Value, json};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [device, target, paths @ ..] = &arguments[..] else {
        return Err("usage: one_by_one DEVICE TARGET SPOT.toml...".into());
    };
    let (mut options, stop) = (Options::default(), Stop::at_target(target.parse()?));
    options.device = device.parse()?;
    for path in paths {
        let mut clock = Instant::now();
        let mut lap = || std::mem::replace(&mut clock, Instant::now()).elapsed().as_secs_f64();
        let (spot, load) = (Spot::load(path, &options.limits)?, lap());
        let (mut solver, compile) = (Solver::new(&spot, &options)?, lap());
        let (solution, solve) = (solver.run(&stop)?, lap());
        let hands = solution.root_strategy().map(|(hand, strategy)| (hand.to_string(), strategy));
        let line = json!({
            "game": path,
            "iterations": solution.iterations(),
            "values": solution.values(),
            "best_response_values": solution.best_response_values(),
            "root_strategy": Value::from_iter(hands),
            "seconds": { "load": load, "compile": compile, "solve": solve },
        });
        println!("{line}");
    }
    Ok(())
}
