//! The library as a user meets it: only the public API. The modules share one binary to share one link.

mod bunching;
mod claims;
mod compact;
mod comparing;
mod config;
mod cursor;
mod depth;
mod faulty_games;
mod fixtures;
mod foreign;
mod format;
mod histories;
mod job;
mod known;
mod known_games;
mod leaks;
mod lines;
mod locks;
mod many;
mod matrices;
mod nodes;
mod off_path;
mod policies;
mod precision;
mod preflop;
mod recall;
mod refining;
mod repeating;
mod replacing;
mod reports;
mod retargeting;
mod revising;
mod safe;
mod sampling;
mod saving;
mod sequences;
mod situations;
mod sketch;
mod spots;
mod stopping;
mod subgames;
mod tournaments;
mod training;
mod user_games;

use std::ops::ControlFlow;

use regretta::holdem::Spot;
use regretta::{
    Device, ExportOptions, GameTree, Limits, Options, Solution, Solvable, Solver, Stop, TableValue,
};
use tempfile::TempDir;

/// All suits but diamonds are alike.
const FLOP: &str = r#"
    board = "Ad 8d 3d"
    pot = 10
    stack = 20
    rake = { rate = 0.05, cap = 1 }
    ranges = { oop = "KK:0.5, 76s", ip = "K7s, 44:0.25" }
    flop = { oop = { bet = "50%" } }
    turn = { ip = { bet = "allin" } }
    river = { oop = { bet = "50%" } }
"#;
/// Hearts and spades are alike.
const TURN: &str = r#"
    board = "Td 9d 6c Qc"
    pot = 20
    stack = 50.5
    ranges = { oop = "QQ:0.25, 99, AKs, 87s", ip = "JJ, AQs:0.5, KJs" }
    turn = { bet = "33%", raise = "allin" }
    river = { bet = "75%" }
"#;
/// It has enough decisions for every engine to cut it in two.
const RIVER: &str = r#"
    board = "Ks 9s 7s 4s 2h"
    pot = 10
    stack = 100
    ranges = { oop = "TT-88, AKs:0.5, AQo, 65s", ip = "JJ+, KQ, T8s:0.75" }
    river = { bet = ["30%", "100%"], raise = ["50%", "allin"] }
"#;

fn spot(text: &str) -> Spot {
    Spot::parse(text, &Limits::default()).unwrap()
}

fn run<G: Solvable>(solver: &mut Solver<G>, iterations: u64) -> Solution<G> {
    solver.run(&Stop::at_iterations(iterations)).unwrap()
}

fn solve<G: Solvable>(game: &G, options: &Options, iterations: u64) -> Solution<G> {
    regretta::solve(game, options, &Stop::at_iterations(iterations)).unwrap()
}

/// The solution as it comes back from a file.
fn reloaded<G: Solvable>(solution: &Solution<G>, options: &regretta::SaveOptions) -> (Solution<G>, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    solution.save_with(folder.path().join("a.rgt"), options).unwrap();
    (Solution::load(folder.path().join("a.rgt"), &Limits::default()).unwrap(), folder)
}

/// Every row of the solution's table: its labels, and its numbers.
fn rows<G: Solvable>(solution: &Solution<G>) -> Vec<(Vec<String>, Vec<f64>)> {
    let mut rows = Vec::new();
    let visit = |cells: &[TableValue]| {
        let labels = cells
            .iter()
            .filter_map(|cell| if let TableValue::Text(text) = cell { Some(text.to_string()) } else { None });
        let numbers = cells
            .iter()
            .filter_map(|cell| if let TableValue::Number(number) = cell { Some(*number) } else { None });
        rows.push((labels.collect(), numbers.collect()));
        ControlFlow::Continue(())
    };
    solution.visit_rows(&ExportOptions::default(), visit).unwrap();
    rows
}

/// The two have the same results and the same table, bit for bit.
#[track_caller]
fn assert_identical<G: Solvable>(one: &Solution<G>, other: &Solution<G>, what: &str) {
    assert_eq!(one.history().last(), other.history().last(), "{what}");
    let (one, other) = (rows(one), rows(other));
    assert!(!one.is_empty() && one.len() == other.len(), "{what}");
    for (one, other) in one.iter().zip(&other) {
        let same = one.1.iter().zip(&other.1).all(|(a, b)| a == b || a.is_nan() && b.is_nan());
        assert!(same && one.0 == other.0, "{what}: {one:?} and {other:?}");
    }
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: regretta::Result<T>, words: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "not all of {words:?} in: {message}");
}

const CUDA: Device = Device::Cuda(0);

fn load(name: &str) -> GameTree {
    GameTree::load(name, &Limits::default()).unwrap()
}

fn on(device: Device) -> Options {
    let mut options = Options::default();
    options.device = device;
    options
}

fn in_f64() -> Options {
    let mut options = on(Device::Cpu);
    options.precision = Some(regretta::Precision::F64);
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
        let strategy = solution.infosets().flat_map(|infoset| infoset.frequencies());
        let values = solution.values().iter().chain(solution.best_response_values());
        values.chain(strategy).map(|number| number.to_bits()).collect()
    };
    assert!(one.iterations() == other.iterations() && bits(one) == bits(other), "{what}: {one:?}, {other:?}");
}
