//! What a real-time agent does at every decision: give a compiled solver new ranges, solve to 0.5% of the pot, and
//! read the strategy. It prints the median time of that as JSON.
//!
//! ```sh
//! cargo run --release -p regretta --example retarget -- examples/river.toml cpu
//! ```

use std::num::NonZeroUsize;
use std::time::Instant;

use regretta::holdem::{Combo, Range, Spot};
use regretta::{Options, Player, Retargeted, Solver, Stop, Target};

const ROUNDS: usize = 31;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [path, device] = &arguments[..] else { return Err("usage: retarget SPOT.toml DEVICE".into()) };
    let mut options = Options::default();
    (options.device, options.threads) = (device.parse()?, Some(NonZeroUsize::MIN));
    let spot = Spot::load(path, &options.limits)?;
    let mut solver = Solver::new(&spot, &options)?;

    // The spot's own ranges take turns with others, so that each decision has new ones.
    let own = [0, 1].map(|player| spot.range(Player(player)).clone());
    let (mut timed, mut others) = (Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        others.push(decide(&mut solver, &[reweighted(&own[0], round)?, reweighted(&own[1], round + 1)?])?);
        timed.push(decide(&mut solver, &own)?);
    }
    let [(seconds, iterations), (other_seconds, other_iterations)] = [timed, others].map(|mut rounds| {
        rounds.sort_by(|a, b| a.0.total_cmp(&b.0));
        rounds[ROUNDS / 2]
    });
    println!(
        r#"{{"seconds":{seconds},"iterations":{iterations},"reweighted":{{"seconds":{other_seconds},"iterations":{other_iterations}}}}}"#
    );
    Ok(())
}

/// Returns the seconds and the iterations that it took.
fn decide(
    solver: &mut Solver<Spot>,
    [oop, ip]: &[Range; 2],
) -> Result<(f64, u64), Box<dyn std::error::Error>> {
    let started = Instant::now();
    let spot = solver.game().with_ranges(oop, ip)?;
    if let Retargeted::Recompiled { reason, .. } = solver.retarget(&spot)? {
        return Err(format!("the solver had to compile again: {reason}").into());
    }
    let solution = solver.run(&Stop::at_target(Target::Percent(0.5)))?;
    std::hint::black_box(solution.root_strategy().last());
    Ok((started.elapsed().as_secs_f64(), solution.iterations()))
}

/// Scales each weight by a number that depends on the hand's ranks alone, which keeps the suits alike.
fn reweighted(range: &Range, seed: usize) -> regretta::Result<Range> {
    let factor = |combo: Combo| {
        let [high, _, low, _] = combo.to_string().into_bytes()[..] else { return 1.0 };
        0.25 + 0.075 * ((usize::from(high) * 7 + usize::from(low) * 3 + seed) % 11) as f64
    };
    Range::from_weights(
        &Combo::all().map(|combo| (range.weight(combo) * factor(combo)).min(1.0)).collect::<Vec<_>>(),
    )
}
