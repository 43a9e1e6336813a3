//! The library as a user meets it: only the public API. The modules share one binary to share one link.

mod faulty_games;
mod known;
mod known_games;
mod repeating;
mod sketch;
mod spots;
mod stopping;
mod user_games;

use regretta::{Device, GameTree, Limits, Options, Solution};

const CUDA: Device = Device::Cuda(0);

fn load(name: &str) -> GameTree {
    GameTree::load(name, &Limits::default()).unwrap()
}

fn on(device: Device) -> Options {
    let mut options = Options::default();
    options.device = device;
    options
}

#[track_caller]
fn assert_near(got: &[f64], expected: &[f64], tolerance: f64, what: &str) {
    let near =
        got.len() == expected.len() && got.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(near, "{what}: {got:?} is not within {tolerance:e} of {expected:?}");
}

#[track_caller]
fn assert_same_bits(one: &Solution, other: &Solution, what: &str) {
    let bits = |solution: &Solution| -> Vec<u64> {
        let strategy = solution.infosets().flat_map(|infoset| infoset.probabilities());
        let values = solution.values().iter().chain(solution.best_response_values());
        values.chain(strategy).map(|number| number.to_bits()).collect()
    };
    assert!(one.iterations() == other.iterations() && bits(one) == bits(other), "{what}: {one:?}, {other:?}");
}
