//! The names of games and of rules, and Gambit files.

use std::fmt::Debug;
use std::str::FromStr;

use regretta::{Device, GameTree, Precision, Rule, Stop, Target};

use crate::{file, options};

pub(crate) fn name(bytes: &[u8]) {
    let name = String::from_utf8_lossy(bytes);
    // Such a name may be a path, and the fuzzer is to open no file but its own.
    if name.contains(['/', '\\']) || std::path::Path::new(&*name).exists() {
        return;
    }
    let limits = options(1).limits;
    if let Ok(game) = GameTree::load(&*name, &limits) {
        assert_eq!(GameTree::load(game.title(), &limits).unwrap().sizes(), game.sizes());
    }
}

/// Rules, and the other settings that a solution's file holds as text.
pub(crate) fn settings(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    reads_back::<Rule>(&text);
    reads_back::<Target>(&text);
    reads_back::<Device>(&text);
    reads_back::<Precision>(&text);
}

fn reads_back<T: FromStr<Err: Debug> + ToString + PartialEq + Debug>(text: &str) {
    if let Ok(value) = text.parse::<T>() {
        assert_eq!(value.to_string().parse::<T>().unwrap(), value);
    }
}

/// A game that is accepted solves to finite numbers, and its export is the same game.
pub(crate) fn gambit(bytes: &[u8]) {
    let options = options(8);
    let Ok(game) = GameTree::load_for(file("game.efg", bytes), &options) else { return };
    let mut export = Vec::new();
    game.write_efg(&mut export).unwrap();
    let again = GameTree::inspect(file("export.efg", &export), &crate::options(64).limits).unwrap();
    assert_eq!((again.sizes(), again.payoff_span()), (game.sizes(), game.payoff_span()));
    if let Ok(solution) = regretta::solve(&game, &options, &Stop::at_iterations(2)) {
        assert!(solution.nash_conv().is_finite() && solution.values().iter().all(|value| value.is_finite()));
    }
}
